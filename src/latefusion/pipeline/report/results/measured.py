"""What a table or figure is drawn from: a suite's measurements, and the causes of those that are missing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.planning.suite_description import SuiteDescription
from latefusion.pipeline.report.results.wording import NOT_RUN

COLUMNS = (
    "dataset", "method", "accuracy", "status", "post", "spread", "low", "high", "repeats", "test_items",
    "difference", "p_value", "seconds", "tuning_seconds", "threads", "processor", "iterations", "chosen",
    "cause",
)  # fmt: skip
# For a measurement's file that was not made: what could be measured all the same, or the cause.
Substitutes = Mapping[str, Measurement | str]


@dataclass(frozen=True)
class Results:
    description: SuiteDescription
    measurements: dict[str, dict[str, Measurement]]  # experiment -> key -> what was measured
    not_run: dict[str, dict[str, str]] = field(default_factory=dict)  # experiment -> key -> cause

    @classmethod
    def read(
        cls, description: SuiteDescription, paths: Iterable[str], substitutes: Substitutes | None = None
    ) -> "Results":
        """Each path ends in EXPERIMENT/KEY.json."""
        results = cls(description, {}, {})
        for path in paths:
            found = (substitutes or {}).get(path) or Measurement.read(path)
            home: dict[str, Any] = results.not_run if isinstance(found, str) else results.measurements
            home.setdefault(Path(path).parent.name, {})[Path(path).stem] = found
        return results

    def summary(self, experiment: str = "accuracy") -> pd.DataFrame:
        """The evaluator's rows, and a "not run" row for each method of a dataset that it never reached."""
        frames = []
        for dataset, methods in self.description["expected"].get(experiment, {}).items():
            if dataset in self.measurements.get(experiment, {}):
                frames.append(self.measurements[experiment][dataset].frames["summary"])
            else:
                gap = {"post": "", "status": NOT_RUN, "cause": self.not_run[experiment][dataset]}
                frames.append(pd.DataFrame({"dataset": dataset, "method": methods, **gap}))
        return (pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()).reindex(columns=COLUMNS)

    def fusion_rows(self) -> pd.DataFrame:
        """The summary without single views, and with each method's own post strategy alone."""
        rows = self.summary()
        return rows[(rows["post"] == "") & ~rows["method"].astype(str).str.startswith("view:")]

    def frame(self, experiment: str, name: str) -> pd.DataFrame:
        """One long table over all of an experiment's jobs that finished. Empty if none did."""
        found = self.measurements.get(experiment, {}).values()
        frames = [measurement.frames[name] for measurement in found if len(measurement.frames.get(name, ()))]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    def gaps(self, experiment: str | None) -> dict[str, str]:
        """The titles of an experiment's jobs that did not finish, and the causes."""
        return {
            self.dataset_title(key): cause for key, cause in self.not_run.get(experiment or "", {}).items()
        }

    def missing(self, *experiments: str) -> list[tuple[str, str]]:
        """What was not run, in whole or in part, and the causes. By default, of every experiment."""
        whole = [gap for experiment in experiments or self.not_run for gap in self.gaps(experiment).items()]
        summaries = (self.frame(experiment, "summary") for experiment in experiments or self.measurements)
        rows = (
            row for rows in summaries if "cause" in rows for row in rows.dropna(subset="cause").itertuples()
        )
        parts = [(f"Part of {self.dataset_title(row.dataset)}", row.cause) for row in rows]
        return list(dict.fromkeys(whole + parts))

    def dataset_title(self, name: str) -> str:
        return self.description["dataset_titles"].get(name, name)

    def method_title(self, name: str) -> str:
        return self.description["method_titles"].get(name, name.removeprefix("view:"))
