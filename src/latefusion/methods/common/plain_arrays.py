"""Subclasses that write `fit` and `transform` on plain arrays of scores.

Called from outside, those two are the base class's, with all its checks. The base class then calls the
subclass's own, and while they run, `super()` and `self` reach one another's plain versions.
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any

import numpy as np

from latefusion.arrays import Floats
from latefusion.errors import InputError
from latefusion.inputs.predictions import Predictions
from latefusion.score_rows import shares, softmax

MAX_CELLS = 1_000_000_000  # of items x models x classes: 8 GB
EXP_UNDERFLOW = 746  # a softmax gives zero to a score this far below the best

_running: ContextVar[object] = ContextVar("running", default=None)


def is_inside(model: object) -> bool:
    return _running.get() is model


def is_plain(method: object) -> bool:
    return hasattr(method, "on_plain_arrays")


def check_calls(subclass: type, base: type) -> None:
    """Send the calls from outside through `base`."""

    def routed(own: Callable[..., Any], checked: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(own)
        def method(self: object, *arguments: Any, **options: Any) -> Any:
            return (own if is_inside(self) else checked)(self, *arguments, **options)

        vars(method)["on_plain_arrays"] = True
        return method

    if subclass.transform is base.transform:  # type: ignore[attr-defined]
        return
    for name in ("fit", "transform"):
        own = getattr(subclass, name)
        if own is not getattr(base, name):
            setattr(subclass, name, routed(own, getattr(base, name)))


def own_fit(model: Any) -> Callable[..., Any] | None:
    """The subclass's plain `fit`, if it has one, as a function of checked input."""
    if not is_plain(model.fit):
        return None
    return lambda batch, truth, **graphs: _run(model, model.fit, _scores(batch), truth, **graphs)


def transform(model: Any, batch: Predictions) -> Floats:
    """All the items go in one call, since a method may compare them with one another."""
    name, shape = type(getattr(model, "wrapped", model)).__name__, (len(batch), batch.n_classes)
    if not is_plain(model.transform):
        raise NotImplementedError(f"{name} must write transform(scores), from (n, m, C) to (n, C).")
    fused = np.array(_run(model, model.transform, _scores(batch)), float)
    if fused.shape != shape:
        raise InputError(f"{name}.transform must give (items, classes), here {shape}, not {fused.shape}.")
    if not (fused < np.inf).all():
        raise InputError(f"{name}.transform gave NaN or infinity. It must give every class a finite score.")
    ruled_out = np.isneginf(fused)  # the logarithm of a probability of zero
    fused[ruled_out] = fused.min(where=~ruled_out, initial=0) - EXP_UNDERFLOW
    return fused


def probabilities(fused: Floats) -> Floats:
    """A row with a negative score holds margins or logarithms, and any other holds weights."""
    return np.where((fused < 0).any(axis=1, keepdims=True), softmax(fused), shares(fused))


def _scores(batch: Predictions) -> Floats:
    if len(batch) * batch.n_models * batch.n_classes > MAX_CELLS:
        raise InputError(
            f"{len(batch):,} items by {batch.n_models:,} models by {batch.n_classes:,} classes are past the "
            f"limit of {MAX_CELLS:,} scores in one array. Fuse fewer items at a time, or use auto or vote."
        )
    return batch.scores()


def _run(model: object, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    token = _running.set(model)
    try:
        return method(*arguments, **options)
    finally:
        _running.reset(token)
