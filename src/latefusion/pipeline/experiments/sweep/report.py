"""The result for each value of a swept option."""

from matplotlib.figure import Figure

from latefusion.pipeline.report.figures import (
    add_legend,
    look,
    method_label,
    notice,
    panels,
    shortened,
    wrapped,
)
from latefusion.pipeline.report.results import Results, in_metric
from latefusion.pipeline.report.tables import Part, Table, row_title, value_parts
from latefusion.pipeline.report.wording import metric_label

AXIS_CHARACTERS = 44  # of tick labels that fit side by side
NOTES = ["These are test results, so the bold value is best only with hindsight."]


def sweep_table(results: Results) -> Table:
    data = results.frame("summary")
    parts: list[Part] = []
    for name, group in data.groupby("sweep", sort=False):
        method, option = group[["method", "option"]].iloc[0]
        for metric in results.metrics:
            rows = in_metric(group.assign(title=group["value"]), metric)
            caption = f"{metric_label(metric)} of {row_title(results, method)} for each value of {option}."
            parts += value_parts(
                results, rows, metric, caption, NOTES, label=f"{name}-{metric.name}", corner=option
            )
    return Table(data, parts)


def sweep_figure(results: Results) -> Figure:
    """The values are evenly spaced, in their order where they are numbers, as a grid is meant to be read."""
    metric = results.metrics[0]
    rows = results.frame("summary")
    rows = in_metric(rows.assign(setting=rows["value"]), metric).dropna(subset="value")
    if rows.empty:
        return notice("No value has a result. The table gives the cause.")
    curves = rows.groupby(["sweep", "dataset"], sort=False)
    figure, axes = panels(len(curves), height=2.3)
    for axis, (_, curve) in zip(axes, curves, strict=True):
        is_numeric = curve["number"].notna().all()
        curve = curve.sort_values("number") if is_numeric else curve
        first, places = curve.iloc[0], range(len(curve))
        style = look(results, first["method"])
        axis.vlines(places, curve["low"], curve["high"], color=style["color"], alpha=0.35)
        label = method_label(results, first["method"])
        axis.plot(places, curve["value"], linestyle="-" if is_numeric else "", label=label, **style)
        names = [shortened(str(value), 14) for value in curve["setting"]]
        step = 1 + len(names) * (max(map(len, names)) + 1) // AXIS_CHARACTERS if is_numeric else 1
        upright = not is_numeric and len(names) * (max(map(len, names)) + 1) > AXIS_CHARACTERS
        axis.set_xticks(places[::step], names[::step], rotation=90 * upright)
        title = wrapped(results.dataset_title(first["dataset"]))
        axis.set(title=title, xlabel=shortened(first["option"]), ylabel=metric_label(metric))
        axis.set_xlim(-0.5, len(curve) - 0.5)
        axis.grid(axis="y")
    add_legend(figure)
    return figure
