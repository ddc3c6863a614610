"""A table, as data and as people read it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from latefusion.pipeline.report.results.wording import ABSENT


@dataclass(frozen=True)
class Part:
    """One printed table. Its text is plain, never markup, and the index of `display` is ignored."""

    display: pd.DataFrame
    caption: str = ""  # the renderer gives the first part the caption of the whole
    notes: Sequence[str] = ()  # how to read it. Caveats about the data belong in the report
    bold: Collection[tuple[int, int]] = ()  # (row, column) positions in `display`
    text_columns: int = 1  # the first so many are aligned left
    label: str = ""  # for LaTeX; the renderer puts the suite's and the table's names before it


@dataclass(frozen=True)
class Table:
    data: pd.DataFrame  # long and unrounded: the CSV
    parts: Sequence[Part]  # the Markdown, LaTeX and HTML
    gaps: Sequence[str] = ()  # what was not run, and why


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
