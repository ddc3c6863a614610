"""What each method loses when weak views join a dataset's main ones."""

from matplotlib.figure import Figure

from latefusion.pipeline.report.figures import dataset_panels, draw_interval, look, notice
from latefusion.pipeline.report.results import Results, is_view
from latefusion.pipeline.report.tables import (
    DIFFERENCE_NOTE,
    Cell,
    Table,
    difference_text,
    laid_out,
    row_title,
)
from latefusion.pipeline.report.wording import joined, with_spread


def weak_views_table(results: Results) -> Table:
    data = results.frame("summary")
    parts = []
    for dataset, rows in data.groupby("dataset", sort=False):
        cells = []
        for row in rows[~is_view(rows) & (rows["status"] == "ok")].itertuples():
            title = row_title(results, row.method)
            cells += [
                Cell(title, "Main views", with_spread(row.main_accuracy, row.main_spread)),
                Cell(title, "With the weak views", with_spread(row.accuracy, row.spread)),
                Cell(title, "Change", *difference_text(row)),
            ]
        weak = joined(
            f"{results.method_title(row.method)} ({row.accuracy:.1f}%)"
            for row in rows[is_view(rows)].itertuples()
        )
        caption = f"Accuracy (%) on {results.dataset_title(dataset)} when these weak views are added: {weak}."
        notes = ["Accuracies are a mean ± standard deviation over splits.", DIFFERENCE_NOTE]
        parts.append(laid_out(cells, caption, notes, label=str(dataset)))
    return Table(data, parts)


def weak_views_figure(results: Results) -> Figure:
    rows = results.frame("summary")
    if rows["difference"].isna().all():
        return notice("No method of this suite has a result from the views' scores alone.")
    figure, datasets = dataset_panels(results, rows.dropna(subset="difference"))
    for axis, group in datasets:
        for place, row in enumerate(group.to_dict("records")):
            ends = row["difference_low"], row["difference_high"]
            draw_interval(axis, place, row["difference"], ends, look(results, row["method"]))
        axis.axvline(0, color="black", linewidth=0.7, zorder=1)
        axis.set_xlabel("Change in accuracy (points)")
    return figure
