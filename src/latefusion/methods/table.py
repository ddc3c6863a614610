"""The one table of methods. Each class takes its needs from here, where they are known without loading it."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from latefusion.errors import InputError, unknown_name

NEEDS = ("needs_scores", "needs_truth", "needs_graphs", "labels_new_items")


@dataclass(frozen=True)
class Method:
    name: str  # also its module's name
    class_name: str
    title: str
    needs_scores: bool = False
    needs_truth: bool = False  # fit(predictions, y)
    needs_graphs: bool = False  # features or distances, one array per view
    labels_new_items: bool = True
    from_papers: bool = True

    @property
    def module(self) -> str:
        return f"{__package__}.{self.name}"

    @property
    def estimator(self) -> Any:
        return getattr(import_module(self.module), self.class_name)


METHODS = {
    method.name: method
    for method in (
        Method("auto", "Auto", "Auto", from_papers=False),
        Method("vote", "MajorityVote", "Majority vote", from_papers=False),
        Method("asf", "ASF", "ASF", needs_scores=True),
        Method("hcmf", "HCMF", "HCMF"),
        Method("rcec", "RCEC", "RCEC", labels_new_items=False),
        Method("dawid_skene", "DawidSkene", "Dawid-Skene", from_papers=False),
        Method("rlf", "RLF", "RLF", needs_scores=True, labels_new_items=False),
        Method("grlf", "GRLF", "GRLF", needs_scores=True, needs_graphs=True, labels_new_items=False),
        Method("lpboost", "LPBoost", "LPBoost", needs_scores=True, needs_truth=True),
        Method("fwot", "FWOT", "FWOT", needs_scores=True, needs_truth=True),
        Method("weighting", "Weighting", "Weighting", needs_truth=True),
        Method("stacking", "Stacking", "Stacking", needs_truth=True, from_papers=False),
        Method("mean", "Mean", "Mean", from_papers=False),
        Method("greedy", "Greedy", "Greedy selection", needs_truth=True, from_papers=False),
        Method("bwa", "BWA", "BWA", from_papers=False),
        Method("ebcc", "EBCC", "EBCC", from_papers=False),
    )
}


def find_method(name: str) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(unknown_name("method", name, METHODS))
    return METHODS[name]


def name_of(kind: type) -> str:
    """A class's name in the table, or else "module:Class"."""
    for method in METHODS.values():
        if (method.module, method.class_name) == (kind.__module__, kind.__qualname__):
            return method.name
    return f"{kind.__module__}:{kind.__qualname__}"
