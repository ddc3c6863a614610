"""Each claim with its verdict, and the differences behind the verdicts."""

import textwrap
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from latefusion.pipeline.measurements import NOT_RUN
from latefusion.pipeline.report.figures import (
    GREY,
    PAGE_WIDTH,
    add_legend,
    draw_interval,
    key,
    label_rows,
    notice,
)
from latefusion.pipeline.report.results import Results
from latefusion.pipeline.report.tables import Part, Table, difference_text, listed_part
from latefusion.pipeline.report.verdicts import KINDS, PAPERS, Claim, Comparison, Finding, findings
from latefusion.pipeline.report.wording import p_text, with_spread

HEADINGS = {
    "claim": "Claim",
    "verdict": "Verdict",
    "rests_on": "Rests on",
    "our_evidence": "Our evidence",
    "paper_evidence": "The paper's evidence",
}
NO_CLAIM = "This suite tests none of the papers' claims."

COUNTED: dict[str, Any] = {"color": "black", "marker": "o", "markersize": 3.2}
BESIDE: dict[str, Any] = {"color": GREY, "marker": "o", "markersize": 3.2, "markerfacecolor": "white"}
PAPER: dict[str, Any] = {"color": "#C1121F", "marker": "x", "markersize": 4.5, "linestyle": ""}
# In inches. Panels of many different heights are placed by hand, since no grid fits them.
LINE, ROW, TICKS, LABELS, MARGIN, FOOT = 0.115, 0.115, 0.27, 1.75, 0.15, 0.45
TITLE_CHARACTERS, LABEL_CHARACTERS = 58, 34


def claims_table(results: Results) -> Table:
    """The CSV has every claim. The printed table leaves out those on which the suite has no result."""
    data = pd.DataFrame(
        {
            "name": claim.name,
            "claim": claim.statement,
            "verdict": finding.verdict,
            "our_evidence": finding.evidence,
            "paper_evidence": claim.paper_evidence,
            "datasets": finding.datasets,
            "rests_on": finding.rests_on,
            "paper": claim.paper,
            "about": claim.about,
        }
        for claim, finding in findings(results)
    )
    notes = ["A verdict rests only on datasets and settings like the paper's. The report gives the rule."]
    parts: list[Part] = []
    for (paper, about), rows in data[data["verdict"] != NOT_RUN].groupby(["paper", "about"]):
        caption = f"{PAPERS[str(paper)]}: verdicts on the {KINDS[str(about)]}."
        display, label = rows[list(HEADINGS)].rename(columns=HEADINGS), f"{paper}-{about}".lower()
        parts.append(Part(display, caption, notes, text_columns=len(HEADINGS), label=label, in_page=False))
    return Table(data, parts, if_empty=NO_CLAIM)


def claim_differences_table(results: Results) -> Table:
    found = [(claim, c) for claim, finding in findings(results) for c in finding.comparisons]
    data = pd.DataFrame(
        [(claim.name, *c) for claim, c in found], columns=["name", *Comparison.__annotations__]
    )
    lines = [
        (
            claim.statement,
            c.where,
            "yes" if c.alike else "no",
            difference_text(c)[0],
            p_text(c.p_value),
            with_spread(c.paper, sign="+"),
        )
        for claim, c in found
    ]
    columns = ["Claim", "Where", "Counted", "Difference", "p", "Paper"]
    notes = [
        "After ± is half the width of the 95% interval. A counted p has Holm's correction within its claim."
    ]
    return Table(data, [listed_part(lines, columns, notes=notes, text_columns=3)], if_empty=NO_CLAIM)


def claims_figure(results: Results) -> Figure:
    return _figure(results, "HCMF")


def claims_rlf_figure(results: Results) -> Figure:
    return _figure(results, "RLF")


def _figure(results: Results, paper: str) -> Figure:
    shown = [
        (claim, found) for claim, found in findings(results) if found.comparisons and claim.paper == paper
    ]
    if not shown:
        return notice(f"This suite has no comparison that bears on the claims of {PAPERS[paper]}.")
    titles = [_title(claim, finding) for claim, finding in shown]
    plots = [ROW * (sum(label.count("\n") + 1 for label in _labels(c, f)) + 0.2) for c, f in shown]
    heights = [
        LINE * (title.count("\n") + 1.5) + plot + TICKS for title, plot in zip(titles, plots, strict=True)
    ]
    ends = list(accumulate(heights))
    left_height = min(ends, key=lambda end: max(end, ends[-1] - end))
    total = max(left_height, ends[-1] - left_height) + FOOT
    figure = Figure(figsize=(PAGE_WIDTH, total))
    keys = {"Like the paper's": COUNTED, "Unlike, so not counted": BESIDE, "The paper's difference": PAPER}
    add_legend(figure, *(key(label, **style) for label, style in keys.items()))
    figure.set_figheight(total)
    for (claim, finding), title, plot, height, end in zip(shown, titles, plots, heights, ends, strict=True):
        left, bottom = (
            (0.05, total - end) if end <= left_height else (PAGE_WIDTH / 2, total - end + left_height)
        )
        inches = np.array([left + LABELS, bottom + TICKS, PAGE_WIDTH / 2 - LABELS - MARGIN, plot])
        axis = figure.add_axes(tuple(inches / [PAGE_WIDTH, total, PAGE_WIDTH, total]))
        top = bottom + height - 0.03
        figure.text(left / PAGE_WIDTH, top / total, title, size=6.8, weight="bold", va="top")
        _panel(axis, claim, finding)
    meaning = "Difference in points, with its 95% interval. Further right is better for the claim."
    figure.supxlabel(meaning, y=0.3 / total, size=7.5)
    return figure


def _title(claim: Claim, finding: Finding) -> str:
    unbroken = f"[{finding.verdict}]".replace(" ", "\N{NO-BREAK SPACE}")
    return textwrap.fill(f"{claim.statement} {unbroken}", TITLE_CHARACTERS)


def _elsewhere(claim: Claim, finding: Finding) -> list[float]:
    """The paper's differences on datasets that have no row here."""
    here = {comparison.dataset for comparison in finding.comparisons}
    return [value for dataset, value in claim.paper_differences.items() if dataset not in here]


def _labels(claim: Claim, finding: Finding) -> list[str]:
    others = ["The paper's other datasets"] * bool(_elsewhere(claim, finding))
    return [textwrap.fill(comparison.where, LABEL_CHARACTERS) for comparison in finding.comparisons] + others


def _panel(axis: Axes, claim: Claim, finding: Finding) -> None:
    labels = _labels(claim, finding)
    lines = np.array([label.count("\n") + 1 for label in labels])
    places = lines.cumsum() - lines / 2
    for place, comparison in zip(places, finding.comparisons, strict=False):
        ends = comparison.difference_low, comparison.difference_high
        draw_interval(axis, place, comparison.difference, ends, COUNTED if comparison.alike else BESIDE)
        axis.plot(comparison.paper, place, **PAPER)
    if elsewhere := _elsewhere(claim, finding):
        axis.plot(elsewhere, [places[-1]] * len(elsewhere), **PAPER)
    axis.axvline(0, color="black", linewidth=0.6, zorder=1)
    axis.margins(x=0.08)
    label_rows(axis, labels)
    axis.set_yticks(places, labels, linespacing=0.95)
    axis.set_ylim(lines.sum() + 0.1, -0.1)
    axis.tick_params(labelsize=6.3, length=2, pad=2)
    for label, comparison in zip(axis.get_yticklabels(), finding.comparisons, strict=False):
        label.set_color("black" if comparison.alike else "#6E6E6E")
