"""Which items to label, and what a few true labels say about the accuracy on all the items.

Both rest on the same two groups: the quarter of the items whose fused label is least sure, and the rest.
Picks are random within a group, and estimates weigh each group by its size. So an estimate holds for these
picks, for picks at random, and for any mix of the two.
"""

import numpy as np

from latefusion.arrays import Bools, Floats, Ints
from latefusion.evaluation.intervals import share_interval

DOUBTFUL_SHARE = 0.25
DOUBTFUL_ODDS = 3  # how many times as likely a doubtful item is to be picked
SEED = 20_231_109  # not a round number, which a user's own random picks might share
UNLIKELY_DEVIATIONS = 3.5  # of a mean rank from that of random picks


class DoubtGroups:
    """`confidence` is a label-free method's. Items without a vote teach nothing, and are in no group."""

    def __init__(self, confidence: Floats, voted: Bools, seed: int = SEED) -> None:
        self.confidence, self.voted, self.seed = confidence.round(9), voted, seed
        # Equally sure items stay together, so that the groups do not depend on the items' order.
        levels, counts = np.unique(self.confidence[voted], return_counts=True)
        last = np.abs(counts.cumsum() - DOUBTFUL_SHARE * counts.sum()).argmin()
        self.doubtful = voted & (self.confidence <= levels[last])
        self.groups = [group for group in (self.doubtful, voted & ~self.doubtful) if group.any()]

    def pick(self, count: int, labelled: Bools) -> Ints:
        """The next items to label. Any first few of them are as fair a sample as all."""
        free = np.flatnonzero(self.voted & ~labelled)
        return free[np.argsort(self._waits()[free])[:count]]

    def accuracy(self, right: Bools, labelled: Bools) -> tuple[float, float, float]:
        """A method's accuracy on all items with a vote, and its 95% interval, as shares.

        `right` has a value for each labelled item. A group without one may be all right or all wrong.
        """
        seen = [(right[group[labelled]], int(group.sum())) for group in self.groups]
        shares, counts, sizes = np.array([(hits.mean(), len(hits), n) for hits, n in seen if len(hits)]).T
        share = float(np.average(shares, weights=sizes))
        low = high = share
        # The labelled items are known, so only the rest are in doubt.
        factors = (sizes / sizes.sum()) ** 2 * (sizes - counts) / np.maximum(sizes - 1, 1) / counts
        if factors.any():
            low, high = share_interval(share, factors @ (shares * (1 - shares)), 1 / factors.sum())
        covered = sizes.sum() / self.voted.sum()
        return share, float(covered * low), float(covered * high + 1 - covered)

    def fair_within_groups(self, labelled: Bools) -> bool:
        """Whether `accuracy` can be trusted: in each group, labelled items are as sure as the others."""
        return all(_looks_random(self.confidence[group], labelled[group]) for group in self.groups)

    def is_plain_sample(self, labelled: Bools) -> bool:
        """Whether the labelled items stand for all without weights. Those that `pick` chose do not."""
        keys = (self.confidence, self._waits())
        return all(_looks_random(key[self.voted], labelled[self.voted]) for key in keys)

    def _waits(self) -> Floats:
        """A race in which doubtful items arrive sooner."""
        waits = np.random.default_rng(self.seed).exponential(size=len(self.voted))
        return waits / np.where(self.doubtful, DOUBTFUL_ODDS, 1)


def _looks_random(values: Floats, chosen: Bools) -> bool:
    """Whether the chosen values rank like a random sample of all (Wilcoxon's rank-sum test)."""
    count, total = int(chosen.sum()), len(values)
    if count in (0, total):
        return True
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - (counts + total) / 2)[level]  # centred on zero, ties shared
    deviation = np.sqrt(ranks.var() / count * (total - count) / (total - 1))
    return bool(abs(ranks[chosen].mean()) <= UNLIKELY_DEVIATIONS * deviation)
