"""Laying out a long table as methods by datasets, with the paper's figures under ours."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.wording import ABSENT, NOT_RUN
from latefusion.pipeline.report.tables.table import Table

NOT_FROM_PAPERS = "†"


def row_title(results: Results, method: str) -> str:
    if method.startswith("view:"):
        return f"View {results.method_title(method)}"
    return results.method_title(method) + (
        NOT_FROM_PAPERS if method in results.description["not_from_papers"] else ""
    )


def by_dataset(
    results: Results,
    data: pd.DataFrame,
    cell: Callable[[Any], str],
    notes: list[str],
    *,
    titles: list[str] | None = None,
    paper_cell: Callable[[float], str] = "{:.2f}".format,
    highest: str | None = None,
) -> Table:
    """One column per dataset. `titles` names each row of `data`; the `highest` of a column is bold."""
    titles = titles or [row_title(results, method) for method in data["method"]]
    datasets = list(data["dataset"].unique())
    best = data.groupby("dataset")[highest].max() if highest else None
    titled = data.assign(title=titles).sort_values("method", key=_views_first, kind="stable")
    lines: list[list[str]] = []
    bold = []
    for title, group in titled.groupby("title", sort=False):
        ours, theirs = ([name] + [ABSENT] * len(datasets) for name in (str(title), f"{title}, in the paper"))
        for row in group.itertuples():
            column = 1 + datasets.index(row.dataset)
            ours[column] = cell(row) if row.status == "ok" else NOT_RUN
            if not np.isnan(row.paper):
                theirs[column] = paper_cell(row.paper)
            if best is not None and highest and getattr(row, highest) >= best[row.dataset] - 1e-9:
                bold.append((len(lines), column))
        lines += [ours, theirs] if group["paper"].notna().any() else [ours]
    if any(NOT_FROM_PAPERS in title for title in titles):
        notes = [*notes, f"{NOT_FROM_PAPERS} Not from the papers."]
    if data["paper"].notna().any():
        notes = [
            *notes,
            "The paper's figures come from its own networks, splits and hardware: compare gains, not levels.",
        ]
    display = pd.DataFrame(lines, columns=["Method", *map(results.dataset_title, datasets)])
    return Table(data, display, notes, bold)


def _views_first(methods: pd.Series) -> pd.Series:
    return ~methods.astype(str).str.startswith("view:")
