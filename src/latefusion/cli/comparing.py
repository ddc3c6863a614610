"""`latefusion compare`."""

from typing import Any

import numpy as np

from latefusion.arrays import Floats
from latefusion.cli import page
from latefusion.cli.fitting import labelled_rows
from latefusion.cli.inspection import fuse_items, inspect_files
from latefusion.cli.scoring import Exam, Outcome
from latefusion.cli.standings import Figure, Standings
from latefusion.cli.terminal import Terminal
from latefusion.errors import InputError, warn
from latefusion.evaluation.metrics import METRICS, find_metric, grade_values
from latefusion.evaluation.repeated_splits import Marks
from latefusion.inputs.predictions import Predictions
from latefusion.io.messages import counted
from latefusion.io.options import ReadOptions
from latefusion.io.output import STANDARD_OUTPUT, check_outputs, write_records
from latefusion.io.reading import Truth, read_files
from latefusion.methods.table import METHODS, find_method

DEFAULT_METRICS = {
    "multiclass": ("accuracy",),
    "multilabel": ("map", "macro_f1"),
    "ordinal": ("mae", "accuracy"),
}
EXPLANATION = "model: is the best single model. Where p is above 0.05, the gap may be chance."


def run(
    terminal: Terminal,
    *,
    files: tuple[str, ...],
    reading: ReadOptions,
    truth: str | None,
    methods: tuple[str, ...],
    metrics: tuple[str, ...],
    time_limit: float | None,
    output: str | None,
) -> None:
    chosen = [find_method(name) for name in dict.fromkeys(methods or METHODS)]
    measured = [find_metric(name) for name in dict.fromkeys(metrics or DEFAULT_METRICS[reading.task])]
    check_outputs(output, [*files, truth], page=True)
    loaded = read_files(files, reading, truth=truth, find_truth=True, progress=terminal.progress)
    terminal.note(loaded.description)
    batch, answers = loaded.predictions, loaded.truth
    assert answers is not None
    grades = _grades(batch, answers, reading) if METRICS["mae"] in measured else None

    if not (labelled := labelled_rows(answers.codes)).any():
        raise InputError(f"{answers.path} has no labels yet. Fill in its labels.")
    if page.is_page(output) or not labelled.all():
        terminal.progress("Rating the models")
        fused = fuse_items(batch, reading.task)
        if not fused.doubt.is_plain_sample(labelled):
            warn(
                f"The items of {answers.path} do not look picked at random, so the figures may hold for them "
                "alone. For items from `inspect --next`, `inspect --truth` gives the accuracy on all."
            )
    exam = Exam(
        batch, answers, reading.task, measured, time_limit, bool(methods), page.is_page(output), grades
    )
    single = exam.best_single_model()
    outcomes, skipped = exam.score_methods(chosen, terminal)
    _warn_of_coverage(batch, answers)
    notes = [EXPLANATION]
    if exam.groups is not None:
        n_groups = counted(len(np.unique(exam.groups)), "group")
        notes.append(f"Intervals and tests count the {n_groups} of the column {answers.grouped_by!r}.")
    rows = _ranked([*outcomes, single], exam)
    standings = Standings(measured, rows, skipped, notes, answers.grouped_by, timed=bool(time_limit))
    n_labels = len(single.right) + answers.n_unpredicted
    if output and page.is_page(output):
        page.write_page(terminal, output, inspect_files(loaded, fused), standings)
    elif output:
        terminal.end_progress()
        write_records(output, _records(standings, n_labels))
    if output != STANDARD_OUTPUT:
        terminal.text(f"{loaded.summary}. True labels: {n_labels:,}, from {answers.path}")
        terminal.text()
        standings.show(terminal)


def _grades(batch: Predictions, truth: Truth, reading: ReadOptions) -> Floats:
    values = grade_values([*batch.layout.classes, *truth.other_classes])
    if values is None and reading.task == "multiclass" and not reading.classes:
        raise InputError("mae needs classes that are numbers, or their order: pass --classes LOW,...,HIGH.")
    return np.arange(float(batch.n_classes)) if values is None else values


def _ranked(outcomes: list[Outcome], exam: Exam) -> list[tuple[Outcome, dict[str, Figure]]]:
    """Best first. Accuracy is always there, and counts the labelled items that no file lists as wrong."""
    n_absent = exam.truth.n_unpredicted
    groups = None if exam.groups is None else [np.append(exam.groups, -1 - np.arange(n_absent))]
    measured = []
    for outcome in outcomes:
        right = np.pad(outcome.right, (0, n_absent))
        accuracy = Marks([np.arange(len(right))], [right], groups)
        measured.append((outcome, outcome.marks | {"accuracy": accuracy}))
    first = exam.metrics[0]
    measured.sort(key=lambda row: row[1][first.name].summary()[first.name], reverse=first.higher_is_better)

    def figure(name: str, marks: Any) -> Figure:
        summary, best = marks.summary(), measured[0][1][name]
        p_value = None if marks is best else marks.against(best)["p_value"]
        return Figure(summary[name], summary["low"], summary["high"], p_value)

    return [(outcome, {name: figure(name, marks[name]) for name in marks}) for outcome, marks in measured]


def _records(standings: Standings, n_labels: int) -> list[dict[str, Any]]:
    """The columns without a metric's name are accuracy's, but `p_value` is that of the metric that ranks."""
    records = []
    for outcome, figures in standings.rows:
        accuracy = figures["accuracy"]
        record = {
            "method": outcome.name,
            "accuracy": round(accuracy.value, 4),
            "low": round(accuracy.low, 4),
            "high": round(accuracy.high, 4),
            "p_value": figures[standings.metrics[0].name].p_value,
            "seconds": None if outcome.seconds is None else round(outcome.seconds, 4),
            "items": n_labels,
            "cross_validated": outcome.cross_validated,
            "status": "ok",
        }
        for name, figure in figures.items():
            if name != "accuracy":
                bounds = {name: figure.value, f"{name}_low": figure.low, f"{name}_high": figure.high}
                record |= {column: round(value, 6) for column, value in bounds.items()}
                record[f"{name}_p_value"] = figure.p_value
        records.append(record)
    skipped = [{"method": name, "status": f"skipped: {why}"} for name, why in standings.skipped.items()]
    return records + [dict.fromkeys(records[0]) | record for record in skipped]


def _warn_of_coverage(batch: Predictions, truth: Truth) -> None:
    labelled, n_votes = labelled_rows(truth.codes), batch.item_votes()
    if not labelled.all():
        warn(
            f"{truth.path} has no label for {counted(int((~labelled).sum()), 'item')}: fused, but not scored."
        )
    if truth.n_unpredicted:
        warn(
            f"{truth.path} labels {counted(truth.n_unpredicted, 'item')} that no prediction file lists. "
            "In accuracy, every method is counted wrong on them; delete them there if that is unfair."
        )
    if unvoted := int((labelled & (n_votes == 0)).sum()):
        warn(f"Nobody voted on {counted(unvoted, 'labelled item')}. Every method is counted wrong there.")
