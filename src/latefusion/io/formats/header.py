"""Rules 2 and 3: telling a table's titles, header and first item apart."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from latefusion.errors import InputError
from latefusion.inputs.headings import kind_of
from latefusion.inputs.rules import Ambiguous, sums_to_one
from latefusion.io.formats.cells import has_value, is_fraction, is_number, number_in
from latefusion.io.messages import check_size, counted, listed
from latefusion.io.options import ReadOptions

SAMPLE_ROWS = 200
MOST_TITLES = 20


class Row(NamedTuple):
    cells: list[str]
    first_line: int
    last_line: int


class Header(NamedTuple):
    names: list[str] | None
    width: int
    lines_above: int  # the first item


def usual_width(rows: list[Row]) -> int:
    """The commonest number of cells in the lower rows, which titles do not reach."""
    lower, every = (Counter(len(row.cells) for row in part) for part in (rows[len(rows) // 2 :], rows))
    return max(lower, key=lambda width: (lower[width], every[width], width), default=0)


def find_header(path: str, rows: list[Row], options: ReadOptions) -> Header:
    """`rows` are the first that are not blank."""
    if not rows:
        raise InputError(f"{path} is empty. Give it one row for each item.")
    width = usual_width(rows)
    check_size(path, "columns", width, "Put items in rows, and models or classes in columns.")
    start = _start(rows, width, options)
    first, below = rows[start], [row.cells for row in rows[start + 1 :]]
    if options.header is False:
        return Header(None, len(first.cells), first.first_line - 1)
    known = options.header or _n_known(first, rows, options)
    if not known and width == 1 and below and _is_header(path, first, below):
        return Header(first.cells, 1, rows[start + 1].first_line - 1)  # perhaps a title, with a gap below
    if known or _is_header(path, first, below):
        # R gives its row names no heading.
        unnamed = [""] * (len(first.cells) == width - 1 and any(cells[-1] for cells in below))
        return Header(unnamed + first.cells, len(unnamed + first.cells), first.last_line)
    return Header(None, width, first.first_line - 1)


def ragged(path: str, line: int, found: int, expected: int) -> InputError:
    return InputError(
        f"{path}, line {line}: {counted(found, 'cell')} where the table has {expected}. Give every row the "
        "same columns, and put quotes round a cell that holds the delimiter. If the delimiter was misjudged, "
        "name it with --delimiter."
    )


def _start(rows: list[Row], width: int, options: ReadOptions) -> int:
    """The first row that is no title. A row of known headings shows that all above it are titles."""
    fitting: list[tuple[int, bool]] = []  # each with whether it is like an item
    named: list[int] = []
    for at, row in enumerate(rows[:MOST_TITLES]):
        if len(row.cells) < width - 1:
            continue
        n_known = 0 if options.header is False else _n_known(row, rows, options)
        lone = width > 1 and sum(map(bool, row.cells)) == 1 and (bool(row.cells[0]) or width > 2)
        is_item = not named and _like_an_item(row.cells, [later.cells for later in rows[at + 1 :]])
        if n_known > 1 and (not named or "item" in map(kind_of, row.cells[:100])):
            return at
        if n_known and not lone and not any(was_item for _, was_item in fitting):
            named.append(at)
        if is_item or not lone:
            fitting.append((at, is_item))
    if named:
        return next((at for at in named if len(rows[at].cells) == width), named[0])
    # A row of another width is a title, unless an item follows it at once.
    for (at, is_item), (_, above_an_item) in zip(fitting, [*fitting[1:], (0, True)], strict=False):
        if len(rows[at].cells) == width or is_item or above_an_item:
            return at
    return 0


def _n_known(row: Row, rows: list[Row], options: ReadOptions) -> int:
    """How many of its cells are usual or stated headings. A label such as "id" recurs in other rows."""
    stated = {name for name in options.named_columns if not name.isdigit()}
    known = {cell for cell in row.cells[:100] if cell in stated or (cell[1:] and kind_of(cell))}
    for other in rows:
        if known and other.cells != row.cells:
            known = {cell for cell in known.difference(other.cells) if not _alike(cell, other.cells[0])}
    return len(known)


def _like_an_item(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a cell recurs below, or has the form of the id or number at the foot of its column."""
    own = {cell for cell in cells if cell}
    return any(not own.isdisjoint(later) for later in below) or any(map(_alike, cells, (below or [[]])[-1]))


def _is_header(path: str, first: Row, below: list[list[str]]) -> bool:
    """For a row with no known heading."""
    cells = first.cells
    below = [later for later in below if len(later) == len(cells)] or below
    if not below or len(below[0]) != len(cells):
        return not _like_an_item(cells, below)
    columns = [[cell for cell in column if has_value(cell)] for column in zip(*below, strict=False)]
    numeric = [bool(column) and all(map(is_number, column)) for column in columns]
    if not cells[0] and len(set(columns[0])) == len(below) and len(set(cells)) == len(cells):
        return True  # pandas leaves its index without a heading
    if any(
        own and has_value(cell) and not is_number(cell) for cell, own in zip(cells, numeric, strict=False)
    ):
        return True
    named = [cell for cell, own in zip(cells, columns, strict=False) if len(set(own)) < len(below) or not own]
    if cells[0] == "0" and cells == list(map(str, range(len(cells)))) and not any(numeric):
        return True  # pandas' own column names
    if (numbered := _numbers_classes(cells, numeric, columns)) is not None:
        if numbered:
            return True
    elif _like_an_item(cells, below) or len(set(filter(None, cells))) < len(cells) - 1:
        return False
    elif len(cells) > 2 or len(named) == 2 or (columns[1:] and set(columns[0]) & set(columns[1])):
        return True  # several models would hardly all give labels that never come again
    raise Ambiguous(
        f"{path}, line {first.first_line}: {listed(cells)} may name the columns, or be the first item.",
        [{"header": True}, {"header": False}],
    )


def _numbers_classes(cells: list[str], numeric: list[bool], columns: list[list[str]]) -> bool | None:
    """Distinct whole numbers above numbers: True if they must be headings, False if they may be."""
    heads = [cell for cell, own in zip(cells, numeric, strict=False) if own]
    if not heads or len(set(heads)) < len(heads) or not all(re.fullmatch(r"-?\d+", cell) for cell in heads):
        return None
    under = [column for column, own in zip(columns, numeric, strict=True) if own]
    counting = len(heads) > 1 and heads == list(map(str, range(len(heads))))
    if under[0][:9] == [str(int(heads[0]) + at) for at in range(1, 10)]:  # the first of the rows' numbers
        return None
    if not all(any(map(is_fraction, column)) for column in under):
        return False if counting and len(heads) == len(cells) else None
    if len(heads) == 1 and len(cells) > 1:
        return None
    shares = sums_to_one(np.array([list(map(number_in, row)) for row in zip(*under, strict=False)]))
    return (counting and len(heads) > 2) or (shares and len(heads) > 1 and sum(map(int, heads)) != 1)


def _alike(first: str, second: str) -> bool:
    if is_number(first) and is_number(second):
        return True
    shapes = [re.sub(r"\d+", "0", text) for text in (first, second)]
    return shapes[0] == shapes[1] and "0" in shapes[0]
