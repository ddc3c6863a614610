"""What a table's first rows show about each of its columns."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from latefusion.errors import InputError
from latefusion.io.formats.cell_text import (
    as_text,
    has_value,
    is_fraction,
    is_number,
)
from latefusion.io.formats.table import Block, Table
from latefusion.io.messages import quoted
from latefusion.io.options import ReadOptions

SAMPLE_CELLS = 100_000
SAMPLE_ROWS = 2_000
FEWEST_ROWS = 12  # with fewer, a pattern may be chance


@dataclass(eq=False)
class Profile:
    position: int
    heading: str  # empty where the column has none
    cells: list[str]  # the first rows, with missing values empty

    @property
    def name(self) -> str:
        """What messages and flags call the column: its heading, or its number from 1."""
        return self.heading or str(self.position + 1)

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if has_value(cell)]

    @cached_property
    def distinct(self) -> set[str]:
        return set(self.filled)

    @cached_property
    def is_numeric(self) -> bool:
        """True of an empty column too. A few words among numbers are faults, to be reported later."""
        return 2 * sum(map(is_number, self.filled)) >= len(self.filled)

    @cached_property
    def has_fractions(self) -> bool:
        return self.is_numeric and any(map(is_fraction, self.distinct))

    @property
    def is_unique(self) -> bool:
        """Nearly so, in order that a repeated id is reported as one."""
        return len(self.distinct) > 0.7 * len(self.filled) and not self.has_fractions


def profile_columns(table: Table, block: Block, options: ReadOptions) -> list[Profile]:
    """The columns, without those that --ignore names and the empty, unnamed ones that spreadsheets add."""
    n_rows = min(SAMPLE_ROWS, max(20, SAMPLE_CELLS // table.width))
    columns = []
    for position, heading in enumerate(table.names or [""] * table.width):
        cells = [as_text(value) for value in block[position][:n_rows].to_pylist()]
        column = Profile(position, heading, ["" if cell in options.missing else cell for cell in cells])
        spare = not heading and not any(cells) and (table.names is not None or position == table.width - 1)
        if not spare and column.name not in options.ignore:
            columns.append(column)
    for name, count in Counter(column.name for column in columns if column.heading).items():
        if count > 1 and (not options.label_column or name in options.named_columns):
            raise InputError(f"{table.path}: {count} columns are called {quoted(name)}. Rename all but one.")
    return columns


def shares_labels(column: Profile, columns: list[Profile]) -> bool:
    """Whether most of a column's values occur in other columns, as a model's labels do."""
    elsewhere = set().union(*(other.distinct for other in columns if other is not column))
    return 2 * sum(cell in elsewhere for cell in column.filled) >= max(len(column.filled), 1)


def agrees_with(column: Profile, columns: list[Profile]) -> bool:
    """Whether a column equals another, row by row, more often than chance would have it, as models do."""
    for other in columns:
        fewer, more = sorted((len(column.distinct), len(other.distinct)))
        if other is not column and more < 2 * fewer and len(column.cells) >= FEWEST_ROWS:
            equal = sum(bool(a) and a == b for a, b in zip(column.cells, other.cells, strict=True))
            n_rows = min(len(column.filled), len(other.filled))
            if equal - n_rows / more > max(0.1 * n_rows, 2 * (n_rows / more) ** 0.5):
                return True
    return False


def named(columns: list[Profile], test: Callable[[str], bool]) -> list[Profile]:
    return [column for column in columns if test(column.heading)]


def without(columns: list[Profile], others: Iterable[Profile | None]) -> list[Profile]:
    dropped = set(others)
    return [column for column in columns if column not in dropped]
