"""Telling a text table's titles, header and first item apart."""

import re
from dataclasses import dataclass

from latefusion.errors import InputError
from latefusion.io.columns import column_names
from latefusion.io.messages import counted, listed, warn
from latefusion.io.options import ReadOptions

MOST_TITLES = 20
FEWEST_FRACTIONS = 10  # rows, below which one of whole numbers is not odd
_PROBABILITY = re.compile(r"0?[.,]\d+|[01]([.,]0*)?|\d([.,]\d*)?e-\d+|[01][.,]0*e\+00", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    cells: list[str]
    first_line: int
    last_line: int


def split_header(
    path: str, rows: list[Row], width: int, options: ReadOptions
) -> tuple[list[str] | None, int]:
    """The column names, or None, and the number of lines above the first item."""
    if options.header is not False and (named := _named_header(rows, width, options)):
        return named.cells, named.last_line
    start = next((at for at, row in enumerate(rows[:MOST_TITLES]) if not _is_title(row, rows, width)), 0)
    first, body = rows[start], [row.cells for row in rows[start + 1 :] if len(row.cells) == width]
    if len(first.cells) != width:
        if len(first.cells) == width - 1 and options.header is not False and not _is_item(first.cells, body):
            return ["", *first.cells], first.last_line  # R gives its column of row names no heading
        raise ragged(path, first.first_line, len(first.cells), width)
    if _is_header(path, first, body) if options.header is None else options.header:
        return first.cells, first.last_line
    return None, first.first_line - 1


def ragged(path: str, line: int, found: int, expected: int) -> InputError:
    return InputError(
        f"{path}, line {line}: {counted(found, 'cell')} where the table has {expected}. Give every row the "
        "same columns, and put quotes round a cell that holds the delimiter. If the delimiter was misjudged, "
        "name it with --delimiter."
    )


def _named_header(rows: list[Row], width: int, options: ReadOptions) -> Row | None:
    """The first row with two familiar column names, or else with one and no item above it."""
    stated = {options.id_column, options.truth_column}
    full = [row for row in rows if len(row.cells) == width]
    fallback, below_an_item = None, False
    for at, row in enumerate(full[:MOST_TITLES]):
        if _is_title(row, rows, width):
            continue
        body = [later.cells for later in full[at + 1 :] if later.cells != row.cells]
        others = [other.cells for other in full if other.cells != row.cells]
        familiar = [
            cell
            for cell in row.cells
            if (
                column_names.names_id(cell)
                or column_names.names_answer(cell)
                or (cell in stated and not cell.isdigit())
            )
            and not any(cell in cells or _alike(cell, cells[0]) for cells in others)  # unlike a label "id"
        ]
        if len(familiar) > 1 and any(map(column_names.names_id, familiar)):
            return row
        if familiar and not below_an_item:
            fallback = fallback or row
        below_an_item = below_an_item or _is_item(row.cells, body)
    return fallback


def _is_title(row: Row, rows: list[Row], width: int) -> bool:
    """One cell of text, bare or padded with empty ones, above a wider table."""
    alone = width > 1 and not any(row.cells[1:]) and not column_names.is_number(row.cells[0])
    return alone and row is not rows[-1] and not _alike(row.cells[0], rows[-1].cells[0])


def _is_header(path: str, row: Row, body: list[list[str]]) -> bool:
    cells = row.cells
    columns = list(zip(*body, strict=True))
    if any(
        cell in column and cell and not column_names.is_number(cell)
        for cell, column in zip(cells, columns, strict=False)
    ):
        return False
    numeric = list(map(_holds_numbers, columns))
    if any(
        numbers and cell and not column_names.is_number(cell) and cell.lower() not in column_names.NO_VALUE
        for cell, numbers in zip(cells, numeric, strict=False)
    ):
        return True
    if any(map(column_names.is_fraction, cells)):
        return False
    if len(cells) > 1 and not cells[0] and all(cells[1:]) and all(later[0] for later in body):
        return True  # pandas leaves its index unnamed
    scores_below = any(column_names.is_fraction(cell) for later in body[:20] for cell in later)
    unsure = InputError(
        f"{path}, line {row.first_line}: {listed(cells)} could be column names or an item's predictions. "
        "Pass --header or --no-header."
    )
    if cells == [str(position) for position in range(len(cells))] and (scores_below or len(cells) > 2):
        if scores_below and (len(cells) > 2 or any(column_names.is_fraction(later[0]) for later in body)):
            return True
        raise unsure
    if _numbers_classes(cells, columns):
        if set(cells) != {"0", "1"} and all(_PROBABILITY.fullmatch(c) for later in body for c in later if c):
            return True
        if len(body) >= FEWEST_FRACTIONS and all(
            column_names.is_fraction(c) for later in body for c in later if c
        ):
            raise unsure
    if _is_item(cells, body):
        return False
    if len(cells) <= 2 and not any(map(column_names.names_truth, cells)):
        warn(f"{path}: took {listed(cells)} as the header. If it is an item, pass --no-header.")
    return True


def _numbers_classes(cells: list[str], columns: list[tuple[str, ...]]) -> bool:
    """Whether distinct whole numbers stand above fractions, with no column of ids at their left."""
    distinct = len(set(cells)) == len(cells) > 1 and all(re.fullmatch(r"-?\d+", cell) for cell in cells)
    return distinct and bool(columns) and any(map(column_names.is_fraction, columns[0]))


def _is_item(cells: list[str], body: list[list[str]]) -> bool:
    """Whether a row is like those below it: it shares a label with them, or the form of an id or number."""
    below = {cell for later in body for cell in later if cell}
    return any(cell in below for cell in cells) or any(map(_alike, cells, body[-1] if body else ()))


def _alike(first: str, second: str) -> bool:
    if column_names.is_number(first) and column_names.is_number(second):
        return True
    shapes = [re.sub(r"\d+", "0", text) for text in (first, second)]
    return shapes[0] == shapes[1] and "0" in shapes[0]


def _holds_numbers(column: tuple[str, ...]) -> bool:
    filled = [cell for cell in column if cell and cell.lower() not in column_names.NO_VALUE]
    return bool(filled) and all(map(column_names.is_number, filled))
