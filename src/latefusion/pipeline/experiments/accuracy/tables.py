"""Tables III, IV and VIII, the paired tests behind them, and the methods' mean ranks."""

import math
from dataclasses import replace

import pandas as pd

from latefusion.evaluation.metrics import Metric
from latefusion.pipeline.experiments import hcmf_paper as published
from latefusion.pipeline.experiments.hcmf_paper import paper_parts, with_paper
from latefusion.pipeline.measurements import DIFFERENCE, STATISTICS, metric_column
from latefusion.pipeline.report.results import Results, in_metric, is_view, with_best_view
from latefusion.pipeline.report.tables import (
    ALL,
    SPREAD_NOTE,
    Cell,
    Part,
    Table,
    by_dataset,
    dataset_groups,
    difference_parts,
    laid_out,
    listed_part,
    row_title,
    value_parts,
)
from latefusion.pipeline.report.wording import (
    joined,
    metric_in_sentence,
    metric_label,
    two_figures,
    with_spread,
)

COSTS = ["seconds", "tuning_seconds", "threads", "processor"]
MOST_LISTED_VIEWS = 16
LEARNS = "Uses true labels"
STRATEGIES = ("ave", "vote", "gate")


def accuracy_table(results: Results) -> Table:
    rows = results.main_rows().drop(columns=["post", *COSTS])
    data = with_paper(results, rows, published.ACCURACY)
    parts = [part for metric in results.metrics for part in _values(results, data, metric)]
    paper = paper_parts(results, data, "accuracy (%) in its Tables III and VIII")
    return Table(data, [*parts, *paper, _single_views(results, data)])


def paired_tests_table(results: Results) -> Table:
    rows, reference = results.main_rows(), results.suite["reference"]
    metrics = dict.fromkeys(["accuracy", *results.suite["metrics"]])
    tested = [metric_column(metric, name) for metric in metrics for name in DIFFERENCE]
    data = rows.reindex(columns=["dataset", "method", "status", *tested, "cause"])
    parts = [
        part
        for metric in results.metrics
        for part in difference_parts(results, rows, metric, reference, _label(results, metric))
    ]
    return Table(data.assign(reference=reference), parts)


def standings(results: Results) -> pd.DataFrame:
    """A row for each group of datasets and each method that has the headline metric on all of the group.

    The columns are group, method, datasets, mean and mean_rank. Ranks are among that group's methods.
    """
    rows = in_metric(results.fusion_rows(), results.metrics[0]).dropna(subset="value")
    values = rows.pivot_table("value", "method", "dataset", sort=False)
    ascending = not results.metrics[0].higher_is_better
    frames = []
    for group, datasets in dataset_groups(results, list(values.columns)).items():
        complete = values[datasets].dropna()
        ranks = complete.round(9).rank(ascending=ascending)
        frame = {"datasets": len(datasets), "mean": complete.mean(axis=1), "mean_rank": ranks.mean(axis=1)}
        found = pd.DataFrame(frame).sort_values(["mean_rank", "mean"], ascending=[True, ascending])
        frames.append(found.rename_axis("method").reset_index().assign(group=group))
    return pd.concat(frames, ignore_index=True)[["group", "method", "datasets", "mean", "mean_rank"]]


def ranks_table(results: Results) -> Table:
    data, metric = standings(results), results.metrics[0]
    data["uses_true_labels"] = data["method"].isin(results.label_users)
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
    several = bool((data["datasets"] > 1).any())
    return Table(data, [replace(laid_out(cells, caption, notes), in_page=several)])


def strategy_rows(results: Results) -> pd.DataFrame:
    rows = results.frame("summary")
    gaps = rows["status"] != "ok"
    found = [
        rows[(rows["method"] == method) & ((rows["post"] == post) | gaps)].assign(post=post)
        for method in ("hcmf", "rcec")
        for post in STRATEGIES
    ]
    shown = ["dataset", "method", "post", "accuracy", "status", *STATISTICS, "cause"]
    return pd.concat(found, ignore_index=True)[shown]


