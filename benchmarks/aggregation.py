"""The label-free methods against crowd-kit's Dawid-Skene, and at a thousand classes."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import Row, main, peak_mb, ratio, timed
from benchmarks.prediction_sets import absent, crowd_kit, load_set
from latefusion import HCMF, Auto, DawidSkene

SPEED_UP = 10
IMAGENET_SECONDS, IMAGENET_MB = 120, 4000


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
    target = "under 2 minutes and 4 GB"
    if (data := load_set(data_dir, name)) is None:
        return Row(what, "", absent(name), "", None, target, None)
    runs = []  # one run gives both figures: tracing costs little beside arrays of this size
    peak = peak_mb(lambda: runs.append(timed(partial(estimator().fit_predict, data.predictions))))
    ((labels, seconds),) = runs
    met = seconds < IMAGENET_SECONDS and peak < IMAGENET_MB
    return Row(what, "", f"{seconds:.3g} s", f"{data.accuracy(labels):.2f}% right", peak, target, met)


def run(data_dir: Path | None, threads: int) -> Iterator[Row]:
    for name in ("cifar10_recht30", "cifar100_cnn4"):
        yield from against_crowd_kit(data_dir, name)
    for estimator in (Auto, DawidSkene):
        yield many_classes(data_dir, estimator)


if __name__ == "__main__":
    main(run)
