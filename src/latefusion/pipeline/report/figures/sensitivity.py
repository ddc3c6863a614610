"""HCMF's accuracy against the number of items, and over the paper's grid of settings."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from latefusion.pipeline.report.figures.style import BLUE, GREEN, GREY, MARKERS, ORANGE, PURPLE, RED, panels
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.tables.sensitivity import METHODS

LINES = {"hcmf_published": (ORANGE, "s-"), "hcmf": (BLUE, "o-"), "vote": (GREY, "--")}


def sensitivity(results: Results) -> Figure:
    items, settings = (results.frame("sensitivity", name) for name in ("items", "settings"))
    datasets = items["dataset"].unique()
    figure, axes = panels(2 * len(datasets), per_row=2, height=3 if len(datasets) == 1 else 2.2)
    for dataset, left, right in zip(datasets, axes[::2], axes[1::2], strict=True):
        right.sharey(left)
        _by_items(left, items[items["dataset"] == dataset])
        _by_settings(right, settings[settings["dataset"] == dataset])
        whole = items[(items["dataset"] == dataset) & (items["method"] == "hcmf")].iloc[0]
        for panel in (left, right):
            band = panel.axhspan(whole["low"], whole["high"], color=BLUE, alpha=0.08, linewidth=0)
            panel.set(title=results.dataset_title(dataset), ylabel="Accuracy (%)")
            panel.grid(axis="y")
    band.set_label("95% interval of HCMF on all items")
    figure.legend(handles=[*axes[0].lines, band, *axes[1].lines], loc="outside lower center", ncols=4)
    return figure


def _by_items(axes: Axes, rows: pd.DataFrame) -> None:
    for method, line in rows.groupby("method", sort=False):
        colour, style = LINES[method]
        axes.plot(line["items"], line["accuracy"], style, color=colour, label=METHODS[method])
    sizes = rows["items"].unique()
    axes.set(xscale="log", xlabel="Items in each fit")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes], fontsize=7)
    axes.minorticks_off()


def _by_settings(axes: Axes, rows: pd.DataFrame) -> None:
    for index, (tol, line) in enumerate(rows.groupby("tol", sort=False)):
        places = [place + 0.2 * (index - 1) for place in range(len(line))]
        colour = (GREEN, PURPLE, RED)[index]
        axes.plot(places, line["accuracy"], MARKERS[index + 2], color=colour, label=f"tol = {tol:g}")
    axes.set_xticks(range(len(line)), [f"{row.mu:g}\n{row.rho:g}" for row in line.itertuples()])
    axes.set_xlabel("mu (above) and rho (below)")
