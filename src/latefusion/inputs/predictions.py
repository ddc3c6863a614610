"""The one validated input type: what m models said about n items."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

import numpy as np
import scipy  # loads scipy.sparse on first use, which many fits never make
from numpy.typing import DTypeLike

from latefusion.arrays import Array, Bools, Floats, Ints
from latefusion.score_rows import softmax, softmax_in_place

NO_VOTE = -1
CHUNK_CELLS = 1 << 18  # a chunk's (n, m, C) floats stay in the processor's cache

Kind = Literal["labels", "scores", "binary"]


@dataclass(frozen=True)
class Layout:
    """How to read predictions. A fit stores it, so that an item's label never depends on its batch."""

    kind: Kind  # "binary" is one positive-class score per model, (n, m)
    classes: Array  # (C,) in the caller's own label type
    is_probability: Bools  # (m,) whether each model's scores are probabilities, not logits or margins
    model_names: tuple[str, ...] | None = None
    # What each model's numbers were before `rules.as_scores`. None if they were taken as they stand.
    score_types: tuple[str, ...] | None = None
    missing: tuple[Any, ...] = ()  # the marks that were named as no vote
    even_is_no_vote: bool = False  # whether a row of equal scores abstains, as in models of format 1

    @property
    def n_models(self) -> int:
        return len(self.is_probability)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def fitted_types(self) -> Sequence[str]:
        """How each model's new scores are read, since a few items may not show it."""
        return self.score_types or np.where(self.is_probability, "probability", "logit").tolist()


