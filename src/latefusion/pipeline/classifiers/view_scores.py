"""The classifier stage: one view's features become test scores and out-of-fold training scores."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from latefusion.arrays import Array, Bools, Floats, Ints
from latefusion.errors import InputError
from latefusion.evaluation.metrics import find_metric
from latefusion.methods.common.tuning import Answer, as_grid, search
from latefusion.pipeline.classifiers import scikit_learn
from latefusion.pipeline.classifiers.liblinear import Rows, train_one_vs_rest
from latefusion.pipeline.classifiers.scaling import prepare_features, present_rows
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.job import log
from latefusion.pipeline.store import Location, read_arrays, write_arrays
from latefusion.progress import progress
from latefusion.score_rows import softmax


def split_features(path: Location, split: Split) -> tuple[Floats, Floats]:
    """A view's training and test features, as the SVM sees them. An item that it lacks has zeros."""
    values, _ = _prepared(path, split, bias=True)
    return values[split.train], values[split.test]


def _prepared(path: Location, split: Split, *, bias: bool) -> tuple[Floats, Bools]:
    features = read_arrays(path, "features")
    try:
        values = prepare_features(features["values"], str(features["kind"]), split.train)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    present = present_rows(features["values"])
    if bias and features["kind"] == "precomputed":
        # The SVM has no bias. On a few centred columns it needs one, and a column of ones gives it that.
        values = np.column_stack([values, present])
    return values, present


def write_view_scores(
    output: Location,
    features: Location,
    split_path: Location,
    *,
    cost: float | Sequence[float] = 1.0,
    classifier: Mapping[str, Any] | None = None,
    seed: int = 0,
    metric: str = "accuracy",
    threads: int = 1,
) -> None:
    """An item that the view lacks is not trained on, and its scores are NaN: no vote."""
    split = Split.read(split_path)
    values, present = _prepared(features, split, bias=not classifier)
    in_train, in_test = present[split.train], present[split.test]
    if len(np.unique(split.folds[in_train])) < 2:
        raise InputError(
            f"{features}: the {in_train.sum()} training items that have this view lie in one fold. "
            "Fill in more of its column, or leave the view out."
        )
    names = [] if split.classes is None else split.classes.tolist()
    test, out_of_fold = (
        np.full((len(kept), split.n_classes), np.nan, np.float32) for kept in (in_test, in_train)
    )
    test[in_test], out_of_fold[in_train] = score_view(
        values[split.train[in_train]],
        split.labels[in_train],
        split.folds[in_train],
        values[split.test[in_test]],
        split.n_classes,
        cost=cost,
        classifiers=scikit_learn.candidates(**classifier, seed=seed, classes=names) if classifier else (),
        metric=metric,
        threads=threads,
    )
    write_arrays(output, "scores", test=test, out_of_fold=out_of_fold)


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


def stack_scores(paths: Iterable[Location], part: str) -> Floats:
    """(n, m, C): the views' scores on "test" or "out_of_fold", with NaN where a view lacks an item."""
    return np.stack([read_arrays(path, "scores", [part])[part] for path in paths], axis=1)
