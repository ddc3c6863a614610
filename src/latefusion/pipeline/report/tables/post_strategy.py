"""Table VIII."""

from typing import Any

import pandas as pd

from latefusion.methods.common.post_strategies import POST_STRATEGIES
from latefusion.pipeline.report.results import published
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.published import with_paper
from latefusion.pipeline.report.results.wording import NOT_RUN
from latefusion.pipeline.report.tables.by_dataset import by_dataset
from latefusion.pipeline.report.tables.table import Table

METHODS = ("hcmf", "rcec")
COLUMNS = [
    "dataset",
    "method",
    "post",
    "accuracy",
    "status",
    "spread",
    "low",
    "high",
    "difference",
    "p_value",
    "cause",
]


def strategy_rows(results: Results) -> pd.DataFrame:
    rows = results.summary()
    rows = rows[rows["method"].isin(METHODS)]
    gaps = rows[rows["status"] == NOT_RUN]
    found = [
        part
        for method in METHODS
        for post in POST_STRATEGIES
        for part in (
            rows[(rows["method"] == method) & (rows["post"] == post)],
            gaps[gaps["method"] == method].assign(post=post),
        )
    ]
    return pd.concat(found, ignore_index=True)[COLUMNS]


def post_strategy(results: Results) -> Table:
    data = with_paper(strategy_rows(results), published.POST_STRATEGY, key="post")
    data.loc[data["method"] != "hcmf", ["paper", "paper_source"]] = None, ""
    titles = [f"{results.method_title(row.method)}, {row.post.upper()}" for row in data.itertuples()]
    notes = ["Mean ± standard deviation over the random splits. The CSV has intervals and paired tests."]
    return by_dataset(results, data, _cell, notes, titles=titles)


def _cell(row: Any) -> str:
    return f"{row.accuracy:.2f}" + ("" if pd.isna(row.spread) else f" ± {row.spread:.2f}")
