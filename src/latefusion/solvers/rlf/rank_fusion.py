"""One class of RLF or GRLF, from the models' scores to the fused scores."""

from dataclasses import dataclass, replace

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


def fuse_order(scores: Floats, settings: Settings, graph: Smoothing | None = None) -> FusedOrder:
    """Fuse the (n, m) scores of one class, where NaN is no score. `graph` is the sum of Laplacians."""
    n_items, n_models = scores.shape
    exact = settings.tol < TIGHT_TOLERANCE or n_items <= FEW_ITEMS
    dtype = np.float64 if exact else np.float32
    if settings.gamma.value == 0:
        graph = None
    ranks = centred_ranks(scores)
    totals = np.nansum(ranks, axis=1)
    places = [] if graph is None else [graph.matrix.diagonal(), graph.matrix @ totals]
    order, groups = canonical_order(ranks, [np.round(key, 6) for key in places])
    pairs = compare(ranks[order], settings.n_anchors, dtype)
    shrink = SubspaceShrinker(np.sqrt(pairs.anchor_sizes), exact=exact)
    mean_order = totals / (n_items * n_models)

    norm = n_models * shrink.norm(pairs.margins())
    unit = 1 / norm if norm > 1e-5 else np.inf
    fallback = FusedOrder(mean_order, np.zeros_like(pairs.wins), order, unit, vanished=True)
    lam = settings.lam.absolute(unit)
    if not lam > unit:
        return fallback
    if graph is not None:
        gamma = settings.gamma.absolute(unit)
        graph = Smoothing((gamma * graph.matrix[order][:, order]).astype(dtype), gamma * graph.norm)
    schedule = Schedule(settings.mu or unit, settings.rho, settings.tol, settings.max_iter)
    recovery = recover_order(pairs, n_models, lam, schedule, shrink, graph)
    if np.abs(recovery.low_rank).max() <= min(settings.tol, 1e-3):
        return replace(fallback, n_iter=recovery.n_iter)

    means = pairs.row_means(recovery.low_rank)
    fused = np.empty(n_items)
    fused[order] = (np.bincount(groups, means) / np.bincount(groups))[groups]  # equal items, equal digits
    if not pairs.is_square:
        fused += TIE_BREAK * mean_order
    return FusedOrder(fused, recovery.low_rank, order, unit, False, recovery.n_iter, recovery.converged)
