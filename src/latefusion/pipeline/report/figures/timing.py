"""The time that each method takes."""

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from latefusion.pipeline.report.figures.looks import look
from latefusion.pipeline.report.figures.style import add_legend, dataset_panels, key, notice, plain_log_ticks
from latefusion.pipeline.report.results.measured import Results


def timing(results: Results) -> Figure:
    rows = results.fusion_rows().dropna(subset="seconds")
    if rows.empty:
        return notice("No method finished. The tables give the cause.")
    rows = rows.assign(total=rows["seconds"] + rows["tuning_seconds"].astype(float))
    limits = rows["seconds"].min() / 4, rows[["seconds", "total"]].max().max() * 4
    figure, datasets = dataset_panels(results, rows)
    for axis, group in datasets:
        for place, row in enumerate(group.to_dict("records")):
            style = look(results, row["method"])
            axis.plot(
                [row["seconds"], row["total"]],
                [place, place],
                color=style["color"],
                marker="|",
                markevery=[1],
            )
            axis.plot(row["seconds"], place, **style)
        axis.set(xlabel="Seconds", xscale="log", xlim=limits)
        axis.xaxis.set_major_locator(LogLocator(numticks=5))
        plain_log_ticks(axis.xaxis)
    add_legend(figure, [key("Fit and label", marker="o"), key("With tuning", marker="|", markersize=6)])
    return figure
