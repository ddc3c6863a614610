"""Tables III and V, in each of the suite's metrics, and the paired tests behind them."""

from functools import partial

import pandas as pd

from latefusion.evaluation.metrics import METRICS, Metric
from latefusion.pipeline.measurements import metric_column
from latefusion.pipeline.report.results import published
from latefusion.pipeline.report.results.measured import (
    COLUMNS,
    DIFFERENCE,
    Results,
    in_metric,
    is_view,
    with_best_view,
)
from latefusion.pipeline.report.results.wording import metric_in_sentence, metric_label, with_spread
from latefusion.pipeline.report.tables.by_dataset import (
    DIFFERENCE_NOTE,
    SPREAD_NOTE,
    by_dataset,
    columns_first,
    difference_text,
    paper_parts,
    value_text,
)
from latefusion.pipeline.report.tables.table import Part, Table

TIMING_COLUMNS = ["post", "seconds", "tuning_seconds", "threads", "processor"]
MOST_LISTED_VIEWS = 16


def accuracy(results: Results) -> Table:
    data = _data(results, "accuracy", published.ACCURACY)
    parts = [part for metric in results.metrics for part in _values(results, data, metric)]
    paper = paper_parts(results, data, "accuracy (%) in its Tables III and VIII")
    return Table(data, [*parts, *paper, *_single_views(results, data)])


def feature_fusion(results: Results) -> Table:
    data = _data(results, "feature_fusion", published.FEATURE_FUSION)
    metric = METRICS["accuracy"]
    rows = in_metric(data, metric)
    caption = "Accuracy (%) of feature fusion and of late fusion, with no SVM (Table V of the HCMF paper)."
    parts = by_dataset(results, rows, value_text(rows, metric), caption, [SPREAD_NOTE])
    parts += _differences(results, data, metric, results.description["network_reference"], "differences")
    return Table(data, parts + paper_parts(results, data, "accuracy (%) in its Table V"))


def paired_tests(results: Results) -> Table:
    rows, reference = results.main_rows(), results.description["reference"]
    tested = [metric_column(metric.name, name) for metric in results.metrics for name in DIFFERENCE]
    released = ["dataset", "method", "difference", "p_value", "status", "cause"]
    data = rows.reindex(columns=list(dict.fromkeys([*released, *DIFFERENCE, *tested])))
    parts = [
        part
        for metric in results.metrics
        for part in _differences(results, rows, metric, reference, _label(results, metric))
    ]
    return Table(data.assign(reference=reference), parts)


def _data(results: Results, experiment: str, figures: published.Figures) -> pd.DataFrame:
    rows = results.main_rows(experiment).drop(columns=TIMING_COLUMNS)
    rows = published.with_paper(rows, figures, rows["dataset"].map(results.in_paper))
    return columns_first(rows, [*COLUMNS, "paper", "paper_source"])


def _label(results: Results, metric: Metric) -> str:
    return "" if metric == results.metrics[0] else metric.name


def _values(results: Results, data: pd.DataFrame, metric: Metric) -> list[Part]:
    rows = with_best_view(in_metric(data, metric))
    caption = f"{metric_label(metric)} of each method on the test items."
    best = "The best of each column" if metric.higher_is_better else "The lowest of each column"
    notes = [SPREAD_NOTE, f"{best} is bold. The best single model is picked with hindsight."]
    return by_dataset(results, rows, value_text(rows, metric), caption, notes, _label(results, metric))


def _differences(
    results: Results, data: pd.DataFrame, metric: Metric, reference: str | None, label: str
) -> list[Part]:
    if reference is None:
        return []
    rows = with_best_view(in_metric(data, metric))
    unit = ", in points" if metric.unit else ""
    caption = (
        f"Each method's {metric_in_sentence(metric)} minus that of {results.method_title(reference)}{unit}."
    )
    text = partial(difference_text, digits=metric.digits)
    return by_dataset(results, rows[rows["method"] != reference], text, caption, [DIFFERENCE_NOTE], label)


def _single_views(results: Results, data: pd.DataFrame) -> list[Part]:
    metric = results.metrics[0]
    rows = in_metric(data[is_view(data)], metric)
    listed = rows[rows.groupby("dataset")["method"].transform("size") <= MOST_LISTED_VIEWS]
    lines = [
        (
            results.dataset_title(row["dataset"]),
            results.method_title(row["method"]),
            with_spread(row["value"], row["spread"], metric.digits)
            if row["status"] == "ok"
            else row["status"],
        )
        for row in listed.to_dict("records")
    ]
    display = pd.DataFrame(lines, columns=["Dataset", "View or model", metric_label(metric)])
    display["Dataset"] = display["Dataset"].mask(display["Dataset"].duplicated(), "")
    notes = [f"The CSV also has the datasets with over {MOST_LISTED_VIEWS} models."] * (
        len(listed) < len(rows)
    )
    caption = f"{metric_label(metric)} of each view or model alone."
    return [Part(display, caption, notes, text_columns=2, label="views")] if lines else []
