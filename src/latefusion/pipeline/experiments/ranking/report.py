"""The RLF poster's table, figures and claims (Ye, Liu, Jhuo and Chang, CVPR 2012), beside ours."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from latefusion.arrays import Floats
from latefusion.pipeline.experiments.ranking import BASELINES
from latefusion.pipeline.measurements import VIEW
from latefusion.pipeline.report.figures import (
    PAGE_WIDTH,
    add_legend,
    log_x,
    look,
    method_label,
    notice,
    panels,
    shortened,
    wrapped,
)
from latefusion.pipeline.report.results import Opening, Results
from latefusion.pipeline.report.tables import Cell, Table, laid_out, row_title
from latefusion.pipeline.report.verdicts import Claim, Comparison, difference_claim, paired_difference
from latefusion.pipeline.report.wording import with_spread

TITLES = {
    "best_view": "Best single view",
    "kernel_average": "Kernel average",
    "simple_mkl": "SimpleMKL",
    "average_late_fusion": "Average late fusion",
    "rlf": "RLF",
    "grlf": "GRLF",
}

# Table 1, on Flowers 17: the mean and the deviation over three splits.
MAP = {
    "best_view": (0.749, 0.013),
    "kernel_average": (0.860, 0.017),
    "simple_mkl": (0.863, 0.021),
    "average_late_fusion": (0.869, 0.021),
    "rlf": (0.898, 0.019),
    "grlf": (0.917, 0.017),
}
# Relative gains over the best baseline, in per cent.
GAINS = {"Flowers 17": 5.5, "CCV": 6.6, "TRECVID": 10.4}
GAIN = "GRLF over the best baseline"
MOST_NAMED_CLASSES = 40
MOST_PICTURED_VIEWS = 7


def map_table(results: Results) -> Table:
    by_split = results.frame("ap").groupby(["run", "method", "repeat"], sort=False)["ap"].mean()
    by_method = by_split.groupby(["run", "method"], sort=False)
    data = by_method.agg(map="mean", std="std", splits="size").reset_index()
    titles = {row.run: row.title for row in results.frame("runs").itertuples()}
    cells, gains = [], []
    for run, rows in data[~data["method"].str.startswith(VIEW)].groupby("run", sort=False):
        means, column = rows.set_index("method")["map"], titles.get(run, str(run))
        for row in rows.itertuples():
            title = TITLES.get(row.method) or row_title(results, row.method)
            is_best = round(row.map, 3) == round(means.max(), 3)
            cells.append(Cell(title, column, with_spread(row.map, row.std, 3), is_best))
        if "grlf" in means:
            gains.append(Cell(GAIN, column, f"{means['grlf'] / means[list(BASELINES)].max() - 1:+.1%}"))
    dataset, gain = next(iter(GAINS.items()))
    column = f"Poster ({dataset})"
    cells += [Cell(TITLES[method], column, with_spread(*figures, 3)) for method, figures in MAP.items()]
    notes = [
        "Mean over classes, then mean ± standard deviation over splits. The best view and every "
        "hyper-parameter are chosen on validation items. The poster used seven published distance matrices "
        "and three official splits; the names of its rows are inferred."
    ]
    return Table(data, [laid_out([*cells, *gains, Cell(GAIN, column, f"{gain:+.1f}%")], notes=notes)])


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
    add_legend(figure)
    return figure


def map_depth_figure(results: Results) -> Figure:
    runs = _runs(results, "depth")
    figure, axes = panels(len(runs), height=2.6)
    for ax, (title, frame) in zip(axes, runs, strict=True):
        means = frame.pivot_table("map", "depth", "method", sort=False).sort_index()
        for method, style in _lines(results, means.columns).items():
            ax.plot(means.index, means[method], **style)
        ax.set(title=wrapped(title, 40), xlabel="Depth (items retrieved)", ylabel="Mean average precision")
        apart = np.append(means.index[1:] / means.index[:-1] > 1.45, True)
        log_x(ax, means.index[apart])
        ax.grid()
    add_legend(figure)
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
        titles = [results.method_title(VIEW + view) for view in scores["view"]]
        _decomposition(part, scores.assign(title=titles), low_rank - low_rank.T)
    return figure


def _decomposition(part: SubFigure, scores: pd.DataFrame, low_rank: Floats) -> None:
    """Each view's order matrix above its errors, and beside them the matrix that all share."""
    views = list(scores.groupby(["view", "title"], sort=False)["score"])[:MOST_PICTURED_VIEWS]
    grid = part.add_gridspec(2, len(views) + 1, width_ratios=[1] * len(views) + [1.5])

    def show(place: Any, matrix: Floats) -> Axes:
        ax = part.add_subplot(place, xticks=[], yticks=[])
        ax.imshow(matrix, cmap="RdBu_r", vmin=-2, vmax=2, interpolation="nearest")
        ax.spines[:].set(visible=True, linewidth=0.5)
        return ax

    for column, ((_, title), values) in enumerate(views):
        order = np.sign(np.subtract.outer(values.to_numpy(), values.to_numpy()))
        above, below = show(grid[0, column], order), show(grid[1, column], order - low_rank)
        lines = (shortened(part, 110 // (len(views) + 1)) for part in str(title).split(" ", 1))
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


def opening(results: Results) -> Opening:
    return Opening([], "map", "map_depth")


def _over_best_rival(method: str, rivals: Sequence[str], results: Results) -> Iterator[Comparison]:
    """In points of MAP, against the rival with the highest MAP in each run."""
    precisions = results.frame("ap")
    for run in results.frame("runs").to_dict("records"):
        by_class = 100 * precisions[precisions["run"] == run["run"]].pivot_table("ap", "class", "method")
        if not {method, *rivals} <= {*by_class}:
            continue
        gain = paired_difference(by_class[method], by_class[by_class[list(rivals)].mean().idxmax()])
        yield Comparison(run["title"], run["dataset"], results.like_papers(run["run"], "ranking"), **gain)


def _claim(name: str, statement: str, method: str, rivals: Sequence[str], more: str = "") -> Claim:
    own, best = MAP[method][0], max(MAP[rival][0] for rival in rivals)
    poster = f"Flowers 17: MAP {own} against {best}.{more}"
    compare = partial(_over_best_rival, method, rivals)
    gains = {"flowers17": 100 * (own - best)}
    return difference_claim(name, statement, poster, gains, compare, paper="RLF", central=method == "rlf")


CLAIMS = (
    _claim("rlf_beats_baselines", "RLF ranks better than the best baseline.", "rlf", BASELINES),
    _claim(
        "grlf_beats_baselines",
        "GRLF ranks better than the best baseline.",
        "grlf",
        BASELINES,
        f" Relative gains: {', '.join(f'{dataset} {gain}%' for dataset, gain in GAINS.items())}.",
    ),
    _claim("graph_helps", "The neighbour graphs improve RLF.", "grlf", ["rlf"]),
)
