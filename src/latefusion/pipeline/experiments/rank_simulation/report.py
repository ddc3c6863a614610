"""Where RLF and GRLF beat the average, against the share of gross errors and the quality of the graphs."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from latefusion.pipeline.report.figures import look, panels, variant_look
from latefusion.pipeline.report.results import Results
from latefusion.pipeline.report.tables import Cell, Table, laid_out
from latefusion.pipeline.report.verdicts import SIMULATION, Comparison, difference_claim, paired_difference
from latefusion.pipeline.report.wording import with_spread

AVERAGE = "average_late_fusion"
TITLES = {
    "single": "One model",
    AVERAGE: "Average late fusion",
    "average_rescaled": "Average late fusion, unlike scales",
    "mean_rank": "Mean rank",
    "rlf": "RLF",
    "grlf": "GRLF",
}
SPARSE = 0.1  # this share of wrong scores already touches a fifth of the pairs in an order matrix
INFORMATIVE = 0.4


def _gain(results: Results, method: str, rival: str, error: float, purity: float = 0) -> dict[str, float]:
    draws = results.frame("map").pivot_table("map", "draw", ["method", "error", "purity"])
    return paired_difference(draws[method, error, purity], draws[rival, error, 0])


def _levels(results: Results) -> tuple[list[float], list[float]]:
    """The shares of errors, and the purities of the graphs."""
    rows = results.frame("map")
    return sorted(set(rows["error"])), sorted(set(rows["purity"]) - {0})


def rank_simulation_table(results: Results) -> Table:
    rows = results.frame("map")
    by_setting = rows.groupby(["method", "error", "purity"], sort=False)["map"]
    data = by_setting.agg(map="mean", std="std", draws="size").reset_index()
    cells = []
    for row in data.to_dict("records"):
        gain = _gain(results, row["method"], AVERAGE, row["error"], row["purity"])
        title = TITLES[row["method"]] + f", graphs {row['purity']:.0%} pure" * bool(row["purity"])
        text = with_spread(row["map"], row["std"], 1)
        cells.append(Cell(title, f"{row['error']:.0%} errors", text, gain["difference_low"] > 0))
    notes = [
        f"Seven models score {rows['items'].iloc[0]} items of {rows['classes'].iloc[0]} classes by one true "
        "order, plus a little noise. A gross error mirrors an item's place in one model's list. Unlike "
        "scales multiply the models' scores by 0.1 to 10, which changes no other row.",
        "A graph's purity is the share of an item's neighbours that are of its class; the lowest is chance. "
        "These graphs know what the scores do not, while a real view's graph and SVM read the same features.",
        f"Mean ± standard deviation over {data['draws'].iloc[0]} draws. Bold is ahead of average late fusion "
        "by a paired 95% interval. Lambda and gamma are chosen on a second set of items.",
    ]
    return Table(data, [laid_out(cells, notes=notes)])


def rank_simulation_figure(results: Results) -> Figure:
    errors, purities = _levels(results)
    figure, (by_error, by_purity) = panels(2, height=2.9)
    for rival, label, style in (
        (AVERAGE, "Like scales", look(results, "rlf")),
        ("average_rescaled", "Unlike scales", variant_look("rlf", 0) | {"linestyle": "--"}),
    ):
        _line(by_error, errors, [_gain(results, "rlf", rival, error) for error in errors], label, style)
    for number, error in enumerate(errors):
        gains = [_gain(results, "grlf", AVERAGE, error, purity) for purity in purities]
        style = variant_look("grlf", number) | {"alpha": 1 - 0.6 * number / len(errors)}
        _line(by_purity, purities, gains, f"{error:.0%} errors", style)
    by_error.set(title="RLF", xlabel="Gross errors among each model's scores (%)")
    by_purity.set(title="GRLF, like scales", xlabel="Neighbours that are of an item's own class (%)")
    for axes in (by_error, by_purity):
        axes.set_ylabel("Gain over the average (points of MAP)")
        axes.axhline(0, color="black", linewidth=0.7, zorder=1)
        axes.grid()
        axes.legend()
    return figure


def _line(
    axes: Axes, shares: Sequence[float], gains: list[dict[str, float]], label: str, style: dict[str, Any]
) -> None:
    frame, places = pd.DataFrame(gains), 100 * np.array(shares)
    axes.plot(places, frame["difference"], label=label, **style)
    low, high = frame["difference_low"], frame["difference_high"]
    axes.fill_between(places, low, high, color=style["color"], alpha=0.1, linewidth=0)
    axes.set_xticks(places)


def _by_error(results: Results) -> Iterator[Comparison]:
    for error in _levels(results)[0]:
        gain = _gain(results, "rlf", AVERAGE, error)
        yield Comparison(f"{error:.0%} errors", SIMULATION, 0 < error <= SPARSE, **gain)


def _by_purity(rival: str, results: Results) -> Iterator[Comparison]:
    for purity in _levels(results)[1]:
        gain = _gain(results, "grlf", rival, SPARSE, purity)
        yield Comparison(f"Graphs {purity:.0%} pure", SIMULATION, purity >= INFORMATIVE, **gain)


_control = partial(
    difference_claim,
    paper_evidence="None: this is our control, built to meet the poster's assumptions.",
    paper_differences={},
    paper="RLF",
    about="control",
)
CLAIMS = (
    _control(
        "rlf_control",
        "With sparse gross errors, simulated, RLF ranks better than the average.",
        compare=_by_error,
    ),
    _control(
        "grlf_control",
        "With informative graphs, simulated, GRLF ranks better than the average.",
        compare=partial(_by_purity, AVERAGE),
    ),
    _control(
        "graph_control",
        "With informative graphs, simulated, GRLF ranks better than RLF.",
        compare=partial(_by_purity, "rlf"),
    ),
)
