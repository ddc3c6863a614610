"""The paired differences that a suite's measurements hold."""

import pandas as pd

from latefusion.pipeline.report.claims.verdicts import Difference, paired
from latefusion.pipeline.report.results.measured import Results


def hcmf_over(results: Results, method: str, *, experiment: str = "accuracy") -> list[Difference]:
    """HCMF's accuracy minus a method's, on each dataset."""
    rows = results.summary(experiment)
    rows = rows[(rows["method"] == method) & (rows["post"] == "")]
    return [
        Difference(results.dataset_title(row.dataset), -row.difference, row.p_value)
        for row in rows.itertuples()
    ]


def in_ensembles(results: Results, members: str) -> list[Difference]:
    """The gain of HCMF on one set of members, in each ensemble of Table VII."""
    rows = results.frame("ensemble", "errors")
    if rows.empty:
        return []
    rows = rows[(rows["method"] == "hcmf") & (rows["members"] == members)]
    return [Difference(row.title, row.difference, row.p_value) for row in rows.itertuples()]


def draws(results: Results, case: str) -> pd.DataFrame:
    """Accuracy in one synthetic case, as draws by methods."""
    rows = results.frame("synthetic", "accuracy")
    if rows.empty:
        return rows
    return rows[rows["case"] == case].pivot_table(index="draw", columns="method", values="accuracy")


def simulated(results: Results, case: str, first: str, second: str, where: str) -> list[Difference]:
    found = draws(results, case)
    return [] if found.empty else [paired(where, found[first], found[second])]
