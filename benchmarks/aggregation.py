"""The label-free methods against crowd-kit's Dawid-Skene, at a thousand classes, and on a sparse crowd."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import Row, main, peak_mb, ratio, timed
from benchmarks.prediction_sets import absent, crowd_kit, load_set
from latefusion import BWA, HCMF, Auto, DawidSkene, MajorityVote, from_long
from latefusion.arrays import Ints

SPEED_UP = 10
IMAGENET_SECONDS, IMAGENET_MB = 120, 3000


def against_crowd_kit(data_dir: Path | None, name: str) -> Iterator[Row]:
    """crowd-kit's long table is built beforehand. Our time includes reading the array, and its scores."""
    against, target = "crowd-kit's DawidSkene, default settings", f"{SPEED_UP} times faster"
    data, library = load_set(data_dir, name), crowd_kit()
    if data is None or library is None:
        reason = absent(name) if data is None else "not run: crowd-kit is not installed"
        yield Row(f"Auto, HCMF and DawidSkene on {name}", against, reason, "", None, target, None)
        return
    theirs, baseline = timed(partial(library.DawidSkene().fit_predict, data.long_table()), repeats=3)
    theirs = theirs.sort_index().to_numpy()
    for estimator in (Auto, HCMF, DawidSkene):
        fuse = partial(estimator().fit_predict, data.predictions)
        labels, seconds = timed(fuse, repeats=5)
        yield Row(
            what=f"{estimator.__name__} fit and predict on {name}",
            against=against,
            measured=ratio(baseline, seconds),
            answers=f"{(labels == theirs).mean():.2%} equal; {data.accuracy(labels):.2f}% right against "
            f"{data.accuracy(theirs):.2f}%",
            peak_mb=peak_mb(fuse),
            target=target,
            met=baseline >= SPEED_UP * seconds,
        )


def many_classes(data_dir: Path | None, estimator: type, name: str = "imagenet_val4") -> Row:
    what = f"{estimator.__name__} fit and predict on ImageNet labels (50,000 x 4 x 1,000)"
    target = "under 2 minutes and 3 GB"
    if (data := load_set(data_dir, name)) is None:
        return Row(what, "", absent(name), "", None, target, None)
    runs = []  # one run gives both figures: tracing costs little beside arrays of this size
    peak = peak_mb(lambda: runs.append(timed(partial(estimator().fit_predict, data.predictions))))
    ((labels, seconds),) = runs
    met = seconds < IMAGENET_SECONDS and peak < IMAGENET_MB
    return Row(what, "", f"{seconds:.3g} s", f"{data.accuracy(labels):.2f}% right", peak, target, met)


def simulated_crowd(n_classes: int) -> tuple[pd.DataFrame, Ints]:
    """Five votes on each of 100,000 items, by 20,000 workers who know from none to nearly all the answers."""
    rng, n_items, n_workers = np.random.default_rng(0), 100_000, 20_000
    truth, task = rng.integers(n_classes, size=n_items), np.arange(n_items).repeat(5)
    steps = rng.integers(1, n_workers // 5, (n_items, 5)).cumsum(axis=1)
    worker = (rng.integers(n_workers, size=(n_items, 1)) + steps).ravel() % n_workers
    knows = rng.random(len(task)) < rng.beta(1.5, 1, n_workers)[worker]
    label = np.where(knows, truth[task], rng.integers(n_classes, size=len(task)))
    return pd.DataFrame({"task": task, "worker": worker, "label": label}), truth


def sparse_crowd(n_classes: int) -> Iterator[Row]:
    """Every time runs from the long table to the labels. crowd-kit cannot hold thousands of classes."""
    table, truth = simulated_crowd(n_classes)

    def accuracy(estimator: type) -> float:
        votes = from_long(table, item="task", model="worker", label="label")
        return 100 * float(np.mean(estimator().fit_predict(votes) == truth[votes.items]))

    library, vote = crowd_kit() if n_classes < 100 else None, accuracy(MajorityVote)
    baseline = library and timed(partial(library.DawidSkene().fit_predict, table))[1]
    for estimator in (Auto, BWA, DawidSkene):
        right, seconds = timed(partial(accuracy, estimator))
        peak = peak_mb(partial(accuracy, estimator))
        judged = estimator is Auto and bool(baseline)
        yield Row(
            what=f"{estimator.__name__} on 500,000 votes by 20,000 workers, {n_classes:,} classes",
            against="crowd-kit's DawidSkene, default settings" if baseline else "",
            measured=ratio(baseline, seconds) if baseline else f"{seconds:.3g} s",
            answers=f"{right:.2f}% right against a vote's {vote:.2f}%",
            peak_mb=peak,
            target="beats a vote, 5 times faster, under 600 MB" if judged else "",
            met=right > vote and baseline >= 5 * seconds and peak < 600 if judged else None,
        )


def run(data_dir: Path | None, threads: int) -> Iterator[Row]:
    for name in ("cifar10_recht30", "cifar100_cnn4"):
        yield from against_crowd_kit(data_dir, name)
    for estimator in (Auto, HCMF, DawidSkene):
        yield many_classes(data_dir, estimator)
    for n_classes in (5, 5000):
        yield from sparse_crowd(n_classes)


if __name__ == "__main__":
    main(run)
