"""The figures of the ranking experiment."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from latefusion.arrays import Floats
from latefusion.pipeline.experiments.ranking.poster import TITLES
from latefusion.pipeline.report.figures.style import (
    BLUE,
    GREEN,
    GREY,
    MARKERS,
    ORANGE,
    PAGE_WIDTH,
    PURPLE,
    RED,
    panels,
    plain_log_ticks,
)
from latefusion.pipeline.report.results.measured import Results

LOOKS: dict[str, dict[str, Any]] = {
    method: {"label": title, "color": colour, "marker": marker}
    for (method, title), colour, marker in zip(
        TITLES.items(), (GREY, ORANGE, PURPLE, GREEN, BLUE, RED), MARKERS, strict=False
    )
}
MOST_NAMED_CLASSES = 40
MOST_PICTURED_VIEWS = 7


def class_ap(results: Results) -> Figure:
    runs = _runs(results, "ap")
    figure, axes = panels(len(runs), per_row=1, height=2.5)
    figure.set_figwidth(PAGE_WIDTH)
    for ax, (title, frame) in zip(axes, runs, strict=True):
        means = frame.pivot_table("ap", "class", "method", sort=False)
        places = np.arange(len(means))
        for offset, (method, look) in zip(np.linspace(-0.3, 0.3, len(LOOKS)), LOOKS.items(), strict=True):
            ax.plot(places + offset, means[method], linestyle="", markersize=3, **look)
        for place in places[::2]:
            ax.axvspan(place - 0.5, place + 0.5, color="#F2F2F2", linewidth=0, zorder=0)
        step = math.ceil(len(means) / MOST_NAMED_CLASSES)
        names = [_short(name, 18) for name in means.index[::step]]
        crowded = max(map(len, names)) * len(names) > 100
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        ax.set_xticks(places[::step], names, **slant)
        ax.set(title=title, xlabel="Class", ylabel="Average precision", xlim=(-0.5, len(means) - 0.5))
        ax.grid(axis="y")
    _legend(figure, axes[0])
    return figure


def map_depth(results: Results) -> Figure:
    runs = _runs(results, "depth")
    figure, axes = panels(len(runs), per_row=2, height=3.0)
    for ax, (title, frame) in zip(axes, runs, strict=True):
        means = frame.pivot_table("map", "depth", "method")
        for method, look in LOOKS.items():
            ax.plot(means.index, means[method], **look)
        ax.set(title=title, xscale="log", xlabel="Depth (items retrieved)", ylabel="Mean average precision")
        apart = np.append(means.index[1:] / means.index[:-1] > 1.45, True)
        ax.set_xticks(means.index[apart])
        plain_log_ticks(ax.xaxis)
        ax.tick_params(which="minor", bottom=False)
        ax.grid()
    _legend(figure, axes[0])
    return figure


def order_matrices(results: Results) -> Figure:
    runs = _runs(results, "pictured_scores")
    shown = [min(frame["view"].nunique(), MOST_PICTURED_VIEWS) for _, frame in runs]
    heights = [0.6 + 2 * min(PAGE_WIDTH / (count + 2.2), 1.3) for count in shown]
    figure = Figure(figsize=(PAGE_WIDTH, sum(heights)), layout="constrained")
    parts = figure.subfigures(len(runs), squeeze=False, height_ratios=heights)[:, 0]
    for part, (title, scores), (_, order) in zip(parts, runs, _runs(results, "pictured_order"), strict=True):
        low_rank = np.zeros((order["column"].max() + 1,) * 2)
        low_rank[order["row"], order["column"]] = order["value"]
        label = _short(scores["class"].iloc[0], 30)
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
        above.set_title(_short(str(view), 110 // (len(views) + 1) + 2), fontsize=6.5)
        if column == 0:
            above.set_ylabel("Order $T_i$", parse_math=True)
            below.set_ylabel("Errors $E_i$", parse_math=True)
    shared = show(grid[:, -1], low_rank)
    shared.set_title(r"Low-rank $\hat{T}$", parse_math=True, fontsize=8)
    shared.set(xlabel="Item, best first")
    part.colorbar(shared.images[0], cax=shared.inset_axes((1.06, 0, 0.06, 1)), ticks=range(-2, 3))


def _runs(results: Results, name: str) -> list[tuple[str, pd.DataFrame]]:
    """Each run's title, with its part of a frame."""
    frame = results.frame("ranking", name)
    return [
        (run.title, frame[frame["run"] == run.run]) for run in results.frame("ranking", "runs").itertuples()
    ]


def _legend(figure: Figure, ax: Axes) -> None:
    columns = len(LOOKS) if figure.get_figwidth() >= PAGE_WIDTH else len(LOOKS) // 2
    figure.legend(
        *ax.get_legend_handles_labels(), loc="outside lower center", ncols=columns, columnspacing=1.2
    )


def _short(name: str, width: int) -> str:
    return name if len(name) <= width else name[: width - 1] + "…"
