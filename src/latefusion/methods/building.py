"""An estimator from a method's name, its class, or an instance of it."""

from copy import deepcopy
from inspect import Parameter, signature
from typing import Any, Self

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.errors import InputError, unknown_name
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.common.model_files import READING_OPTIONS
from latefusion.methods.table import METHODS, NEEDS, find_method, name_of


class Adapter(FusionMethod):
    """Input checks and labels for any object with `fit(scores, y=None)` and `transform(scores)`."""

    def __init__(
        self, method: Any, *, classes: Any = None, missing: Any = None, score_type: str | None = None
    ) -> None:
        super().__init__(classes=classes, missing=missing, score_type=score_type)
        self.method = method
        for need in NEEDS:
            setattr(self, need, getattr(method, need, getattr(FusionMethod, need)))

    @property
    def wrapped(self) -> Any:
        """The object that messages name."""
        return self.method

    def fit(self, predictions: Any, y: Any = None, **graphs: Any) -> Self:
        self.method_ = deepcopy(self.method)
        self.method_.fit(predictions, y, **graphs)
        return self

    def transform(self, predictions: Any) -> Floats:
        return self.method_.transform(predictions)

    def _settled(self, items: Predictions) -> Ints:
        """None, since the object's answer stands even against a unanimous vote."""
        return np.full(len(items), NO_VOTE)


def build_method(method: Any, /, **options: Any) -> FusionMethod:
    """A new, unfitted estimator. `options` are its constructor's, and may include `classes` and `missing`."""
    if not (hasattr(method, "fit") and hasattr(method, "transform")):
        method = find_method(method).estimator
    kind = method if isinstance(method, type) else type(method)
    parameters = signature(kind).parameters
    reading = {name: options.pop(name) for name in READING_OPTIONS & options.keys() - parameters.keys()}
    if all(parameter.kind is not Parameter.VAR_KEYWORD for parameter in parameters.values()):
        for option in options.keys() - parameters.keys():
            name = name_of(kind) if name_of(kind) in METHODS else kind.__name__
            raise InputError(unknown_name(f"{name} option", option, parameters))
    if method is kind:
        model = kind(**options)
    else:
        model = _unfitted_copy(method)
        for option in options.keys() - vars(model).keys():
            raise InputError(f"{kind.__name__} does not store {option}, so pass it to the constructor.")
        model.__dict__.update(options)
    model = model if isinstance(model, FusionMethod) else Adapter(model)
    model.__dict__.update(reading)
    return model


def _unfitted_copy(method: Any) -> Any:
    if isinstance(method, FusionMethod):
        return type(method)(**deepcopy(method.get_params(deep=False)))
    from sklearn.base import clone

    return clone(method, safe=False)