def post_strategy_table(results: Results) -> Table:
    data = with_paper(results, strategy_rows(results), published.POST_STRATEGY, "post")
    data.loc[data["method"] != "hcmf", ["paper", "paper_source"]] = None, ""
    rows = data.assign(
        title=[f"{results.method_title(row.method)}, {row.post.upper()}" for row in data.itertuples()]
    )
    caption = "Accuracy (%) under each strategy for turning the recovered matrix into labels."
    parts = by_dataset(
        results, rows, lambda row: (with_spread(row.accuracy, row.spread), False), caption, [SPREAD_NOTE]
    )
    return Table(data, parts + paper_parts(results, rows, "accuracy (%) in its Table VIII"))


def timing_table(results: Results) -> Table:
    rows = results.fusion_rows()[["dataset", "method", "status", *COSTS, "iterations", "cause"]]
    data = with_paper(results, rows, published.SECONDS)
    notes = [
        "Wall-clock time, as a mean over splits, without reading files. Other jobs may have run alongside."
    ]
    if threads := " or ".join(f"{count:g}" for count in sorted(data["threads"].dropna().unique())):
        processors = ", ".join(data.loc[data["status"] == "ok", "processor"].unique())
        notes.append(f"Threads: {threads}. Processor: {processors}.")
    if (data["method"] == "mkl").any():
        notes.append("MKL fuses features, so its time includes its SVMs.")
    caption = "Seconds to fit each method and label the test items, without tuning."
    parts = by_dataset(results, data, lambda row: (two_figures(row.seconds), False), caption, notes)
    parts += by_dataset(
        results,
        data.dropna(subset="tuning_seconds"),
        lambda row: (two_figures(row.seconds + row.tuning_seconds), False),
        "Seconds with the search for hyper-parameters included, for the methods that have one.",
        [],
        "tuning",
    )
    parts += paper_parts(
        results, data, "seconds in its Table IV", text=lambda s: "over 24 h" if math.isinf(s) else f"{s:,g}"
    )
    return Table(data, parts)


def _label(results: Results, metric: Metric) -> str:
    return "" if metric == results.metrics[0] else metric.name


def _values(results: Results, data: pd.DataFrame, metric: Metric) -> list[Part]:
    rows = with_best_view(in_metric(data, metric))
    caption = f"{metric_label(metric)} of each method on the test items."
    best = "The best of each column" if metric.higher_is_better else "The lowest of each column"
    notes = [f"{best} is bold. The best single model is picked with hindsight."]
    notes += _how_split(results) if metric == results.metrics[0] else []
    return value_parts(results, rows, metric, caption, notes, label=_label(results, metric))


def _how_split(results: Results) -> list[str]:
    splits = results.frame("splits")
    ways = splits.groupby("how", sort=False)["dataset"] if len(splits) else []
    return [
        f"{joined(map(results.dataset_title, names))}: {how[0].lower()}{how[1:]}"
        if len(ways) > 1
        else str(how)
        for how, names in ways
    ]


def _single_views(results: Results, data: pd.DataFrame) -> Part:
    metric = results.metrics[0]
    rows = in_metric(data[is_view(data)], metric)
    listed = rows[rows.groupby("dataset")["method"].transform("size") <= MOST_LISTED_VIEWS]
    lines = []
    for row in listed.itertuples():
        value = with_spread(row.value, row.spread, metric.digits) if row.status == "ok" else row.status
        lines.append((results.dataset_title(row.dataset), results.method_title(row.method), value))
    notes = [SPREAD_NOTE]
    if len(listed) < len(rows):
        notes.append(f"The CSV also has the datasets with over {MOST_LISTED_VIEWS} models.")
    columns = ["Dataset", "View or model", metric_label(metric)]
    caption = f"{metric_label(metric)} of each view or model alone."
    return listed_part(lines, columns, caption=caption, notes=notes, text_columns=2, label="views")
