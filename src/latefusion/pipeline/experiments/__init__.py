"""The list of experiments, and the shape of one.

An experiment is a module that sets `EXPERIMENT`. Planning imports it, so a larger one is a package:

    __init__.py   `EXPERIMENT`: its config keys, its jobs, and the captions of its tables and figures
    measure.py    what its jobs call. Each `function(output, **inputs, **settings)` writes a `Measurement`
    report.py     `NAME_table(results)` and `NAME_figure(results)`, and any `CLAIMS` of a paper

Then an edit of a figure measures nothing again.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any

from latefusion.pipeline.planning.jobs import Job

# Each job of an experiment imports its package, and must not wait for all that planning imports.
if TYPE_CHECKING:
    from latefusion.pipeline.planning.planner import Planner
else:
    Planner = Any

# In the order of the report.
NAMES = (
    "verdicts",
    "accuracy",
    "true_labels",
    "sweep",
    "weak_views",
    "feature_fusion",
    "ensemble",
    "sensitivity",
    "synthetic",
    "published_solvers",
    "scaling",
    "ranking",
    "rank_simulation",
)


@dataclass(frozen=True)
class Experiment:
    title: str  # of its section in the report
    plan: Callable[[Planner], Iterable[Job]]  # no jobs, if the suite does not ask for it
    report_modules: Sequence[str]  # where its tables, figures and claims are
    keys: Mapping[str, Any] = field(default_factory=dict)  # its keys of a suite, each with its JSON schema
    tables: Mapping[str, str] = field(default_factory=dict)  # name -> caption
    figures: Mapping[str, str] = field(default_factory=dict)
    reads_all: bool = False  # it measures nothing, and draws on all the others


def load_experiments() -> dict[str, Experiment]:
    return {name: import_module(f"{__name__}.{name}").EXPERIMENT for name in NAMES}


def defined(name: str) -> dict[str, str]:
    """A schema under `$defs` of config.schema.yaml."""
    return {"$ref": f"#/$defs/{name}"}


def entry(*required: str, **properties: Any) -> dict[str, Any]:
    """The schema of a mapping with these keys and no others."""
    return {
        "type": "object",
        "additionalProperties": False,
        "required": [*required],
        "properties": properties,
    }
