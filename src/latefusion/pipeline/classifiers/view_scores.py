"""One view's scores on one split: making the file, and reading several as predictions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from latefusion.arrays import Bools, Floats
from latefusion.errors import InputError
from latefusion.pipeline.classifiers.scaling import prepare_features, present_rows
from latefusion.pipeline.classifiers.scikit_learn import candidates
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.classifiers.svm import score_view
from latefusion.pipeline.store import Location, read_arrays, write_arrays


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
        classifiers=candidates(**classifier, seed=seed, classes=names) if classifier else (),
        metric=metric,
        threads=threads,
    )
    write_arrays(output, "scores", test=test, out_of_fold=out_of_fold)


def stack_scores(paths: Iterable[Location], part: str) -> Floats:
    """(n, m, C): the views' scores on "test" or "out_of_fold", with NaN where a view lacks an item."""
    return np.stack([read_arrays(path, "scores", [part])[part] for path in paths], axis=1)
