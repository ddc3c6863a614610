"""`latefusion inspect`."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from latefusion import api
from latefusion.arrays import Floats
from latefusion.cli import page
from latefusion.cli.fitting import labelled_rows
from latefusion.cli.inspection import DISPUTE_HEADINGS, Inspection, fuse_items, inspect_files
from latefusion.cli.scoring import Exam
from latefusion.cli.standings import Figure, Standings
from latefusion.cli.terminal import Terminal
from latefusion.errors import InputError, warn
from latefusion.evaluation.few_labels import DoubtGroups
from latefusion.evaluation.metrics import METRICS
from latefusion.io.messages import counted, listed
from latefusion.io.options import ReadOptions
from latefusion.io.output import STANDARD_OUTPUT, check_outputs, write_records
from latefusion.io.reading import Loaded, read_files
from latefusion.io.tables import read_table
from latefusion.methods.table import METHODS, name_of

MEASURED_METHODS = ("auto", "vote", "stacking")
# What fits on one screen.
MOST_MODELS = 10
MOST_CASES = 2  # of one kind of finding
MOST_DISPUTED = 5
MOST_CLASSES = 20


def run(
    terminal: Terminal,
    *,
    files: tuple[str, ...],
    reading: ReadOptions,
    truth: str | None,
    n_next: int | None,
    top: int | None,
    time_limit: float | None,
    load: str | None,
    output: str | None,
) -> None:
    if load and (files or truth or n_next):
        raise InputError("--load shows what a saved model holds. Drop the FILEs, --truth and --next.")
    check_outputs(output, [*files, truth, load], page=not (n_next or load))
    if load:
        _show_saved(terminal, load, output)
        return
    if n_next and output:
        _check_untouched(output)
    find_truth = reading.truth_column is not None
    loaded = read_files(files, reading, truth=truth, find_truth=find_truth, progress=terminal.progress)
    terminal.note(loaded.description)
    terminal.progress("Rating the models")
    fused = fuse_items(loaded.predictions, reading.task)
    if n_next:
        terminal.end_progress()
        write_records(output, _next_items(loaded, fused.doubt, n_next, reading.task))
        return
    if loaded.truth is not None and not (labelled_rows(loaded.truth.codes) & fused.doubt.voted).any():
        raise InputError(
            f"{loaded.truth.path} labels no item that has a vote. Fill in its labels, or pick items with "
            "`inspect --next 50`."
        )
    inspection, standings = inspect_files(loaded, fused), None
    if loaded.truth is not None and output != STANDARD_OUTPUT:
        exam = Exam(
            loaded.predictions, loaded.truth, reading.task, seconds=time_limit, calibrate=page.is_page(output)
        )
        standings = _standings(terminal, exam, fused.doubt)
    if output and page.is_page(output):
        page.write_page(terminal, output, inspection, standings, top)
    elif output:
        terminal.end_progress()
        write_records(output, inspection.ratings)
    if output != STANDARD_OUTPUT:
        _show(terminal, inspection, standings, MOST_DISPUTED if top is None else top)


def _check_untouched(path: str) -> None:
    """Only a table of ids in which nothing has been typed may be replaced."""
    if path == STANDARD_OUTPUT or not Path(path).is_file() or not Path(path).stat().st_size:
        return
    with suppress(InputError):
        table = read_table(path, ReadOptions(header=True, id_column="id"))
        if table.names and not any(any(table.texts(name)) for name in table.names):
            return
    raise InputError(
        f"{path} exists, and what was typed into it would be lost. For further items, pass it as --truth "
        "and name a new file with -o."
    )


def _next_items(loaded: Loaded, doubt: DoubtGroups, count: int, task: str) -> list[dict[str, object]]:
    """With no fused label beside an item, which would sway whoever labels it."""
    labelled = np.zeros(len(doubt.voted), bool) if loaded.truth is None else labelled_rows(loaded.truth.codes)
    items = doubt.pick(count, labelled)
    if not len(items):
        raise InputError("Every item with a vote has a true label, so none is left to label. Drop --next.")
    if len(items) < count:
        warn(f"That is all: only {counted(len(items), 'item')} with a vote and no true label.")
    ids = items.tolist() if loaded.ids is None else loaded.ids.take(items).to_pylist()
    columns = loaded.predictions.layout.classes if task == "multilabel" else ["label"]
    return [{"id": name, **dict.fromkeys(map(str, columns), "")} for name in ids]


def _standings(terminal: Terminal, exam: Exam, doubt: DoubtGroups) -> Standings:
    labelled = labelled_rows(exam.truth.codes)
    if not doubt.fair_within_groups(labelled):
        warn(
            f"The items of {exam.truth.path} do not look picked at random, or by --next. "
            "The ratings and the intervals may not hold for the other items."
        )
    outcomes, skipped = exam.score_methods([METHODS[name] for name in MEASURED_METHODS], terminal)
    rows = [
        (outcome, {"accuracy": Figure(*(100 * share for share in doubt.accuracy(outcome.right, labelled)))})
        for outcome in outcomes
    ]
    explanation = (
        f"On all {counted(int(doubt.voted.sum()), 'item')} with a vote, estimated from "
        f"{counted(int((labelled & doubt.voted).sum()), 'true label')}."
    )
    return Standings([METRICS["accuracy"]], rows, skipped, [explanation], exam.truth.grouped_by, ranked=False)


def _show(terminal: Terminal, inspection: Inspection, standings: Standings | None, top: int) -> None:
    terminal.text(f"{inspection.loaded.summary}.")
    terminal.text()
    _show_rows(terminal, *inspection.rating_cells(), inspection.rating_ends(MOST_MODELS))
    terminal.text(inspection.rating_note())
    terminal.text()
    if standings:
        standings.show(terminal)
        terminal.text()
    for line in inspection.findings(MOST_CASES) or ["No model is odd, or a near-duplicate."]:
        terminal.text(line)
    if top:
        terminal.text()
        if disputed := inspection.disputed(top):
            terminal.table(("Most disputed", *DISPUTE_HEADINGS[1:]), disputed, left=(0, 1, 3))
        else:
            terminal.text("No item is disputed.")


def _show_rows(
    terminal: Terminal, headings: list[str], rows: list[list[str]], shown: Sequence[int | None]
) -> None:
    gap = [f"({len(rows) - len(shown) + 1:,} more)"]
    terminal.table(headings, [gap if at is None else rows[at] for at in shown])
    if None in shown:
        terminal.text("-o FILE.csv writes every model.")


def _show_saved(terminal: Terminal, path: str, output: str | None) -> None:
    model = api.load(path)
    method = model.method if hasattr(model, "task") else model
    layout, weights = model.layout_, _saved_weights(model)
    names = layout.model_names or [str(at) for at in range(layout.n_models)]
    records: list[dict[str, Any]] = [
        {"model": name, "weight": None if weights is None else round(float(weights[at]), 6)}
        for at, name in enumerate(names)
    ]
    records.sort(key=lambda record: -(record["weight"] or 0))
    if output:
        write_records(output, records)
    if output == STANDARD_OUTPUT:
        return
    options = method.get_params(deep=False).items()
    chosen = ", ".join(f"{name}={value}" for name, value in options if value is not None)
    kinds = (
        "labels" if layout.kind == "labels" else " or ".join(dict.fromkeys(layout.score_types or ["scores"]))
    )
    terminal.text(f"Method: {name_of(type(method))}" + f" ({chosen})" * bool(chosen))
    terminal.text(f"Task: {getattr(model, 'task', 'multiclass')}")
    terminal.text(f"Input: {kinds}, from {counted(len(names), 'model')}")
    if layout.missing:
        terminal.text(f"No vote: {listed(map(str, layout.missing))}")
    terminal.text(f"Classes: {listed(map(str, layout.classes), MOST_CLASSES)}")
    terminal.text()
    shown = range(len(names)) if len(names) <= MOST_MODELS + 1 else [*range(MOST_MODELS), None]
    if weights is None:
        _show_rows(terminal, ["Model"], [[record["model"]] for record in records], shown)
        terminal.text("This method keeps no single weight for each model.")
    else:
        _show_rows(
            terminal, ["Model", "Weight"], [[r["model"], f"{r['weight']:.3g}"] for r in records], shown
        )
        if name_of(type(method)) == "stacking":
            terminal.text("These are auto's weights. The true labels then correct its answer class by class.")


def _saved_weights(model: Any) -> Floats | None:
    """(m,). For several labels an item, the mean over the classes."""
    if hasattr(model, "parts_"):
        parts = [weights for part in model.parts_ if (weights := _saved_weights(part)) is not None]
        return np.mean(parts, axis=0) if parts else None
    if hasattr(model, "term_models_"):  # FWOT weighs several soft labels of each model
        sizes = np.bincount(model.term_models_, np.abs(model.weights_), model.layout_.n_models)
        return sizes / (sizes.sum() or 1)
    return getattr(model, "weights_", None)
