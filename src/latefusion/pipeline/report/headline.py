"""A suite's own result in a few sentences, for the top of its report and for the end of a run."""

import textwrap
from collections import Counter

import pandas as pd

from latefusion.pipeline.report.claims.findings import findings
from latefusion.pipeline.report.claims.verdicts import DECIDED, SIGNIFICANCE
from latefusion.pipeline.report.results.measured import VIEW, Results, in_metric, with_best_view
from latefusion.pipeline.report.results.standings import ALL, MOST_SIDE_BY_SIDE, standings
from latefusion.pipeline.report.results.wording import counted, joined, metric_in_sentence
from latefusion.pipeline.report.tables.formats import as_plain_text
from latefusion.pipeline.report.tables.table import Part

TEXT_WIDTH = 100
MOST_NAMED = 3


def headline_names(results: Results) -> tuple[str, str] | None:
    """The names of the table and the figure that a report opens with."""
    expected = results.description["expected"]
    if "accuracy" in expected:
        return (
            ("ranks", "ranks") if len(expected["accuracy"]) > MOST_SIDE_BY_SIDE else ("accuracy", "accuracy")
        )
    return ("map", "map_depth") if "ranking" in expected else None


def sentences(results: Results) -> list[str]:
    decided = Counter(finding.verdict for _, finding in findings(results) if finding.verdict in DECIDED)
    verdicts = ", ".join(f"{verdict} ({decided[verdict]})" for verdict in DECIDED if decided[verdict])
    claims = f"It tests {decided.total()} of the papers' claims, with these verdicts: {verdicts}."
    return _accuracy_sentences(results) + [claims] * bool(decided)


def summary_text(results: Results, table: Part | None) -> str:
    """The sentences and the headline table, as plain text."""
    paragraphs = [results.description["title"], " ".join(sentences(results)), results.description["notice"]]
    blocks = [
        textwrap.fill(paragraph, TEXT_WIDTH, break_on_hyphens=False) for paragraph in paragraphs if paragraph
    ]
    if table is not None:
        marks = [note for note in table.notes if not note[0].isalnum()]
        blocks += [
            textwrap.fill(" ".join([table.caption, *marks]), TEXT_WIDTH),
            as_plain_text(table, TEXT_WIDTH),
        ]
    return "\n\n".join(blocks) + "\n"


def _accuracy_sentences(results: Results) -> list[str]:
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
        label_free = table[~table.index.isin(results.label_users())]
        if len(label_free) and leaders(label_free) != leaders(table):
            found.append(f"Of the methods that use no true labels: {leaders(label_free)}.")
    if len(views := rows.loc[rows["method"] == VIEW, "value"]) == len(datasets):
        found.append(
            f"The {name} of the best single model, picked with hindsight, is {figure(views.mean())}."
        )
    own = results.description["from_user"][:MOST_NAMED]
    return found + [sentence for method in own for sentence in _users_method(results, rows, method)]


def _users_method(results: Results, rows: pd.DataFrame, method: str) -> list[str]:
    """How it fares in the paired tests: against the reference, or against the others if it is that."""
    is_reference = method == results.description["reference"]
    chosen = ~rows["method"].isin([method, VIEW]) if is_reference else rows["method"] == method
    tested = rows[chosen].dropna(subset="p_value")
    if tested.empty:
        return []
    gains = tested.loc[tested["p_value"] < SIGNIFICANCE, "difference"]
    wins = int(((gains > 0) == (results.metrics[0].higher_is_better != is_reference)).sum())
    rivals = "the other methods" if is_reference else results.method_title(results.description["reference"])
    subject = f"Your method {results.method_title(method)}"
    if gains.empty:
        return [f"{subject} does not differ significantly from {rivals}."]
    counts = f"{wins} of {counted(len(tested), 'comparison')}, and worse in {len(gains) - wins}"
    return [f"{subject} is significantly better than {rivals} in {counts}."]
