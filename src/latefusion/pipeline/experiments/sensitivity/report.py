"""HCMF's sensitivity to the number of items and to its settings, and the paper's claims to have none."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from latefusion.pipeline.measurements import DIFFERENCE
from latefusion.pipeline.report.figures import add_legend, log_x, look, panels, variant_look, wrapped
from latefusion.pipeline.report.results import Results
from latefusion.pipeline.report.tables import DIFFERENCE_NOTE, Part, Table, difference_text, listed_part
from latefusion.pipeline.report.verdicts import NEGLIGIBLE_POINTS, Comparison, difference_claim
from latefusion.pipeline.report.wording import ABSENT

METHODS = {"hcmf_published": "HCMF as published", "hcmf": "HCMF", "vote": "Majority vote"}
SETTINGS = ["mu", "rho", "tol"]
PAPER_FEWEST_ITEMS = 1000


def sensitivity_items_table(results: Results) -> Table:
    data = results.frame("items")
    lines: list[list[str]] = []
    bold = []
    for (dataset, items), group in data.groupby(["dataset", "items"], sort=False):
        methods = group.set_index("method")
        is_whole = items == data.loc[data["dataset"] == dataset, "items"].max()
        change, significant = (ABSENT, False) if is_whole else difference_text(methods.loc["hcmf_published"])
        line = [results.dataset_title(dataset), f"{items:,}", f"{group['items_a_class'].iloc[0]:.1f}"]
        line += [*methods["accuracy"][list(METHODS)].map("{:.2f}".format), change]
        bold += [(len(lines), len(line) - 1)] * significant
        lines.append(line)
    columns = ["Dataset", "Items in a fit", "Items of a class", *METHODS.values(), "Change, as published"]
    notes = [
        "The first split's test items are dealt into equal parts, each fused alone, so every row of a "
        "dataset scores the same items. The change is from one fit on all of them. Unlike HCMF as "
        "published, ours lets a vote stand in where a small fit saw too little.",
        DIFFERENCE_NOTE,
    ]
    return Table(data, [listed_part(lines, columns, notes=notes, bold=bold)])


def sensitivity_settings_table(results: Results) -> Table:
    data = results.frame("settings")

    def wide(column: str, text: str) -> pd.DataFrame:
        cells = data.pivot_table(column, SETTINGS, "dataset")[data["dataset"].unique()].map(text.format)
        settings = cells.index.to_frame().map("{:g}".format)
        return pd.concat([settings, cells.rename(columns=results.dataset_title)], axis=1)

    notes = [
        "The first split, with GATE. Nothing is chosen from this table: the defaults are 1, 1.05 and 0.0001."
    ]
    caption = "HCMF's iterations over the same grid, by our stopping rule."
    parts = [
        Part(wide("accuracy", "{:.2f}"), notes=notes, text_columns=len(SETTINGS)),
        Part(wide("iterations", "{:.0f}"), caption, text_columns=len(SETTINGS), label="iterations"),
    ]
    return Table(data, parts)


def sensitivity_figure(results: Results) -> Figure:
    items, settings = (results.frame(name) for name in ("items", "settings"))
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
    add_legend(figure)
    return figure


def _by_items(axes: Axes, results: Results, rows: pd.DataFrame) -> None:
    for method, line in rows.groupby("method", sort=False):
        is_variant = method == "hcmf_published"
        style = {**variant_look("hcmf", 0), "linestyle": "--"} if is_variant else look(results, method)
        axes.plot(line["items"], line["accuracy"], label=METHODS[str(method)], **style)
    log_x(axes, rows["items"].unique())
    axes.tick_params(axis="x", labelsize=6.5)
    axes.set_xlabel("Items in each fit")


def _by_settings(axes: Axes, rows: pd.DataFrame) -> None:
    for index, (tol, line) in enumerate(rows.groupby("tol", sort=False)):
        places = [place + 0.24 * (index - 1) for place in range(len(line))]
        style = variant_look("hcmf", index + 1)
        axes.plot(places, line["accuracy"], linestyle="", label=f"HCMF, tol = {tol:g}", **style)
    axes.set_xticks(range(len(line)), [f"{row.mu:g}\n{row.rho:g}" for row in line.itertuples()])
    axes.set_xlabel("mu (above) and rho (below)")


def _worst(
    results: Results, rows: pd.DataFrame, suffix: str = "", in_range: bool = True
) -> Iterator[Comparison]:
    """Each dataset's worst row. Its p is multiplied by the number of rows that it was picked from."""
    for dataset, group in rows.groupby("dataset", sort=False):
        row = group.loc[group["difference"].idxmin()]
        where = results.dataset_title(dataset) + suffix.format(**row)
        found = Comparison(where, str(dataset), in_range and results.like_papers(dataset), *row[DIFFERENCE])
        yield found._replace(p_value=min(1.0, found.p_value * len(group)))


def _item_count(results: Results) -> Iterator[Comparison]:
    rows = results.frame("items")
    rows = rows[rows["method"] == "hcmf_published"]
    rows = rows[rows["items"] < rows.groupby("dataset")["items"].transform("max")]
    for in_range in (True, False):
        chosen = rows[(rows["items"] >= PAPER_FEWEST_ITEMS) == in_range]
        yield from _worst(results, chosen, ", {items:,} items", in_range)


CLAIMS = (
    difference_claim(
        "item_count",
        "Fusing fewer test items at a time does no harm, down to 1,000.",
        "Section V-C: a variance under 0.1% from 1,000 to 10,000 items.",
        {},
        _item_count,
        NEGLIGIBLE_POINTS,
    ),
    difference_claim(
        "settings",
        "Even the worst mu, rho and tolerance of the paper's grid do no harm.",
        "Section V-C: only small differences over its grid; no figures.",
        {},
        lambda results: _worst(results, results.frame("settings")),
        NEGLIGIBLE_POINTS,
    ),
)
