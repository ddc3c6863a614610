"""The post strategies, relative to GATE."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from latefusion.pipeline.report.figures.looks import GREY, look, shortened
from latefusion.pipeline.report.figures.style import ROW_HEIGHT, add_legend, label_rows, notice, panels
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.tables.post_strategy import strategy_rows

BARS = {"ave": (-0.2, True), "vote": (0.2, False)}  # each bar's offset, and whether it is filled


def post_strategy(results: Results) -> Figure:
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
        label_rows(axis, [shortened(results.dataset_title(name)) for name in accuracy.index])
    low, high = min(axis.dataLim.x0 for axis in axes), max(axis.dataLim.x1 for axis in axes)
    room = 0.4 * max(high - low, 0.1)  # for the bars' labels
    for axis in axes:
        axis.set_xlim(low - room, high + room)
    add_legend(figure, [Patch(color=GREY, fill=fill, label=post.upper()) for post, (_, fill) in BARS.items()])
    return figure
