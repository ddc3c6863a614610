"""A suite's `classifier`: any scikit-learn classifier in LIBLINEAR's place."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.users_code import users_module

# Added to each probability, so that one forest's zero does not overrule every other view.
SMOOTHING = 1e-4


def candidates(
    method: str, options: Mapping[str, Any], *, seed: int, classes: Sequence[str] = ()
) -> list[Any]:
    """An unfitted classifier for each choice of one value from each list among the options."""
    module, _, class_name = method.partition(":")
    found = users_module(module)
    if (kind := getattr(found, class_name, None)) is None:
        raise InputError(f"{module}: {unknown_name('class', class_name, dir(found))}")
    if not all(hasattr(kind, name) for name in ("fit", "predict", "get_params")):
        raise InputError(f"{method} is no scikit-learn classifier: it needs fit, predict and get_params.")
    grids = {name: value if isinstance(value, list) else [value] for name, value in options.items()}
    for name in (name for name, grid in grids.items() if not grid):
        raise InputError(f"The grid of {method} option {name} is empty. Give it at least one value.")
    return [
        _built(method, kind, dict(zip(grids, values, strict=True)), seed, classes)
        for values in product(*grids.values())
    ]


def _built(method: str, kind: Any, options: dict[str, Any], seed: int, classes: Sequence[str]) -> Any:
    from sklearn.base import is_classifier

    if isinstance(weights := options.get("class_weight"), dict) and len(classes):
        for name in map(str, weights):
            if name not in classes:
                raise InputError(f"class_weight: {unknown_name('class', name, classes)}")
        options["class_weight"] = {classes.index(str(name)): weight for name, weight in weights.items()}
    try:
        classifier = kind(**options)
        if classifier.get_params().get("random_state", seed) is None:
            classifier.set_params(random_state=seed)
    except (TypeError, ValueError) as error:
        raise InputError(f"{method}: {error}") from None
    if hasattr(classifier, "__sklearn_tags__") and not is_classifier(classifier):
        raise InputError(f"{method} is not a classifier. Name one, such as sklearn.svm:SVC.")
    return classifier


def fit_and_score(candidate: Any, train: Floats, labels: Ints, test: Floats) -> Floats:
    """One column for each class among `labels`, in rising order: margins, or else log-probabilities."""
    from sklearn.base import clone

    classes = np.unique(labels)
    if len(classes) == 1 or not len(test):
        return np.zeros((len(test), len(classes)))
    try:
        fitted = clone(candidate).fit(train, labels)
        if hasattr(fitted, "decision_function"):
            scores = fitted.decision_function(test)
        elif hasattr(fitted, "predict_proba"):
            scores = np.log(fitted.predict_proba(test) + SMOOTHING)
        else:
            scores = np.where(fitted.predict(test)[:, None] == classes, 1.0, -1.0)
    except (TypeError, ValueError) as error:
        raise InputError(f"{candidate!r} failed: {error} Correct the suite's `classifier`.") from None
    if scores.ndim == 1:  # halved, so that its softmax is a logistic regression's own probability
        scores = np.column_stack([-scores, scores]) / 2
    if scores.shape != (len(test), len(classes)) or np.isnan(scores).any():
        raise InputError(f"{candidate!r} does not give one number for each class. Choose other options.")
    return np.nan_to_num(scores, posinf=1e30, neginf=-1e30)
