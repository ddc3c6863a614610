"""The classifier stage: one view's features become test scores and out-of-fold training scores."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from latefusion.arrays import Array, Bools, Floats, Ints
from latefusion.evaluation.metrics import find_metric
from latefusion.methods.common.tuning import Answer, as_grid, search
from latefusion.pipeline.classifiers import scikit_learn
from latefusion.pipeline.classifiers.liblinear import Rows, train_one_vs_rest
from latefusion.pipeline.job import log
from latefusion.progress import progress
from latefusion.score_rows import softmax


def score_view(
    train_features: Array,
    labels: Ints,
    folds: Ints,
    test_features: Array,
    n_classes: int,
    *,
    cost: float | Sequence[float] = 1.0,
    classifiers: Sequence[Any] = (),
    metric: str = "accuracy",
    threads: int = 1,
) -> tuple[Floats, Floats]:
    """Scores of the test items (n_test, C), and out-of-fold scores of the training items (n_train, C).

    They come from LIBLINEAR's one-vs-rest SVMs without bias, unless scikit-learn `classifiers` are given.
    Of several, or of several costs, the one with the best out-of-fold `metric` is used: of equals, the first
    classifier or the lowest cost. `labels` are class positions. The result is the same for any `threads`.
    """
    grid = list(classifiers) or as_grid("cost", cost, above=0)
    rows = None if classifiers else Rows(train_features)
    held_out = [folds == fold for fold in np.unique(folds)]
    titles = [f"{candidate!r}" if classifiers else f"cost {candidate:g}" for candidate in grid]

    def fit_and_score(at: int, held: Bools | None) -> Floats:
        subset = np.arange(len(labels)) if held is None else np.flatnonzero(~held)
        features = test_features if held is None else train_features[held]
        log.info("Fitting %d items of %d features at %s", len(subset), features.shape[1], titles[at])
        if rows is not None:
            scores = features @ train_one_vs_rest(rows, labels, subset, grid[at])[1]
        else:
            scores = scikit_learn.fit_and_score(grid[at], train_features[subset], labels[subset], features)
        return with_absent_classes(scores, np.unique(labels[subset]), n_classes)

    # A threaded matrix product may sum in another order.
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        fits = [(at, held) for at in range(len(grid)) for held in held_out]
        early = pool.submit(fit_and_score, 0, None) if len(grid) == 1 else None
        by_fit = progress(pool.map(fit_and_score, *zip(*fits, strict=True)), "Fits on folds", len(fits))
        out_of_fold = np.empty((len(grid), len(labels), n_classes))
        for scores, (at, held) in zip(by_fit, fits, strict=True):
            out_of_fold[at, held] = scores
        answers = (Answer(scores.argmax(axis=1), softmax(scores), scores) for scores in out_of_fold)
        best = search(range(len(grid)), answers, labels, find_metric(metric).merit)
        right = 100 * np.mean(out_of_fold.argmax(axis=2) == labels, axis=1)
        found = ", ".join(f"{share:.2f}% at {title}" for share, title in zip(right, titles, strict=True))
        log.info("Out of fold: %s. The test scores take %s, by %s", found, titles[best], metric)
        return early.result() if early else fit_and_score(best, None), out_of_fold[best]


def with_absent_classes(scores: Floats, classes: Ints, n_classes: int) -> Floats:
    """Scores for `classes`, widened to (n, C). A class that the fit never saw ranks last in every row."""
    if len(classes) == n_classes:
        return scores
    widened = np.repeat(scores.min(axis=1, keepdims=True, initial=0) - 1, n_classes, axis=1)
    widened[:, classes] = scores
    return widened
