"""What a table's first rows show about each of its columns, and which one holds the ids."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from latefusion.errors import InputError, unknown_name
from latefusion.io.columns.column_names import (
    class_in,
    names_answer,
    names_id,
    names_index,
    names_model,
    names_note,
    names_truth,
    plain,
)
from latefusion.io.formats.cell_text import (
    as_text,
    has_value,
    is_fraction,
    is_number,
)
from latefusion.io.formats.table import Block, Table
from latefusion.io.messages import listed, quoted
from latefusion.io.options import ReadOptions

SAMPLE_CELLS = 100_000
SAMPLE_ROWS = 2_000
FEWEST_NAMES = 10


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
        if count > 1:
            raise InputError(f"{table.path}: {count} columns are called {quoted(name)}. Rename all but one.")
    return columns


def find_column(table: Table, columns: list[Profile], name: str) -> Profile:
    for column in columns:
        if column.name == name:
            return column
    raise InputError(f"{table.path}: {unknown_name('column', name, [column.name for column in columns])}")


def split_id(
    table: Table, columns: list[Profile], options: ReadOptions
) -> tuple[Profile | None, list[Profile]]:
    """The id column, if there is one, and the columns that are neither ids nor a saved index."""
    if table.names is None:
        indexes, named = [], []
    else:
        indexes = [column for column in columns if names_index(column.heading)]
        indexes = [column for column in indexes if not (column.heading and column.has_fractions)]
        indexes = [column for column in indexes if column.heading or column is columns[0]]
        named = _named_ids(columns, options)
    rest = [column for column in columns if column not in indexes and column not in named]
    if options.no_id:
        return None, rest
    if options.id_column is not None:
        try:
            chosen = find_column(table, columns, options.id_column)
            return chosen, [column for column in rest if column is not chosen]
        except InputError:
            if not named:  # files may call their ids by different names
                raise
    if named:
        plainly = list(filter(_is_plain_id, named))
        likely = plainly or [column for column in named if column.is_unique] or named
        if len(likely) > 1:
            raise InputError(
                f"{table.path}: {listed(column.name for column in likely)} could each be the id. "
                "Name one with --id-column."
            )
        return likely[0], rest
    if len(rest) > 1 and _holds_ids(table, rest, options):
        return rest[0], rest[1:]
    later = [column for column in rest[1:] if _holds_names(column, rest)]
    if len(later) == 1:
        return later[0], [column for column in rest if column is not later[0]]
    return (indexes[0] if indexes else None), rest


def shares_labels(column: Profile, columns: list[Profile]) -> bool:
    """Whether most of a column's values occur in other columns, as a model's labels do."""
    elsewhere = set().union(*(other.distinct for other in columns if other is not column))
    return 2 * sum(cell in elsewhere for cell in column.filled) >= max(len(column.filled), 1)


def _is_plain_id(column: Profile) -> bool:
    return plain(column.heading) == "id"


def _named_ids(columns: list[Profile], options: ReadOptions) -> list[Profile]:
    """Not a score for a class such as `key`, nor the labels of a model such as `image`."""
    named = [c for c in columns if names_id(c.heading) and c.name not in options.keep]
    named = [column for column in named if _is_plain_id(column) or not column.has_fractions]
    repeats = not any(len(column.distinct) == len(column.filled) for column in named)
    if options.layout == "long" or (repeats and any(names_model(column.heading) for column in columns)):
        return named
    others = [column for column in columns if column not in named and not names_index(column.heading)]
    return [
        column
        for at, column in enumerate(named)
        if _is_plain_id(column)
        or (at == 0 and column.is_unique and not any(map(_is_plain_id, named)))
        or not shares_labels(column, others)
    ]


def _holds_names(column: Profile, columns: list[Profile]) -> bool:
    """Whether a column further right is plainly ids: all distinct, and single words or a run of numbers."""
    heading, values = column.heading, column.distinct
    if len(values) < max(len(column.filled), FEWEST_NAMES) or column.has_fractions:
        return False
    if names_answer(heading) or names_truth(heading) or names_note(heading):
        return False
    if column.is_numeric:
        numbers = [int(value) for value in values if value.isdecimal() and len(value) < 20]
        plainly = len(numbers) == len(values) == max(numbers, default=0) - min(numbers, default=0) + 1
    else:
        plainly = not any(" " in value for value in values)
    return plainly and not shares_labels(column, columns)


def _holds_ids(table: Table, columns: list[Profile], options: ReadOptions) -> bool:
    """Whether the first column's values are its own, where labels recur and are shared between models."""
    first, others = columns[0], columns[1:]
    if options.layout == "long":
        return True
    if not first.is_unique or names_answer(first.heading) or names_truth(first.heading):
        return False
    if class_in(first.heading):
        return False
    if not shares_labels(first, others):
        return True
    if table.names is None and len(first.distinct) == len(first.filled) > 2 and first.is_numeric:
        raise InputError(
            f"{table.path}: the first column could hold ids or labels. Pass --id-column 1 or --no-id."
        )
    return len(others) == 1 and names_answer(others[0].heading)
