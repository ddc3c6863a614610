"""Ten million items, and a thousand classes."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import Row, main, peak_mb, timed
from latefusion import HCMF, Auto
from latefusion.arrays import Ints
from latefusion.pipeline.experiments.scaling.measure import correlated_scores

MILLION = 1_000_000
PIECE = 100_000
MOST_GROWTH, MOST_EXTRA_MB = 12, 1000
IMAGENET = Path("predictions/imagenet_val4.npz")
IMAGENET_SECONDS, IMAGENET_MB = 120, 3000


def simulated_labels(n_items: int) -> Ints:
    """14 correlated models and 10 classes, drawn in pieces, since all the scores would take gigabytes."""
    pieces = (correlated_scores(PIECE, 14, 10, 0.92, seed) for seed in range(n_items // PIECE))
    return np.concatenate([scores.argmax(axis=2).astype(np.int8) for scores in pieces])


def many_items(votes: Ints, estimator: type) -> Row:
    first, small = timed(partial(estimator().fit_predict, votes[:MILLION]), repeats=3)
    fuse = partial(estimator().fit_predict, votes)
    labels, large = timed(fuse)
    extra = peak_mb(fuse) - labels.nbytes / 1e6
    return Row(
        what=f"{estimator.__name__} fit and predict on 10 million items' labels, 14 models, 10 classes",
        against="itself on the first million",
        measured=f"{large / small:.1f} times the time ({large:.3g} s / {small:.3g} s)",
        answers=f"{(labels[:MILLION] == first).mean():.2%} of that million's labels equal",
        peak_mb=extra,
        target=f"at most {MOST_GROWTH} times; under 1 GB beyond input and output",
        met=large <= MOST_GROWTH * small and extra < MOST_EXTRA_MB,
    )


def many_classes(data_dir: Path | None) -> Row:
    what, target = "HCMF fit and predict on ImageNet labels (50,000 x 4 x 1,000)", "under 2 minutes and 3 GB"
    if data_dir is None or not (data_dir / IMAGENET).is_file():
        return Row(what, "", f"not run: --data-dir has no {IMAGENET}", "", None, target, None)
    with np.load(data_dir / IMAGENET) as stored:
        votes, truth = stored["labels"], stored["truth"]
    runs = []  # one run gives both figures: tracing costs nothing beside products of this size
    peak = peak_mb(lambda: runs.append(timed(partial(HCMF().fit_predict, votes))))
    ((labels, seconds),) = runs
    met = seconds < IMAGENET_SECONDS and peak < IMAGENET_MB
    return Row(what, "", f"{seconds:.3g} s", f"{(labels == truth).mean():.2%} right", peak, target, met)


def few_items_a_class() -> Row:
    votes = correlated_scores(3000, 4, 1461, 0.8, seed=0).argmax(axis=2)
    fuse = partial(HCMF().fit_predict, votes)
    with warnings.catch_warnings(action="ignore"):  # that a vote stands in
        seconds, peak = timed(fuse)[1], peak_mb(fuse)
    return Row(
        "HCMF fit and predict on 3,000 items of 1,461 classes", "", f"{seconds:.2g} s", "", peak, "", None
    )


def run(data_dir: Path | None, threads: int) -> Iterator[Row]:
    votes = simulated_labels(10 * MILLION)
    for estimator in (HCMF, Auto):
        yield many_items(votes, estimator)
    yield many_classes(data_dir)
    yield few_items_a_class()


if __name__ == "__main__":
    main(run)
