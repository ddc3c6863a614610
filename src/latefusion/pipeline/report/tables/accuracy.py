"""Tables III and V, and the paired tests behind them."""

from typing import Any

import pandas as pd

from latefusion.pipeline.report.results import published
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.published import with_paper
from latefusion.pipeline.report.results.wording import ABSENT, p_text
from latefusion.pipeline.report.tables.by_dataset import by_dataset
from latefusion.pipeline.report.tables.table import Table

TIMING_COLUMNS = ["post", "seconds", "tuning_seconds", "threads", "processor"]
CELL_NOTE = (
    "Mean ± standard deviation over the random splits (an official split is run once), and in brackets the "
    "95% Wilson interval for one split's test items. The best of each column is bold."
)
TEST_NOTE = (
    "The test is an exact two-sided permutation test that flips the sign of each item's net gain over all "
    "splits: McNemar's test when there is one split. It is not corrected for the number of comparisons."
)


def accuracy(results: Results) -> Table:
    data = with_paper(_own_strategy(results, "accuracy"), published.ACCURACY)
    return by_dataset(
        results, data, _accuracy_cell, [CELL_NOTE, *results.description["caveats"]], highest="accuracy"
    )


def feature_fusion(results: Results) -> Table:
    def cell(row: Any) -> str:
        tested = pd.notna(row.p_value) and (row.difference != 0 or row.p_value < 1)
        return _accuracy_cell(row) + (f", {p_text(row.p_value)}" if tested else "")

    data = with_paper(_own_strategy(results, "feature_fusion"), published.FEATURE_FUSION)
    notes = [
        CELL_NOTE,
        "Each p compares the row with HCMF on the same items. Joint Bayesian is a reconstruction.",
        "Where the networks were trained on the training items, their features of those are optimistic, "
        "which handicaps the methods that learn from them.",
    ]
    return by_dataset(results, data, cell, notes, highest="accuracy")


def paired_tests(results: Results) -> Table:
    data = _own_strategy(results, "accuracy")[
        ["dataset", "method", "difference", "p_value", "status", "cause"]
    ]

    def cell(row: Any) -> str:
        if pd.isna(row.difference):
            return ABSENT
        same = row.difference == 0 and row.p_value == 1
        return "0" if same else f"{row.difference:+.2f}, {p_text(row.p_value)}"

    table = by_dataset(results, with_paper(data, {}), cell, [TEST_NOTE, *results.description["caveats"]])
    return Table(data, table.display, table.notes)


def _own_strategy(results: Results, experiment: str) -> pd.DataFrame:
    rows = results.summary(experiment)
    return rows[rows["post"] == ""].drop(columns=TIMING_COLUMNS)


def _accuracy_cell(row: Any) -> str:
    spread = "" if pd.isna(row.spread) else f" ± {row.spread:.2f}"
    return f"{row.accuracy:.2f}{spread} [{row.low:.1f}, {row.high:.1f}]"
