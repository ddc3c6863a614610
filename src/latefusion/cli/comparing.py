"""`latefusion compare`."""

from typing import Any

import numpy as np

from latefusion.cli.deadline import TooSlow
from latefusion.cli.methods import obstacle
from latefusion.cli.scoring import FOLDS, Outcome, best_single_model, score_method
from latefusion.cli.terminal import Terminal
from latefusion.errors import InputError
from latefusion.evaluation.repeated_splits import Marks
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.io.messages import counted, warn
from latefusion.io.options import ReadOptions
from latefusion.io.output import STANDARD_OUTPUT, check_outputs, write_records
from latefusion.io.reading import Truth, read_files
from latefusion.methods.table import METHODS, find_method

COLUMNS = ("method", "accuracy", "low", "high", "p_value", "seconds", "items", "cross_validated", "status")
SUSPICIOUSLY_MANY = 50  # right answers without a miss


def run(
    terminal: Terminal,
    *,
    files: tuple[str, ...],
    reading: ReadOptions,
    truth: str | None,
    methods: tuple[str, ...],
    time_limit: float,
    output: str | None,
) -> None:
    chosen = [find_method(name) for name in dict.fromkeys(methods or METHODS)]
    if not time_limit > 0:
        raise InputError("--time-limit must be a number of seconds.")
    check_outputs(output, [*files, truth])
    loaded = read_files(files, reading, truth=truth, find_truth=True, progress=terminal.progress)
    batch, answers = loaded.predictions, loaded.truth
    assert answers is not None
    outcomes, skipped = [], {}
    for at, method in enumerate(chosen):
        terminal.progress(f"Running {method.name} ({at + 1} of {len(chosen)})")
        try:
            if reason := obstacle(method, batch):
                raise InputError(reason)
            outcomes.append(score_method(method, batch, answers.codes, time_limit))
        except TooSlow as slow:
            skipped[method.name] = f"{slow}; raise --time-limit to run it"
        except (InputError, MemoryError) as refusal:
            skipped[method.name] = str(refusal).removesuffix(".") or "ran out of memory"
    single = best_single_model(batch, answers.codes)
    _warn_of_coverage(batch, answers, single)
    ranked = _ranked([*outcomes, single], answers.n_unpredicted)
    if output:
        terminal.end_progress()
        unranked = [{"method": name, "status": f"skipped: {reason}"} for name, reason in skipped.items()]
        write_records(output, [dict.fromkeys(COLUMNS) | record for record in ranked + unranked])
    if output != STANDARD_OUTPUT:
        terminal.text(f"{loaded.summary}. True labels: {ranked[0]['items']:,}, from {answers.path}")
        _show(terminal, ranked, skipped)


def _ranked(outcomes: list[Outcome], n_unpredicted: int) -> list[dict[str, Any]]:
    """Best first, in per cent. Labelled items that no file lists are wrong for all."""
    outcomes = sorted(outcomes, key=lambda outcome: -outcome.right.sum())
    rights = [np.pad(outcome.right, (0, n_unpredicted)) for outcome in outcomes]
    marks = [Marks([np.arange(len(right))], [right]) for right in rights]
    records = []
    for outcome, marked in zip(outcomes, marks, strict=True):
        p_value = None if marked is marks[0] else marked.against(marks[0])["p_value"]
        seconds = None if outcome.seconds is None else round(outcome.seconds, 4)
        per_cent = (round(marked.summary()[name], 4) for name in ("accuracy", "low", "high"))
        values = (outcome.name, *per_cent, p_value, seconds, len(rights[0]), outcome.cross_validated, "ok")
        records.append(dict(zip(COLUMNS, values, strict=True)))
    return records


def _warn_of_coverage(batch: Predictions, truth: Truth, single: Outcome) -> None:
    labelled = truth.codes != NO_VOTE
    if not labelled.all():
        warn(
            f"{truth.path} has no label for {counted(int((~labelled).sum()), 'item')}: fused, but not scored."
        )
    if truth.n_unpredicted:
        warn(
            f"{truth.path} labels {counted(truth.n_unpredicted, 'item')} that no prediction file lists. "
            "Every method is counted wrong on them; delete them there if that is unfair."
        )
    if unvoted := int((labelled & (batch.votes.max(axis=1) == NO_VOTE)).sum()):
        warn(f"Nobody voted on {counted(unvoted, 'labelled item')}. Each method's guess is scored.")
    if single.right.all() and len(single.right) >= SUSPICIOUSLY_MANY:
        warn(f"{single.name} is never wrong. If it is the truth, leave it out with --ignore.")


def _show(terminal: Terminal, ranked: list[dict[str, Any]], skipped: dict[str, str]) -> None:
    rows = [
        (
            record["method"] + " *" * record["cross_validated"],
            f"{record['accuracy']:.2f}",
            f"{record['low']:.2f} to {record['high']:.2f}",
            _p_text(record["p_value"]),
            "" if record["seconds"] is None else f"{record['seconds']:.3f}",
        )
        for record in ranked
    ]
    terminal.text()
    terminal.table(("Method", "Accuracy %", "95% interval", "p against best", "Seconds"), rows)
    terminal.text()
    terminal.text("model: is the best single model. Where p is above 0.05, the gap may be chance.")
    if any(record["cross_validated"] for record in ranked):
        terminal.text(f"* learns from true labels; cross-validated in {FOLDS} folds, and timed over all.")
    for reason in dict.fromkeys(skipped.values()):
        terminal.text(f"Skipped {', '.join(name for name in skipped if skipped[name] == reason)}: {reason}.")


def _p_text(p_value: float | None) -> str:
    return "best" if p_value is None else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
