"""What one file holds, before it is matched with the others."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from latefusion.arrays import Array, Ints
from latefusion.inputs.predictions import NO_VOTE
from latefusion.io.messages import quoted

ID_SEPARATOR = "|"  # between the parts of an id that takes several columns

Ids = Any  # a pyarrow ChunkedArray of text, which costs its characters and four bytes an item


@dataclass
class Labels:
    """One model's labels."""

    name: str | None  # None where the model goes by its file's name
    spellings: list[str]  # the distinct labels, as typed
    codes: Ints  # (n,) positions in `spellings`, or NO_VOTE
    place: Callable[[int], str]  # an item's file, line and column

    def place_of(self, spelling: str) -> str:
        return self.place(int(np.argmax(self.codes == self.spellings.index(spelling))))


@dataclass
class Crowd(Labels):
    """The votes of many models, one for each row of a long table. `codes` and `place` go by row."""

    voters: list[str]  # the models' names
    models: Ints  # each row's position in `voters`
    items: Ints  # each row's item

    def without(self, names: Collection[str]) -> "Crowd":
        kept = np.array([name not in names for name in self.voters])
        rows = self._part(None, np.flatnonzero(kept[self.models]))
        models = (np.cumsum(kept) - 1)[self.models[kept[self.models]]]
        voters = [name for name in self.voters if name not in names]
        return Crowd(
            None, rows.spellings, rows.codes, rows.place, voters, models, self.items[kept[self.models]]
        )

    def regulars(self, n_items: int) -> list[Labels]:
        """The labels of each model that voted on half of the items, and of all the others together."""
        busy = np.bincount(self.models, minlength=len(self.voters)) >= n_items / 2
        groups = np.where(busy[self.models], self.models, len(self.voters))
        order = np.argsort(groups, kind="stable")
        names = [*self.voters, "the others"]
        runs = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
        return [self._part(names[groups[rows[0]]], rows) for rows in runs]

    def _part(self, name: str | None, rows: Ints) -> Labels:
        used, codes = np.unique(np.append(self.codes[rows], NO_VOTE), return_inverse=True)
        spellings = [self.spellings[code] for code in used[1:]]
        return Labels(
            name, spellings, (codes[:-1] - 1).astype(self.codes.dtype), lambda at: self.place(int(rows[at]))
        )


@dataclass
class Scores:
    """One model's scores: a column per class, or one column for the positive class of two."""

    name: str | None
    spellings: list[str]  # the classes of the columns; empty where the file does not name them
    stored: Array  # items on the first axis; may hold other models too, and may lie on disk
    path: str
    part: tuple[int | slice, ...] = ()  # picks this model from `stored`, after the items
    headings: Sequence[str] = ()  # of the columns, as the file has them

    @property
    def width(self) -> int:
        return self.rows(slice(0)).shape[1]

    def rows(self, items: slice | Ints) -> Array:
        return self.stored[(items, *self.part)]

    def place_of(self, spelling: str) -> str:
        return f"{self.path}, the scores for {quoted(spelling)}"


Model = Labels | Scores


@dataclass
class Source:
    path: str
    n_items: int
    ids: Ids  # None where the rows have only their order
    place: Callable[[int], str]  # an item's file and line
    models: list[Model] = field(default_factory=list)
    truth_name: str | None = None  # a column or array that looks like the truth, and was not read
    columns: tuple[str, ...] = ()
    id_columns: tuple[str, ...] = ()
    id_headings: tuple[str, ...] = ()  # the same, but empty where a column has only its number
    value_headings: tuple[str, ...] = ()  # of the labels or scores
    origin: str = ""  # which columns or arrays were read, in words
    model_column: str | None = None
    is_long: bool = False

    @property
    def is_crowd(self) -> bool:
        return any(isinstance(model, Crowd) for model in self.models)

    @property
    def model_names(self) -> list[str]:
        return [name for model in self.models for name in names_of(model)]

    def id_of(self, item: int) -> str:
        return str(item) if self.ids is None else self.ids[int(item)].as_py()


def names_of(model: Model) -> list[str]:
    return model.voters if isinstance(model, Crowd) else [str(model.name)]


def describe(source: Source, model: Model) -> str:
    return source.path if len(source.model_names) == 1 else f"{source.path}, model {quoted(str(model.name))}"
