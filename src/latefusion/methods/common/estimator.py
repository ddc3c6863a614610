"""scikit-learn's protocol for an estimator, as its guide for developers defines it.

Its own base class takes a second and a half and 125 MB to import, which every command and job would pay.
So scikit-learn is imported only once one of its tools asks, or something goes wrong.
"""

import inspect
from typing import Any, Self

from latefusion.arrays import Array
from latefusion.errors import InputError, unknown_name
from latefusion.inputs.predictions import Layout


class Estimator:
    """A subclass's constructor only stores its options, and a fit sets `layout_`."""

    layout_: Layout

    @property
    def classes_(self) -> Array:
        """The classes, in the order of the columns of `transform` and `predict_proba`."""
        self._check_fitted()
        return self.layout_.classes

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's options, and if `deep` those of estimators among them, as NAME__OPTION."""
        options = {name: getattr(self, name) for name in sorted(self._defaults())}
        for name, value in list(options.items()) if deep else ():
            if hasattr(value, "get_params") and not isinstance(value, type):
                options |= {f"{name}__{inner}": own for inner, own in value.get_params().items()}
        return options

    def set_params(self, **options: Any) -> Self:
        """Set options by the names that `get_params` gives."""
        for key, value in sorted(options.items()):
            name, _, inner = key.partition("__")
            if name not in self._defaults():
                raise InputError(unknown_name(f"{type(self).__name__} option", name, self._defaults()))
            if inner:
                getattr(self, name).set_params(**{inner: value})
            else:
                setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        shown = {name: repr(value) for name, value in self.get_params(deep=False).items()}
        changed = [f"{name}={text}" for name, text in shown.items() if text != repr(self._defaults()[name])]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return "layout_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        inputs = InputTags(three_d_array=True, allow_nan=True)
        return Tags("classifier", TargetTags(False), classifier_tags=ClassifierTags(), input_tags=inputs)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        named = (one for one in inspect.signature(cls).parameters.values() if one.kind != one.VAR_KEYWORD)
        return {one.name: one.default for one in named}
