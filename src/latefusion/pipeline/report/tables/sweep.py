"""Each value of a swept option."""

from latefusion.pipeline.report.results.measured import Results, in_metric
from latefusion.pipeline.report.results.wording import metric_label
from latefusion.pipeline.report.tables.by_dataset import SPREAD_NOTE, by_dataset, row_title, value_text
from latefusion.pipeline.report.tables.table import Part, Table

NOTES = [SPREAD_NOTE, "These are test results, so the bold value is best only with hindsight."]


def sweep(results: Results) -> Table:
    data = results.frame("sweep", "summary")
    parts: list[Part] = []
    for name, group in data.groupby("sweep", sort=False):
        method, option = group[["method", "option"]].iloc[0]
        for metric in results.metrics:
            rows = in_metric(group.assign(title=group["value"]), metric)
            caption = f"{metric_label(metric)} of {row_title(results, method)} for each value of {option}."
            label = f"{name}-{metric.name}" if parts else ""
            parts += by_dataset(results, rows, value_text(rows, metric), caption, NOTES, label, corner=option)
    return Table(data, parts)
