"""Each method's result, mean rank, post strategies and time."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator

from latefusion.pipeline.experiments.accuracy.tables import standings, strategy_rows
from latefusion.pipeline.report.figures import (
    GREY,
    ROW_HEIGHT,
    add_legend,
    dataset_panels,
    draw_interval,
    key,
    label_rows,
    look,
    method_label,
    notice,
    panels,
    plain_log_ticks,
    shortened,
)
from latefusion.pipeline.report.results import Results, in_metric, is_view, with_best_view
from latefusion.pipeline.report.tables import ALL
from latefusion.pipeline.report.wording import metric_label

MOST_VIEWS = 8  # if a dataset has more, only the best of each dataset is shown
FAR_POINTS = 10  # a view this far below every method would squeeze the rest, so it is written at the edge
PANELS_A_ROW = 3
BARS = {"ave": (-0.2, True), "vote": (0.2, False)}  # each bar's offset, and whether it is filled


def accuracy_figure(results: Results) -> Figure:
    metric, reference = results.metrics[0], results.suite["reference"]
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
    add_legend(figure, *keys)
    return figure


def _panel(axis: Axes, results: Results, rows: pd.DataFrame) -> None:
    floor = rows.loc[~is_view(rows), "value"].min() - FAR_POINTS if results.metrics[0].unit else 0
    for place, row in enumerate(rows.to_dict("records")):
        style = look(results, row["method"])
        if row["value"] < floor:
            edge = axis.get_yaxis_transform()
            axis.text(0.01, place, f"← {row['value']:.1f}", transform=edge, va="center", color=GREY, size=7)
            continue
        draw_interval(axis, place, row["value"], (row["low"], row["high"]), style)
        if row["method"] == results.suite["reference"]:
            axis.axvline(row["value"], color=style["color"], linewidth=0.7, linestyle=":", zorder=1)


def ranks_figure(results: Results) -> Figure:
    rows = standings(results)
    if rows.empty:
        return notice("No method has a result on every dataset. The tables give the cause.")
    methods, learners = list(rows["method"].unique()), set(results.label_users)
    labels = [method_label(results, method) + "*" * (method in learners) for method in methods]
    shown = [(ALL, "mean_rank")] * (ALL in set(rows["group"])) + [(g, "mean") for g in rows["group"].unique()]
    figure, axes = panels(len(shown), per_row=PANELS_A_ROW, height=0.9 + ROW_HEIGHT * len(methods))
    for index, (axis, (group, column)) in enumerate(zip(axes, shown, strict=True)):
        own = rows[rows["group"] == group]
        for method, value in zip(own["method"], own[column], strict=True):
            axis.plot(value, methods.index(method), **look(results, method))
        label_rows(axis, labels)
        axis.tick_params(labelleft=index % PANELS_A_ROW == 0)
        axis.grid(axis="y")
        axis.margins(x=0.08)
        axis.set_title(f"{shortened(group, 16)} ({own['datasets'].iloc[0]})")
        axis.set_xlabel(
            "Mean rank (1 is best)" if column == "mean_rank" else metric_label(results.metrics[0])
        )
    if learners & set(methods):
        figure.supxlabel("* Uses true labels", size=7.5)
    return figure


def post_strategy_figure(results: Results) -> Figure:
    rows = strategy_rows(results).dropna(subset="accuracy")
    if rows.empty:
        return notice("Neither HCMF nor RCEC was run.")
    methods = rows.groupby("method", sort=False)
    figure, axes = panels(len(methods), height=0.9 + 2.5 * ROW_HEIGHT * rows["dataset"].nunique())
    for axis, (method, group) in zip(axes, methods, strict=True):
        accuracy = group.pivot_table("accuracy", "dataset", "post", sort=False)
        for post, (offset, fill) in BARS.items():
            gains, colour = accuracy[post] - accuracy["gate"], look(results, method)["color"]
            bars = axis.barh(
                np.arange(len(gains)) + offset, gains, 0.34, color=colour, edgecolor=colour, fill=fill
            )
            axis.bar_label(bars, fmt="{:+.2f}", padding=2, size=7)
        axis.axvline(0, color="black", linewidth=0.8)
        axis.set(title=results.method_title(method), xlabel="Accuracy minus GATE's (points)")
        label_rows(axis, [shortened(results.dataset_title(name), 36) for name in accuracy.index])
    low, high = min(axis.dataLim.x0 for axis in axes), max(axis.dataLim.x1 for axis in axes)
    room = 0.4 * max(high - low, 0.1)  # for the bars' labels
    for axis in axes:
        axis.set_xlim(low - room, high + room)
    add_legend(
        figure, *(Patch(color=GREY, fill=fill, label=post.upper()) for post, (_, fill) in BARS.items())
    )
    return figure


def timing_figure(results: Results) -> Figure:
    rows = results.fusion_rows().dropna(subset="seconds")
    if rows.empty:
        return notice("No method finished. The tables give the cause.")
    rows = rows.assign(total=rows["seconds"] + rows["tuning_seconds"].astype(float))
    limits = rows["seconds"].min() / 4, rows[["seconds", "total"]].max().max() * 4
    figure, datasets = dataset_panels(results, rows)
    for axis, group in datasets:
        for place, row in enumerate(group.to_dict("records")):
            style = look(results, row["method"])
            axis.plot(row["total"], place, color=style["color"], marker="|")
            draw_interval(axis, place, row["seconds"], (row["seconds"], row["total"]), style)
        axis.set(xlabel="Seconds", xscale="log", xlim=limits)
        axis.xaxis.set_major_locator(LogLocator(numticks=5))
        plain_log_ticks(axis.xaxis)
    add_legend(figure, key("Fit and label", marker="o"), key("With tuning", marker="|", markersize=6))
    return figure
