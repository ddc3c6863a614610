"""One class of RLF or GRLF, from the models' scores to the fused scores."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.solvers.rlf.pairwise import canonical_order, centred_ranks, compare
from latefusion.solvers.rlf.partial_svd import SubspaceShrinker
from latefusion.solvers.rlf.rank_minimisation import Schedule, Smoothing, recover_order

# Below this tolerance, single precision and partial SVDs are too rough.
TIGHT_TOLERANCE = 1e-5
# Up to this many items, double precision and whole SVDs are cheap.
FEW_ITEMS = 32
# At a large lambda, anchors leave near neighbours level. This share of the mean rank parts them.
TIE_BREAK = 1e-3


@dataclass(frozen=True)
class Weight:
    """A term's weight: the poster's own number, or a multiple of the lambda at which T leaves zero."""

    value: float
    relative: bool

    def absolute(self, unit: float) -> float:
        return self.value * unit if self.relative else self.value


NO_GRAPH = Weight(0.0, relative=True)


@dataclass(frozen=True)
class Settings:
    lam: Weight
    n_anchors: int
    gamma: Weight = NO_GRAPH
    mu: float | None = None
    rho: float = 1.3
    tol: float = 1e-3
    max_iter: int = 500


@dataclass(frozen=True)
class FusedOrder:
    scores: Floats  # (n,) between about -1 and 1
    low_rank: Floats  # (n, a), with the items in `order`
    order: Ints  # (n,) the items by rising mean rank
    unit: float  # T is zero for every lambda up to this; infinite if the models' median order is zero
    vanished: bool = False  # T is zero, so `scores` is the mean order
    n_iter: int = 0
    converged: bool = True


def fuse_order(scores: Floats, settings: Settings) -> FusedOrder:
    """Fuse the (n, m) scores of one class, where NaN is no score."""
    return next(fuse_orders(scores, [settings], None))


def fuse_orders(
    scores: Floats, candidates: Sequence[Settings], graph: Smoothing | None
) -> Iterator[FusedOrder]:
    """As `fuse_order`, for settings that differ only in `lam` and `gamma`. They share the comparisons."""
    problems: dict[bool, _Problem] = {}
    for settings in candidates:
        smoothed = settings.gamma.value != 0
        if smoothed not in problems:
            problems[smoothed] = _Problem(scores, settings, graph if smoothed else None)
        yield problems[smoothed].solve(settings)


class _Problem:
    """One class's comparisons and graph, with the items by rising mean rank."""

    def __init__(self, scores: Floats, settings: Settings, graph: Smoothing | None) -> None:
        n_items, self.n_models = scores.shape
        exact = settings.tol < TIGHT_TOLERANCE or n_items <= FEW_ITEMS
        dtype = np.float64 if exact else np.float32
        ranks = centred_ranks(scores)
        totals = np.nansum(ranks, axis=1)
        places = [] if graph is None else [graph.matrix.diagonal(), graph.matrix @ totals]
        self.order, self.groups = canonical_order(ranks, [np.round(key, 6) for key in places])
        self.pairs = compare(ranks[self.order], settings.n_anchors, dtype)
        self.shrink = SubspaceShrinker(np.sqrt(self.pairs.anchor_sizes), exact=exact)
        self.mean_order = totals / (n_items * self.n_models)
        norm = self.n_models * self.shrink.norm(self.pairs.margins())
        self.unit = 1 / norm if norm > 1e-5 else np.inf
        self.graph = graph and Smoothing(graph.matrix[self.order][:, self.order].astype(dtype), graph.norm)

    def solve(self, settings: Settings) -> FusedOrder:
        lam, gamma = settings.lam.absolute(self.unit), settings.gamma.absolute(self.unit)
        if not lam > self.unit:
            return self._vanished(0)
        schedule = Schedule(settings.mu or self.unit, settings.rho, settings.tol, settings.max_iter)
        low_rank, n_iter, converged = recover_order(
            self.pairs, self.n_models, lam, schedule, copy(self.shrink), self.graph, gamma
        )
        if np.abs(low_rank).max() <= min(settings.tol, 1e-3):
            return self._vanished(n_iter)
        # Equal items get equal digits.
        means = np.bincount(self.groups, self.pairs.row_means(low_rank)) / np.bincount(self.groups)
        fused = np.empty(len(low_rank))
        fused[self.order] = means[self.groups]
        if not self.pairs.is_square:
            fused += TIE_BREAK * self.mean_order
        return FusedOrder(fused, low_rank, self.order, self.unit, False, n_iter, converged)

    def _vanished(self, n_iter: int) -> FusedOrder:
        return FusedOrder(
            self.mean_order, np.zeros_like(self.pairs.wins), self.order, self.unit, True, n_iter
        )
