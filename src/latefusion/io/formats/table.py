"""What all formats of table have in common: named columns, read a block of rows at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from pyarrow import compute as pc

from latefusion.arrays import Bools
from latefusion.io.formats.arrow import Column, texts, to_numpy
from latefusion.io.formats.cells import EMPTY, as_texts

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


def blank_rows(block: Block) -> Bools:
    """The rows in which every cell is empty."""
    blank = np.ones(len(block[0]), bool)
    for column in block:
        blank &= to_numpy(pc.equal(as_texts(column), EMPTY))
        if not blank.any():
            break
    return blank
