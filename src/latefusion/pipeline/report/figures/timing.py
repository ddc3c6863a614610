"""The time that each method takes."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator

from latefusion.pipeline.report.figures.style import BLUE, ORANGE, notice, panels, plain_log_ticks
from latefusion.pipeline.report.results.measured import Results

FIT: dict[str, Any] = {"color": BLUE, "marker": "o", "linestyle": "", "label": "Fit and label"}
TUNED: dict[str, Any] = {"color": ORANGE, "marker": "s", "linestyle": "", "label": "With tuning"}


def timing(results: Results) -> Figure:
    rows = results.fusion_rows().dropna(subset="seconds")
    if rows.empty:
        return notice("No method finished. The tables give the cause.")
    rows = rows.assign(total=rows["seconds"] + rows["tuning_seconds"])
    limits = rows["seconds"].min() / 2, rows[["seconds", "total"]].max().max() * 2
    datasets = rows.groupby("dataset", sort=False)
    figure, axes = panels(len(datasets), per_row=2, height=0.9 + 0.135 * datasets.size().max())
    for axis, (dataset, group) in zip(axes, datasets, strict=True):
        places = range(len(group))
        axis.hlines(places, group["seconds"], group["total"], color=ORANGE, linewidth=0.8)
        axis.plot(group["total"], places, **TUNED)
        axis.plot(group["seconds"], places, **FIT)
        axis.set(title=results.dataset_title(str(dataset)), xlabel="Seconds", xscale="log", xlim=limits)
        axis.xaxis.set_major_locator(LogLocator(numticks=8))
        plain_log_ticks(axis.xaxis)
        axis.tick_params(axis="x", labelsize=7)
        axis.set_yticks(places, map(results.method_title, group["method"]), size=7)
        axis.set_ylim(len(group) - 0.4, -0.6)
        axis.grid()
    figure.legend(
        handles=[Line2D([], [], **look) for look in (FIT, TUNED)], loc="outside lower center", ncols=2
    )
    return figure
