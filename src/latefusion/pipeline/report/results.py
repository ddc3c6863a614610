"""What a table or figure is drawn from: a suite's measurements, and the causes of those that are missing."""

from dataclasses import dataclass, field

import pandas as pd

from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.planning.outline import Outline


@dataclass(frozen=True)
class Results:
    outline: Outline
    measurements: dict[str, dict[str, Measurement]]  # experiment -> key -> what was measured
    not_run: dict[str, dict[str, str]] = field(default_factory=dict)  # experiment -> key -> cause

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

    def partial_gaps(self, *experiments: str) -> list[tuple[str, str]]:
        """The datasets of which only some rows were not run, and the causes."""
        summaries = (self.frame(experiment, "summary") for experiment in experiments or self.measurements)
        gaps = (
            row for rows in summaries if "cause" in rows for row in rows.dropna(subset="cause").itertuples()
        )
        return list(dict.fromkeys((f"Part of {self.dataset_title(row.dataset)}", row.cause) for row in gaps))

    def dataset_title(self, name: str) -> str:
        return self.outline["dataset_titles"].get(name, name)

    def method_title(self, name: str) -> str:
        return self.outline["method_titles"].get(name, name.removeprefix("view:"))
