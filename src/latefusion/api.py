"""The two functions of the public interface."""

import os
from typing import Any

from latefusion.arrays import Array
from latefusion.methods.common import model_files
from latefusion.methods.table import find_method


def fuse(predictions: Any, method: str = "auto", **options: Any) -> Array:
    """Fused labels (n,), in the caller's own label type.

    `predictions` is labels (n, m) or scores (n, m, C). `options` are those of the method's estimator,
    and what its `fit` takes: `y` for supervised methods, `features` or `distances` for GRLF.

    >>> fuse([["cat", "cat", "dog"], ["dog", None, "dog"]], method="vote").tolist()
    ['cat', 'dog']
    """
    entry = find_method(method)
    fit_names = ("y", "features", "distances") if entry.needs_graphs else ("y",)
    fit_options = {name: options.pop(name) for name in fit_names if name in options}
    return entry.build(**options).fit_predict(predictions, **fit_options)


def load(path: str | os.PathLike[str]) -> Any:
    """The fitted model that `model.save(path)` wrote, in this release or an earlier one."""
    method, options, state = model_files.read_model(path)
    model = find_method(method).build(**options)
    vars(model).update(state)
    return model
