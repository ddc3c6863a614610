"""Sweeps: a method run at every value of one option, or with every number of true labels."""

from typing import Any, NamedTuple

from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.planning.method_settings import MethodSettings, Row, resolve_method

TRUE_LABELS = "true_labels"


class Sweep(NamedTuple):
    method: str  # a row of the suite
    option: str  # or TRUE_LABELS
    values: list[Any]
    datasets: list[str]
    settings: list[MethodSettings]  # one for each value

    @property
    def variants(self) -> list[dict[str, Any]]:
        """What the job runs."""
        counts = self.values if self.option == TRUE_LABELS else [None] * len(self.values)
        return [{"settings": one, TRUE_LABELS: n} for one, n in zip(self.settings, counts, strict=True)]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The columns that name each variant's row in the measurement."""
        if self.option == TRUE_LABELS:
            return [{"method": self.method, TRUE_LABELS: count} for count in self.values]
        name = {"method": self.method, "sweep": f"{self.method}_{self.option}", "option": self.option}
        return [
            name | {"value": str(value), "number": float(value) if type(value) in (int, float) else None}
            for value in self.values
        ]


def option_sweeps(suite: dict[str, Any], variants: dict[str, Any], datasets: list[str]) -> dict[str, Sweep]:
    """A suite's `sweeps` on these datasets. `variants` is the config's `methods`."""
    sweeps: dict[str, Sweep] = {}
    for entry in suite.get("sweeps", []):
        method, option, values = entry["method"], entry["option"], entry["values"]
        for name in set(entry.get("datasets", [])) - set(suite.get("datasets", [])):
            raise InputError(unknown_name("dataset of this suite", name, suite.get("datasets", [])))
        if f"{method}_{option}" in sweeps:
            raise InputError(f"Two sweeps vary the option {option} of {method}. Join their values.")
        fixed = suite.get("options", {}).get(method, {})
        # A sweep chooses nothing, so a value that is a list must not pass for a grid.
        whole = [[value] if isinstance(value, list) else value for value in values]
        settings = [resolve_method(method, variants, fixed | {option: value}).settings for value in whole]
        if settings[0]["reads"] not in ("scores", "features"):
            raise InputError(f"{method} reads {settings[0]['reads']}, but a sweep reads scores or features.")
        chosen = [dataset for dataset in datasets if dataset in entry.get("datasets", datasets)]
        typed = (one["options"][option] for one in settings)
        shown = [value[0] if isinstance(value, list) else value for value in typed]
        sweeps[f"{method}_{option}"] = Sweep(method, option, shown, chosen, settings)
    return sweeps


def label_sweeps(suite: dict[str, Any], methods: dict[str, Row], datasets: list[str]) -> dict[str, Sweep]:
    """The suite's `true_labels`, for each method that fuses predictions and learns from true labels."""
    counts = sorted(suite.get(TRUE_LABELS, []))
    return {
        f"{name}.{TRUE_LABELS}": Sweep(name, TRUE_LABELS, counts, datasets, [row.settings] * len(counts))
        for name, row in methods.items()
        if counts and row.learns and row.settings["class_name"]
    }
