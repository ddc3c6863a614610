"""What a table or figure is drawn from: a suite's measurements, and the causes of those that are missing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from latefusion.evaluation.metrics import METRICS, Metric
from latefusion.pipeline.measurements import Measurement, metric_column
from latefusion.pipeline.planning.suite_description import SuiteDescription
from latefusion.pipeline.report.results.wording import BEST_VIEW, NOT_RUN

# The columns of a summary in the first release. The CSV files keep them, in this order, before any others.
COLUMNS = (
    "dataset", "method", "accuracy", "status", "post", "spread", "low", "high", "repeats", "test_items",
    "difference", "p_value", "seconds", "tuning_seconds", "threads", "processor", "iterations", "chosen",
    "cause",
)  # fmt: skip
DIFFERENCE = ["difference", "difference_low", "difference_high", "p_value"]
STATISTICS = ["spread", "low", "high", *DIFFERENCE]
VIEW = "view:"  # starts the name of a row that is one view or model, unfused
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

    @property
    def metrics(self) -> list[Metric]:
        """The first is the headline."""
        return [METRICS[name] for name in self.description["metrics"]]

    def measured(self, experiment: str | None) -> bool:
        """Whether it has more than the rows of added methods, whose keys are RUN.METHOD."""
        return experiment is None or any("." not in key for key in self.measurements.get(experiment, ()))

    def frame(self, experiment: str, name: str) -> pd.DataFrame:
        """One long table over all of an experiment's jobs that finished. Empty if none did."""
        found = self.measurements.get(experiment, {}).values()
        frames = [measurement.frames[name] for measurement in found if len(measurement.frames.get(name, ()))]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    def summary(self, experiment: str = "accuracy") -> pd.DataFrame:
        """The evaluator's rows, and a "not run" row for each method of a dataset that it never reached."""
        frames = []
        for dataset, methods in self.description["expected"].get(experiment, {}).items():
            if dataset in self.measurements.get(experiment, {}):
                frames.append(self.measurements[experiment][dataset].frames["summary"])
            else:
                gap = {"post": "", "status": NOT_RUN, "cause": self.not_run[experiment][dataset]}
                frames.append(pd.DataFrame({"dataset": dataset, "method": methods, **gap}))
        rows = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
        return rows.reindex(columns=list(dict.fromkeys([*COLUMNS, *STATISTICS, *rows.columns])))

    def main_rows(self, experiment: str = "accuracy") -> pd.DataFrame:
        """The summary, with each method's own post strategy alone."""
        rows = self.summary(experiment)
        return rows[rows["post"] == ""]

    def fusion_rows(self) -> pd.DataFrame:
        rows = self.main_rows()
        return rows[~is_view(rows)]

    def label_users(self) -> set[str]:
        """The methods that read true labels, to learn or to choose from a grid."""
        return set(self.description["learning_methods"])

    def gaps(self, experiment: str | None) -> dict[str, str]:
        """The titles of an experiment's jobs that did not finish, and the causes."""
        return {
            self.dataset_title(key): cause for key, cause in self.not_run.get(experiment or "", {}).items()
        }

    def missing(self, *experiments: str) -> list[tuple[str, str]]:
        """What was not run, in whole or in part, and the causes. By default, of every experiment."""
        whole = [gap for experiment in experiments or self.not_run for gap in self.gaps(experiment).items()]
        rows = self.rows_with_status(NOT_RUN, *experiments)
        return list(
            dict.fromkeys(whole + [(f"Part of {self.dataset_title(r.dataset)}", r.cause) for r in rows])
        )

    def rows_with_status(self, status: str, *experiments: str) -> list[Any]:
        summaries = (self.frame(experiment, "summary") for experiment in experiments or self.measurements)
        return [row for rows in summaries for row in rows.itertuples() if row.status == status]

    def dataset_title(self, name: Any) -> str:
        return self.description["dataset_titles"].get(name, name)

    def in_paper(self, dataset: Any) -> str:
        """The name under which the paper's figures for a dataset are listed."""
        return self.description["stands_for"].get(dataset, dataset)

    def method_title(self, name: Any) -> str:
        return self.description["method_titles"].get(name, name.removeprefix(VIEW) or BEST_VIEW)


def is_view(rows: pd.DataFrame) -> pd.Series:
    return rows["method"].astype(str).str.startswith(VIEW)


def in_metric(rows: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    """The rows with one metric under plain names: `value`, and `STATISTICS`. A higher `merit` is better."""
    names = {"value": metric.name, **{name: metric_column(metric.name, name) for name in STATISTICS}}
    numbers = rows.reindex(columns=list(names.values())).set_axis(list(names), axis=1).astype(float)
    return rows.assign(**numbers, merit=numbers["value"] * (1 if metric.higher_is_better else -1))


def with_best_view(rows: pd.DataFrame) -> pd.DataFrame:
    """Of `in_metric`'s rows, each dataset's best view, named `VIEW` alone, and then the methods."""
    views = rows[is_view(rows)].dropna(subset="merit")
    best = views.loc[views.groupby("dataset", sort=False)["merit"].idxmax()]
    return pd.concat([best.assign(method=VIEW), rows[~is_view(rows)]])
