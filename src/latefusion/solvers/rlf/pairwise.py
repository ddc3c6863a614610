"""What several rankings say about pairs of items, counted so that the number of rankings drops out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike
from scipy.stats import rankdata

from latefusion.arrays import Floats, Ints


@dataclass(frozen=True)
class Comparisons:
    """Shares of the m models that put each item above, below or level with each anchor, all (n, a).

    An anchor is a run of items with neighbouring mean ranks, and its column is the mean of theirs.
    With one item in each, this is the whole (n, n) problem.
    """

    wins: Floats
    losses: Floats
    ties: Floats
    anchor_sizes: Floats  # (a,) how many items each anchor stands for

    @property
    def is_square(self) -> bool:
        return self.wins.shape[0] == self.wins.shape[1]

    def margins(self) -> Floats:
        """The lead that is left when every tie counts against it: zero where the median order is zero."""
        lead = self.wins - self.losses
        return lead - np.clip(lead, -self.ties, self.ties)

    def row_means(self, matrix: Floats) -> Floats:
        """(n,): the score recovery T 1 / n."""
        return matrix @ self.anchor_sizes / len(matrix)


def centred_ranks(scores: Floats) -> Floats:
    """(n, m): how many items each model puts below an item, less how many above. NaN stays NaN."""
    scored = (~np.isnan(scores)).sum(axis=0)
    return 2 * rankdata(scores, axis=0, nan_policy="omit") - scored - 1


def canonical_order(ranks: Floats, last_keys: list[Floats]) -> tuple[Ints, Ints]:
    """The items by mean rank, in an order set by the data alone, and each one's group of equal items."""
    known = np.nan_to_num(ranks)
    total = known.sum(axis=1)
    # Whole numbers, so that the sums are exact and sort the models alike in any order of the items.
    whole = known.astype(np.int64), total.astype(np.int64)
    models = np.lexsort([whole[1] ** power @ whole[0] for power in (1, 2, 3)])
    keys = np.stack([*last_keys, *np.nan_to_num(ranks[:, models], nan=0.5).T, total])
    order = np.lexsort(keys)
    return order, np.concatenate([[0], np.cumsum(np.diff(keys[:, order]).any(axis=0))])


def compare(ranks: Floats, n_anchors: int, dtype: DTypeLike) -> Comparisons:
    """Compare items, sorted by mean rank, with runs of those items. A model that lacks either has no say."""
    n_items, n_models = ranks.shape
    sizes = np.diff(_anchor_edges(n_items, min(n_anchors, n_items)))
    anchor_of = np.repeat(np.arange(len(sizes)), sizes)
    count_type = np.min_scalar_type(n_models * sizes.max())
    below, not_above, compared = np.zeros((3, n_items, len(sizes)), count_type)
    for model in ranks.T:
        scored = ~np.isnan(model)
        rising = np.argsort(model)[: scored.sum()]
        # lowest[k] counts each anchor's members among the model's k lowest items.
        lowest = np.zeros((len(rising) + 1, len(sizes)), count_type)
        lowest[np.arange(1, len(lowest)), anchor_of[rising]] = 1
        # No count overflows, so where they fill whole 64-bit words, several are summed at a time.
        words = lowest.view(np.uint64) if lowest[0].nbytes % 8 == 0 else lowest
        np.cumsum(words, axis=0, out=words)
        below += lowest[np.searchsorted(model[rising], model, "left") * scored]
        not_above += lowest[np.searchsorted(model[rising], model, "right") * scored]
        compared += lowest[len(rising) * scored]
    counts = below, compared - not_above, not_above - below
    wins, losses, ties = (np.divide(count, n_models * sizes, dtype=dtype) for count in counts)
    return Comparisons(wins, losses, ties, sizes.astype(np.float64))


def _anchor_edges(n_items: int, n_anchors: int) -> Ints:
    """Runs of items that shorten to one at both ends of the list, where precision is decided."""
    steps = np.arange(n_anchors + 1)
    spare = (n_items - n_anchors) * (1 - np.cos(np.pi * steps / n_anchors)) / 2
    return steps + np.rint(spare).astype(np.intp)
