"""The top of a table, from which the roles of its columns are decided."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Floats
from latefusion.errors import InputError
from latefusion.inputs.headings import kind_of
from latefusion.io.formats.arrow import Column, from_numpy, scalar, texts, to_numpy
from latefusion.io.formats.cells import (
    as_texts,
    has_value,
    is_fraction,
    is_number,
    number_in,
    spelling_key,
    stacked,
)
from latefusion.io.formats.nested import NESTED
from latefusion.io.formats.table import Table, blank_rows, no_items
from latefusion.io.messages import listed, quoted
from latefusion.io.options import ReadOptions

SAMPLE_ROWS = 20_000
SEEN_ROWS = 500  # and as many distinct values, which are looked at one by one
FEW_VALUES = 20  # are enough to know a column of fractions
ID_SEPARATOR = "|"  # between the parts of an id that takes several columns


class Field:
    """One column of a sample."""

    def __init__(self, position: int, heading: str, cells: Column, missing: Collection[str]) -> None:
        self.position, self.heading, self.cells, self.missing = position, heading, cells, missing
        self.name = heading or str(position + 1)
        self.kind = kind_of(heading)
        distinct = cells.unique()
        self.n_distinct, self.repeats = len(distinct), len(distinct) < len(cells)
        seen = distinct[:FEW_VALUES].to_pylist()
        keys = map(spelling_key, seen if any(map(is_fraction, seen)) else distinct[:SEEN_ROWS].to_pylist())
        self.values = {key for key in keys if has_value(key) and key not in missing}
        numbers = list(filter(is_number, self.values))
        self.is_numeric = len(numbers) == len(self.values) > 0
        # A stray word among scores is a fault in one cell, and does not make them labels.
        self.has_fractions = 2 * len(numbers) >= len(self.values) and any(map(is_fraction, numbers))
        self.is_nested = NESTED in self.values
        self.varies = len(self.values) > 1

    @cached_property
    def numbers(self) -> Floats:
        """Of the first rows; NaN where there is none."""
        with suppress(pa.ArrowInvalid):
            if not self.missing:
                return to_numpy(self.cells[:SEEN_ROWS].cast(pa.float64()))
        cells = self.cells[:SEEN_ROWS].to_pylist()
        given = (is_number(text) and spelling_key(text) not in self.missing for text in cells)
        return np.array([number_in(text) if ok else np.nan for text, ok in zip(cells, given, strict=True)])

    @property
    def counts_rows(self) -> bool:
        return self.is_numeric and self.numbers[0] in (0, 1) and bool((np.diff(self.numbers) == 1).all())

    @property
    def is_answer(self) -> bool:
        return self.kind in ("prediction", "label")


class Sample:
    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.path, self.options = table.path, options
        self.has_header = table.names is not None
        block, share = next(table.blocks)
        table.blocks = chain([(block, share)], table.blocks)
        n_rows = min(len(block[0]), SAMPLE_ROWS)
        cells = as_texts(stacked([own[:n_rows] for own in block]))
        block = [cells.slice(at * n_rows, n_rows) for at in range(len(block))]
        if (blank := blank_rows(block)).all():
            raise no_items(table.path)
        block = [cells.filter(from_numpy(~blank)) for cells in block] if blank.any() else block
        self.n_rows = len(block[0])
        headings = as_texts(texts(table.names or [""] * len(block))).to_pylist()
        missing = set(map(spelling_key, options.missing))
        self.fields = [Field(at, headings[at], cells, missing) for at, cells in enumerate(block)]
        self.index = self.fields[: table.n_index_columns]
        filled = [one for one in self.fields if one.heading or one.values or not self.has_header]
        if self.has_header and not filled[0].heading:
            filled[0].kind = "index"
        while not self.has_header and filled[1:] and not filled[-1].values:  # after a trailing delimiter
            filled.pop()
        named = {*options.named_columns, *options.ignore}
        self.free = [one for one in filled if one.name not in named]  # those that no flag names
        self._users = Counter(chain.from_iterable(one.values for one in filled if not one.has_fractions))

    def named(self, names: Iterable[str | None]) -> list[Field]:
        """A flag applies to the files that have the column."""
        return [one for name in names for one in self.fields if one.name == name]

    def shares_labels(self, one: Field) -> bool:
        """Whether most of its values are also in other columns, as a model's labels are."""
        return 2 * sum(self._users[value] > 1 for value in one.values) > len(one.values)

    def n_combinations(self, fields: Sequence[Field]) -> int:
        return len(pc.unique(joined([one.cells for one in fields])))

    def check_names(self, fields: Sequence[Field]) -> None:
        for name, count in Counter(one.name for one in fields).most_common(1):
            if count > 1:
                raise InputError(
                    f"{self.path}: {count} columns are called {quoted(name)}. Rename or remove one."
                )


@dataclass
class Roles:
    layout: str  # labels, scores (a column a class), binary (a column a model), or ranked
    values: list[Field]
    ids: list[Field] = field(default_factory=list)
    model: Field | None = None
    ranks: list[Field] = field(default_factory=list)  # the labels that ranked scores are for
    truth: Field | None = None
    left_out: list[Field] = field(default_factory=list)  # by the rules, and not by a flag

    def describe(self) -> str:
        kind = "labels" if self.layout == "labels" else "scores"
        parts = {"items in": self.ids, "models in": [self.model] if self.model else []}
        parts |= {"classes in": self.ranks, f"{kind} in": self.values, "left out": self.left_out}
        said = [f"{role} {listed(names(fields), 8)}" for role, fields in parts.items() if fields]
        return ", ".join(said if self.ids else ["items by row", *said])


def names(fields: Iterable[Field]) -> list[str]:
    return [one.name for one in fields]


def without(fields: Iterable[Field], *others: Iterable[Field | None]) -> list[Field]:
    taken = set(chain(*others))
    return [one for one in fields if one not in taken]


def of_kind(fields: Iterable[Field], *kinds: str | None) -> list[Field]:
    return [one for one in fields if one.kind in kinds]


def with_fractions(fields: Iterable[Field]) -> list[Field]:
    return [one for one in fields if one.has_fractions]


def matrix(fields: Iterable[Field]) -> Floats:
    return np.column_stack([one.numbers for one in fields])


def joined(parts: list[Column]) -> Column:
    return pc.binary_join_element_wise(*parts, scalar(ID_SEPARATOR)) if parts[1:] else parts[0]
