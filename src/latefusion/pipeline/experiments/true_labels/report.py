"""The methods' mean results by the number of true labels."""

import pandas as pd
from matplotlib.figure import Figure

from latefusion.pipeline.report.figures import (
    add_legend,
    log_x,
    look,
    method_label,
    notice,
    panels,
    wrapped,
)
from latefusion.pipeline.report.results import Results, in_metric
from latefusion.pipeline.report.tables import Cell, Table, dataset_groups, laid_out, row_title
from latefusion.pipeline.report.wording import counted, metric_label


def learning_curves(results: Results) -> dict[str, pd.DataFrame]:
    """For each group of datasets, the mean headline metric as methods by numbers of true labels.

    Every mean of a group is over the same datasets: those large enough for the largest number reached.
    A method that needs no true labels has the number 0 alone.
    """
    rows = in_metric(results.frame("summary"), results.metrics[0]).dropna(subset="value")
    large = rows.loc[rows["true_labels"] == rows["true_labels"].max(), "dataset"].unique()
    values = rows.pivot_table("value", ["method", "true_labels"], "dataset", sort=False)
    curves = {}
    for group, datasets in dataset_groups(results, list(large)).items() if len(large) else ():
        means = values[datasets].dropna().mean(axis=1).rename("mean").reset_index()
        title = results.dataset_title(datasets[0]) if len(datasets) == 1 else f"{group} ({len(datasets)})"
        curves[title] = means.pivot_table("mean", "method", "true_labels", sort=False).sort_index(axis=1)
    return curves


def true_labels_table(results: Results) -> Table:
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
            label=str(index + 1),
            columns=[counted(count, "label") for count in curves.columns],
        )
        for index, (title, curves) in enumerate(learning_curves(results).items())
    ]
    return Table(results.frame("summary"), parts)


def true_labels_figure(results: Results) -> Figure:
    groups = learning_curves(results)
    if not groups:
        return notice("No method has a result. The tables give the cause.")
    figure, axes = panels(len(groups))
    for axis, (title, curves) in zip(axes, groups.items(), strict=True):
        counts = [count for count in curves.columns if count] or [1]
        for method, means in curves.iterrows():
            style = {"label": method_label(results, method), **look(results, method)}
            if means.notna().get(0):
                axis.plot(counts, [means[0]] * len(counts), linestyle=":", markevery=[0], **style)
            else:
                axis.plot(means.dropna(), **style)
        axis.set(title=wrapped(title), xlabel="True labels", ylabel=metric_label(results.metrics[0]))
        log_x(axis, counts[:: 1 + len(counts) // 8])
        axis.grid()
    add_legend(figure)
    return figure
