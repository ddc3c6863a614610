"""What one file holds, before it is matched with the others."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from latefusion.arrays import Array, Ints
from latefusion.io.messages import quoted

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
class Scores:
    """One model's scores: a column per class, or one column for the positive class of two."""

    name: str | None
    spellings: list[str]  # the classes of the columns; empty where the file does not name them
    stored: Array  # items on the first axis; may hold other models too, and may lie on disk
    path: str
    part: tuple[int | slice, ...] = ()  # picks this model from `stored`, after the items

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

    def id_of(self, item: int) -> str:
        return str(item) if self.ids is None else self.ids[int(item)].as_py()


def describe(source: Source, model: Model) -> str:
    return source.path if len(source.models) == 1 else f"{source.path}, model {quoted(str(model.name))}"
