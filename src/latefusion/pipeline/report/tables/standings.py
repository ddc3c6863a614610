"""The methods over all datasets: their mean ranks, and what they gain from true labels."""

import pandas as pd

from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.standings import ALL, learning_curves, standings
from latefusion.pipeline.report.results.wording import counted, metric_in_sentence, metric_label
from latefusion.pipeline.report.tables.by_dataset import row_title
from latefusion.pipeline.report.tables.table import Cell, Table, laid_out

LEARNS = "Uses true labels"


def ranks(results: Results) -> Table:
    data, metric = standings(results), results.metrics[0]
    data["uses_true_labels"] = data["method"].isin(results.label_users())
    cells = []
    for group, rows in data.groupby("group", sort=False):
        best = rows["mean"].max() if metric.higher_is_better else rows["mean"].min()
        for row in rows.to_dict("records"):
            title = row_title(results, row["method"])
            cells.append(Cell(title, LEARNS, "yes" if row["uses_true_labels"] else "no"))
            if group == ALL:
                is_first = row["mean_rank"] == rows["mean_rank"].min()
                cells.append(Cell(title, "Mean rank", f"{row['mean_rank']:.1f}", is_first))
            column = f"{group} ({row['datasets']})"
            cells.append(Cell(title, column, f"{row['mean']:.{metric.digits}f}", row["mean"] == best))
    caption = f"Mean rank of each method, where 1 is best, and its mean {metric_in_sentence(metric)}."
    notes = [
        f"Ranks are by {metric_in_sentence(metric)}, among the methods that apply to every dataset. A mean "
        "is given only if the method applies to all the datasets of its column, whose number is in brackets."
    ]
    return Table(data, [laid_out(cells, caption, notes)])


def true_labels(results: Results) -> Table:
    metric = results.metrics[0]
    notes = [
        "Every column scores the same test items. A mean is over the datasets that are large enough for "
        "every column, whose number is in brackets, and a method is listed only if it applies to all of "
        "them."
    ]
    parts = [
        laid_out(
            (
                Cell(row_title(results, method), counted(count, "label"), f"{mean:.{metric.digits}f}")
                for method, means in curves.iterrows()
                for count, mean in zip(curves.columns, means, strict=True)
                if pd.notna(mean)
            ),
            f"{metric_label(metric)} against the number of true labels: {title}.",
            () if index else notes,
            label=str(index + 1) if index else "",
            columns=[counted(count, "label") for count in curves.columns],
        )
        for index, (title, curves) in enumerate(learning_curves(results).items())
    ]
    return Table(results.frame("true_labels", "summary"), parts)
