"""Laying out long tables as methods by datasets."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pandas as pd

from latefusion.evaluation.metrics import Metric
from latefusion.pipeline.report.claims.verdicts import SIGNIFICANCE
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.standings import ALL, MOST_SIDE_BY_SIDE, dataset_groups
from latefusion.pipeline.report.results.wording import with_spread
from latefusion.pipeline.report.tables.table import Cell, Part, laid_out

MARKS = {"not_from_papers": ("†", "Not from the papers."), "from_user": ("‡", "The user's own method.")}
SPREAD_NOTE = "Mean ± standard deviation over the random splits; an official split is run once."
DIFFERENCE_NOTE = (
    "A difference comes with ± half the width of its 95% interval, and is bold if p < 0.05 in a paired test, "
    "uncorrected for the number of comparisons."
)
PAPER_NOTE = "They come from its own networks, splits and hardware, so compare gains and not levels."

CellText = Callable[[Any], tuple[str, bool]]  # from a row to its text, and whether that is bold


def row_title(results: Results, method: Any) -> str:
    """A method's title, with a mark if it is not the papers'."""
    described: Any = results.description
    return results.method_title(method) + "".join(
        m for key, (m, _) in MARKS.items() if method in described[key]
    )


def mark_notes(part: Part) -> list[str]:
    titles = [*part.display.columns, *part.display.iloc[:, 0]]
    return [f"{mark} {meaning}" for mark, meaning in MARKS.values() if any(mark in title for title in titles)]


def by_dataset(
    results: Results,
    rows: pd.DataFrame,
    text: CellText,
    caption: str,
    notes: Sequence[str],
    label: str = "",
    corner: str = "Method",
) -> list[Part]:
    """One column for each dataset; many datasets make several parts. A column `title` may name the rows."""
    parts: list[Part] = []
    found = set(rows["dataset"])
    datasets = [name for name in results.description["dataset_titles"] if name in found]
    for group, names in _columns_of_parts(results, datasets).items():
        cells = (
            Cell(
                getattr(row, "title", None) or row_title(results, row.method),
                results.dataset_title(row.dataset),
                *(text(row) if row.status == "ok" else (str(row.status), False)),
            )
            for row in rows[rows["dataset"].isin(names)].itertuples()
        )
        heading = caption if group == ALL else f"{caption} Datasets: {group}."
        name = label if group == ALL or not parts else f"{label}-{len(parts) + 1}"
        shown = notes if not parts else ()
        parts.append(
            laid_out(
                cells, heading, shown, label=name, corner=corner, columns=map(results.dataset_title, names)
            )
        )
    return parts


def paper_parts(
    results: Results, rows: pd.DataFrame, what: str, text: Callable[[float], str] = "{:.2f}".format
) -> list[Part]:
    """The column `paper` as a table of its own, if it has any figure."""
    known = rows.assign(status="ok", dataset=rows["dataset"].map(results.in_paper)).dropna(subset="paper")
    caption = f"The HCMF paper's own figures: {what}."
    return by_dataset(results, known, lambda row: (text(row.paper), False), caption, [PAPER_NOTE], "paper")


def value_text(rows: pd.DataFrame, metric: Metric) -> CellText:
    """For `in_metric`'s rows. The best of each dataset is bold."""
    best = rows.groupby("dataset")["merit"].max()
    return lambda row: (
        with_spread(row.value, row.spread, metric.digits),
        row.merit >= best[row.dataset] - 1e-9,
    )


def difference_text(row: Any, digits: int = 2) -> tuple[str, bool]:
    margin = (row.difference_high - row.difference_low) / 2
    return with_spread(row.difference, margin, digits, "+"), bool(row.p_value < SIGNIFICANCE)


def columns_first(data: pd.DataFrame, first: Iterable[str]) -> pd.DataFrame:
    """Released columns keep their places in a CSV, and new ones follow them."""
    return data[list(dict.fromkeys([*(name for name in first if name in data), *data.columns]))]


def _columns_of_parts(results: Results, datasets: list[str]) -> dict[str, list[str]]:
    if len(datasets) <= MOST_SIDE_BY_SIDE:
        return {ALL: datasets} if datasets else {}
    groups = dataset_groups(results, datasets)
    families = {name: names for name, names in groups.items() if name != ALL} or {"all": datasets}
    parts = {}
    for family, names in families.items():
        for start in range(0, len(names), MOST_SIDE_BY_SIDE):
            some = names[start : start + MOST_SIDE_BY_SIDE]
            parts[family + ("" if some == names else f", {start + 1} to {start + len(some)}")] = some
    return parts
