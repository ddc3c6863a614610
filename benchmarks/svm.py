"""The SVM stage, six fits and their predictions, against liblinear-official called on dense arrays."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from liblinear import liblinearutil

from benchmarks.measure import Row, main, peak_mb, ratio, timed
from latefusion.arrays import Array
from latefusion.pipeline.classifiers.liblinear import Rows, train_one_vs_rest
from latefusion.pipeline.classifiers.view_scores import score_view

N_FOLDS = 5
TARGET = 5
# Training items, test items, features and classes of two views in the suite `compact`.
SHAPES = [(680, 680, 2048, 17), (5000, 10_000, 64, 10)]


def pooled_features(n_items: int, width: int, n_classes: int) -> tuple[Array, Array]:
    """Like a network's pooled layer: correlated, never negative, and about 95% right under an SVM."""
    rng = np.random.default_rng(0)
    labels = rng.integers(n_classes, size=n_items)
    causes = 0.6 * rng.standard_normal((n_classes, 64))[labels] + rng.standard_normal((n_items, 64))
    activations = causes @ rng.standard_normal((64, width)) / 8 + 0.5 * rng.standard_normal((n_items, width))
    return (np.maximum(activations + 1.5, 0) / 2).astype(np.float32), labels


def stock_stage(train: Array, labels: Array, folds: Array, test: Array, threads: int) -> tuple[Array, Array]:
    def fit_and_score(fold: int) -> Array:
        model = liblinearutil.train(labels[folds != fold], train[folds != fold], "-s 2 -q")
        _, _, values = liblinearutil.predict([], test if fold < 0 else train[folds == fold], model, "-q")
        return np.array(values)[:, np.argsort(model.get_labels())]

    with ThreadPoolExecutor(threads) as pool:
        test_scores, *by_fold = pool.map(fit_and_score, range(-1, N_FOLDS))
    out_of_fold = np.empty((len(labels), test_scores.shape[1]))
    for fold, scores in enumerate(by_fold):
        out_of_fold[folds == fold] = scores
    return test_scores, out_of_fold


def solver_alone(rows: Rows, labels: Array, folds: Array, threads: int) -> None:
    """The six calls into LIBLINEAR's compiled solver, which both sides must make."""
    subsets = [np.flatnonzero(folds != fold) for fold in range(-1, N_FOLDS)]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(partial(train_one_vs_rest, rows, labels, cost=1.0), subsets))


def run(data_dir: Path | None, threads: int) -> Iterator[Row]:
    for n_train, n_test, width, n_classes in SHAPES:
        features, labels = pooled_features(n_train + n_test, width, n_classes)
        train, test, labels = features[:n_train], features[n_train:], labels[:n_train]
        folds = np.arange(n_train) % N_FOLDS
        stage = partial(score_view, train, labels, folds, test, n_classes, threads=threads)
        theirs, stock_seconds = timed(partial(stock_stage, train, labels, folds, test, threads), repeats=2)
        ours, seconds = timed(stage, repeats=2)
        _, solver_seconds = timed(partial(solver_alone, Rows(train), labels, folds, threads), repeats=2)
        ours, theirs = np.vstack(ours), np.vstack(theirs)
        equal = (ours.argmax(axis=1) == theirs.argmax(axis=1)).mean()
        yield Row(
            what=f"SVM stage, simulated {n_train:,} x {width:,}, {n_classes} classes",
            against="liblinear-official on dense arrays",
            measured=f"{ratio(stock_seconds, seconds)}; the solver alone takes {solver_seconds:.3g} s",
            answers=f"{equal:.1%} of labels equal; scores within {np.abs(ours - theirs).max():.0e}",
            peak_mb=peak_mb(stage),
            target=f"{TARGET}x, same predictions",
            met=bool(stock_seconds >= TARGET * seconds and equal == 1),
        )


if __name__ == "__main__":
    main(run)
