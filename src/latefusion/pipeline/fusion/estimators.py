"""From a module's and a class's name to an estimator, for the library's methods and a user's alike."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from inspect import signature
from itertools import product
from typing import Any, TypedDict

from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.users_code import users_module


class MethodSettings(TypedDict):
    """All that decides a method's result, so that a change to it reruns that method alone."""

    method: str  # a name, or a user's "module:Class"
    module: str
    class_name: str | None  # None for a fusion of features, which is its module's `fuse_features`
    reads: str  # the views' SVM "scores" or "features", or the networks' "pooled", "logits", "probabilities"
    needs_scores: bool
    needs_truth: bool
    needs_graphs: bool
    options: dict[str, Any]
    grids: list[str]  # the options whose lists the workflow searches
    search_folds: int | None  # on how many of the folds, for a method that learns; None is all


def learns(settings: MethodSettings) -> bool:
    """Whether true labels reach the method's fit, or its choice from a grid."""
    return settings["needs_truth"] or any(
        isinstance(value, list) and (len(value) > 1 or name not in settings["grids"])
        for name, value in settings["options"].items()
    )


def build(module: str, class_name: str, options: dict[str, Any]) -> Any:
    from latefusion.methods.building import build_method  # here, so that planning needs no scikit-learn

    if module.startswith("latefusion."):
        return build_method(getattr(import_module(module), class_name), **options)
    return build_method(users_class(module, class_name), **options)


def users_class(module: str, class_name: str) -> type:
    """A class from a module in the working folder, or else from an installed one."""
    found = users_module(module)
    classes = {name: value for name, value in vars(found).items() if isinstance(value, type)}
    if class_name not in classes:
        place = getattr(found, "__file__", None) or module
        raise InputError(f"{place}: {unknown_name('class', class_name, classes)}")
    if not all(hasattr(classes[class_name], name) for name in ("fit", "transform")):
        raise InputError(f"{class_name} needs the methods fit and transform. See docs/your-own.md.")
    return classes[class_name]


def check_calls(estimator: Any) -> None:
    """Refuse a user's `fit` or `transform` that cannot take what a job passes."""
    own = getattr(estimator, "wrapped", estimator)
    for name, arguments in {"fit": ("scores", "y"), "transform": ("scores",)}.items():
        takes = signature(getattr(own, name))
        try:
            (takes.bind_partial if name == "fit" and estimator.needs_graphs else takes.bind)(*arguments)
        except TypeError:
            call = f"{name}(self, {', '.join(arguments)})"
            raise InputError(f"{type(own).__name__} must have {call}. See docs/your-own.md.") from None


def combinations(options: dict[str, Any], grids: Sequence[str]) -> Iterator[dict[str, Any]]:
    """The options, with each choice of one value from each of the named lists."""
    for values in product(*(options[name] for name in grids)):
        yield options | dict(zip(grids, values, strict=True))
