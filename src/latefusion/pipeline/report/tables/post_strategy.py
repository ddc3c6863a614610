"""Table VIII."""

import pandas as pd

from latefusion.pipeline.report.results import published
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.wording import with_spread
from latefusion.pipeline.report.tables.by_dataset import SPREAD_NOTE, by_dataset, paper_parts
from latefusion.pipeline.report.tables.table import Table

METHODS = ("hcmf", "rcec")
STRATEGIES = ("ave", "vote", "gate")
COLUMNS = [
    "dataset", "method", "post", "accuracy", "status", "spread", "low", "high", "difference", "p_value",
    "cause",
]  # fmt: skip


def strategy_rows(results: Results) -> pd.DataFrame:
    rows = results.summary()
    found = [
        rows[(rows["method"] == method) & ((rows["post"] == post) | (rows["status"] != "ok"))].assign(
            post=post
        )
        for method in METHODS
        for post in STRATEGIES
    ]
    return pd.concat(found, ignore_index=True)[COLUMNS]


def post_strategy(results: Results) -> Table:
    rows = strategy_rows(results)
    data = published.with_paper(rows, published.POST_STRATEGY, rows["dataset"].map(results.in_paper), "post")
    data.loc[data["method"] != "hcmf", ["paper", "paper_source"]] = None, ""
    rows = data.assign(
        title=[f"{results.method_title(row.method)}, {row.post.upper()}" for row in data.itertuples()]
    )
    caption = "Accuracy (%) under each strategy for turning the recovered matrix into labels."
    parts = by_dataset(
        results, rows, lambda row: (with_spread(row.accuracy, row.spread), False), caption, [SPREAD_NOTE]
    )
    return Table(data, parts + paper_parts(results, rows, "accuracy (%) in its Table VIII"))
