"""A row of the tables: a method of the library, a user's class or a fusion of features, with its options."""

from collections.abc import Iterator
from importlib import import_module
from inspect import signature
from typing import Any, Literal, NamedTuple

from latefusion.errors import InputError, unknown_name
from latefusion.methods.table import METHODS
from latefusion.pipeline.fusion.estimators import (
    MethodSettings,
    build,
    check_calls,
    combinations,
    learns,
    users_class,
)
from latefusion.pipeline.planning.schema import typed

# The modules of `fusion.features`, which belong to the workflow alone, with a title and what each reads.
FEATURE_METHODS = {
    "mkl": ("MKL", "features"),
    "joint_bayesian": ("Joint Bayesian", "pooled"),
    "concatenation": ("Concatenation", "features"),
}
SET_BY_THE_WORKFLOW = {"classes", "missing", "threads"}
Need = Literal["needs_scores", "needs_truth", "needs_graphs"]
NEEDS: tuple[Need, ...] = ("needs_scores", "needs_truth", "needs_graphs")
USERS_WORDS = ("none", "nan")  # as in norm="none": these reach a user's class as text
# The grids that a method searches by its own `tune`, as its paper does. The workflow searches all others.
OWN_GRIDS = {"rcec": ("beta",), "rlf": ("lam",), "grlf": ("lam", "gamma"), "lpboost": ("nu",), "fwot": ("C",)}


class Row(NamedTuple):
    settings: MethodSettings
    title: str
    from_papers: bool
    from_user: bool = False

    @property
    def learns(self) -> bool:
        return learns(self.settings)

    @property
    def reads_only_scores(self) -> bool:
        return self.settings["reads"] == "scores" and not self.settings["needs_graphs"]


def resolve_method(name: str, variants: dict[str, Any], overrides: dict[str, Any]) -> Row:
    """`variants` is the config's `methods`, and `overrides` a suite's options for this row."""
    known = [*METHODS, *FEATURE_METHODS]
    if name not in variants and name not in known:
        cure = f' Name it first, as in methods: {{mine: {{method: "{name}"}}}}.' if ":" in name else ""
        raise InputError(unknown_name("method", name, {*known, *variants}) + cure)
    variant = variants.get(name, {})
    method = variant.get("method", name)
    from_user = ":" in method
    options = typed(variant.get("options", {}) | overrides, keep=USERS_WORDS if from_user else ())
    class_name: str | None
    title, reads, from_papers = name, "scores", not from_user
    if from_user:
        module, _, class_name = method.partition(":")
        users_class(module, class_name)
        needs = dict.fromkeys(NEEDS, False)
    elif method in METHODS:
        entry = METHODS[method]
        module, class_name, title, from_papers = (
            entry.module,
            entry.class_name,
            entry.title,
            entry.from_papers,
        )
        needs = {need: getattr(entry, need) for need in NEEDS}
    elif method in FEATURE_METHODS:
        module, class_name = f"latefusion.pipeline.fusion.features.{method}", None
        title, reads = FEATURE_METHODS[method]
        needs = {need: need == "needs_truth" for need in NEEDS}
    else:
        raise InputError(f"{unknown_name('method', method, known)} Name a class of your own as module:Class.")
    own_grids = OWN_GRIDS.get(method, ())
    settings = MethodSettings(
        method=method,
        module=module,
        class_name=class_name,
        reads=variant.get("reads", reads),
        needs_scores=needs["needs_scores"],
        needs_truth=needs["needs_truth"],
        needs_graphs=needs["needs_graphs"],
        options=options,
        grids=[key for key, value in options.items() if isinstance(value, list) and key not in own_grids],
        search_folds=variant.get("search_folds"),
    )
    if class_name and settings["reads"] in ("features", "pooled"):
        raise InputError(
            f"{name} fuses predictions, so it cannot read {settings['reads']}. "
            "A class of your own gets the views' features if it sets needs_graphs = True."
        )
    # A user's class may set its needs in the constructor.
    for estimator in _estimators(name, settings) if from_user else ():
        for need in NEEDS:
            settings[need] |= bool(getattr(estimator, need))
    title = variant.get("title", title if method == name else name)
    return Row(settings, title, from_papers, from_user)


def check_options(name: str, settings: MethodSettings) -> None:
    """Refuse now what a job would refuse hours later. This imports the method, which takes time."""
    if settings["options"] and ":" not in settings["method"]:
        taker = getattr(import_module(settings["module"]), settings["class_name"] or "fuse_features")
        named = signature(taker).parameters.values()
        valid = {option.name for option in named if option.kind is option.KEYWORD_ONLY} - SET_BY_THE_WORKFLOW
        for option in settings["options"].keys() - valid:
            raise InputError(unknown_name(f"{name} option", option, valid))
        list(_estimators(name, settings))


def _estimators(name: str, settings: MethodSettings) -> Iterator[Any]:
    """One for each combination of values, checked."""
    options = settings["options"]
    grids = [key for key, value in options.items() if isinstance(value, list)]
    for key in (key for key in grids if not options[key]):
        raise InputError(f"The grid of {name} option {key} is empty. Give it at least one value.")
    for values in combinations(options, grids):
        try:
            if settings["class_name"]:
                estimator = build(settings["module"], settings["class_name"], values)
                estimator.check_options()
                if ":" in settings["method"]:
                    check_calls(estimator)
                yield estimator
            elif check := getattr(import_module(settings["module"]), "check_options", None):
                check(**values)
        except (ValueError, TypeError) as error:
            raise InputError(f"{name}: {error}") from None
        except Exception as error:  # a user's constructor raises what it likes
            raise InputError(f"{name}: the constructor raised {error!r} with the options {values}.") from None
