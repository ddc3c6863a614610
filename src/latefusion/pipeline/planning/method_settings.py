"""A row of the tables: a method of the library or one that fuses features, with its options."""

from typing import Any, NamedTuple, TypedDict

from latefusion.errors import InputError, unknown_name
from latefusion.methods.table import METHODS
from latefusion.pipeline.planning.fingerprint import keyword_options
from latefusion.pipeline.planning.schema import typed


class FeatureMethod(NamedTuple):
    """A module of `feature_fusion`, which belongs to the workflow alone."""

    title: str
    reads: str


FEATURE_METHODS = {
    "mkl": FeatureMethod("MKL", "features"),
    "joint_bayesian": FeatureMethod("Joint Bayesian", "pooled"),
    "concatenation": FeatureMethod("Concatenation", "features"),
}
SET_BY_THE_WORKFLOW = {"classes", "missing", "threads"}


class MethodSettings(TypedDict):
    """All that decides a method's result, so that a change to it reruns that method alone."""

    method: str
    module: str
    reads: str  # the views' SVM "scores" or "features", or the networks' "pooled", "logits", "probabilities"
    needs_graphs: bool
    options: dict[str, Any]


class Row(NamedTuple):
    settings: MethodSettings
    title: str
    from_papers: bool


def resolve_method(name: str, variants: dict[str, Any], overrides: dict[str, Any]) -> Row:
    """`variants` is the config's `methods`, and `overrides` a suite's options for this row."""
    known = [*METHODS, *FEATURE_METHODS]
    if name not in variants and name not in known:
        raise InputError(unknown_name("method", name, {*known, *variants}))
    variant = variants.get(name, {})
    method = variant.get("method", name)
    if method in METHODS:
        entry = METHODS[method]
        module, title, reads = entry.module, entry.title, "scores"
        valid = keyword_options(module, entry.class_name)
    elif method in FEATURE_METHODS:
        module = f"latefusion.pipeline.fusion.features.{method}"
        title, reads = FEATURE_METHODS[method]
        valid = keyword_options(module, "fuse_features")
    else:
        raise InputError(unknown_name("method", method, known))
    options = {key: typed(value) for key, value in {**variant.get("options", {}), **overrides}.items()}
    for option in options.keys() - (set(valid) - SET_BY_THE_WORKFLOW):
        raise InputError(unknown_name(f"{name} option", option, set(valid) - SET_BY_THE_WORKFLOW))
    settings = MethodSettings(
        method=method,
        module=module,
        reads=variant.get("reads", reads),
        needs_graphs=method in METHODS and METHODS[method].needs_graphs,
        options=options,
    )
    title = variant.get("title", title if method == name else name)
    return Row(settings, title, method not in METHODS or METHODS[method].from_papers)
