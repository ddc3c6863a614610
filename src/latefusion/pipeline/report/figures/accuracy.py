"""The headline metric of each view and method."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from latefusion.pipeline.report.figures.looks import GREY, look, method_label
from latefusion.pipeline.report.figures.style import add_legend, dataset_panels, key, notice
from latefusion.pipeline.report.results.measured import Results, in_metric, is_view, with_best_view
from latefusion.pipeline.report.results.wording import metric_label

MOST_VIEWS = 8  # if a dataset has more, only the best of each dataset is shown
FAR_POINTS = 10  # a view this far below every method would squeeze the rest, so it is written at the edge


def accuracy(results: Results) -> Figure:
    metric, reference = results.metrics[0], results.description["reference"]
    rows = in_metric(results.main_rows(), metric).dropna(subset="value")
    if rows.empty:
        return notice("No view or method has a result. The tables give the cause.")
    if is_view(rows).groupby(rows["dataset"]).sum().max() > MOST_VIEWS:
        rows = with_best_view(rows).sort_index()
    figure, datasets = dataset_panels(results, rows)
    for axis, group in datasets:
        _panel(axis, results, group)
        axis.set_xlabel(metric_label(metric))
    keys = [key("95% interval", linestyle="-")]
    if (rows["method"] == reference).any():
        colour = look(results, reference)["color"]
        keys.append(key(f"Reference: {method_label(results, reference)}", color=colour, linestyle=":"))
    add_legend(figure, keys)
    return figure


def _panel(axis: Axes, results: Results, rows: pd.DataFrame) -> None:
    floor = rows.loc[~is_view(rows), "value"].min() - FAR_POINTS if results.metrics[0].unit else 0
    for place, row in enumerate(rows.to_dict("records")):
        style = look(results, row["method"])
        if row["value"] < floor:
            edge = axis.get_yaxis_transform()
            axis.text(0.01, place, f"← {row['value']:.1f}", transform=edge, va="center", color=GREY, size=7)
            continue
        axis.plot([row["low"], row["high"]], [place, place], color=style["color"], linewidth=1)
        axis.plot(row["value"], place, **style)
        if row["method"] == results.description["reference"]:
            axis.axvline(row["value"], color=style["color"], linewidth=0.7, linestyle=":", zorder=1)
