"""What text and Parquet files have in common: named columns, read a block of rows at a time."""

import lzma
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Bools
from latefusion.errors import DAMAGE, InputError
from latefusion.io.formats.cell_text import trimmed

Column = Any  # a pyarrow Array
Block = list[Column]


class Table(Protocol):
    path: str
    width: int
    names: list[str] | None  # None where there is no header

    def blocks(self) -> Iterator[tuple[Block, float]]:
        """Runs of rows from the top, each with the share of the file that has been read."""

    def place(self, row: int) -> str:
        """The file and line of a row, for a message."""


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
