"""From a recovered label matrix to fused scores (Dong et al., 2019, section III-F)."""

from collections.abc import Callable

import numpy as np

from latefusion.arrays import Floats
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common.option_checks import check_choice

# A recovered matrix has entries of order one and comes from an iteration, perhaps in single precision.
# Smaller differences are rounding errors, which must not settle a label.
RESOLUTION = 1e-5
# VOTE adds this much of AVE to its counts, to choose among classes with equally many votes.
TIE_BREAK = 0.01


def _average(recovered: Floats, chunk: Predictions) -> Floats:
    return np.einsum("nmc->nc", recovered) / recovered.shape[1]


def _vote(recovered: Floats, chunk: Predictions) -> Floats:
    best = recovered >= recovered.max(axis=2, keepdims=True) - RESOLUTION
    ballots = best / best.sum(axis=2, keepdims=True)
    return ballots.sum(axis=1) + TIE_BREAK * _average(recovered, chunk)


def _gate(recovered: Floats, chunk: Predictions) -> Floats:
    lengths = np.sqrt(np.einsum("nmc,nmc->nm", recovered, recovered))
    scales = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > RESOLUTION)
    gated = chunk.probabilities()
    gated *= recovered
    return (scales[:, None, :] @ gated)[:, 0]


_STRATEGIES: dict[str, Callable[[Floats, Predictions], Floats]] = {
    "ave": _average,
    "vote": _vote,
    "gate": _gate,
}
POST_STRATEGIES = tuple(_STRATEGIES)


def post_process(recovered: Floats, chunk: Predictions, strategy: str) -> Floats:
    """Fused scores (n, C) from the recovered matrix (n, m, C) of the items in `chunk`.

    ave: the mean of the models' blocks.
    vote: each block votes for its largest entry, and shares its vote among equal ones.
    gate: each block's rows at length one, times that model's probabilities, summed over the models.

    Scores within rounding error of an item's best are made equal to it, so the tie rule decides.
    """
    check_choice("post", strategy, POST_STRATEGIES)
    fused = _STRATEGIES[strategy](recovered, chunk).astype(np.float64, copy=False)
    best = np.take_along_axis(fused, fused.argmax(axis=1)[:, None], axis=1)
    return np.where(fused >= best - RESOLUTION * np.abs(best), best, fused)
