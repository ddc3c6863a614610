"""The layout of every figure. The renderer applies `SETTINGS` while it draws and saves."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from latefusion.pipeline.report.looks import GREY, method_label
from latefusion.pipeline.report.results import Results

PAGE_WIDTH = 7.2  # inches: both columns of a journal page
ROW_HEIGHT = 0.14  # inches for each labelled row, of a panel or of a legend
CHARACTERS_AN_INCH = 14

SETTINGS: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.titlesize": 8.5,
    "font.size": 8,
    "grid.color": "#E4E4E4",
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    "lines.markersize": 4,
    "lines.linewidth": 1.1,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "text.parse_math": False,  # users' names are text; pass parse_math=True where a label is a formula
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
}


def panels(count: int, *, per_row: int = 2, height: float = 2.6) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels, each row of them `height` inches tall."""
    columns = min(count, per_row)
    rows = math.ceil(count / columns)
    width = PAGE_WIDTH if columns > 1 else PAGE_WIDTH * 0.7
    figure = Figure(figsize=(width, height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def dataset_panels(
    results: Results, rows: pd.DataFrame
) -> tuple[Figure, Iterator[tuple[Axes, pd.DataFrame]]]:
    """A panel for each dataset, in which each of its rows has a line labelled with its method."""
    groups = [group for _, group in rows.groupby("dataset", sort=False)]
    figure, axes = panels(len(groups), height=0.9 + ROW_HEIGHT * max(map(len, groups)))
    for axis, group in zip(axes, groups, strict=True):
        label_rows(axis, [method_label(results, method) for method in group["method"]])
        axis.set_title(wrapped(results.dataset_title(group["dataset"].iloc[0])))
    return figure, zip(axes, groups, strict=True)


def label_rows(axis: Axes, labels: Sequence[str]) -> None:
    """Rows 0, 1, ... from the top."""
    axis.set_yticks(range(len(labels)), labels)
    axis.set_ylim(len(labels) - 0.4, -0.6)
    axis.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
    axis.grid(axis="x")


def add_legend(figure: Figure, handles: Iterable[Any]) -> None:
    """Under the panels, with each label once. The figure grows to hold it."""
    unique = list({handle.get_label(): handle for handle in handles}.values())
    widest = max(len(handle.get_label()) for handle in unique) + 7
    columns = max(1, min(len(unique), int(figure.get_figwidth() * CHARACTERS_AN_INCH * 1.15 / widest)))
    figure.set_figheight(figure.get_figheight() + 1.2 * ROW_HEIGHT * math.ceil(len(unique) / columns))
    figure.legend(
        unique, [h.get_label() for h in unique], loc="outside lower center", ncols=columns, columnspacing=1.2
    )


def key(label: str, **look: Any) -> Line2D:
    """An entry of a legend."""
    return Line2D([], [], label=label, **{"color": "black", "linestyle": "", **look})


def wrapped(title: str, width: int = 26, lines: int = 2) -> str:
    return textwrap.fill(title, width, max_lines=lines, placeholder="…")


def plain_log_ticks(axis: Any) -> None:
    """Label a logarithmic axis 0.01, 0.1, 1, since the default labels are formulas."""
    axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    axis.set_minor_formatter(lambda value, _: "")


def notice(text: str) -> Figure:
    """What stands in for a figure that has nothing to show."""
    figure = Figure(figsize=(PAGE_WIDTH * 0.7, 0.8))
    figure.text(0.5, 0.5, wrapped(text, 80, 4), ha="center", va="center", color=GREY)
    return figure
