"""The look of every figure. The renderer applies `SETTINGS` while it draws and saves."""

import math
from typing import Any

from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, YELLOW, GREY = COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#F0E442", "#777777",
)  # fmt: skip
MARKERS = "osD^vPX*"
PAGE_WIDTH = 7.2  # inches: both columns of a journal page

SETTINGS: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 9,
    "font.size": 8,
    "grid.color": "#E4E4E4",
    "legend.frameon": False,
    "lines.markersize": 4,
    "lines.linewidth": 1.2,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "text.parse_math": False,  # users' names are text; pass parse_math=True where a label is a formula
}


def panels(count: int, *, per_row: int = 3, height: float = 2.6) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels, each row of them `height` inches tall."""
    columns = min(count, per_row)
    rows = math.ceil(count / columns)
    width = PAGE_WIDTH if columns > 1 else PAGE_WIDTH * 0.65
    figure = Figure(figsize=(width, height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def plain_log_ticks(axis: Any) -> None:
    """Label a logarithmic axis 0.01, 0.1, 1, since the default labels are formulas."""
    axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    axis.set_minor_formatter(lambda value, _: "")


def notice(text: str) -> Figure:
    """What stands in for a figure that has nothing to show."""
    figure = Figure(figsize=(PAGE_WIDTH * 0.65, 0.8))
    figure.text(0.5, 0.5, text, ha="center", va="center", color=GREY)
    return figure
