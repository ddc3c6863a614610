"""What one file holds, before it is matched with the others."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from latefusion.arrays import Array, Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE, Layout
from latefusion.inputs.scores import LARGEST_SCORE
from latefusion.io.formats.arrow import Column
from latefusion.io.formats.cells import is_number, number_in
from latefusion.io.formats.scratch import Scratch
from latefusion.io.messages import quoted
from latefusion.io.options import ReadOptions

Ids = Column  # a ChunkedArray of text, which costs its characters and four bytes an item
Progress = Callable[[str, float], None]  # what is being done, and the share of it that is


@dataclass
class Context:
    """What the reader of one file knows about the whole request."""

    options: ReadOptions
    several_files: bool
    fitted: Layout | None  # of a saved model that will be applied
    progress: Progress
    scratch: Scratch = field(default_factory=Scratch)


@dataclass
class Labels:
    """One model's labels."""

    name: str | None  # None where the model goes by its file's name
    spellings: list[str]  # the distinct labels, as typed
    codes: Ints  # (n,) positions in `spellings`, or NO_VOTE
    place: Callable[[int], str]  # an item's file, line and column

    def place_of(self, spelling: str) -> str:
        return self.place(int(np.argmax(self.codes == self.spellings.index(spelling))))

    def blank(self, is_mark: Callable[[str], bool]) -> None:
        """Turn some of the labels into no vote."""
        kept = [not is_mark(text) for text in self.spellings]
        if not all(kept):
            moved = np.append(np.where(kept, np.cumsum(kept) - 1, NO_VOTE), NO_VOTE)
            self.codes = moved.astype(self.codes.dtype)[self.codes]
            self.spellings = [text for text, keep in zip(self.spellings, kept, strict=True) if keep]


@dataclass
class Crowd(Labels):
    """The votes of many models, one for each row of a long table. `codes` and `place` go by row."""

    voters: list[str]  # the models' names
    models: Ints  # each row's position in `voters`
    items: Ints  # each row's item

    def without(self, names: Collection[str]) -> "Crowd":
        kept = np.array([name not in names for name in self.voters])
        rows = np.flatnonzero(kept[self.models])
        voters, models = [name for name in self.voters if name not in names], np.cumsum(kept) - 1
        place = self.place
        crowd = Crowd(
            None, self.spellings, self.codes[rows], lambda at: place(int(rows[at])),
            voters, models[self.models[rows]], self.items[rows],
        )  # fmt: skip
        used = {self.spellings[code] for code in np.unique(crowd.codes) if code != NO_VOTE}
        crowd.blank(lambda text: text not in used)
        return crowd


@dataclass
class Scores:
    """One model's scores: a column per class, or one column for the positive class of two."""

    name: str | None
    spellings: list[str]  # the classes of the columns; empty where the file does not name them
    stored: Array  # items on the first axis; may hold other models too, and may lie on disk
    path: str
    part: tuple[int | slice | None, ...] = ()  # picks this model from `stored`, after the items
    headings: Sequence[str] = ()  # of the columns, as the file has them
    is_ranked: bool = False  # the file lists each item's best classes, and so may never mention some
    score_type: str = ""  # once rule 8 has settled it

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
    models: list[Model]
    origin: str  # which columns or arrays were read, in words
    columns: tuple[str, ...] = ()  # all that a flag could name
    id_names: tuple[str, ...] = ()
    id_headings: tuple[str, ...] = ()  # the same, but empty where a column has only its number
    value_headings: tuple[str, ...] = ()  # of the labels or scores
    model_column: str | None = None
    truth_name: str | None = None  # a column or array that is named as the truth, and was not read
    only_numbered: bool = False  # its ids are a default index, 0, 1, 2, which says no more than the order
    spare_ids: dict[tuple[str, ...], Column] = field(default_factory=dict)  # of the first rows
    others: dict[str, Column] = field(default_factory=dict)  # the columns beside true labels

    @property
    def is_crowd(self) -> bool:
        return any(isinstance(model, Crowd) for model in self.models)

    @property
    def model_names(self) -> list[str]:
        return [name for model in self.models for name in names_of(model)]

    def id_of(self, item: int) -> str:
        return str(item) if self.ids is None else self.ids[int(item)].as_py()

    def title_of(self, name: str | None) -> str:
        alone = len(self.models) == 1 and not self.is_crowd
        return self.path if alone else f"{self.path}, model {quoted(str(name))}"


def names_of(model: Model) -> list[str]:
    return model.voters if isinstance(model, Crowd) else [str(model.name)]


def checked_scores(
    scores: Array, missing: Collection[str], place: Callable[[int, int], str], *, whole_rows: bool
) -> Array:
    """(rows, columns), with NaN for `missing`. `whole_rows` are one model's, and so all there or all not."""
    for mark in filter(is_number, missing):
        absent = scores == number_in(mark)
        scores = np.where(absent.all(axis=1, keepdims=True) if whole_rows else absent, np.nan, scores)
    if -LARGEST_SCORE <= float(scores.min()) <= float(scores.max()) <= LARGEST_SCORE:
        return scores
    blank = np.isnan(scores)
    faults = {
        f"the score is infinite, or beyond {LARGEST_SCORE:g}. Clip it, or save probabilities and not their "
        "logarithms": np.abs(scores, dtype=np.float64) > LARGEST_SCORE,
        "this score is missing, but others of the item are there. Fill it in, or empty all of the item's "
        "scores for a missing vote": blank & ~blank.all(axis=1, keepdims=True) & whole_rows,
    }
    for fault, where in faults.items():
        if where.any():
            raise InputError(f"{place(*map(int, np.argwhere(where)[0]))}: {fault}.")
    return scores
