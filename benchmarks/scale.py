"""Ten million items, and few items a class."""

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
    yield few_items_a_class()


if __name__ == "__main__":
    main(run)
