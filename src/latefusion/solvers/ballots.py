"""Votes as a list, and one number for each answer that an item could get. Costs follow the votes."""

from functools import cached_property
from typing import Any

import numpy as np
import scipy  # loads scipy.sparse on first use, which a fit on scores never makes

from latefusion.arrays import Floats, Ints
from latefusion.inputs.predictions import Predictions
from latefusion.score_rows import softmax

FEW_CLASSES = 32


class Ballots:
    """The votes of `batch`, with each item counted `repeats` times, and the items' candidates.

    With up to `few_classes`, every class is a candidate for every item, so an array over the candidates is a
    flat (n, C). With more, an item's candidates are the classes that got a vote, and then one candidate,
    numbered C, that stands for all the rest.

    Models from `n_known` on are strangers to the fit. They all get the number `n_known`, so an array over the
    models has one last entry, for a typical model.
    """

    def __init__(
        self, batch: Predictions, n_known: int, repeats: Floats | None = None, few_classes: int = FEW_CLASSES
    ) -> None:
        item, model, label = (np.asarray(part, np.intp) for part in batch.cast_votes())
        self.item, self.model, self.label = item, np.minimum(model, n_known), label
        self.n_items, self.n_models, self.n_classes = len(batch), n_known + 1, batch.n_classes
        self.repeats = np.ones(len(batch)) if repeats is None else repeats
        self.lists_every_class = self.n_classes <= few_classes
        if self.lists_every_class:
            width, keys = self.n_classes, np.arange(len(batch) * self.n_classes)
            self.candidate_of_vote = item * width + label
        else:
            width = self.n_classes + 1
            rests = np.arange(1, len(batch) + 1) * width - 1
            keys, places = np.unique(np.concatenate([item * width + label, rests]), return_inverse=True)
            self.candidate_of_vote = places[: len(item)]
        self.candidate_item, self.candidate_class = np.divmod(keys, width)
        self._starts = np.searchsorted(keys, np.arange(len(batch)) * width)

    @classmethod
    def for_fit(cls, batch: Predictions, few_classes: int = FEW_CLASSES) -> "Ballots":
        patterns, repeats = distinct_patterns(batch)
        return cls(patterns, batch.n_models, repeats, few_classes)

    @cached_property
    def vote_repeats(self) -> Floats:
        return self.repeats[self.item]

    @cached_property
    def candidate_repeats(self) -> Floats:
        return self.repeats[self.candidate_item]

    @cached_property
    def model_votes(self) -> Floats:
        return np.bincount(self.model, self.vote_repeats, self.n_models).astype(np.float64)

    @cached_property
    def presence(self) -> Any:
        """Sparse (items, models): 1 where the model voted."""
        return self._by_item(self.model, self.n_models)

    @cached_property
    def indicator(self) -> Any:
        """Sparse (items, models x classes): the votes, one-hot."""
        return self._by_item(self.model * self.n_classes + self.label, self.n_models * self.n_classes)

    @cached_property
    def support(self) -> Any:
        """Sparse (candidates, models): 1 where the model voted for the candidate."""
        shape = len(self.candidate_item), self.n_models
        return scipy.sparse.coo_array(
            (np.ones(len(self.item)), (self.candidate_of_vote, self.model)), shape
        ).tocsr()

    def crossed(self) -> tuple[Ints, Ints]:
        """Every pair of a vote and a candidate of the same item, as positions."""
        counts = np.diff(self._starts, append=len(self.candidate_item))[self.item]
        votes = np.repeat(np.arange(len(self.item)), counts)
        return votes, np.arange(len(votes)) + (self._starts[self.item] - np.cumsum(counts) + counts)[votes]

    def item_sums(self, values: Floats) -> Floats:
        if self.lists_every_class:
            return values.reshape(-1, self.n_classes) @ np.ones(self.n_classes)
        return np.add.reduceat(values, self._starts)

    def shares(self, values: Floats) -> Floats:
        """`values` scaled to sum to one within each item."""
        return values / self.item_sums(values)[self.candidate_item]

    def softmax(self, logits: Floats) -> Floats:
        if self.lists_every_class:
            return softmax(logits.reshape(-1, self.n_classes)).ravel()
        return self.shares(np.exp(logits - self.tops(logits)))

    def tops(self, values: Floats) -> Floats:
        """For each candidate, its item's largest value."""
        return np.maximum.reduceat(values, self._starts)[self.candidate_item]

    def raised(self, chances: Floats, power: float) -> Floats:
        return chances if power == 1 else self.softmax(power * np.log(chances + 1e-300))

    def vote_shares(self) -> Floats:
        return self.shares(self.support @ np.ones(self.n_models))

    def hits(self, posterior: Floats) -> Floats:
        """How many of each model's votes are right, if the classes follow `posterior`."""
        return self.support.T @ (posterior * self.candidate_repeats)

    def class_sizes(self, posterior: Floats) -> Floats:
        if self.lists_every_class:
            return self.repeats @ posterior.reshape(-1, self.n_classes)
        sizes = np.bincount(self.candidate_class, posterior * self.candidate_repeats, self.n_classes)
        return sizes[: self.n_classes].astype(np.float64)

    def chances(self, prior: Floats) -> Floats:
        """Each candidate's probability under the classes' `prior`."""
        chances = np.append(prior, 0)[self.candidate_class]
        if not self.lists_every_class:
            chances[self.candidate_class == self.n_classes] = np.maximum(
                prior.sum() - self.item_sums(chances), 1e-12
            )
        return chances

    def dense(self, values: Floats, prior: Floats) -> Floats:
        """(n, C). The classes without a vote divide the value of the rest in proportion to `prior`."""
        if self.lists_every_class:
            return values.reshape(-1, self.n_classes)
        rest = self.candidate_class == self.n_classes
        table = np.outer((values / self.chances(prior))[rest], prior)
        table[self.candidate_item[~rest], self.candidate_class[~rest]] = values[~rest]
        return table

    def leaders(self, values: Floats, prior: Floats) -> Any:
        """The entries of `dense` that may lead their rows, as a sparse (n, C)."""
        classes = self.candidate_class
        if not self.lists_every_class:
            rest = classes == self.n_classes
            # The rest is led by the largest class. If that has a vote, its own entry stands.
            open_to_it = self.item_sums(1.0 * (classes == prior.argmax())) == 0
            kept = ~rest | open_to_it[self.candidate_item]
            values = np.where(rest, values / self.chances(prior) * prior.max(), values)[kept]
            places = self.candidate_item[kept], np.where(rest, prior.argmax(), classes)[kept]
        else:
            places = self.candidate_item, classes
        return scipy.sparse.coo_array((values, places), (self.n_items, self.n_classes)).tocsr()

    def _by_item(self, columns: Ints, width: int) -> Any:
        starts = np.searchsorted(self.item, np.arange(self.n_items + 1))
        return scipy.sparse.csr_array((np.ones(len(columns)), columns, starts), (self.n_items, width))


def distinct_patterns(batch: Predictions) -> tuple[Predictions, Floats]:
    """The items that have a vote, and how many items each stands for: equal dense rows are kept once."""
    if batch.is_sparse:
        voted = np.flatnonzero(batch.item_votes())
        return batch[voted], np.ones(len(voted))
    votes = np.ascontiguousarray(batch.votes)
    as_bytes = votes.view(np.dtype((np.void, votes.itemsize * batch.n_models))).ravel()
    patterns, counts = np.unique(as_bytes, return_counts=True)
    distinct = Predictions(batch.layout, patterns.view(votes.dtype).reshape(len(patterns), -1))
    voted = np.flatnonzero(distinct.item_votes())
    return distinct[voted], counts[voted].astype(np.float64)


def look_up(keys: Ints, values: Floats, wanted: Ints) -> Floats:
    """The values of the `wanted` among the sorted `keys`, and zero for those that are not there."""
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[places] == wanted, values[places], 0)
