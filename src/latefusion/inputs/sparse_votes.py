"""Bare labels held as a list of votes, for crowds in which each model sees few of the items."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from latefusion.arrays import Array, Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions, vote_dtype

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
        table = sparse.csr_array(entries, shape=(n_items, layout.n_models))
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
        return Predictions(self.layout, self.votes)

    def cast_votes(self) -> tuple[Ints, Ints, Ints]:
        item = np.repeat(np.arange(len(self)), self.item_votes())
        return item, self.table.indices.astype(np.intp), self.table.data.astype(np.intp) - 1

    def moved(
        self, layout: Layout, *, models: Ints | None = None, classes: Ints | None = None
    ) -> Predictions:
        item, model, voted = self.cast_votes()
        model, voted = (
            model if models is None else models[model],
            voted if classes is None else classes[voted],
        )
        return SparsePredictions.of(item, model, voted, len(self), layout, self.items)

    def tally(self) -> Ints:
        return self.sparse_tally().toarray()

    def indicator(self, dtype: Any = np.float64) -> Any:
        _, model, voted = self.cast_votes()
        entries = (np.ones(len(model), dtype), model * self.n_classes + voted, self.table.indptr)
        return sparse.csr_array(entries, shape=(len(self), self.n_models * self.n_classes))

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
