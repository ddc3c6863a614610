"""The one table of a suite's tables and figures.

Each is drawn by the function of its own name, in `tables/MODULE.py` or `figures/MODULE.py`. That function
takes `Results` and returns a `Table` or a matplotlib `Figure`. The renderer adds the caption and the
LaTeX label, and writes "not run" by itself when an experiment has no measurement at all.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, Literal

# In the order of the report. A suite's job for KEY writes measurements/EXPERIMENT/KEY.json.
EXPERIMENTS = {
    "accuracy": "The methods in detail",
    "true_labels": "What true labels add",
    "sweep": "Sweeps",
    "weak_views": "Which methods withstand weak views",
    "feature_fusion": "Fusing the networks' own outputs",
    "ensemble": "Ensembles of strong networks",
    "sensitivity": "HCMF's sensitivity",
    "synthetic": "Synthetic experiments",
    "published_solvers": "Cost with the published solvers",
    "scaling": "How cost grows",
    "ranking": "Ranking by Robust Late Fusion",
}
SUFFIXES = {"tables": ("csv", "md", "tex"), "figures": ("png", "pdf")}


@dataclass(frozen=True)
class TableOrFigure:
    kind: Literal["tables", "figures"]
    name: str
    module_name: str
    experiment: str | None  # None draws on all of them
    caption: str
    shows_gaps: bool = False  # the function itself marks what was not run

    @property
    def module(self) -> str:
        return f"latefusion.pipeline.report.{self.kind}.{self.module_name}"

    @property
    def draw(self) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(import_module(self.module), self.name)
        return function

    @property
    def files(self) -> list[str]:
        """Its paths within the suite's folder."""
        return [f"{self.kind}/{self.name}.{suffix}" for suffix in SUFFIXES[self.kind]]


_table, _figure = partial(TableOrFigure, "tables"), partial(TableOrFigure, "figures")

# fmt: off
TABLES_AND_FIGURES = (
    _table("claims", "claims", None,
           "The papers' claims, each with a verdict computed from this suite's results.", True),
    _figure("claims", "claims", None,
            "Each claim's difference on each dataset, beside the paper's own. Unlike the verdicts, the "
            "intervals are not corrected for the number of comparisons."),
    _table("claim_differences", "claims", None,
           "The differences behind the verdicts, in points.", True),
    _table("accuracy", "accuracy", "accuracy",
           "Each method's result on the test items, in each of the suite's metrics.", True),
    _figure("accuracy", "accuracy", "accuracy",
            "The result of each single model and method on the test items, with 95% intervals."),
    _table("ranks", "standings", "accuracy",
           "Each method's mean rank, and its mean over all datasets and over each family of them."),
    _figure("ranks", "standings", "accuracy",
            "Each method's mean rank and mean result. The number of datasets is in brackets."),
    _table("paired_tests", "accuracy", "accuracy",
           "Each method's difference from the reference method, with a paired test on the same items.", True),
    _table("post_strategy", "post_strategy", "accuracy",
           "Accuracy under each post strategy (Table VIII of the HCMF paper).", True),
    _figure("post_strategy", "post_strategy", "accuracy",
            "Accuracy of the AVE and VOTE strategies relative to GATE."),
    _table("timing", "timing", "accuracy",
           "Seconds taken by each fusion method (Table IV of the HCMF paper).", True),
    _figure("timing", "timing", "accuracy",
            "Seconds taken by each method, without and with its tuning."),
    _table("true_labels", "standings", "true_labels",
           "Each method's result against the number of true labels."),
    _figure("true_labels", "standings", "true_labels",
            "Mean result against the number of true labels. Dotted lines are methods that use none."),
    _table("sweep", "sweep", "sweep",
           "The result for every value of each swept option."),
    _figure("sweep", "sweep", "sweep",
            "The result against the value of each swept option, with 95% intervals."),
    _table("weak_views", "weak_views", "weak_views",
           "Each method's accuracy without and with weak views."),
    _figure("weak_views", "weak_views", "weak_views",
            "The change in each method's accuracy when weak views are added, with 95% intervals."),
    _table("feature_fusion", "accuracy", "feature_fusion",
           "Accuracy of feature fusion and of late fusion, with no SVM (Table V of the HCMF paper).", True),
    _table("ensemble", "ensemble", "ensemble",
           "Test error (%) of single and of fused networks (Table VII of the HCMF paper)."),
    _table("sensitivity_items", "sensitivity", "sensitivity",
           "HCMF's accuracy (%) when it is fitted on fewer test items at a time."),
    _table("sensitivity_settings", "sensitivity", "sensitivity",
           "HCMF's accuracy (%) over the paper's grid of mu, rho and tolerance."),
    _figure("sensitivity", "sensitivity", "sensitivity",
            "HCMF's accuracy against the number of test items, and over the paper's grid of settings."),
    _figure("eigenvalue_ratio", "synthetic", "synthetic",
            "Share of each eigenvalue in the recovered matrix (Figure 2 of the HCMF paper)."),
    _table("eigenvalue_ratio", "synthetic", "synthetic",
           "Share of each eigenvalue in the recovered matrix."),
    _figure("recovery", "synthetic", "synthetic",
            "Noisy labels of 15 classifiers, and what HCMF recovers from them (Figure 3 of the HCMF paper)."),
    _table("synthetic", "synthetic", "synthetic",
           "Accuracy (%) with three good and three bad simulated classifiers (Table II of the HCMF paper)."),
    _table("unbalanced", "synthetic", "synthetic",
           "Accuracy (%) with unbalanced classes, and with mostly poor classifiers."),
    _table("published_solvers", "timing", "published_solvers",
           "Seconds taken by the published solvers, and HCMF's iterations by each stopping rule."),
    _figure("scaling", "scaling", "scaling",
            "HCMF's time against the number of items, models and classes."),
    _table("map", "ranking", "ranking",
           "Mean average precision (Table 1 of the RLF poster)."),
    _figure("class_ap", "ranking", "ranking",
            "Average precision of each class."),
    _figure("map_depth", "ranking", "ranking",
            "Mean average precision at varying depths."),
    _figure("order_matrices", "ranking", "ranking",
            "The views' order matrices for one class, the shared low-rank matrix and the sparse errors."),
)
# fmt: on


def contents_of(experiments: Collection[str]) -> list[TableOrFigure]:
    return [content for content in TABLES_AND_FIGURES if content.experiment in (None, *experiments)]


def find_content(kind: str, name: str) -> TableOrFigure:
    return next(content for content in TABLES_AND_FIGURES if (content.kind, content.name) == (kind, name))
