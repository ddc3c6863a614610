"""The label-free fit behind `auto` and `stacking`, and its saved form."""

from dataclasses import fields
from typing import Any

import numpy as np

from latefusion.inputs.predictions import Predictions
from latefusion.solvers.auto.hedging import BlendFit, Hedge
from latefusion.solvers.auto.released import ReleasedScorePool, ReleasedVotePool
from latefusion.solvers.auto.score_blend import ScoreBlend
from latefusion.solvers.auto.score_fit import fit_score_blend
from latefusion.solvers.auto.score_reading import Reading
from latefusion.solvers.auto.vote_blend import VoteBlend
from latefusion.solvers.auto.vote_fit import fit_vote_blend

TOL = 5e-4
MAX_ITER = 300
HEDGE = Hedge()
MAX_SCORED_MODELS = 1000  # past this only votes are read, since an item with gaps costs m^2
SAVED_KINDS: dict[str, Any] = {
    "vote blend": VoteBlend,
    "score blend": ScoreBlend,
    "reading": Reading,
    "votes": ReleasedVotePool,
    "scores": ReleasedScorePool,
}


def fit_consensus(
    batch: Predictions, *, tol: float = TOL, max_iter: int = MAX_ITER, hedge: Hedge = HEDGE
) -> BlendFit:
    n_models = batch.n_models
    if batch.n_classes == 1:
        blend = VoteBlend(np.ones(1), np.ones(n_models + 1), np.zeros(n_models + 1), 1.0)
        return BlendFit(blend, np.ones(n_models), np.full(n_models, 1 / n_models), 0, True)
    with_scores = batch.has_scores and n_models <= MAX_SCORED_MODELS
    fit = fit_score_blend(batch, hedge, tol=tol, max_iter=max_iter) if with_scores else None
    return fit or fit_vote_blend(batch, hedge, tol=tol, max_iter=max_iter)


def to_state(part: Any) -> Any:
    """A fitted part as dicts, arrays and numbers."""
    for kind, form in SAVED_KINDS.items():
        if isinstance(part, form):
            return {"kind": kind} | {
                field.name: to_state(getattr(part, field.name)) for field in fields(form)
            }
    return part


def from_state(state: Any) -> Any:
    if not isinstance(state, dict):
        return state
    parts = {name: from_state(value) for name, value in state.items() if name != "kind"}
    return SAVED_KINDS[state["kind"]](**parts)
