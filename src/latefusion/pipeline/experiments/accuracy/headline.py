"""What a report opens with: HCMF's gains beside the paper's, and the suite's result in a few sentences."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from latefusion.pipeline.experiments import hcmf_paper as published
from latefusion.pipeline.experiments.accuracy.tables import standings
from latefusion.pipeline.measurements import DIFFERENCE, VIEW
from latefusion.pipeline.report.results import Opening, Results, in_metric, is_view, with_best_view
from latefusion.pipeline.report.tables import ALL, MOST_SIDE_BY_SIDE, Cell, Table, laid_out
from latefusion.pipeline.report.verdicts import SIGNIFICANCE
from latefusion.pipeline.report.wording import counted, joined, metric_in_sentence, with_spread

MOST_NAMED = 3
BASELINES = {"best_single": "the best single model", "asf": "ASF"}
# The paper shows no single model beside Table III, so the first are its Table VII's, of other networks.
PAPERS_GAINS = {
    "best_single": published.leads(published.ENSEMBLE_ERROR, "strongest", "all"),
    "asf": published.leads(published.ACCURACY, "hcmf", "asf"),
}


def opening(results: Results) -> Opening:
    first = "ranks" if results.main_rows()["dataset"].nunique() > MOST_SIDE_BY_SIDE else "accuracy"
    return Opening(_sentences(results), first, first, beside_paper="gains")


def gains_table(results: Results) -> Table:
    """Every dataset that has HCMF, whether or not a verdict rests on it."""
    columns = ["dataset", "over", "accuracy", "baseline", *DIFFERENCE, "paper"]
    data = pd.DataFrame(_gains(results), columns=columns)
    cells = []
    for over, rows in data.groupby("over", sort=False):
        lines = {
            results.dataset_title(row["dataset"]) + "*" * (not results.like_papers(row["dataset"])): row
            for row in rows.to_dict("records")
        }
        if len(rows) == data["dataset"].nunique() > 1:
            means = rows[["accuracy", "difference"]].mean().to_dict()
            margin = np.linalg.norm(rows["difference_high"] - rows["difference_low"]) / 2 / len(rows)
            ends = {
                "difference_low": means["difference"] - margin,
                "difference_high": means["difference"] + margin,
            }
            lines[f"Mean of all {len(rows)}"] = {**means, **ends, "paper": np.nan}
        for title, row in lines.items():
            gain = "{difference:+.2f} ({difference_low:+.2f} to {difference_high:+.2f})".format(**row)
            cells += [
                Cell(title, "HCMF (%)", f"{row['accuracy']:.2f}"),
                Cell(title, f"Our gain over {BASELINES[over]}", gain),
                Cell(title, f"The paper's, over {BASELINES[over]}", with_spread(row["paper"], sign="+")),
            ]
    notes = [
        "In brackets is the 95% interval, on the same test items. The best single model is picked with "
        "hindsight. The paper's gains over ASF are from its Table III. It gives gains over a single model "
        "only in its Table VII, for other networks."
    ]
    if not all(map(results.like_papers, data["dataset"])):
        notes.append("* Unlike the paper's setting, so no verdict rests on it.")
    part = laid_out(cells, notes=notes, corner="Dataset")
    return Table(data, [replace(part, in_page=bool(results.settings.get("like_papers")))])


def _gains(results: Results) -> Iterator[tuple[Any, ...]]:
    for dataset, own in results.main_rows().dropna(subset="accuracy").groupby("dataset", sort=False):
        accuracy = own.set_index("method")["accuracy"]
        best = max(own.loc[is_view(own), "method"], key=accuracy.get, default=None)
        for over, method in {"best_single": best, "asf": "asf"}.items():
            if gain := published.hcmf_gains(results, method).get(dataset):
                paper = PAPERS_GAINS[over].get(results.in_paper(dataset), np.nan)
                yield dataset, over, accuracy["hcmf"], accuracy[method], *gain, paper


def _sentences(results: Results) -> list[str]:
    metric = results.metrics[0]
    rows = with_best_view(in_metric(results.main_rows(), metric)).dropna(subset="value")
    methods, datasets = rows.loc[rows["method"] != VIEW, "method"].unique(), rows["dataset"].unique()
    if not len(methods):
        return []
    place = results.dataset_title(datasets[0]) if len(datasets) == 1 else counted(len(datasets), "dataset")
    found = [
        f"This suite compares {counted(len(methods), 'method')} of fusing models' predictions on {place}."
    ]
    table = standings(results)
    table = table[table["group"] == ALL].set_index("method")
    name = f"{'mean ' * (len(datasets) > 1)}{metric_in_sentence(metric)}"

    def figure(value: float) -> str:
        return f"{value:.{metric.digits}f}{metric.unit}"

    def leaders(among: pd.DataFrame) -> str:
        first = among[among["mean_rank"] == among["mean_rank"].min()]
        names = [f"{results.method_title(method)} ({figure(mean)})" for method, mean in first["mean"].items()]
        return joined(
            names[:MOST_NAMED] + [counted(len(names) - MOST_NAMED, "other")] * (len(names) > MOST_NAMED)
        )

    if len(table) > 1:
        lead = f"First by mean rank, with the {name} in brackets" if len(datasets) > 1 else f"Best by {name}"
        found.append(f"{lead}: {leaders(table)}.")
        label_free = table[~table.index.isin(results.label_users)]
        if len(label_free) and leaders(label_free) != leaders(table):
            found.append(f"Of the methods that use no true labels: {leaders(label_free)}.")
    if len(views := rows.loc[rows["method"] == VIEW, "value"]) == len(datasets):
        found.append(
            f"The {name} of the best single model, picked with hindsight, is {figure(views.mean())}."
        )
    own = results.users_methods[:MOST_NAMED]
    return found + [sentence for method in own for sentence in _users_method(results, rows, method)]


def _users_method(results: Results, rows: pd.DataFrame, method: str) -> list[str]:
    """How it fares in the paired tests: against the reference, or against the others if it is that."""
    is_reference = method == results.suite["reference"]
    chosen = ~rows["method"].isin([method, VIEW]) if is_reference else rows["method"] == method
    tested = rows[chosen].dropna(subset="p_value")
    if tested.empty:
        return []
    gains = tested.loc[tested["p_value"] < SIGNIFICANCE, "difference"]
    wins = int(((gains > 0) == (results.metrics[0].higher_is_better != is_reference)).sum())
    rivals = "the other methods" if is_reference else results.method_title(results.suite["reference"])
    subject = f"Your method {results.method_title(method)}"
    if gains.empty:
        return [f"{subject} does not differ significantly from {rivals}."]
    counts = f"{wins} of {counted(len(tested), 'comparison')}, and worse in {len(gains) - wins}"
    return [f"{subject} is significantly better than {rivals} in {counts}."]
