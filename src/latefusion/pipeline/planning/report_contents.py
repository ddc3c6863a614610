"""The one table of a suite's tables and figures.

Each is drawn by the function of its own name, in `tables/MODULE.py` or `figures/MODULE.py`. That function
takes `Results` and returns a `Table` or a matplotlib `Figure`. The renderer adds the caption and the
measurements' notes, and writes "not run" by itself when an experiment has no measurement at all.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

# In the order of the report. A suite's job for KEY writes measurements/EXPERIMENT/KEY.json.
EXPERIMENTS = {
    "accuracy": "Fusing one SVM per view",
    "feature_fusion": "Fusing the networks' own outputs",
    "ensemble": "Ensembles of strong networks",
    "sensitivity": "Sensitivity",
    "synthetic": "Synthetic experiments",
    "scaling": "Cost",
    "ranking": "Robust late fusion by rank minimisation",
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


# fmt: off
TABLES_AND_FIGURES = (
    TableOrFigure("tables", "claims", "claims", None,
            "Each claim of the two papers, with a verdict computed from this suite's results.", True),
    TableOrFigure("tables", "accuracy", "accuracy", "accuracy",
            "Test accuracy in per cent (Tables III and VIII of the HCMF paper).", True),
    TableOrFigure("figures", "accuracy", "accuracy", "accuracy",
            "Test accuracy of each view and method, with 95% intervals."),
    TableOrFigure("tables", "paired_tests", "accuracy", "accuracy",
            "Each method's accuracy minus HCMF's, in points, with a paired test on the same items.", True),
    TableOrFigure("tables", "post_strategy", "post_strategy", "accuracy",
            "Test accuracy in per cent under each post strategy (Table VIII).", True),
    TableOrFigure("figures", "post_strategy", "post_strategy", "accuracy",
            "Accuracy of the AVE and VOTE strategies relative to GATE."),
    TableOrFigure("tables", "timing", "timing", "accuracy",
            "Seconds taken by the fusion method alone (Table IV).", True),
    TableOrFigure("figures", "timing", "timing", "accuracy",
            "Seconds taken by each method, without and with its tuning."),
    TableOrFigure("tables", "feature_fusion", "accuracy", "feature_fusion",
            "Accuracy in per cent of feature fusion and of late fusion, with no SVM (Table V).", True),
    TableOrFigure("tables", "ensemble", "ensemble", "ensemble",
            "Test error in per cent of fused networks (Table VII)."),
    TableOrFigure("tables", "sensitivity_items", "sensitivity", "sensitivity",
            "HCMF's accuracy in per cent when it is fitted on fewer test items at a time."),
    TableOrFigure("tables", "sensitivity_settings", "sensitivity", "sensitivity",
            "HCMF's accuracy in per cent over the paper's grid of mu, rho and tolerance."),
    TableOrFigure("figures", "sensitivity", "sensitivity", "sensitivity",
            "HCMF's accuracy against the number of test items, and over the paper's grid of settings."),
    TableOrFigure("figures", "eigenvalue_ratio", "synthetic", "synthetic",
            "Share of each eigenvalue in the recovered matrix (Figure 2)."),
    TableOrFigure("tables", "eigenvalue_ratio", "synthetic", "synthetic",
            "Share of each eigenvalue in the recovered matrix (Figure 2)."),
    TableOrFigure("figures", "recovery", "synthetic", "synthetic",
            "Noisy labels of 15 classifiers, and what HCMF recovers from them (Figure 3)."),
    TableOrFigure("tables", "synthetic", "synthetic", "synthetic",
            "Accuracy in per cent with three good and three bad simulated classifiers (Table II)."),
    TableOrFigure("tables", "unbalanced", "synthetic", "synthetic",
            "Accuracy in per cent with unbalanced classes, and with mostly poor classifiers."),
    TableOrFigure("figures", "scaling", "scaling", "scaling",
            "HCMF's time against the number of items, models and classes."),
    TableOrFigure("tables", "map", "ranking", "ranking",
            "Mean average precision (Table 1 of the RLF poster)."),
    TableOrFigure("figures", "class_ap", "ranking", "ranking",
            "Average precision of each class."),
    TableOrFigure("figures", "map_depth", "ranking", "ranking",
            "Mean average precision at varying depths."),
    TableOrFigure("figures", "order_matrices", "ranking", "ranking",
            "The views' order matrices for one class, the shared low-rank matrix and the sparse errors."),
)
# fmt: on


def contents_of(experiments: Collection[str]) -> list[TableOrFigure]:
    return [content for content in TABLES_AND_FIGURES if content.experiment in (None, *experiments)]


def find_content(kind: str, name: str) -> TableOrFigure:
    return next(content for content in TABLES_AND_FIGURES if (content.kind, content.name) == (kind, name))
