"""HCMF's time against the size of the problem."""

from matplotlib.figure import Figure

from latefusion.pipeline.report.figures.looks import GREY, look, variant_look
from latefusion.pipeline.report.figures.style import add_legend, panels, plain_log_ticks
from latefusion.pipeline.report.results.measured import Results

SYMBOLS = {"items": "n", "models": "m", "classes": "C"}
SOLVERS = {"riemannian": "HCMF, the paper's solver", "gram": "HCMF, Gram form"}


def scaling(results: Results) -> Figure:
    frame = results.frame("scaling", "seconds")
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
        axes.set_xticks(sizes[::2] if sizes[-1] >= 1000 else sizes)
        axes.tick_params(axis="x", which="minor", bottom=False)
        axes.grid()
    for axes in grid[1:]:
        axes.sharey(grid[0])
    for axes in grid:
        axes.autoscale()
        plain_log_ticks(axes.xaxis)
        plain_log_ticks(axes.yaxis)
    grid[0].set_ylabel("Seconds, one thread")
    add_legend(figure, grid[0].lines)
    return figure
