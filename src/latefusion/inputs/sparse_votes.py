"""Bare labels held as a list of votes, for crowds in which each model sees few of the items."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import scipy  # loads scipy.sparse on first use, which many fits never make

from latefusion.arrays import Array, Ints
from latefusion.errors import InputError, warn
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions, vote_dtype
from latefusion.inputs.rules import FEWEST_ITEMS

MAX_DENSE_CELLS = 500_000_000  # of items x models, at a byte or two each


def _dense_votes(batch: "SparsePredictions") -> Ints:
    if len(batch) * batch.n_models > MAX_DENSE_CELLS:
        raise InputError(
            f"This method needs a cell for each of {len(batch):,} items and {batch.n_models:,} models, and "
            f"its limit is {MAX_DENSE_CELLS:,} cells. Use auto, vote or bwa, which read only the votes."
        )
    votes = np.full((len(batch), batch.n_models), NO_VOTE, vote_dtype(batch.n_classes))
    item, model, voted = batch.cast_votes()
    votes[item, model] = voted
    return votes


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class SparsePredictions(Predictions):
    """Every summary costs as much as there are votes. Only `votes` and what needs it are dense."""

    is_sparse: ClassVar[bool] = True

    table: Any  # SciPy's compressed rows, (n, m), of each vote's class position plus one
    votes: Ints = field(init=False, default=cached_property(_dense_votes))  # type: ignore[arg-type]

    @staticmethod
    def of(
        item: Ints, model: Ints, voted: Ints, n_items: int, layout: Layout, items: Array | None = None
    ) -> "SparsePredictions":
        """From votes as `cast_votes` gives them: at most one for an item and a model."""
        cast = voted != NO_VOTE
        entries = (voted[cast].astype(np.int32) + 1, (item[cast], model[cast]))
        table = scipy.sparse.csr_array(entries, shape=(n_items, layout.n_models))
        return SparsePredictions(layout, table=table, items=items)

    def __repr__(self) -> str:
        return f"<{self.table.nnz:,} votes of {self.n_models:,} models on {len(self):,} items>"

    def __len__(self) -> int:
        return self.table.shape[0]

    def __getitem__(self, items: Any) -> "SparsePredictions":
        rows = items[0] if isinstance(items, tuple) else items  # scikit-learn's folds ask for [rows, ...]
        return replace(self, table=self.table[rows], items=None if self.items is None else self.items[rows])

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.shape

    @property
    def item_width(self) -> int:
        return 1 + self.table.nnz // max(len(self), 1)

    @property
    def _item_cells(self) -> int:
        return max(self.item_width, self.n_classes)

    def dense(self) -> Predictions:
        return Predictions(self.layout, self.votes, items=self.items)

    def cast_votes(self) -> tuple[Ints, Ints, Ints]:
        item = np.repeat(np.arange(len(self)), self.item_votes())
        return item, self.table.indices.astype(np.intp), self.table.data.astype(np.intp) - 1

    def moved(
        self, layout: Layout, *, models: Ints | None = None, classes: Ints | None = None
    ) -> Predictions:
        item, model, voted = self.cast_votes()
        model = model if models is None else models[model]
        voted = voted if classes is None else classes[voted]
        return SparsePredictions.of(item, model, voted, len(self), layout, self.items)

    def tally(self) -> Ints:
        return self.sparse_tally().toarray()

    def indicator(self, dtype: Any = np.float64) -> Any:
        _, model, voted = self.cast_votes()
        entries = (np.ones(len(model), dtype), model * self.n_classes + voted, self.table.indptr)
        return scipy.sparse.csr_array(entries, shape=(len(self), self.n_models * self.n_classes))

    def class_votes(self) -> Ints:
        return np.bincount(self.table.data, minlength=self.n_classes + 1)[1:]

    def model_votes(self) -> Ints:
        return np.bincount(self.table.indices, minlength=self.n_models)

    def item_votes(self) -> Ints:
        return np.diff(self.table.indptr).astype(np.intp)

    def unanimous(self) -> Ints:
        voted = np.flatnonzero(self.item_votes())
        data, starts = self.table.data, self.table.indptr[voted]
        lowest, highest = np.minimum.reduceat(data, starts), np.maximum.reduceat(data, starts)
        agreed = np.full(len(self), NO_VOTE)
        agreed[voted] = np.where(lowest == highest, highest - 1, NO_VOTE)
        return agreed


def from_codes(item: Ints, model: Ints, label: Ints, n_items: int, layout: Layout) -> SparsePredictions:
    """Rows of positions as predictions, with one vote for each item and model."""
    key = item.astype(np.int64) * layout.n_models + model
    rows, n_repeated = deciding_rows(key, label)
    if n_repeated == len(rows) >= FEWEST_ITEMS and _all_differ(key, label):
        raise InputError(
            "Every model lists several labels for every item, and none twice, so these are not votes. If "
            "each row holds one class's score, pivot the table to a column for each class. If they are "
            "ranked guesses, keep only the first."
        )
    if n_repeated:
        warn(
            f"In {n_repeated:,} case{'s' * (n_repeated > 1)}, a model voted on an item more than once. "
            "It counts once, for its most frequent label, or in a tie its last."
        )
    return SparsePredictions.of(item[rows], model[rows], label[rows], n_items, layout)


def deciding_rows(key: Ints, label: Ints) -> tuple[Ints, int]:
    """For each key, the last row of its most frequent label; and the number of keys with several votes."""
    kept = label != NO_VOTE
    ordered = np.sort(key[kept])
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    if len(repeated):
        rows = np.flatnonzero(kept & np.isin(key, repeated))
        kept[rows] = False
        answers = np.searchsorted(repeated, key[rows]) * (int(label.max()) + 1) + label[rows]
        _, answer, times = np.unique(answers, return_inverse=True, return_counts=True)
        rows = rows[np.lexsort([times[answer], key[rows]])]  # stable, so a tie ends on the last row
        kept[rows[np.searchsorted(key[rows], repeated, side="right") - 1]] = True
    return np.flatnonzero(kept), len(repeated)


def _all_differ(key: Ints, label: Ints) -> bool:
    votes = (key * (int(label.max()) + 1) + label)[label != NO_VOTE]
    return len(np.unique(votes)) == len(votes)
