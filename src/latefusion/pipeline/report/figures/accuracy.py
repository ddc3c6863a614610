"""The accuracy of each view and method."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from latefusion.pipeline.report.figures.style import BLUE, GREEN, GREY, RED, notice, panels
from latefusion.pipeline.report.results.measured import Results

GROUPS = {
    "Single view": (GREY, "s"),
    "HCMF": (RED, "D"),
    "Other methods of the papers": (BLUE, "o"),
    "Not from the papers": (GREEN, "^"),
}
FAR_POINTS = 10  # a view this far below every method would squeeze the rest, so it is written at the edge


def accuracy(results: Results) -> Figure:
    rows = results.summary()
    rows = rows[(rows["post"] == "") & (rows["status"] == "ok")]
    if rows.empty:
        return notice("No view or method finished. The tables give the cause.")
    datasets = rows.groupby("dataset", sort=False)
    figure, axes = panels(len(datasets), per_row=2, height=0.9 + 0.135 * datasets.size().max())
    for axis, (dataset, group) in zip(axes, datasets, strict=True):
        _panel(axis, results, group)
        axis.set(title=results.dataset_title(str(dataset)), xlabel="Accuracy (%)")
    handles = [
        Line2D([], [], color=colour, marker=marker, label=name) for name, (colour, marker) in GROUPS.items()
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=4 if len(axes) > 1 else 2)
    return figure


def _panel(axis: Axes, results: Results, rows: pd.DataFrame) -> None:
    is_view = rows["method"].str.startswith("view:")
    floor = rows.loc[~is_view, "accuracy"].min() - FAR_POINTS
    for place, row in enumerate(rows.itertuples()):
        colour, marker = GROUPS[_group(results, row.method)]
        if row.accuracy < floor:
            edge = axis.get_yaxis_transform()
            axis.text(0.01, place, f"← {row.accuracy:.1f}", transform=edge, va="center", color=GREY, size=7)
        else:
            axis.plot([row.low, row.high], [place, place], color=colour, linewidth=1)
            axis.plot(row.accuracy, place, color=colour, marker=marker)
    for reference in rows.loc[rows["method"] == "hcmf", "accuracy"]:
        axis.axvline(reference, color=RED, linewidth=0.6, linestyle=":", zorder=1)
    axis.set_yticks(range(len(rows)), map(results.method_title, rows["method"]), size=7)
    axis.set_ylim(len(rows) - 0.4, -0.6)
    axis.grid(axis="x")


def _group(results: Results, method: str) -> str:
    if method.startswith("view:"):
        return "Single view"
    if method in results.description["not_from_papers"]:
        return "Not from the papers"
    return "HCMF" if method.startswith("hcmf") else "Other methods of the papers"
