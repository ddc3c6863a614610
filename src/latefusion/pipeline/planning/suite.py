"""What one suite runs."""

from dataclasses import dataclass
from typing import Any

from latefusion.pipeline.planning.method_settings import Row
from latefusion.pipeline.planning.sweeps import Sweep

Settings = dict[str, Any]

# The rows that make an experiment the paper's. They share one job. Each other method has a job of its own.
PAPERS_ROWS = {
    "ensemble": ("vote", "asf", "hcmf", "auto"),
    "synthetic": (
        "best_single", "vote", "weighting", "rcec",
        "hcmf", "hcmf_l2", "hcmf_ave", "hcmf_vote", "hcmf_balanced",
    ),
    "ranking": ("best_view", "kernel_average", "simple_mkl", "average_late_fusion", "rlf", "grlf"),
}  # fmt: skip


@dataclass(frozen=True)
class Suite:
    """A suite after narrowing, with every view set expanded."""

    name: str
    settings: Settings
    narrowed: list[str]  # the names given under `datasets`, if they left any dataset of the suite out
    views: dict[str, list[str]]  # dataset -> the views that get an SVM; none for stored predictions
    methods: dict[str, Row]
    networks: dict[str, list[str]]  # dataset -> the networks of Table V
    network_methods: dict[str, Row]
    ensembles: dict[str, Settings]  # name -> its settings, with `networks` in place of `views`
    ranking: dict[str, Settings]  # name -> its settings
    sensitivity: list[str]
    published_solvers: list[str]
    weak_views: dict[str, list[str]]  # dataset -> the views that are added to its main ones
    sweeps: dict[str, Sweep]
    label_sweeps: dict[str, Sweep]

    @property
    def metrics(self) -> list[str]:
        """The first is the headline."""
        return list(self.settings.get("metrics", ["accuracy"]))

    @property
    def reference(self) -> str | None:
        """The row that the others are tested against."""
        return self._reference_among(self.methods, "hcmf")

    @property
    def network_reference(self) -> str | None:
        return self._reference_among(self.network_methods, "hcmf_networks")

    @property
    def experiments(self) -> dict[str, list[str]]:
        """Each experiment that the suite runs, and the keys of its measurements."""
        own = [f".{name}" for name, row in self.methods.items() if row.from_user and row.reads_only_scores]
        keys = {
            "accuracy": list(self.views),
            "true_labels": list(self.views) if self.label_sweeps else [],
            "sweep": [name for name in self.views if any(name in s.datasets for s in self.sweeps.values())],
            "weak_views": [dataset + added for dataset in self.weak_views for added in ("", *own)],
            "feature_fusion": list(self.networks),
            "ensemble": self._keys("ensemble", list(self.ensembles)),
            "sensitivity": self.sensitivity,
            "synthetic": self._keys("synthetic", ["all"] if self.settings.get("synthetic") else []),
            "published_solvers": self.published_solvers,
            "scaling": ["all"] if self.settings.get("scaling") else [],
            "ranking": self._keys("ranking", list(self.ranking)),
        }
        return {experiment: found for experiment, found in keys.items() if found}

    @property
    def datasets(self) -> list[str]:
        runs = [*self.ensembles.values(), *self.ranking.values()]
        return list(dict.fromkeys([*self.views, *self.networks, *(run["dataset"] for run in runs)]))

    def _keys(self, experiment: str, runs: list[str]) -> list[str]:
        """RUN for the paper's rows, and RUN.METHOD for each other method that needs only predictions."""
        picked = self.settings.get("experiment_methods", self.methods)
        added = [
            name
            for name, row in self.methods.items()
            if (row.from_user or name in picked)
            and row.reads_only_scores
            and name not in PAPERS_ROWS[experiment]
        ]
        return [key for run in runs for key in (run, *(f"{run}.{method}" for method in added))]

    def _reference_among(self, rows: dict[str, Row], usual: str) -> str | None:
        return next((name for name in (self.settings.get("reference"), usual, *rows) if name in rows), None)
