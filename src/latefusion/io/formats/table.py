"""What all formats of table have in common: named columns, read a block of rows at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

import numpy as np
from pyarrow import compute as pc

from latefusion.arrays import Bools
from latefusion.errors import InputError
from latefusion.inputs.headings import kind_of
from latefusion.io.formats.arrow import Column, texts, to_numpy
from latefusion.io.formats.cells import EMPTY, as_texts, is_number, number_in

Block = list[Column]  # until it is flattened, a column of nested values is a Python list


@dataclass
class Table:
    path: str
    names: list[str] | None  # None where there is no header
    blocks: Iterator[tuple[Block, float]]  # runs of rows from the top, with the share of the file read
    place: Callable[[int], str]  # the file and line of a row
    n_index_columns: int = 0  # the first columns, where the file itself marks them as its index
    totals: str = ""  # the heading of a last row that sums up the others, and was cut off
    numeric: set[int] = field(default_factory=set)  # columns that later blocks may give as numbers


def no_items(path: str) -> InputError:
    return InputError(f"{path} has no items. Add rows; if its one row is an item, pass --no-header.")


def text_columns(rows: list[list[str]], width: int) -> Block:
    """The cells that a short row lacks are empty."""
    return [texts([row[at] if at < len(row) else "" for row in rows]) for at in range(width)]


def transposed(table: Table) -> Table:
    """A table with a row for each model and a column for each item, the other way round."""
    rows = [
        list(row)
        for block, _ in table.blocks
        for row in zip(*(as_texts(column).to_pylist() for column in block), strict=True)
        if any(row)
    ]
    if table.names is None:
        names, block, first = None, list(map(texts, rows)), 1
    else:
        names, block = ["id", *(row[0] for row in rows)], [texts(row[1:]) for row in [table.names, *rows]]
        first = 2
    return Table(table.path, names, iter([(block, 1)]), lambda item: f"{table.path}, column {first + item}")


def without_totals(table: Table) -> Table:
    """A small table without a last row, such as `Total`, that sums up a column above it."""
    block, share = next(table.blocks)
    later = list(islice(table.blocks, 1))
    last = filled_length(block) - 1
    summary = not later and last > 1 and kind_of(as_texts(block[0][last : last + 1])[0].as_py()) == "summary"
    if summary and any(_sums_up(as_texts(cells[: last + 1]).to_pylist()) for cells in block[1:]):
        table.totals, block = as_texts(block[0])[last].as_py(), [cells[:last] for cells in block]
    table.blocks = chain([(block, share)], later, table.blocks)
    return table


def _sums_up(cells: list[str]) -> bool:
    *above, last = cells
    numbers = np.array([number_in(text) for text in above if is_number(text)])
    if not is_number(last):
        return False
    if not len(numbers):
        return number_in(last) == sum(map(bool, above))  # a count of the labels
    is_new = number_in(last) not in numbers
    return is_new and bool(np.isclose([numbers.sum(), numbers.mean()], number_in(last), 0.002, 0.006).any())


def blank_rows(block: Block) -> Bools:
    """The rows in which every cell is empty."""
    blank = np.ones(len(block[0]), bool)
    for column in block:
        blank &= to_numpy(pc.equal(as_texts(column), EMPTY))
        if not blank.any():
            break
    return blank


def filled_length(block: Block) -> int:
    """The number of rows down to the last that is not blank."""
    return int(np.flatnonzero(np.append(True, ~blank_rows(block)))[-1])
