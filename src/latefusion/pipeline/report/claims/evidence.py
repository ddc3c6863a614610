"""The paired comparisons that a suite's measurements hold."""

from typing import Any

from latefusion.pipeline.report.claims.verdicts import SIMULATION, Comparison
from latefusion.pipeline.report.results.draws import draws, paired_difference
from latefusion.pipeline.report.results.measured import DIFFERENCE, Results


def is_alike(results: Results, name: Any, kind: str = "datasets") -> bool:
    """Whether the config declares a dataset, an ensemble or a ranking run to be like the paper's."""
    return name in results.description["like_papers"][kind]


def hcmf_over(
    results: Results, method: str, post: str = "", experiment: str = "accuracy"
) -> list[Comparison]:
    """HCMF's accuracy minus a method's, on each dataset."""
    return [
        Comparison(
            results.dataset_title(row["dataset"]),
            results.in_paper(row["dataset"]),
            is_alike(results, row["dataset"]),
            -row["difference"],
            -row["difference_high"],
            -row["difference_low"],
            row["p_value"],
        )
        for row in results.frame(experiment, "paired").to_dict("records")
        if (row["method"], row["post"]) == (method, post)
    ]


def in_ensembles(results: Results, members: str, unfit: Any = ()) -> list[Comparison]:
    """HCMF's gain on one set of members, in each ensemble. Those named in `unfit` do not count."""
    return [
        Comparison(
            row["title"],
            row["dataset"],
            is_alike(results, row["ensemble"], "ensembles") and row["ensemble"] not in unfit,
            *(row[name] for name in DIFFERENCE),
        )
        for row in results.frame("ensemble", "errors").to_dict("records")
        if (row["method"], row["members"]) == ("hcmf", members)
    ]


def simulated(results: Results, case: str, first: str, second: str, where: str) -> list[Comparison]:
    found = draws(results, case)
    if first not in found or second not in found:
        return []
    return [Comparison(where, SIMULATION, True, **paired_difference(found[first], found[second]))]
