"""The poster's six methods on one split. Every choice is made on the validation items."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from latefusion.arrays import Floats
from latefusion.methods.common.rank_scores import mean_average_precision
from latefusion.methods.grlf import GRLF
from latefusion.methods.rlf import RLF
from latefusion.pipeline.experiments.ranking.kernels import kernel, svm_scores
from latefusion.pipeline.experiments.ranking.splits import RankingSplit
from latefusion.pipeline.job import log
from latefusion.pipeline.store import Location, read_arrays, write_arrays
from latefusion.progress import progress


@dataclass(frozen=True)
class Grids:
    """What is chosen on the validation items."""

    cost: Sequence[float] = (0.1, 1, 10, 100, 1000)
    lam: Sequence[float] = (2, 4, 8, 16, 32, 64)
    gamma: Sequence[float] = (0.1, 0.3, 1, 3, 10, 30)
    like_views: dict[str, Any] | None = None  # fuse the `count` views whose MAP is nearest to `level`


@dataclass(frozen=True)
class Ranked:
    test: Floats  # (n_test, C)
    chosen: dict[str, Any]


@dataclass(frozen=True)
class RankedBySVM(Ranked):
    validation: Floats
    precision: float  # on the validation items


def write_rankings(
    split_path: Location, distances: dict[str, Location], output: Location, grids: Grids, *, threads: int
) -> None:
    """`distances` has each view's file."""
    stored = {view: read_arrays(path, "distances") for view, path in distances.items()}
    with threadpool_limits(threads):
        ranked = rank(RankingSplit.read(split_path), {view: stored[view]["values"] for view in stored}, grids)
    fused = ranked["average_late_fusion"].chosen.get("views", stored)
    views = [ranked[f"view:{view}"] for view in fused]
    write_arrays(
        output,
        "rankings",
        methods=list(ranked),
        scores=np.stack([entry.test for entry in ranked.values()]),
        chosen=[json.dumps(entry.chosen, ensure_ascii=False) for entry in ranked.values()],
        metrics=[str(arrays["metric"]) for arrays in stored.values()],
        validation=np.stack([entry.validation for entry in views if isinstance(entry, RankedBySVM)], axis=1),
    )


def rank(split: RankingSplit, distances: dict[str, Floats], grids: Grids) -> dict[str, Ranked]:
    """The test scores of each view, under `view:NAME`, and of each method. Fused views come first."""
    rows = np.concatenate([split.train, split.validation, split.test])
    kernels = np.stack([kernel(matrix, split.train, rows) for matrix in distances.values()])
    views = {
        view: _tuned_svm(kernels[position, None], split, grids.cost)
        for position, view in enumerate(progress(distances, "SVMs, views"))
    }
    fused = _like_views(views, **grids.like_views) if grids.like_views else list(views)
    if grids.like_views:
        kernels = kernels[[view in fused for view in views]]
    best = max(fused, key=lambda view: views[view].precision)
    validation = np.stack([views[view].validation for view in fused], axis=1)
    test = np.stack([views[view].test for view in fused], axis=1)
    ranked: dict[str, Ranked] = {
        **{f"view:{view}": views[view] for view in [*fused, *views]},
        "best_view": Ranked(views[best].test, {"view": best, **views[best].chosen}),
        "kernel_average": _tuned_svm(kernels.mean(axis=0, keepdims=True), split, grids.cost),
        "simple_mkl": _tuned_svm(kernels, split, grids.cost),
        "average_late_fusion": Ranked(expit(test).mean(axis=1), {"views": fused} if grids.like_views else {}),
    }
    del kernels
    log.info("Baselines done")

    graphs = [
        {"distances": [distances[view][np.ix_(items, items)] for view in fused]}
        for items in (split.validation, split.test)
    ]
    shared: dict[str, Any] = {"lam": grids.lam, "scale": "relative", "classes": range(test.shape[2])}
    for name, model, (tuning, fitting) in (
        ("rlf", RLF(**shared), ({}, {})),
        ("grlf", GRLF(gamma=grids.gamma, **shared), graphs),
    ):
        chosen = model.tune(validation, split.validation_labels, **tuning)
        log.info("%s chose %s", name, chosen)
        ranked[name] = Ranked(model.set_params(**chosen).fit_transform(test, **fitting), chosen)
    return ranked


def _like_views(views: dict[str, RankedBySVM], count: int, level: float) -> list[str]:
    nearest = sorted(views, key=lambda view: abs(views[view].precision - level))[:count]
    return [view for view in views if view in nearest]


def _tuned_svm(kernels: Floats, split: RankingSplit, costs: Sequence[float]) -> RankedBySVM:
    candidates = []
    for cost in progress(costs, "SVMs, costs"):
        validation, test = np.split(svm_scores(kernels, split.train_labels, cost), [len(split.validation)])
        precision = mean_average_precision(split.validation_labels, validation)
        candidates.append(RankedBySVM(test, {"cost": cost}, validation, precision))
    return max(candidates, key=lambda candidate: candidate.precision)
