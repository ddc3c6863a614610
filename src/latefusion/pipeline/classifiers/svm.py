"""The SVM stage: one view's features become test scores and out-of-fold training scores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from latefusion.arrays import Array, Floats, Ints
from latefusion.errors import InputError
from latefusion.methods.common.option_checks import check_choice, check_count, check_number
from latefusion.pipeline.classifiers.liblinear import Rows, check_finite, train_one_vs_rest
from latefusion.pipeline.job import log
from latefusion.progress import progress


def _as_they_are(values: Floats, train: Ints) -> Floats:
    return values


def _standardised(values: Floats, train: Ints) -> Floats:
    seen = values[train]
    centre, spread = seen.mean(axis=0, dtype=np.float64), seen.std(axis=0, dtype=np.float64)
    # A column that is constant in training teaches nothing, and its spread is only rounding.
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=np.ptp(seen, axis=0) > 0)
    return ((values - centre) * scale).astype(values.dtype)


def _standardised_to_unit_rows(values: Floats, train: Ints) -> Floats:
    """With hundreds of unit-variance columns, C = 1 regularises next to nothing and the solver crawls."""
    return _standardised(values, train) / values.shape[1] ** 0.5


def _kernel_map(distances: Floats, train: Ints) -> Floats:
    if distances.shape[0] != distances.shape[1]:
        raise InputError(f"Distances need a row and a column for each item, not the shape {distances.shape}.")
    to_train = distances[:, train]
    width = float(to_train[train].mean(dtype=np.float64))
    if width <= 0 or distances.min() < -1e-4 * width:  # computed distances can round to just below zero
        raise InputError("Distances must not be negative or all zero. Pass distances, not similarities.")
    return np.exp(-to_train / width)


PREPARATIONS: dict[str, Callable[[Floats, Ints], Floats]] = {
    "cnn": _as_they_are,
    "logits": _as_they_are,
    "descriptor": _standardised_to_unit_rows,
    "precomputed": _standardised,
    "distances": _kernel_map,
}


def prepare_features(values: Array, kind: str, train: Ints) -> Floats:
    """All n items' features as the SVM takes them. Any statistic comes from the rows `train` alone.

    Distances (n, n) become exp(-distance / mean training distance) to each training item.
    """
    check_choice("kind of features", kind, PREPARATIONS)
    if values.ndim != 2 or not values.size:
        raise InputError(f"Features must be a matrix with one row an item, not of shape {values.shape}.")
    check_finite(values)
    return PREPARATIONS[kind](values.astype(np.result_type(values.dtype, np.float32), copy=False), train)


def score_view(
    train_features: Array,
    labels: Ints,
    folds: Ints,
    test_features: Array,
    n_classes: int,
    *,
    cost: float | Sequence[float] = 1.0,
    threads: int = 1,
) -> tuple[Floats, Floats]:
    """Decision values of one-vs-rest linear SVMs without bias: test (n_test, C) and out of fold (n_train, C).

    `labels` are class positions, and `folds` gives each training item's fold. The test scores come from a
    fit on all training items. The fits run side by side, and the result is the same for any `threads`.
    Of several costs, the one with the best out-of-fold accuracy is used, and of equals the lowest.
    """
    costs = list(cost) if isinstance(cost, Sequence) else [cost]
    if not costs:
        raise InputError("A grid of costs needs at least one value.")
    for value in costs:
        check_number("cost", value, above=0)
    check_count("threads", threads)
    check_split(train_features, labels, test_features, n_classes)
    if folds.shape != labels.shape or len(np.unique(folds)) < 2:
        raise InputError("Out-of-fold scores need a fold for each training item, and at least two folds.")
    rows = Rows(train_features)
    held_out = [folds == fold for fold in np.unique(folds)]

    def fit_and_score(cost: float, held: Array | None) -> Floats:
        subset = np.arange(len(labels)) if held is None else np.flatnonzero(~held)
        features = test_features if held is None else train_features[held]
        log.info("Fitting %d items of %d features at cost %g", len(subset), rows.n_features, cost)
        classes, weights = train_one_vs_rest(rows, labels, subset, cost)
        return with_absent_classes(features @ weights, classes, n_classes)

    # A threaded matrix product may sum in another order.
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        costs = sorted(set(costs))
        fits = [(cost, held) for cost in costs for held in held_out]
        early = pool.submit(fit_and_score, costs[0], None) if len(costs) == 1 else None
        by_fit = progress(pool.map(fit_and_score, *zip(*fits, strict=True)), "SVMs on folds", len(fits))
        out_of_fold = {cost: np.empty((len(labels), n_classes)) for cost in costs}
        for scores, (cost, held) in zip(by_fit, fits, strict=True):
            out_of_fold[cost][held] = scores
        right = {cost: float(np.mean(out_of_fold[cost].argmax(axis=1) == labels)) for cost in costs}
        best = max(costs, key=right.__getitem__)
        found = ", ".join(f"{100 * right[cost]:.2f}% at cost {cost:g}" for cost in costs)
        log.info("Out of fold: %s. The test scores take cost %g", found, best)
        return early.result() if early else fit_and_score(best, None), out_of_fold[best]


def check_split(train_features: Array, labels: Ints, test_features: Array, n_classes: int) -> None:
    """Refuse what would send LIBLINEAR past the end of an array, or a score to the wrong column."""
    shapes = train_features.shape, test_features.shape
    if any(len(shape) != 2 for shape in shapes) or shapes[0][1] != shapes[1][1] or not train_features.size:
        raise InputError(
            f"Training and test features must be matrices of one width, not {shapes[0]} and {shapes[1]}."
        )
    if labels.shape != (len(train_features),):
        raise InputError(f"There are {len(train_features)} training items, but {labels.size} labels.")
    if labels.dtype.kind not in "iu" or labels.min() < 0 or labels.max() >= n_classes:
        raise InputError(f"Labels must be class positions, whole numbers from 0 to {n_classes - 1}.")
    check_finite(train_features, "The training features")
    check_finite(test_features, "The test features")


def with_absent_classes(scores: Floats, classes: Ints, n_classes: int) -> Floats:
    """Scores for `classes`, widened to (n, C). A class that the fit never saw ranks last in every row."""
    if len(classes) == n_classes:
        return scores
    widened = np.repeat(scores.min(axis=1, keepdims=True, initial=0) - 1, n_classes, axis=1)
    widened[:, classes] = scores
    return widened
