"""The poster's four baselines on one split. Every choice is made on the validation items."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from latefusion.arrays import Floats
from latefusion.methods.common.rank_scores import mean_average_precision
from latefusion.pipeline.experiments.ranking.kernels import kernel, svm_scores
from latefusion.pipeline.experiments.ranking.splits import RankingSplit
from latefusion.pipeline.store import Location, read_arrays, write_arrays
from latefusion.progress import progress


@dataclass(frozen=True)
class Ranked:
    test: Floats  # (n_test, C)
    chosen: dict[str, Any]


@dataclass(frozen=True)
class RankedBySVM(Ranked):
    validation: Floats
    precision: float  # on the validation items


def write_baselines(
    output: Location,
    *,
    split: Location,
    distances: Mapping[str, Location],
    costs: Sequence[float],
    like_views: dict[str, Any] | None,
    threads: int = 1,
) -> None:
    """`like_views` fuses only the `count` views whose validation MAP is nearest to `level`."""
    stored = {view: read_arrays(path, "distances") for view, path in distances.items()}
    with threadpool_limits(threads):
        ranked = rank(
            RankingSplit.read(split), {view: stored[view]["values"] for view in stored}, costs, like_views
        )
    fused = ranked["average_late_fusion"].chosen.get("views", stored)
    views = [ranked[f"view:{view}"] for view in fused]
    write_arrays(
        output,
        "rankings",
        methods=list(ranked),
        scores=np.stack([entry.test for entry in ranked.values()]),
        chosen=[json.dumps(entry.chosen, ensure_ascii=False) for entry in ranked.values()],
        views=list(stored),
        fused_views=list(fused),
        metrics=[str(arrays["metric"]) for arrays in stored.values()],
        validation=np.stack([entry.validation for entry in views if isinstance(entry, RankedBySVM)], axis=1),
    )


def rank(
    split: RankingSplit,
    distances: dict[str, Floats],
    costs: Sequence[float],
    like_views: dict[str, Any] | None = None,
) -> dict[str, Ranked]:
    """The test scores of each view, under `view:NAME`, and of each baseline. Fused views come first."""
    rows = np.concatenate([split.train, split.validation, split.test])
    kernels = np.stack([kernel(matrix, split.train, rows) for matrix in distances.values()])
    views = {
        view: _tuned_svm(kernels[position, None], split, costs)
        for position, view in enumerate(progress(distances, "SVMs, views"))
    }
    fused = _like_views(views, **like_views) if like_views else list(views)
    if like_views:
        kernels = kernels[[view in fused for view in views]]
    best = max(fused, key=lambda view: views[view].precision)
    test = np.stack([views[view].test for view in fused], axis=1)
    return {
        **{f"view:{view}": views[view] for view in [*fused, *views]},
        "best_view": Ranked(views[best].test, {"view": best, **views[best].chosen}),
        "kernel_average": _tuned_svm(kernels.mean(axis=0, keepdims=True), split, costs),
        "simple_mkl": _tuned_svm(kernels, split, costs),
        "average_late_fusion": Ranked(expit(test).mean(axis=1), {"views": fused} if like_views else {}),
    }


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
