"""The post strategies, relative to GATE."""

import numpy as np
from matplotlib.figure import Figure

from latefusion.pipeline.report.figures.style import BLUE, ORANGE, notice, panels
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.tables.post_strategy import strategy_rows

BARS = {"ave": (BLUE, -0.2), "vote": (ORANGE, 0.2)}


def post_strategy(results: Results) -> Figure:
    rows = strategy_rows(results).dropna(subset="accuracy")
    if rows.empty:
        return notice("Neither HCMF nor RCEC was run.")
    methods = rows.groupby("method", sort=False)
    figure, axes = panels(len(methods), height=1.3 + 0.35 * rows["dataset"].nunique())
    for axis, (method, group) in zip(axes, methods, strict=True):
        accuracy = group.pivot_table(index="dataset", columns="post", values="accuracy", sort=False)
        places = np.arange(len(accuracy))
        for post, (colour, offset) in BARS.items():
            bars = axis.barh(
                places + offset, accuracy[post] - accuracy["gate"], 0.38, color=colour, label=post.upper()
            )
            axis.bar_label(bars, fmt="{:+.2f}", padding=2, size=7)
        axis.axvline(0, color="black", linewidth=0.8)
        axis.set(title=results.method_title(str(method)), xlabel="Accuracy minus GATE's (points)")
        axis.set_yticks(places, map(results.dataset_title, accuracy.index))
        axis.invert_yaxis()
    low, high = min(axis.dataLim.x0 for axis in axes), max(axis.dataLim.x1 for axis in axes)
    room = 0.3 * max(high - low, 0.1)  # for the bars' labels
    for axis in axes:
        axis.set_xlim(low - room, high + room)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
