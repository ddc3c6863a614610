"""`latefusion inspect`."""

import numpy as np

from latefusion.cli import page
from latefusion.cli.fused_items import fuse_items
from latefusion.cli.inspection import DISPUTE_HEADINGS, Inspection, inspect_files
from latefusion.cli.methods import labelled_rows
from latefusion.cli.scoring import Exam
from latefusion.cli.standings import Figure, Standings
from latefusion.cli.terminal import Terminal
from latefusion.errors import InputError
from latefusion.evaluation.few_labels import DoubtGroups
from latefusion.evaluation.metrics import METRICS
from latefusion.io.messages import counted, warn
from latefusion.io.options import ReadOptions
from latefusion.io.output import STANDARD_OUTPUT, check_outputs, write_records
from latefusion.io.reading import Loaded, Truth, read_files
from latefusion.methods.table import METHODS

MEASURED_METHODS = ("auto", "vote", "stacking")
MOST_ROWS = 200  # of models on the terminal


def run(
    terminal: Terminal,
    *,
    files: tuple[str, ...],
    reading: ReadOptions,
    truth: str | None,
    n_next: int | None,
    top: int,
    time_limit: float,
    output: str | None,
) -> None:
    check_outputs(output, [*files, truth], page=not n_next)
    find_truth = reading.truth_column is not None
    loaded = read_files(files, reading, truth=truth, find_truth=find_truth, progress=terminal.progress)
    terminal.note(loaded.description)
    terminal.progress("Rating the models")
    fused = fuse_items(loaded.predictions, reading.task)
    if n_next:
        terminal.end_progress()
        write_records(output, _next_items(loaded, fused.groups, n_next, reading.task))
        return
    inspection, standings = inspect_files(loaded, fused), None
    if loaded.truth is not None and output != STANDARD_OUTPUT:
        exam = Exam(
            loaded.predictions, loaded.truth.codes, reading.task, (), time_limit, page.is_page(output)
        )
        standings = _standings(terminal, exam, loaded.truth, fused.groups)
    if output and page.is_page(output):
        page.write_page(terminal, output, inspection, standings, top)
    elif output:
        terminal.end_progress()
        write_records(output, inspection.ratings)
    if output != STANDARD_OUTPUT:
        _show(terminal, inspection, standings, top)


def _next_items(loaded: Loaded, groups: DoubtGroups, count: int, task: str) -> list[dict[str, object]]:
    """With no fused label beside an item, which would sway whoever labels it."""
    labelled = (
        np.zeros(len(groups.voted), bool) if loaded.truth is None else labelled_rows(loaded.truth.codes)
    )
    items = groups.pick(count, labelled)
    if not len(items):
        raise InputError("Every item with a vote has a true label, so none is left to label. Drop --next.")
    if len(items) < count:
        warn(f"That is all: only {counted(len(items), 'item')} with a vote and no true label.")
    ids = items.tolist() if loaded.ids is None else loaded.ids.take(items).to_pylist()
    columns = loaded.predictions.layout.classes if task == "multilabel" else ["label"]
    return [{"id": name, **dict.fromkeys(map(str, columns), "")} for name in ids]


def _standings(terminal: Terminal, exam: Exam, truth: Truth, groups: DoubtGroups) -> Standings:
    labelled = labelled_rows(truth.codes)
    if not (n_labels := int((labelled & groups.voted).sum())):
        raise InputError(f"{truth.path} labels no item that has a vote. Pick some with `inspect --next 50`.")
    if not groups.fair_within_groups(labelled):
        warn(
            f"The items of {truth.path} do not look picked at random, or by --next. "
            "The ratings and the intervals may not hold for the other items."
        )
    outcomes, skipped = exam.score_methods([METHODS[name] for name in MEASURED_METHODS], terminal)
    rows = [
        (outcome, {"accuracy": Figure(*(100 * share for share in groups.accuracy(outcome.right, labelled)))})
        for outcome in outcomes
    ]
    explanation = (
        f"Fused accuracy on all {counted(int(groups.voted.sum()), 'item')} with a vote, from "
        f"{counted(n_labels, 'true label')}. fuse uses auto, or stacking if given --truth."
    )
    return Standings([METRICS["accuracy"]], rows, skipped, explanation, ranked=False)


def _show(terminal: Terminal, inspection: Inspection, standings: Standings | None, top: int) -> None:
    terminal.text(f"{inspection.loaded.summary}.")
    terminal.text()
    headings, rows = inspection.rating_cells()
    if (hidden := len(rows) - MOST_ROWS) > 1:
        rows[MOST_ROWS // 2 : -MOST_ROWS // 2] = [[f"({hidden:,} more; -o writes all)"]]
    terminal.table(headings, rows)
    terminal.text()
    terminal.text(inspection.rating_note())
    terminal.text()
    if standings:
        standings.show(terminal)
        terminal.text()
    terminal.text("Near-duplicates:" if len(inspection.pairs) else "No near-duplicate models.")
    for line in inspection.duplicate_lines():
        terminal.text(f"  {line}")
    if top:
        disputed = inspection.disputed(top)
        terminal.text()
        terminal.text("Most disputed items:" if disputed else "No item is disputed.")
        if disputed:
            terminal.table(DISPUTE_HEADINGS, disputed, left=(0, 1, 3))
