"""Each claim's difference and interval on each dataset, with the paper's own difference marked."""

from itertools import accumulate
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from latefusion.pipeline.report.claims.findings import findings
from latefusion.pipeline.report.claims.verdicts import Claim, Finding
from latefusion.pipeline.report.figures.looks import GREY, shortened
from latefusion.pipeline.report.figures.style import PAGE_WIDTH, add_legend, key, label_rows, notice, wrapped
from latefusion.pipeline.report.results.measured import Results

COUNTED: dict[str, Any] = {"color": "black", "marker": "o", "markersize": 3.2}
BESIDE: dict[str, Any] = {"color": GREY, "marker": "o", "markersize": 3.2, "markerfacecolor": "white"}
PAPER: dict[str, Any] = {"color": "#C1121F", "marker": "x", "markersize": 4.5, "linestyle": ""}
# In inches. Panels of many different heights are placed by hand, since no grid fits them.
LINE, ROW, TICKS, LABELS, MARGIN, FOOT = 0.115, 0.115, 0.27, 1.9, 0.15, 0.45
TITLE_CHARACTERS = 58


def claims(results: Results) -> Figure:
    shown = [(claim, finding) for claim, finding in findings(results) if finding.comparisons]
    if not shown:
        return notice("This suite has no comparison that bears on the papers' claims.")
    titles = [_title(claim, finding) for claim, finding in shown]
    plots = [ROW * (len(f.comparisons) + bool(_elsewhere(c, f)) + 0.2) for c, f in shown]
    heights = [
        LINE * (title.count("\n") + 1.5) + plot + TICKS for title, plot in zip(titles, plots, strict=True)
    ]
    ends = list(accumulate(heights))
    left_height = min(ends, key=lambda end: max(end, ends[-1] - end))
    total = max(left_height, ends[-1] - left_height) + FOOT
    figure = Figure(figsize=(PAGE_WIDTH, total))
    add_legend(
        figure,
        [
            key("Like the paper's", **COUNTED),
            key("Unlike, so not counted", **BESIDE),
            key("The paper's difference", **PAPER),
        ],
    )
    figure.set_figheight(total)
    for (claim, finding), title, plot, height, end in zip(shown, titles, plots, heights, ends, strict=True):
        left, bottom = (
            (0.05, total - end) if end <= left_height else (PAGE_WIDTH / 2, total - end + left_height)
        )
        width = PAGE_WIDTH / 2 - LABELS - MARGIN
        axis = figure.add_axes(
            ((left + LABELS) / PAGE_WIDTH, (bottom + TICKS) / total, width / PAGE_WIDTH, plot / total)
        )
        figure.text(
            left / PAGE_WIDTH, (bottom + height - 0.03) / total, title, size=6.8, weight="bold", va="top"
        )
        _panel(axis, claim, finding)
    figure.supxlabel(
        "Difference in points, with its 95% interval. Further right is better for the claim.",
        y=0.3 / total,
        size=7.5,
    )
    return figure


def _title(claim: Claim, finding: Finding) -> str:
    unbroken = f"[{finding.verdict}]".replace(" ", "\N{NO-BREAK SPACE}")
    return wrapped(f"{claim.statement} {unbroken}", TITLE_CHARACTERS, 3)


def _elsewhere(claim: Claim, finding: Finding) -> list[float]:
    """The paper's differences on datasets that have no row here."""
    here = {comparison.dataset for comparison in finding.comparisons}
    return [value for dataset, value in claim.paper_differences.items() if dataset not in here]


def _panel(axis: Axes, claim: Claim, finding: Finding) -> None:
    labels = [shortened(comparison.where, 34) for comparison in finding.comparisons]
    for place, comparison in enumerate(finding.comparisons):
        style = COUNTED if comparison.alike else BESIDE
        axis.plot(
            [comparison.difference_low, comparison.difference_high], [place, place], color=style["color"]
        )
        axis.plot(comparison.difference, place, **style)
        axis.plot(comparison.paper, place, **PAPER)
    if elsewhere := _elsewhere(claim, finding):
        axis.plot(elsewhere, [len(labels)] * len(elsewhere), **PAPER)
        labels.append("The paper's other datasets")
    axis.axvline(0, color="black", linewidth=0.6, zorder=1)
    axis.margins(x=0.08)
    label_rows(axis, labels)
    axis.tick_params(labelsize=6.3, length=2, pad=2)
    for label, comparison in zip(axis.get_yticklabels(), finding.comparisons, strict=False):
        label.set_color("black" if comparison.alike else "#6E6E6E")
