"""A table, as data and as people read it; and long data laid out as methods by datasets."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from latefusion.evaluation.metrics import Metric
from latefusion.pipeline.report.results import Results, in_metric, with_best_view
from latefusion.pipeline.report.verdicts import SIGNIFICANCE
from latefusion.pipeline.report.wording import ABSENT, metric_in_sentence, with_spread

ALL = "All datasets"
MOST_SIDE_BY_SIDE = 8  # more datasets than this are split over several tables, and summed up by ranks
MARKS = {"other": ("†", "Not from the papers."), "user": ("‡", "The user's own method.")}
SPREAD_NOTE = "Mean ± standard deviation over the random splits; an official split is run once."
DIFFERENCE_NOTE = (
    "A difference comes with ± half the width of its 95% interval, and is bold if p < 0.05 in a paired test, "
    "uncorrected for the number of comparisons."
)

CellText = Callable[[Any], tuple[str, bool]]  # from a row to its text, and whether that is bold


@dataclass(frozen=True)
class Part:
    """One printed table. Its text is plain, never markup, and the index of `display` is ignored."""

    display: pd.DataFrame
    caption: str = ""  # the renderer gives the first part the caption of the whole
    notes: Sequence[str] = ()  # how to read it. Caveats about the data belong in the report
    bold: Collection[tuple[int, int]] = ()  # (row, column) positions in `display`
    text_columns: int = 1  # the first so many are aligned left
    label: str = ""  # for LaTeX, after the suite's and the table's names. Those alone label the first part
    in_page: bool = True  # whether the report shows it too


@dataclass(frozen=True)
class Table:
    data: pd.DataFrame  # long and unrounded: the CSV
    parts: Sequence[Part]  # the Markdown, LaTeX and HTML
    gaps: Sequence[str] = ()  # what was not run, and why
    if_empty: str = "No method of this suite belongs in this table."  # printed if no part has a row


class Cell(NamedTuple):
    row: str
    column: str
    text: str
    bold: bool = False


def laid_out(
    cells: Iterable[Cell],
    caption: str = "",
    notes: Sequence[str] = (),
    *,
    label: str = "",
    corner: str = "Method",
    columns: Iterable[str] = (),
) -> Part:
    """Rows and columns come in the order in which they first appear, after any given `columns`."""
    cells = list(cells)
    row_at = {name: at for at, name in enumerate(dict.fromkeys(cell.row for cell in cells))}
    column_at = {name: at for at, name in enumerate(dict.fromkeys([*columns, *(c.column for c in cells)]), 1)}
    lines = [[name] + [ABSENT] * len(column_at) for name in row_at]
    for cell in cells:
        lines[row_at[cell.row]][column_at[cell.column]] = cell.text
    bold = {(row_at[cell.row], column_at[cell.column]) for cell in cells if cell.bold}
    return Part(pd.DataFrame(lines, columns=[corner, *column_at]), caption, notes, bold, label=label)


def row_title(results: Results, method: Any) -> str:
    """A method's title, with a mark if it is not the papers'."""
    origin = results.suite["methods"][method]["origin"] if method in results.suite["methods"] else "papers"
    return results.method_title(method) + MARKS.get(origin, [""])[0]


def listed_part(lines: Iterable[Sequence[str]], columns: Sequence[str], **more: Any) -> Part:
    """A row for each line. The first column names a group of rows, and does so once."""
    display = pd.DataFrame(lines, columns=columns)
    display[columns[0]] = display[columns[0]].mask(display[columns[0]].duplicated(), "")
    return Part(display, **more)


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
    found = dict.fromkeys(rows["dataset"])
    datasets = [name for name in results.suite["dataset_titles"] | found if name in found]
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
        titles = map(results.dataset_title, names)
        parts.append(laid_out(cells, heading, notes, label=name, corner=corner, columns=titles))
    return parts


def difference_parts(
    results: Results, data: pd.DataFrame, metric: Metric, reference: str | None, label: str
) -> list[Part]:
    """Each row of the evaluator against the reference."""
    if reference is None:
        return []
    rows = with_best_view(in_metric(data, metric))
    unit = ", in points" if metric.unit else ""
    caption = (
        f"Each method's {metric_in_sentence(metric)} minus that of {results.method_title(reference)}{unit}."
    )
    text = partial(difference_text, digits=metric.digits)
    return by_dataset(results, rows[rows["method"] != reference], text, caption, [DIFFERENCE_NOTE], label)


def value_parts(
    results: Results, rows: pd.DataFrame, metric: Metric, caption: str, notes: Sequence[str], **more: str
) -> list[Part]:
    """`by_dataset` for the values of `in_metric`'s rows. The best of each dataset is bold."""
    best = rows.groupby("dataset")["merit"].max()

    def text(row: Any) -> tuple[str, bool]:
        return with_spread(row.value, row.spread, metric.digits), row.merit >= best[row.dataset] - 1e-9

    return by_dataset(results, rows, text, caption, [SPREAD_NOTE, *notes], **more)


def difference_text(row: Any, digits: int = 2) -> tuple[str, bool]:
    margin = (row.difference_high - row.difference_low) / 2
    return with_spread(row.difference, margin, digits, "+"), bool(row.p_value < SIGNIFICANCE)


def dataset_groups(results: Results, datasets: list[str]) -> dict[str, list[str]]:
    """All the datasets, and then each family of them, if there are several."""
    families: dict[str, list[str]] = {}
    for dataset in datasets:
        families.setdefault(results.suite["families"].get(dataset) or "other", []).append(dataset)
    return {ALL: datasets, **(families if len(families) > 1 else {})}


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
