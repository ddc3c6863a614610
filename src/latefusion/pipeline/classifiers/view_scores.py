"""One view's SVM scores on one split: making the file, and reading several as predictions."""

from collections.abc import Iterable, Sequence

import numpy as np

from latefusion.arrays import Floats
from latefusion.errors import InputError
from latefusion.pipeline.classifiers import svm
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.store import Location, read_arrays, write_arrays


def split_features(path: Location, split: Split) -> tuple[Floats, Floats]:
    """A view's training and test features, as the SVM sees them."""
    features = read_arrays(path, "features")
    try:
        values = svm.prepare_features(features["values"], str(features["kind"]), split.train)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if features["kind"] == "precomputed":
        # The SVM has no bias. On a few centred columns it needs one, and a column of ones gives it that.
        values = np.pad(values, [(0, 0), (0, 1)], constant_values=1)
    return values[split.train], values[split.test]


def write_view_scores(
    output: Location, features: Location, split_path: Location, *, cost: float | Sequence[float], threads: int
) -> None:
    split = Split.read(split_path)
    train, test = split_features(features, split)
    test_scores, out_of_fold = svm.score_view(
        train, split.labels, split.folds, test, split.n_classes, cost=cost, threads=threads
    )
    write_arrays(
        output, "scores", test=test_scores.astype(np.float32), out_of_fold=out_of_fold.astype(np.float32)
    )


def stack_scores(paths: Iterable[Location], part: str) -> Floats:
    """(n, m, C): the views' scores on "test" or "out_of_fold"."""
    return np.stack([read_arrays(path, "scores", [part])[part] for path in paths], axis=1)
