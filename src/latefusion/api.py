"""The functions of the public interface."""

import os
from typing import Any

from latefusion.arrays import Array
from latefusion.errors import DAMAGE, InputError, warn
from latefusion.methods.building import build_method
from latefusion.methods.common import model_files
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.common.option_checks import check_choice
from latefusion.methods.table import METHODS, name_of

TASKS = ("multiclass", "multilabel", "ordinal")


def fuse(predictions: Any, method: Any = "auto", *, task: str = "multiclass", **options: Any) -> Array:
    """Fused labels (n,), in the caller's own label type; for the multilabel task, (n, C) of 0 and 1.

    Parameters
    ----------
    predictions : labels (n, m), scores (n, m, C), a frame with a column for each model, a mapping of
        model names to arrays, or what `from_long` gives.
    method : a method's name, or an estimator, of which a copy is fitted.
    task : "multiclass"; "multilabel", where each class is decided on its own; or "ordinal", for grades.
    options : those of the method's estimator, and what its `fit` takes: `y` for supervised methods,
        `features` or `distances` for GRLF.

    Examples
    --------
    >>> fuse([["cat", "cat", "dog"], ["dog", None, "dog"]], method="vote").tolist()
    ['cat', 'dog']
    >>> fuse([[1, 2, 5], [4, 3, 5]], method="vote", task="ordinal").tolist()
    [2, 4]
    """
    fit_options = {name: options.pop(name) for name in ("y", "features", "distances") if name in options}
    if isinstance(method, str) and method == "auto" and fit_options.get("y") is not None:
        warn('auto does not read y. To learn from true labels, pass method="stacking".')
    return make_estimator(method, task, **options).fit_predict(predictions, **fit_options)


def make_estimator(method: Any, task: str = "multiclass", /, **options: Any) -> Any:
    """An unfitted estimator that does the task by the method."""
    check_choice("task", task, TASKS)
    estimator = build_method(method, **options)
    # Imported here, because a task's module brings methods that a plain fit may not need.
    if task == "multilabel":
        from latefusion.methods.tasks.multilabel import Multilabel

        return Multilabel(estimator)
    if task == "ordinal":
        from latefusion.methods.tasks.ordinal import Ordinal

        return Ordinal(estimator)
    return estimator


def load(path: str | os.PathLike[str], estimator: type[FusionMethod] | None = None) -> Any:
    """The fitted model that `model.save(path)` wrote, in this release or an earlier one.

    A file never makes this import or run code. So import a class of your own before loading its model.

    Parameters
    ----------
    path : the saved model.
    estimator : your own class, if it has another name or module than when the model was saved.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from latefusion import MajorityVote
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "model.npz")
    ...     MajorityVote().fit([["cat", "cat", "dog"]]).save(path)
    ...     load(path).predict([["dog", "cat", "dog"]]).tolist()
    ['dog']
    """
    name, options, state = model_files.read_model(path)
    kind = estimator or (METHODS[name].estimator if name in METHODS else _defined_class(name, FusionMethod))
    if kind is None:
        raise InputError(
            f"{path} holds a model of {name!r}, which is not one of this release's methods. If it is your "
            "own, import its class first, or pass it as in load(path, estimator). If not, upgrade latefusion."
        )
    try:
        return make_estimator(kind, state.get("task_", "multiclass"), **options).restore(state)
    except (*DAMAGE, IndexError) as error:
        raise model_files.damaged(path) from error


def _defined_class(name: str, base: type[FusionMethod]) -> type[FusionMethod] | None:
    """The subclass of this name among those already imported; the latest, if it was defined again."""
    for kind in reversed(base.__subclasses__()):
        if found := kind if name_of(kind) == name else _defined_class(name, kind):
            return found
    return None
