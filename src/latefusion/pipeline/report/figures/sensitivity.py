"""HCMF's accuracy against the number of items, and over the paper's grid of settings."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from latefusion.pipeline.report.figures.looks import look, variant_look
from latefusion.pipeline.report.figures.style import add_legend, panels, wrapped
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.tables.sensitivity import METHODS


def sensitivity(results: Results) -> Figure:
    items, settings = (results.frame("sensitivity", name) for name in ("items", "settings"))
    datasets = items["dataset"].unique()
    figure, axes = panels(2 * len(datasets), height=2.6 if len(datasets) == 1 else 2.1)
    colour = look(results, "hcmf")["color"]
    for dataset, left, right in zip(datasets, axes[::2], axes[1::2], strict=True):
        right.sharey(left)
        _by_items(left, results, items[items["dataset"] == dataset])
        _by_settings(right, settings[settings["dataset"] == dataset])
        whole = items[(items["dataset"] == dataset) & (items["method"] == "hcmf")].iloc[0]
        for panel in (left, right):
            band = panel.axhspan(whole["low"], whole["high"], color=colour, alpha=0.08, linewidth=0)
            panel.set(title=wrapped(results.dataset_title(dataset)), ylabel="Accuracy (%)")
            panel.grid(axis="y")
    band.set_label("95% interval on all items")
    add_legend(figure, [*axes[0].lines, band, *axes[1].lines])
    return figure


def _by_items(axes: Axes, results: Results, rows: pd.DataFrame) -> None:
    for method, line in rows.groupby("method", sort=False):
        is_variant = method == "hcmf_published"
        style = {**variant_look("hcmf", 0), "linestyle": "--"} if is_variant else look(results, method)
        axes.plot(line["items"], line["accuracy"], label=METHODS[str(method)], **style)
    sizes = rows["items"].unique()
    axes.set(xscale="log", xlabel="Items in each fit")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes], fontsize=6.5)
    axes.minorticks_off()


def _by_settings(axes: Axes, rows: pd.DataFrame) -> None:
    for index, (tol, line) in enumerate(rows.groupby("tol", sort=False)):
        places = [place + 0.24 * (index - 1) for place in range(len(line))]
        axes.plot(
            places,
            line["accuracy"],
            linestyle="",
            label=f"HCMF, tol = {tol:g}",
            **variant_look("hcmf", index + 1),
        )
    axes.set_xticks(range(len(line)), [f"{row.mu:g}\n{row.rho:g}" for row in line.itertuples()])
    axes.set_xlabel("mu (above) and rho (below)")
