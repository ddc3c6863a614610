"""The poster's four baselines on one split, by kernel SVMs. Every choice is made on the validation items."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from sklearn import config_context
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from latefusion.arrays import Bools, Floats, Ints
from latefusion.methods.common.rank_scores import mean_average_precision
from latefusion.pipeline.experiments.ranking.splits import RankingSplit
from latefusion.pipeline.job import log
from latefusion.pipeline.measurements import VIEW
from latefusion.pipeline.store import Location, read_arrays, write_arrays
from latefusion.progress import progress

MKL_GAP = 0.01  # SimpleMKL's own stopping rule: the duality gap, relative to the objective
MKL_STEPS = 200


class Ranked(NamedTuple):
    validation: Floats
    test: Floats  # (n_test, C)
    chosen: dict[str, Any]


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
    parts = RankingSplit.read(split)
    rows = np.concatenate([parts.train, parts.validation, parts.test])
    kernels = np.stack([kernel(arrays["values"], parts.train, rows) for arrays in stored.values()])

    def precision(entry: Ranked) -> float:
        return mean_average_precision(parts.validation_labels, entry.validation)

    def tuned_svm(own: Floats) -> Ranked:
        candidates = []
        for cost in progress(costs, "SVMs, costs"):
            validation, test = np.split(svm_scores(own, parts.train_labels, cost), [len(parts.validation)])
            candidates.append(Ranked(validation, test, {"cost": cost}))
        return max(candidates, key=precision)

    with threadpool_limits(threads):
        views = {
            view: tuned_svm(kernels[at, None]) for at, view in enumerate(progress(stored, "SVMs, views"))
        }
        fused = list(views)
        if like_views:
            by_nearness = sorted(views, key=lambda view: abs(precision(views[view]) - like_views["level"]))
            fused = [view for view in views if view in by_nearness[: like_views["count"]]]
            kernels = kernels[[view in fused for view in views]]
        kernel_average, mixture = tuned_svm(kernels.mean(axis=0, keepdims=True)), tuned_svm(kernels)
    best = max(fused, key=lambda view: precision(views[view]))
    average = expit(np.stack([views[view].test for view in fused], axis=1)).mean(axis=1)
    validation = np.stack([views[view].validation for view in fused], axis=1)
    ranked = {
        **{VIEW + view: views[view] for view in [*fused, *views]},  # readers count on the fused coming first
        "best_view": views[best]._replace(chosen={"view": best, **views[best].chosen}),
        "kernel_average": kernel_average,
        "simple_mkl": mixture,
        "average_late_fusion": Ranked(
            expit(validation).mean(axis=1), average, {"views": fused} if like_views else {}
        ),
    }
    write_arrays(
        output,
        "rankings",
        methods=list(ranked),
        scores=np.stack([entry.test for entry in ranked.values()]),
        chosen=[json.dumps(entry.chosen, ensure_ascii=False) for entry in ranked.values()],
        views=list(stored),
        fused_views=fused,
        metrics=[str(arrays["metric"]) for arrays in stored.values()],
        validation=validation,
    )


def kernel(distances: Floats, train: Ints, rows: Ints) -> Floats:
    """exp(-distance / mean training distance), from the items `rows` to the training items."""
    width = distances[np.ix_(train, train)].mean(dtype=np.float64) or 1.0
    return np.exp(-distances[np.ix_(rows, train)] / width)


def svm_scores(kernels: Floats, labels: Bools, cost: float) -> Floats:
    """Decision values (n_other, C) for one kernel, or for the best mixture of several for each class.

    `kernels` is (m, n_train + n_other, n_train), with the training items' rows first.
    """
    n_train = len(labels)
    scores = np.empty((kernels.shape[1] - n_train, labels.shape[1]))
    for column, relevant in enumerate(labels.T):
        weights, coefficients, bias = simple_mkl(kernels[:, :n_train], relevant, cost)
        scores[:, column] = weights @ (kernels[:, n_train:] @ coefficients) + bias
    return scores


def simple_mkl(kernels: Floats, relevant: Bools, cost: float) -> tuple[Floats, Floats, float]:
    """Kernel weights on the simplex (m,), and their SVM's signed coefficients (n,) and bias.

    The objective is that of Rakotomamonjy et al. (2008). In place of its reduced gradient, each SVM is
    followed by the weights' exact minimiser, which is each kernel's share of the weight vector's norm.
    """
    weights = np.full(len(kernels), 1 / len(kernels))
    for step in range(1, MKL_STEPS + 1):
        mixture = kernels[0] if len(kernels) == 1 else np.einsum("m,mjk->jk", weights, kernels)
        with config_context(assume_finite=True):
            svm = SVC(kernel="precomputed", C=cost).fit(mixture, relevant)
        coefficients = np.zeros(len(relevant))
        coefficients[svm.support_] = svm.dual_coef_[0]
        squares = np.maximum(kernels @ coefficients @ coefficients, 0)
        objective = np.abs(coefficients).sum() - weights @ squares / 2
        if (squares.max() - weights @ squares) / 2 <= MKL_GAP * objective:
            break
        if step == MKL_STEPS:
            log.warning("SimpleMKL stopped after %d SVMs, short of its duality gap.", step)
        else:
            weights = weights * np.sqrt(squares)
            weights /= weights.sum()
    return weights, coefficients, float(svm.intercept_[0])
