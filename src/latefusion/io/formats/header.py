"""Telling a text table's titles, header and first item apart."""

import re
from typing import Protocol

from latefusion.errors import InputError
from latefusion.io.formats.cell_text import is_number
from latefusion.io.formats.rows import Row, usual_width
from latefusion.io.messages import counted

MOST_TITLES = 20


class HeaderRule(Protocol):
    """What a kind of table knows about its own header."""

    def is_familiar(self, cell: str) -> bool:
        """Whether a column is often called so."""

    def is_header(self, place: str, cells: list[str], body: list[list[str]]) -> bool:
        """Whether the first row, which has no familiar name, names the columns."""


def split_header(
    path: str, rows: list[Row], rule: HeaderRule, stated: bool | None
) -> tuple[list[str] | None, int, int]:
    """The column names or None, the table's width, and the number of lines above the first item."""
    if not rows:
        raise InputError(f"{path} is empty. Give it one row for each item.")
    width = usual_width([row for row in rows if row.cells[0] != "#"] or rows)
    comments = {row.last_line + 1: row for row in rows if row.cells[0] == "#" and len(row.cells) == width + 1}
    rows = [row for row in rows if len(row.cells) == width or row.cells[0] != "#"]
    rows = [row for at, row in enumerate(rows) if at >= MOST_TITLES or not _is_title(row, rows[-1], width)]
    full = [row for row in rows if len(row.cells) == width]
    if stated is not False and (named := _named_header(rows, width, rule)):
        return _names(named), width, named.last_line
    first, body = full[0], [row.cells for row in full[1:]]
    like_an_item = stated is False or not body or is_item(first.cells, body)
    if like_an_item and stated is not False and (marked := comments.get(first.first_line)):
        return marked.cells[1:], width, marked.last_line  # numpy.savetxt puts "# " before its header
    if like_an_item and rows[0] is not first:
        above = rows[rows.index(first) - 1]
        if len(above.cells) == width - 1 and stated is not False and not is_item(above.cells, body):
            return ["", *above.cells], width, above.last_line  # R gives its row names no heading
        raise ragged(path, above.first_line, len(above.cells), width)
    if rule.is_header(f"{path}, line {first.first_line}", first.cells, body) if stated is None else stated:
        return _names(first), width, first.last_line
    return None, width, first.first_line - 1


def wider_header(rows: list[Row], rule: HeaderRule) -> Row | None:
    """A header whose last cells most rows leave off. A long title has another header below it."""
    width = usual_width(rows)
    for at, row in enumerate(rows[:MOST_TITLES]):
        if len(row.cells) > width and (below := [later.cells for later in rows[at + 1 :]]):
            heads_items = not _familiar(rows[at + 1], rows, rule) and is_item(below[0], below[1:])
            if heads_items and len(row.cells) >= max(map(len, below)) and not is_item(row.cells, below):
                return row
        elif len(row.cells) == width:
            break
    return None


def ragged(path: str, line: int, found: int, expected: int) -> InputError:
    return InputError(
        f"{path}, line {line}: {counted(found, 'cell')} where the table has {expected}. Give every row the "
        "same columns, and put quotes round a cell that holds the delimiter. If the command line misjudged "
        "the delimiter, name it with --delimiter."
    )


def is_item(cells: list[str], body: list[list[str]]) -> bool:
    """Whether a row is like those below it: it shares a label with them, or the form of an id or number."""
    below = {cell for later in body for cell in later if cell}
    return any(cell in below for cell in cells) or any(map(_alike, cells, body[-1] if body else ()))


def _named_header(rows: list[Row], width: int, rule: HeaderRule) -> Row | None:
    """The first row with two familiar column names, or else with one and no item above it."""
    fallback, below_an_item = None, False
    full = [row for row in rows if len(row.cells) == width]
    for at, row in enumerate(full[:MOST_TITLES]):
        familiar = _familiar(row, rows, rule)
        if len(familiar) > 1:
            return row
        if familiar and not below_an_item:
            fallback = fallback or row
        body = [later.cells for later in full[at + 1 :] if later.cells != row.cells]
        below_an_item = below_an_item or is_item(row.cells, body)
    return fallback


def _familiar(row: Row, rows: list[Row], rule: HeaderRule) -> set[str]:
    """The row's usual names for a column. A label such as "id" recurs in other rows."""
    others = [other.cells for other in rows if other.cells != row.cells]
    names = filter(rule.is_familiar, row.cells)
    return {name for name in names if not any(name in cells or _alike(name, cells[0]) for cells in others)}


def _names(row: Row) -> list[str]:
    return [row.cells[0].removeprefix("# "), *row.cells[1:]]


def _is_title(row: Row, last: Row, width: int) -> bool:
    """One cell of text, bare or padded with empty ones, above a wider table."""
    alone = width > 1 and not any(row.cells[1:]) and not is_number(row.cells[0])
    return alone and row is not last and not _alike(row.cells[0], last.cells[0])


def _alike(first: str, second: str) -> bool:
    if is_number(first) and is_number(second):
        return True
    shapes = [re.sub(r"\d+", "0", text) for text in (first, second)]
    return shapes[0] == shapes[1] and "0" in shapes[0]
