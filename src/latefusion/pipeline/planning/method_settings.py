"""A row of the tables: a method of the library, a user's class or a fusion of features, with its options."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any, Literal, NamedTuple, TypedDict

from latefusion.errors import InputError, unknown_name
from latefusion.methods.table import METHODS
from latefusion.pipeline.fusion.estimators import build, check_calls, combinations, users_class
from latefusion.pipeline.planning.config_text import typed
from latefusion.pipeline.planning.fingerprint import keyword_options


class FeatureMethod(NamedTuple):
    """A module of `fusion.features`, which belongs to the workflow alone."""

    title: str
    reads: str


FEATURE_METHODS = {
    "mkl": FeatureMethod("MKL", "features"),
    "joint_bayesian": FeatureMethod("Joint Bayesian", "pooled"),
    "concatenation": FeatureMethod("Concatenation", "features"),
}
SET_BY_THE_WORKFLOW = {"classes", "missing", "threads"}
Need = Literal["needs_scores", "needs_truth", "needs_graphs"]
NEEDS: tuple[Need, ...] = ("needs_scores", "needs_truth", "needs_graphs")
USERS_WORDS = ("none", "nan")  # as in norm="none": these reach a user's class as text
# The grids that a method searches by its own `tune`, as its paper does. The workflow searches all others.
OWN_GRIDS = {"rcec": ("beta",), "rlf": ("lam",), "grlf": ("lam", "gamma"), "lpboost": ("nu",), "fwot": ("C",)}
# Checking a value imports scikit-learn, which takes seconds. A test checks these, which config.yaml uses.
TESTED_VALUES: dict[str, tuple[Any, ...]] = {
    "hcmf.solver": ("riemannian",),
    "hcmf.loss": ("l2",),
    "rcec.beta": (0.01, 1, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20),
    "rlf.scale": ("relative",),
    "rlf.lam": (2, 4, 8, 16),
    "grlf.scale": ("relative",),
    "grlf.lam": (4, 6, 8, 16),
    "grlf.gamma": (0.1, 0.3, 1, 3),
}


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


def learns(settings: MethodSettings) -> bool:
    """Whether true labels reach the method's fit, or its choice from a grid."""
    return settings["needs_truth"] or any(
        isinstance(value, list) and (len(value) > 1 or name not in settings["grids"])
        for name, value in settings["options"].items()
    )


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
    if from_user:
        module, _, class_name = method.partition(":")
        users_class(module, class_name)
        title, reads, needs = name, "scores", dict.fromkeys(NEEDS, False)
    elif method in METHODS:
        entry = METHODS[method]
        module, class_name, title, reads = entry.module, entry.class_name, entry.title, "scores"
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
    )
    if class_name and settings["reads"] in ("features", "pooled"):
        raise InputError(
            f"{name} fuses predictions, so it cannot read {settings['reads']}. "
            "A class of your own gets the views' features if it sets needs_graphs = True."
        )
    if options and not from_user:
        valid = set(keyword_options(module, class_name or "fuse_features")) - SET_BY_THE_WORKFLOW
        for option in options.keys() - valid:
            raise InputError(unknown_name(f"{name} option", option, valid))
    # A user's class may set its needs in the constructor.
    for estimator in _checked_estimators(name, settings):
        for need in NEEDS if from_user else ():
            settings[need] |= bool(getattr(estimator, need))
    title = variant.get("title", title if method == name else name)
    from_papers = METHODS[method].from_papers if method in METHODS else not from_user
    return Row(settings, title, from_papers, from_user)


def _checked_estimators(name: str, settings: MethodSettings) -> Iterator[Any]:
    """Build each untested combination of values, to refuse now what a job would refuse hours later."""
    options, method = settings["options"], settings["method"]
    grids = [key for key, value in options.items() if isinstance(value, list)]
    for key in grids:
        if not options[key]:
            raise InputError(f"The grid of {name} option {key} is empty. Give it at least one value.")
    for values in combinations(options, grids):
        tested = all(value in TESTED_VALUES.get(f"{method}.{key}", ()) for key, value in values.items())
        if tested and ":" not in method:
            continue
        try:
            if settings["class_name"]:
                estimator = build(settings["module"], settings["class_name"], values)
                estimator.check_options()
                if ":" in method:
                    check_calls(estimator)
                yield estimator
            elif check := getattr(import_module(settings["module"]), "check_options", None):
                check(**values)
        except (ValueError, TypeError) as error:
            raise InputError(f"{name}: {error}") from None
        except Exception as error:  # a user's constructor raises what it likes
            raise InputError(f"{name}: the constructor raised {error!r} with the options {values}.") from None
