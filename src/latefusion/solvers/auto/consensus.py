"""The label-free fit behind `auto` and `stacking`, and its saved form."""

from dataclasses import fields
from typing import Any

import numpy as np

from latefusion.errors import InputError
from latefusion.inputs.predictions import Predictions
from latefusion.solvers.auto.evidence_model import Pool, PoolFit
from latefusion.solvers.auto.score_evidence import ScorePool, fit_score_pool
from latefusion.solvers.auto.vote_evidence import VotePool, fit_vote_pool

TOL = 5e-4
MAX_ITER = 300
MAX_MODELS = 5000  # every pair is compared
MAX_SCORED_MODELS = 1000  # past this only votes are read, since an item with gaps costs m^2
POOLS = {"scores": ScorePool, "votes": VotePool}


def fit_consensus(batch: Predictions, *, tol: float = TOL, max_iter: int = MAX_ITER) -> PoolFit:
    n_models = batch.n_models
    if n_models > MAX_MODELS:
        raise InputError(
            f"There are {n_models:,} models, past this method's limit of {MAX_MODELS:,}. If items and models "
            "are swapped, put the items on the first axis; otherwise use dawid_skene or vote."
        )
    if batch.n_classes == 1:
        pool = VotePool(np.zeros(1), np.zeros(n_models))
        return PoolFit(pool, np.ones(n_models), np.full(n_models, 1 / n_models), 0, True)
    with_scores = batch.has_scores and n_models <= MAX_SCORED_MODELS
    fit = fit_score_pool(batch, tol=tol, max_iter=max_iter) if with_scores else None
    return fit or fit_vote_pool(batch, tol=tol, max_iter=max_iter)


def pool_state(pool: Any) -> dict[str, Any]:
    kind = next(name for name, form in POOLS.items() if isinstance(pool, form))
    return {"kind": kind} | {field.name: getattr(pool, field.name) for field in fields(pool)}


def restore_pool(state: dict[str, Any]) -> Pool:
    return POOLS[state["kind"]](**{name: value for name, value in state.items() if name != "kind"})
