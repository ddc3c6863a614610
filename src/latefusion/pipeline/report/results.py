"""What a table or figure is drawn from: a suite's measurements, and the causes of those that are missing."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

import pandas as pd

from latefusion.evaluation.metrics import METRICS, Metric
from latefusion.pipeline.measurements import NOT_RUN, STATISTICS, VIEW, Measurement, metric_column
from latefusion.pipeline.report.wording import BEST_VIEW


class Method(TypedDict):
    title: str
    base: str  # the method that it is, or is a variant of
    origin: Literal["papers", "other", "user"]
    learns: bool  # from true labels, or chooses from a grid by them


class Description(TypedDict):
    """A suite as plain data."""

    name: str
    settings: dict[str, Any]  # its entry in the config
    narrowed: list[str]  # the datasets that the run was narrowed to, if it was
    metrics: list[str]  # the first is the headline
    reference: str | None  # the method that the paired tests compare with
    dataset_titles: dict[str, str]
    source_titles: dict[str, str]  # a pooled source has its dataset's
    view_titles: dict[str, str]  # of views, networks and stored models
    families: dict[str, str]  # dataset -> its family, or ""
    methods: dict[str, Method]
    experiments: dict[str, dict[str, Any]]  # the plain fields of each `Experiment`


class Opening(NamedTuple):
    """What an experiment's `opening(results)` offers for the top of the report."""

    sentences: list[str]
    table: str
    figure: str
    beside_paper: str | None = None  # the table that sets our results beside the paper's


@dataclass(frozen=True)
class Results:
    """All of a suite's, as one experiment sees them: `frame` gives that experiment's own."""

    suite: Description
    measurements: dict[str, dict[str, Measurement]]  # experiment -> key -> what was measured
    not_run: dict[str, dict[str, str]] = field(default_factory=dict)  # experiment -> key -> cause
    experiment: str = ""

    @classmethod
    def read(cls, suite: Description, paths: Iterable[str], not_run: Mapping[str, str]) -> "Results":
        """Each path ends in EXPERIMENT/KEY.json."""
        results = cls(suite, {})
        for path in paths:
            experiment, key = Path(path).parent.name, Path(path).stem
            if path in not_run:
                results.not_run.setdefault(experiment, {})[key] = not_run[path]
            else:
                results.measurements.setdefault(experiment, {})[key] = Measurement.read(path)
        return results

    def of(self, experiment: str) -> "Results":
        return replace(self, experiment=experiment)

    @property
    def declared(self) -> dict[str, Any]:
        """The plain fields of the experiment's `Experiment`."""
        return self.suite["experiments"][self.experiment]

    def defined(self, name: str) -> Any:
        """What the experiment's report modules have under a name, or None."""
        modules = map(import_module, self.declared["report_modules"])
        return next((getattr(module, name) for module in modules if hasattr(module, name)), None)

    @property
    def settings(self) -> dict[str, Any]:
        return self.suite["settings"]

    @property
    def metrics(self) -> list[Metric]:
        """The first is the headline."""
        return [METRICS[name] for name in self.suite["metrics"]]

    @property
    def measured(self) -> bool:
        """Whether it has more to show than the rows of added methods, whose keys are RUN.METHOD."""
        keys = self.measurements.get(self.experiment, ())
        return self.declared["reads_all"] or any("." not in key for key in keys)

    @property
    def label_users(self) -> list[str]:
        return [name for name, method in self.suite["methods"].items() if method["learns"]]

    @property
    def users_methods(self) -> list[str]:
        return [name for name, method in self.suite["methods"].items() if method["origin"] == "user"]

    def frame(self, name: str) -> pd.DataFrame:
        """One long table over all of the experiment's jobs that finished. Empty if none did."""
        found = self.measurements.get(self.experiment, {}).values()
        frames = [measurement.frames[name] for measurement in found if len(measurement.frames.get(name, ()))]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    def main_rows(self) -> pd.DataFrame:
        """The evaluator's rows, with each method's own post strategy alone."""
        rows = self.frame("summary")
        return rows[rows["post"] == ""]

    def fusion_rows(self) -> pd.DataFrame:
        rows = self.main_rows()
        return rows[~is_view(rows)]

    def missing(self) -> list[tuple[str, str]]:
        """What was not run, in whole or in part, of all that the experiment draws on; and the causes."""
        everything = not self.experiment or self.declared["reads_all"]
        read = self.suite["experiments"] if everything else [self.experiment]
        return list(dict.fromkeys(gap for name in read for gap in self.of(name)._gaps()))

    def _gaps(self) -> Iterator[tuple[str, str]]:
        for key, cause in self.not_run.get(self.experiment, {}).items():
            run, _, method = key.partition(".")
            own_title = self.declared["title"] if run == "all" else f"{self.declared['title']} ({run})"
            title = self.suite["dataset_titles"].get(run, own_title)
            yield f"{title}, {self.method_title(method)}" if method else title, cause
        rows = self.frame("summary")
        for dataset, own in rows.groupby("dataset", sort=False) if len(rows) else ():
            lacking = own["status"] == NOT_RUN
            title = "Part of " * (not lacking.all()) + self.dataset_title(dataset)
            yield from ((title, str(row.cause)) for row in own[lacking].itertuples())

    def dataset_title(self, name: Any) -> str:
        return self.suite["dataset_titles"].get(name, name)

    def in_paper(self, dataset: Any) -> str:
        """The name under which the paper's figures for a dataset are listed."""
        return self.settings.get("stands_for", {}).get(dataset, dataset)

    def like_papers(self, name: Any, key: str | None = None) -> bool:
        """Whether the config declares a dataset, or else an entry under a key, to be like the paper's."""
        if key is None:
            return name in self.settings.get("like_papers", [])
        return any(run["name"] == name and run.get("like_papers") for run in self.settings[key])

    def method_title(self, name: Any) -> str:
        if method := self.suite["methods"].get(name):
            return method["title"]
        view, titles = name.removeprefix(VIEW), self.suite["view_titles"]
        network, _, layer = view.partition(".")
        if layer and network in titles:
            return titles[network] + f" ({layer})" * (layer != "pool")
        return titles.get(view, view) or BEST_VIEW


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
