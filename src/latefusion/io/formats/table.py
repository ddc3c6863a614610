"""What all formats of table have in common: named columns, read a block of rows at a time."""

import lzma
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Bools
from latefusion.errors import DAMAGE, InputError
from latefusion.io.formats.cell_text import trimmed

Column = Any  # a pyarrow Array
Block = list[Column]


NESTED = "[...]"  # stands for a cell that holds a list or a record


class Table(ABC):
    path: str
    width: int
    names: list[str] | None  # None where there is no header
    n_index_columns = 0  # the first columns, where the file itself marks them as its index
    shortest_row: tuple[int, int] | None = None  # of those read with cells left off: its cells and line

    @abstractmethod
    def blocks(self) -> Iterator[tuple[Block, float]]:
        """Runs of rows from the top, each with the share of the file that has been read."""

    @abstractmethod
    def place(self, row: int) -> str:
        """The file and line of a row, for a message."""


class HeldTable(Table):
    """A table that its library reads whole. A row's place is a `unit`, such as "line", and its number."""

    def __init__(
        self, path: str, names: list[str] | None, columns: Block, unit: str, numbers: Sequence[int]
    ) -> None:
        self.path, self.names, self.width = path, names, len(columns)
        self.columns, self.unit, self.numbers = columns, unit, numbers

    def blocks(self) -> Iterator[tuple[Block, float]]:
        if self.columns:
            yield self.columns, 1

    def place(self, row: int) -> str:
        return f"{self.path}, {self.unit} {self.numbers[row]}"


def text_columns(rows: list[list[str]], width: int) -> Block:
    """The cells that a short row lacks are empty."""
    return [pa.array([row[at] if at < len(row) else "" for row in rows], pa.string()) for at in range(width)]


def blank_rows(block: Block) -> Bools:
    """The rows of text in which every cell is empty."""
    blank = np.ones(len(block[0]), bool)
    for column in block:
        blank &= pa.types.is_string(column.type) and np.asarray(pc.equal(trimmed(column), ""))
        if not blank.any():
            break
    return blank


@contextmanager
def damage_explained(path: str) -> Iterator[None]:
    """The libraries raise nearly anything on a damaged file."""
    try:
        yield
    except UnicodeError:
        raise InputError(
            f"{path} is not text in a known encoding. Save it as UTF-8, or pass --encoding."
        ) from None
    except (*DAMAGE, lzma.LZMAError, pa.ArrowException) as error:
        if isinstance(error, InputError | MemoryError) or getattr(error, "errno", None):
            raise
        detail = f" ({error})" if str(error) else ""
        raise InputError(f"{path} is damaged or cut short{detail}. Export or copy it again.") from None
