"""A method at every value of one option."""

from collections.abc import Iterator
from typing import Any

from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.experiments import Experiment, Planner, defined, entry
from latefusion.pipeline.planning.jobs import Job
from latefusion.pipeline.planning.method_settings import check_options

SWEEP = entry(
    "method",
    "option",
    "values",
    method={"type": "string"},
    option={"type": "string", "pattern": r"^\w+$"},
    values={"type": "array", "minItems": 1, "uniqueItems": True},
    datasets=defined("names"),
)


def plan(planner: Planner) -> Iterator[Job]:
    suite, listed = planner.suite, planner.settings.get("datasets", [])
    rows: dict[str, dict[str, Any]] = {dataset: {} for dataset in suite.views}
    seen = set()
    for sweep in planner.settings.get("sweeps", []):
        method, option = sweep["method"], sweep["option"]
        for dataset in set(sweep.get("datasets", [])) - set(listed):
            raise InputError(unknown_name("dataset of this suite", dataset, listed))
        if (name := f"{method}_{option}") in seen:
            raise InputError(f"Two sweeps vary the option {option} of {method}. Join their values.")
        seen.add(name)
        # A sweep chooses nothing, so a value that is a list must not pass for a grid.
        whole = [[value] if isinstance(value, list) else value for value in sweep["values"]]
        variants = [planner.row(method, {option: value}) for value in whole]
        suite.rows.setdefault(method, variants[0])
        planner.rows([method], ("scores", "features"))
        columns = []
        for variant in variants:
            check_options(method, variant.settings)
            value = variant.settings["options"][option]
            value = value[0] if isinstance(value, list) else value
            number = float(value) if type(value) in (int, float) else None
            columns.append(
                {"method": method, "sweep": name, "option": option, "value": str(value), "number": number}
            )
        for dataset in (dataset for dataset in suite.views if dataset in sweep.get("datasets", listed)):
            path = planner.fused(dataset, name, "swept")
            rows[dataset][path] = columns
            yield planner.fuse(path, dataset, [row.settings for row in variants], suite.views[dataset])
    yield from planner.evaluations({dataset: files for dataset, files in rows.items() if files})


EXPERIMENT = Experiment(
    "Sweeps",
    plan,
    [f"{__name__}.report"],
    keys={"sweeps": {"type": "array", "items": SWEEP}},
    tables={"sweep": "The result for every value of each swept option."},
    figures={"sweep": "The result against the value of each swept option, with 95% intervals."},
)
