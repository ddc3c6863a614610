"""Table VII."""

from typing import Any

import pandas as pd

from latefusion.methods.table import METHODS
from latefusion.pipeline.report.results import published
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.published import with_paper
from latefusion.pipeline.report.results.wording import ABSENT, p_text
from latefusion.pipeline.report.tables.by_dataset import NOT_FROM_PAPERS
from latefusion.pipeline.report.tables.table import Table

MEMBERS = {"without_strongest": "without the strongest", "all": "all", "with_bad": "all and the bad one"}
LISTED_MEMBERS = 4  # a larger ensemble shows only its best, its strongest and its bad member


def ensemble(results: Results) -> Table:
    rows = results.frame("ensemble", "errors")
    paper_row = rows["members"].where(rows["method"] == "hcmf", rows["role"])
    data = with_paper(rows.assign(row=paper_row), published.ENSEMBLE_ERROR, key="row").drop(columns="row")
    data = data.assign(
        error=100 - data["accuracy"], error_low=100 - data["high"], error_high=100 - data["low"]
    )
    lines = []
    for _, group in data.groupby("ensemble", sort=False):
        plain = group[group["role"] == "member"]
        hidden = plain.index.drop(plain["error"].idxmin()) if len(plain) > LISTED_MEMBERS else []
        lines += [_line(row, first=index == 0) for index, row in enumerate(group.drop(hidden).itertuples())]
    display = pd.DataFrame(lines, columns=["Ensemble", "Model", "Error [95% interval]", "Gain", "Paper"])
    notes = [
        "Gain is in points of accuracy, with McNemar's exact test: without the strongest, against the "
        "strongest; all, against the best single model; with the bad one, against the same method "
        "without it.",
        f"Of more than {LISTED_MEMBERS} other members, only the best is shown; the CSV has them all. "
        f"{NOT_FROM_PAPERS} Not from the papers.",
        "The paper fused the networks of its Table VI, with ResNeXt as the strongest and S-ResNet-5 as "
        f"the bad one. {published.OTHER_NETWORKS}",
    ]
    return Table(data.drop(columns=["low", "high"]), display, notes, text_columns=2)


def _line(row: Any, *, first: bool) -> list[str]:
    if row.role == "fused":
        method = METHODS[row.method]
        name = f"{method.title}{'' if method.from_papers else NOT_FROM_PAPERS}, {MEMBERS[row.members]}"
    else:
        name = row.method + ("" if row.role == "member" else f" ({row.role})")
    return [
        row.title if first else "",
        name,
        f"{row.error:.2f} [{row.error_low:.2f}, {row.error_high:.2f}]",
        ABSENT if pd.isna(row.difference) else f"{row.difference:+.2f}, {p_text(row.p_value)}",
        ABSENT if pd.isna(row.paper) else f"{row.paper:.2f}",
    ]