@dataclass(frozen=True)
class Predictions:
    """Votes as class positions, with the scores behind them if there are any. Build it with `parse`."""

    is_sparse: ClassVar[bool] = False

    layout: Layout
    votes: Ints  # (n, m) in the smallest signed type that fits, so widen before arithmetic
    raw_scores: Array | None = None  # (n, m, C), the caller's own array where possible
    items: Array | None = field(default=None, kw_only=True)  # (n,) ids, from a long table or a frame's index
    frame_index: Array | None = field(default=None, kw_only=True)  # (n,), if a column gave the ids
    is_raw: bool = field(default=False, kw_only=True)  # some of its labels may yet stand for no vote

    @staticmethod
    def example(layout: Layout) -> "Predictions":
        """One item, on which every model votes for the first class."""
        votes = np.zeros((1, layout.n_models), vote_dtype(layout.n_classes))
        batch = Predictions(layout, votes)
        return batch if layout.kind == "labels" else Predictions(layout, votes, batch.scores())

    def __len__(self) -> int:
        return len(self.votes)

    def __getitem__(self, items: Any) -> "Predictions":
        scores = None if self.raw_scores is None else self.raw_scores[items]
        return replace(self, votes=self.votes[items], raw_scores=scores, items=None, frame_index=None)

    @property
    def n_models(self) -> int:
        return self.layout.n_models

    @property
    def n_classes(self) -> int:
        return self.layout.n_classes

    @property
    def has_scores(self) -> bool:
        return self.raw_scores is not None

    @property
    def present(self) -> Bools:
        """(n, m): whether each model voted on each item."""
        return self.votes != NO_VOTE

    @property
    def item_width(self) -> int:
        """About how many votes are stored for an item."""
        return self.n_models

    @property
    def _item_cells(self) -> int:
        return self.n_models * self.n_classes

    def undecided(self) -> Bools:
        """(n, m): the votes whose scores are all equal. In `votes` they go to the first class."""
        even = self.votes == 0
        if self.raw_scores is None or self.n_classes < 2:
            return np.zeros_like(even)
        even &= self.raw_scores[..., 0] == self.raw_scores[..., -1]
        even[even] = (self.raw_scores[even] == self.raw_scores[even][:, :1]).all(axis=1)
        return even

    def dense(self) -> "Predictions":
        return self

    def moved(
        self, layout: Layout, *, models: Ints | None = None, classes: Ints | None = None
    ) -> "Predictions":
        """The same items in another layout, given each model's and each class's position in it."""
        votes, scores = self.votes, None if layout.kind == "labels" else self.raw_scores
        if classes is not None and not _is_identity(classes, layout.n_classes):
            votes = relabel(votes, classes, layout.n_classes)
            scores = None if scores is None else scores[..., np.argsort(classes)]
        if models is not None and not _is_identity(models, layout.n_models):
            votes = _placed(votes, models, layout.n_models, votes.dtype.type(NO_VOTE))
            scores = None if scores is None else _placed(scores, models, layout.n_models, np.float16("nan"))
        return Predictions(layout, votes, scores, items=self.items, frame_index=self.frame_index)

    def cast_votes(self) -> tuple[Ints, Ints, Ints]:
        """Each vote's item, model and class position, sorted by item and then by model."""
        present = self.present
        item, model = np.nonzero(present)
        return item, model, self.votes[present].astype(np.intp)

    def chunks(self, cells: int = CHUNK_CELLS) -> Iterator[tuple[slice, "Predictions"]]:
        """Runs of items whose (n, m, C) arrays, or (n, C) if sparse, hold about `cells` numbers."""
        for rows in row_chunks(len(self), self._item_cells, cells):
            yield rows, self[rows]

    def scores(self, dtype: DTypeLike = np.float64) -> Floats:
        """A new (n, m, C) array: the scores, or one-hot rows for bare labels. A missing vote is zeros."""
        if self.raw_scores is None:
            return (self.votes[..., None] == np.arange(self.n_classes)).astype(dtype)
        scores = self.raw_scores.astype(dtype, order="C")
        scores[~self.present] = 0
        return scores

    def probabilities(self, dtype: DTypeLike = np.float64) -> Floats:
        """As `scores`, with a softmax over the models that do not give probabilities."""
        logits = ~self.layout.is_probability
        scores = self.scores(dtype)
        if logits.all():
            softmax_in_place(scores)
        elif logits.any():
            scores[:, logits] = softmax(scores[:, logits])
        scores[~self.present] = 0
        return scores

    def indicator(self, dtype: DTypeLike = np.float64) -> Any:
        """The sparse (n, mC) matrix L of one-hot votes, one block of C columns per model."""
        present = self.present
        columns = (self.votes + np.arange(self.n_models) * self.n_classes)[present]
        starts = np.concatenate([[0], np.cumsum(present.sum(axis=1))])
        shape = (len(self), self.n_models * self.n_classes)
        return scipy.sparse.csr_array((np.ones(len(columns), dtype), columns, starts), shape=shape)

    def tally(self) -> Ints:
        """(n, C): each item's number of votes for each class."""
        width = self.n_classes + 1  # one more bin, for NO_VOTE
        bins = self.votes + (np.arange(len(self)) * width + 1)[:, None]
        return np.bincount(bins.ravel(), minlength=len(self) * width).reshape(len(self), width)[:, 1:]

    def sparse_tally(self) -> Any:
        """`tally` as SciPy's compressed rows, whose cost does not grow with the classes."""
        item, _, voted = self.cast_votes()
        return scipy.sparse.csr_array((np.ones_like(item), (item, voted)), shape=(len(self), self.n_classes))

    def model_votes(self) -> Ints:
        """(m,): the number of votes that each model cast."""
        return np.count_nonzero(self.present, axis=0)

    def item_votes(self) -> Ints:
        """(n,): the number of votes on each item."""
        return np.count_nonzero(self.present, axis=1)

    def class_votes(self) -> Ints:
        """(C,): the number of votes for each class over all items."""
        totals = np.zeros(self.n_classes + 1, np.int64)
        for rows in row_chunks(len(self), self.n_models):
            totals += np.bincount(self.votes[rows].ravel().astype(np.intp) + 1, minlength=len(totals))
        return totals[1:]

    def unanimous(self) -> Ints:
        """(n,): the class on which all who voted agree, or NO_VOTE."""
        by_model = np.ascontiguousarray(self.votes.T)
        highest = by_model.max(axis=0)
        agreed = ((by_model == highest) | (by_model == NO_VOTE)).all(axis=0)
        return np.where(agreed, highest, NO_VOTE)


def _is_identity(positions: Ints, size: int) -> bool:
    return np.array_equal(positions, np.arange(size))


def _placed(values: Array, models: Ints, n_models: int, blank: np.generic) -> Array:
    placed = np.full((len(values), n_models, *values.shape[2:]), blank, np.result_type(values, blank))
    placed[:, models] = values
    return placed


def row_chunks(n_rows: int, row_cells: int, cells: int = CHUNK_CELLS) -> Iterator[slice]:
    step = max(16, cells // max(row_cells, 1))
    for start in range(0, n_rows, step):
        yield slice(start, min(start + step, n_rows))


def relabel(votes: Ints, new_positions: Ints, n_classes: int) -> Ints:
    """Move each vote for class k to `new_positions[k]`. NO_VOTE stays."""
    lookup = np.append(new_positions, NO_VOTE).astype(vote_dtype(n_classes))
    moved = np.empty(votes.shape, lookup.dtype)
    for rows in row_chunks(len(votes), votes[:1].size):
        moved[rows] = lookup[votes[rows]]
    return moved


def vote_dtype(n_classes: int) -> np.dtype[Any]:
    return np.min_scalar_type(-n_classes - 1)
