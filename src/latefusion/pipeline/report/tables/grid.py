"""Laying out a long table as methods by datasets, with the paper's figures under ours."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from latefusion.pipeline.report.papers import Published
from latefusion.pipeline.report.results import Results
from latefusion.pipeline.report.tables.table import ABSENT, NOT_RUN, Table

COLUMNS = (
    "dataset", "method", "accuracy", "status", "post", "spread", "low", "high", "repeats", "test_items",
    "difference", "p_value", "seconds", "tuning_seconds", "threads", "processor", "iterations", "chosen",
    "cause",
)  # fmt: skip
NOT_FROM_PAPERS = "†"


def summary(results: Results, experiment: str = "accuracy") -> pd.DataFrame:
    """The evaluator's rows, and a "not run" row for each method of a dataset that it never reached."""
    expected = results.outline["expected"].get(experiment, {})
    frames = []
    for dataset, methods in expected.items():
        if dataset in results.measurements.get(experiment, {}):
            frames.append(results.measurements[experiment][dataset].frames["summary"])
        else:
            gap = {"post": "", "status": NOT_RUN, "cause": results.not_run[experiment][dataset]}
            frames.append(pd.DataFrame({"dataset": dataset, "method": methods, **gap}))
    return (pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()).reindex(columns=COLUMNS)


def with_paper(
    rows: pd.DataFrame, figures: Mapping[tuple[str, str], Published], key: str = "method"
) -> pd.DataFrame:
    found = [
        figures.get(pair, Published(np.nan, "")) for pair in zip(rows["dataset"], rows[key], strict=True)
    ]
    return rows.assign(paper=[entry.value for entry in found], paper_source=[entry.source for entry in found])


def row_title(results: Results, method: str) -> str:
    if method.startswith("view:"):
        return f"View {results.method_title(method)}"
    return results.method_title(method) + (
        NOT_FROM_PAPERS if method in results.outline["not_from_papers"] else ""
    )


def grid(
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
        ours, theirs = (
            [str(title)] + [ABSENT] * len(datasets),
            [f"{title}, in the paper"] + [ABSENT] * len(datasets),
        )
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
