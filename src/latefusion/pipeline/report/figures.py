"""What all figures share: their layout, and each method's colour and marker."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from latefusion.pipeline.measurements import VIEW
from latefusion.pipeline.report.results import Results

PAGE_WIDTH = 7.2  # inches: both columns of a journal page
ROW_HEIGHT = 0.14  # inches for each labelled row, of a panel or of a legend
CHARACTERS_AN_INCH = 14

# The renderer applies these while it draws and saves.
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

GREY = "#8A8A8A"
# Mostly from Okabe and Ito's palette and Paul Tol's. Markers tell apart what colour alone may not.
LOOKS = {
    "hcmf": ("#D55E00", "D"),
    "asf": ("#0072B2", "o"),
    "rcec": ("#E69F00", "s"),
    "auto": ("#009E73", "^"),
    "stacking": ("#882255", "v"),
    "vote": ("#4D4D4D", "X"),
    "mean": ("#56B4E9", "P"),
    "lpboost": ("#CC79A7", "p"),
    "fwot": ("#999933", "h"),
    "weighting": ("#44AA99", "<"),
    "mkl": ("#332288", ">"),
    "rlf": ("#117733", "d"),
    "grlf": ("#AA4499", "D"),
    "dawid_skene": ("#8C564B", "s"),
    "bwa": ("#6677DD", "d"),
    "ebcc": ("#EE6677", "o"),
    "greedy": ("#B8860B", "^"),
    "kernel_average": ("#EE8866", "^"),
    "simple_mkl": ("#5E3C99", "v"),
    "average_late_fusion": ("#17BECF", "o"),
}
SPARE_COLOURS = ("#000000", "#E7007F", "#7F00FF", "#005F73", "#5C8A00", "#0033CC", "#A0522D", "#FF2A2A")
VARIANT_MARKERS = "os^vPX<>"


def look(results: Results, method: Any) -> dict[str, Any]:
    """Keywords for `plot`. A variant of a method has that method's colour, and a hollow marker of its own."""
    bases = {name: row["base"] for name, row in results.suite["methods"].items()}
    base, users = bases.get(method, method), results.users_methods
    if method.startswith(VIEW) or method == "best_view":
        return {"color": GREY, "marker": "s"}
    if base not in LOOKS or method in users:
        others = [name for name in bases if bases[name] not in LOOKS or name in users]
        lap, place = divmod([*others, method].index(method), len(SPARE_COLOURS))
        # The user's are stars. When the colours run out, the marker gets one more corner.
        if method in users:
            return {"color": SPARE_COLOURS[place], "marker": (5 + lap, 1, 0), "markersize": 7}
        return {"color": SPARE_COLOURS[place], "marker": (4 + lap, 0, 0)}
    if base == method:
        return dict(zip(("color", "marker"), LOOKS[base], strict=True))
    return variant_look(base, [name for name in bases if bases[name] == base != name].index(method))


def variant_look(method: str, number: int) -> dict[str, Any]:
    marker = VARIANT_MARKERS[number % len(VARIANT_MARKERS)]
    return {"color": LOOKS[method][0], "marker": marker, "markerfacecolor": "white"}


def method_label(results: Results, method: Any) -> str:
    title = results.method_title(method)
    return shortened(title) + (" (yours)" if method in results.users_methods else "")


def shortened(name: str, width: int = 28) -> str:
    """Cut in the middle, since names that share a start often differ at the end."""
    name = " ".join(name.split())
    return name if len(name) <= width else f"{name[: width // 2]}…{name[-((width - 1) // 2) :]}"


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


def draw_interval(
    axis: Axes, place: float, value: float, ends: Sequence[float], style: dict[str, Any]
) -> None:
    """A value on its row, with a line between the ends of its interval."""
    axis.plot(ends, [place, place], color=style["color"])
    axis.plot(value, place, **style)


def add_legend(figure: Figure, *keys: Any) -> None:
    """Under the panels: each label that they have, once, and the `keys`. The figure grows to hold it."""
    drawn: list[Any] = [handle for axis in figure.axes for handle in axis.get_legend_handles_labels()[0]]
    unique = list({handle.get_label(): handle for handle in [*drawn, *keys]}.values())
    widest = max(len(handle.get_label()) for handle in unique) + 7
    columns = max(1, min(len(unique), int(figure.get_figwidth() * CHARACTERS_AN_INCH * 1.15 / widest)))
    figure.set_figheight(figure.get_figheight() + 1.2 * ROW_HEIGHT * math.ceil(len(unique) / columns))
    labels = [handle.get_label() for handle in unique]
    figure.legend(unique, labels, loc="outside lower center", ncols=columns, columnspacing=1.2)


def key(label: str, **look: Any) -> Line2D:
    """An entry of a legend."""
    return Line2D([], [], label=label, **{"color": "black", "linestyle": "", **look})


def wrapped(title: str, width: int = 26, lines: int = 2) -> str:
    return textwrap.fill(title, width, max_lines=lines, placeholder="…")


def plain_log_ticks(axis: Any) -> None:
    """Label a logarithmic axis 0.01, 0.1, 1, since the default labels are formulas."""
    axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    axis.set_minor_formatter("")


def log_x(axis: Axes, ticks: Iterable[float]) -> None:
    """A logarithmic x axis with these ticks and no others."""
    axis.set(xscale="log", xticks=list(ticks))
    axis.tick_params(axis="x", which="minor", bottom=False)
    plain_log_ticks(axis.xaxis)


def notice(text: str) -> Figure:
    """What stands in for a figure that has nothing to show."""
    figure = Figure(figsize=(PAGE_WIDTH * 0.7, 0.8))
    figure.text(0.5, 0.5, wrapped(text, 80, 4), ha="center", va="center", color=GREY)
    return figure
