"""What one file holds, before it is matched with the others."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import partial

import numpy as np
from pyarrow import compute as pc

from latefusion.arrays import Array, Bools, Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE, Layout, relabel, vote_dtype
from latefusion.inputs.scores import LARGEST_SCORE
from latefusion.io.formats.arrow import Column, to_numpy
from latefusion.io.formats.cells import as_texts, is_number, number_in, spelling_key, stacked
from latefusion.io.formats.opening import Opener
from latefusion.io.formats.scratch import Scratch
from latefusion.io.messages import check_size, quoted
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
    opener: Opener
    scratch: Scratch = field(default_factory=Scratch)


@dataclass
class _Model:
    name: str | None  # None where the model goes by its file's name
    spellings: list[str]  # its distinct labels, or the classes that its columns name, as typed
    _: KW_ONLY  # the rest are set when the files are joined
    title: str = ""  # for messages
    positions: Sequence[int] = ()  # among all models, one for each of `names`
    own_rows: Ints | None = None  # each item's row in its file, or -1; None where they are in order

    @property
    def names(self) -> list[str]:
        return [str(self.name)]


@dataclass
class Labels(_Model):
    """One model's labels."""

    codes: Ints  # (n,) positions in `spellings`, or NO_VOTE
    place: Callable[[int], str]  # an item's file, line and column

    def place_of(self, spelling: str) -> str:
        return self.place(int(np.argmax(self.codes == self.spellings.index(spelling))))

    def keep_only(self, kept: Bools) -> None:
        """Turn the other spellings into no vote."""
        if not kept.all():
            self.codes[:] = relabel(self.codes, np.where(kept, np.cumsum(kept) - 1, NO_VOTE), len(kept))
            self.spellings = [self.spellings[at] for at in np.flatnonzero(kept)]

    def drop_unused(self) -> None:
        used = np.zeros(len(self.spellings) + 1, bool)  # one more, for NO_VOTE
        used[self.codes] = True
        self.keep_only(used[:-1])


@dataclass
class Crowd(Labels):
    """The votes of many models, one for each row of a long table. `codes` and `place` go by row."""

    voters: Labels  # who gave each row's vote
    items: Ints  # each row's item

    @property
    def names(self) -> list[str]:
        return self.voters.spellings

    def dismiss(self, names: Collection[str]) -> None:
        self.voters.keep_only(np.array([name not in names for name in self.names]))
        self.codes[self.voters.codes == NO_VOTE] = NO_VOTE
        self.drop_unused()


@dataclass
class Scores(_Model):
    """One model's scores: a column per class, or one column for the positive class of two."""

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
        return [name for model in self.models for name in model.names]

    def id_of(self, item: int) -> str:
        return str(item) if self.ids is None else self.ids[int(item)].as_py()

    def title_of(self, name: str | None) -> str:
        alone = len(self.models) == 1 and not self.is_crowd
        return self.path if alone else f"{self.path}, model {quoted(str(name))}"


class LabelCoder:
    """Numbers the distinct labels of some columns as their blocks arrive. Only those become strings."""

    def __init__(self, where: str, missing: Collection[str] = (), limit: str = "classes") -> None:
        self.where, self.limit, self.marks = where, limit, {"", *map(spelling_key, missing)}
        self.positions: dict[str, int] = {}
        self.parts: list[Ints] = []

    def add(self, columns: list[Column]) -> None:
        encoded, known = pc.dictionary_encode(stacked(columns), null_encoding="encode"), self.positions
        lookup = [
            NO_VOTE if spelling_key(text) in self.marks else known.setdefault(text, len(known))
            for text in as_texts(encoded.dictionary).to_pylist()
        ]
        cure = "If a column holds ids, name it with --id-column; otherwise leave it out with --ignore."
        check_size(self.where, self.limit, len(known), cure)
        codes = np.array(lookup, vote_dtype(len(known)))[to_numpy(encoded.indices)]
        self.parts.append(codes.reshape(len(columns), -1))

    def finish(self, names: Sequence[str | None], place: Callable[[int, int], str]) -> Iterator[Labels]:
        """Each column with only its own labels. `place` names a row and a column."""
        table, spellings, self.parts = np.concatenate(self.parts, axis=1), list(self.positions), []
        for at, name in enumerate(names):
            labels = Labels(name, spellings, table[at], partial(lambda at, row: place(row, at), at))
            labels.drop_unused()
            yield labels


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
