"""The figures of the ranking experiment."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from latefusion.arrays import Floats
from latefusion.pipeline.experiments.ranking.report import TITLES
from latefusion.pipeline.measurements import VIEW
from latefusion.pipeline.report.looks import look, method_label, shortened
from latefusion.pipeline.report.results import Results
from latefusion.pipeline.report.style import (
    PAGE_WIDTH,
    add_legend,
    notice,
    panels,
    plain_log_ticks,
    wrapped,
)

MOST_NAMED_CLASSES = 40
MOST_PICTURED_VIEWS = 7


def class_ap_figure(results: Results) -> Figure:
    runs = _runs(results, "ap")
    figure, axes = panels(len(runs), per_row=1, height=2.2)
    figure.set_figwidth(PAGE_WIDTH)
    for ax, (title, frame) in zip(axes, runs, strict=True):
        means = frame.pivot_table("ap", "class", "method", sort=False)
        places = np.arange(len(means))
        lines = _lines(results, means.columns)
        for offset, (method, style) in zip(np.linspace(-0.3, 0.3, len(lines)), lines.items(), strict=True):
            ax.plot(places + offset, means[method], linestyle="", **{"markersize": 3, **style})
        for place in places[::2]:
            ax.axvspan(place - 0.5, place + 0.5, color="#F2F2F2", linewidth=0, zorder=0)
        step = math.ceil(len(means) / MOST_NAMED_CLASSES)
        names = [shortened(name, 18) for name in means.index[::step]]
        crowded = max(map(len, names)) * len(names) > 100
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        ax.set_xticks(places[::step], names, **slant)
        ax.set(title=title, xlabel="Class", ylabel="Average precision", xlim=(-0.5, len(means) - 0.5))
        ax.grid(axis="y")
    add_legend(figure, [line for ax in axes for line in ax.lines])
    return figure


def map_depth_figure(results: Results) -> Figure:
    runs = _runs(results, "depth")
    figure, axes = panels(len(runs), height=2.6)
    for ax, (title, frame) in zip(axes, runs, strict=True):
        means = frame.pivot_table("map", "depth", "method", sort=False).sort_index()
        for method, style in _lines(results, means.columns).items():
            ax.plot(means.index, means[method], **style)
        ax.set(
            title=wrapped(title, 40),
            xscale="log",
            xlabel="Depth (items retrieved)",
            ylabel="Mean average precision",
        )
        apart = np.append(means.index[1:] / means.index[:-1] > 1.45, True)
        ax.set_xticks(means.index[apart])
        plain_log_ticks(ax.xaxis)
        ax.tick_params(which="minor", bottom=False)
        ax.grid()
    add_legend(figure, [line for ax in axes for line in ax.lines])
    return figure


def order_matrices_figure(results: Results) -> Figure:
    runs = _runs(results, "pictured_scores")
    if not runs:
        return notice("RLF has no result. The report gives the cause.")
    shown = [min(frame["view"].nunique(), MOST_PICTURED_VIEWS) for _, frame in runs]
    heights = [0.6 + 2 * min(PAGE_WIDTH / (count + 2.2), 1.3) for count in shown]
    figure = Figure(figsize=(PAGE_WIDTH, sum(heights)), layout="constrained")
    parts = figure.subfigures(len(runs), squeeze=False, height_ratios=heights)[:, 0]
    for part, (title, scores), (_, order) in zip(parts, runs, _runs(results, "pictured_order"), strict=True):
        low_rank = np.zeros((order["column"].max() + 1,) * 2)
        low_rank[order["row"], order["column"]] = order["value"]
        label = shortened(scores["class"].iloc[0], 30)
        part.suptitle(f"{title}: class “{label}”, {len(low_rank)} test items in fused order", fontsize=9)
        _decomposition(part, scores, low_rank - low_rank.T)
    return figure


def _decomposition(part: SubFigure, scores: pd.DataFrame, low_rank: Floats) -> None:
    """Each view's order matrix above its errors, and beside them the matrix that all share."""
    views = list(scores.groupby("view", sort=False)["score"])[:MOST_PICTURED_VIEWS]
    grid = part.add_gridspec(2, len(views) + 1, width_ratios=[1] * len(views) + [1.5])

    def show(place: Any, matrix: Floats) -> Axes:
        ax = part.add_subplot(place, xticks=[], yticks=[])
        ax.imshow(matrix, cmap="RdBu_r", vmin=-2, vmax=2, interpolation="nearest")
        ax.spines[:].set(visible=True, linewidth=0.5)
        return ax

    for column, (view, values) in enumerate(views):
        order = np.sign(np.subtract.outer(values.to_numpy(), values.to_numpy()))
        above, below = show(grid[0, column], order), show(grid[1, column], order - low_rank)
        lines = (shortened(part, 110 // (len(views) + 1)) for part in str(view).split(".", 1))
        above.set_title("\n".join(lines), fontsize=6.5)
        if column == 0:
            above.set_ylabel("Order $T_i$", parse_math=True)
            below.set_ylabel("Errors $E_i$", parse_math=True)
    shared = show(grid[:, -1], low_rank)
    shared.set_title(r"Low-rank $\hat{T}$", parse_math=True, fontsize=8)
    shared.set(xlabel="Item, best first")
    part.colorbar(shared.images[0], cax=shared.inset_axes((1.06, 0, 0.06, 1)), ticks=range(-2, 3))


def _runs(results: Results, name: str) -> list[tuple[str, pd.DataFrame]]:
    """Each run's title, with its part of a frame."""
    frame = results.frame(name)
    runs = results.frame("runs").itertuples() if len(frame) else ()
    return [(run.title, frame[frame["run"] == run.run]) for run in runs if run.run in set(frame["run"])]


def _lines(results: Results, methods: pd.Index) -> dict[str, dict[str, Any]]:
    """The label and look of each method, without the single views."""
    return {
        method: {"label": TITLES.get(method) or method_label(results, method), **look(results, method)}
        for method in methods
        if not method.startswith(VIEW)
    }
