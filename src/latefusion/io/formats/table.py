"""What text and Parquet files have in common: named columns, read a block of rows at a time."""

from collections.abc import Iterator
from typing import Any, Protocol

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
