"""What each method loses when weak views join a dataset's main ones."""

from latefusion.pipeline.report.results.measured import Results, is_view
from latefusion.pipeline.report.results.wording import joined, with_spread
from latefusion.pipeline.report.tables.by_dataset import DIFFERENCE_NOTE, difference_text, row_title
from latefusion.pipeline.report.tables.table import Cell, Part, Table, laid_out


def weak_views(results: Results) -> Table:
    data = results.frame("weak_views", "summary")
    parts: list[Part] = []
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
        parts.append(laid_out(cells, caption, () if parts else notes, label=str(dataset) if parts else ""))
    return Table(data, parts)
