"""HCMF's time against the size of the problem, and the paper's claim that it is linear."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure
from scipy import special

from latefusion.pipeline.report.figures import (
    GREY,
    add_legend,
    log_x,
    look,
    panels,
    plain_log_ticks,
    variant_look,
)
from latefusion.pipeline.report.results import Results
from latefusion.pipeline.report.verdicts import Claim, Finding, by_simulation

LINEAR_EXPONENT = 1.2
SYMBOLS = {"items": "n", "models": "m", "classes": "C"}
SOLVERS = {"riemannian": "HCMF, the paper's solver", "gram": "HCMF, Gram form"}


def scaling_figure(results: Results) -> Figure:
    frame = results.frame("seconds")
    figure, grid = panels(len(SYMBOLS), per_row=3)
    for axes, (varied, symbol) in zip(grid, SYMBOLS.items(), strict=True):
        rows = frame[frame["varied"] == varied]
        for solver, title in SOLVERS.items():
            style = look(results, "hcmf") if solver == "gram" else variant_look("hcmf", 0)
            line = rows[rows["solver"] == solver]
            axes.loglog(line[varied], line["seconds"], label=title, **style)
        sizes, seconds = axes.lines[0].get_xydata().T  # type: ignore[union-attr]
        axes.loglog(sizes, seconds[0] * sizes / sizes[0], ":", color=GREY, label="Linear growth")
        fixed = (f"{letter} = {rows[name].iloc[0]:,}" for name, letter in SYMBOLS.items() if name != varied)
        axes.set(title=", ".join(fixed), xlabel=f"{varied.capitalize()}, {symbol}")
        log_x(axes, sizes[::2] if sizes[-1] >= 1000 else sizes)
        axes.grid()
    for axes in grid[1:]:
        axes.sharey(grid[0])
    for axes in grid:
        axes.autoscale()
        plain_log_ticks(axes.yaxis)
    grid[0].set_ylabel("Seconds, one thread")
    add_legend(figure)
    return figure


def _linear(varied: str, results: Results) -> Finding:
    rows = results.frame("seconds")
    rows = rows[(rows["varied"] == varied) & (rows["solver"] == "riemannian")]
    (power, _), covariance = np.polyfit(np.log(rows[varied]), np.log(rows["seconds"]), 1, cov=True)
    margin = special.stdtrit(len(rows) - 2, 0.975) * np.sqrt(covariance[0, 0])
    support = int(power + margin <= LINEAR_EXPONENT) - int(power - margin > LINEAR_EXPONENT)
    text = (
        f"From {rows[varied].min():,} to {rows[varied].max():,} {varied}, the time of the paper's solver "
        f"grows with the power {power:.2f} (95% interval {power - margin:.2f} to {power + margin:.2f}). "
        f"Up to {LINEAR_EXPONENT} counts as linear."
    )
    return by_simulation(support, text)


CLAIMS = tuple(
    Claim(
        f"linear_in_{varied}",
        f"HCMF's cost is at most linear in the number of {varied}.",
        "Section IV-A: derived.",
        partial(_linear, varied),
        about="cost",
    )
    for varied in ("items", "models")
)
