"""What each method loses when weak views join a dataset's main ones."""

from matplotlib.figure import Figure

from latefusion.pipeline.report.figures.looks import look
from latefusion.pipeline.report.figures.style import dataset_panels, notice
from latefusion.pipeline.report.results.measured import Results


def weak_views(results: Results) -> Figure:
    rows = results.frame("weak_views", "summary")
    if "difference" not in rows:
        return notice("No method of this suite fuses the views' scores alone.")
    figure, datasets = dataset_panels(results, rows.dropna(subset="difference"))
    for axis, group in datasets:
        for place, row in enumerate(group.to_dict("records")):
            style = look(results, row["method"])
            axis.plot([row["difference_low"], row["difference_high"]], [place, place], color=style["color"])
            axis.plot(row["difference"], place, **style)
        axis.axvline(0, color="black", linewidth=0.7, zorder=1)
        axis.set_xlabel("Change in accuracy (points)")
    return figure
