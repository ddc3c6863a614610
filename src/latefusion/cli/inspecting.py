"""`latefusion inspect`."""

from collections import Counter
from typing import Any

import numpy as np

from latefusion.cli.agreement import Pair, near_duplicates
from latefusion.cli.terminal import Terminal
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.io.messages import warn
from latefusion.io.options import ReadOptions
from latefusion.io.output import STANDARD_OUTPUT, check_outputs, write_records
from latefusion.io.reading import Loaded, read_files
from latefusion.methods.auto import Auto

FEWEST_MODELS = 3
MOST_PAIRS = 20
MOST_LABELS = 4


def run(
    terminal: Terminal, *, files: tuple[str, ...], reading: ReadOptions, top: int, output: str | None
) -> None:
    check_outputs(output, files)
    loaded = read_files(files, reading, progress=terminal.progress)
    batch = loaded.predictions
    if batch.n_models < FEWEST_MODELS:
        warn(f"With fewer than {FEWEST_MODELS} models, agreement cannot tell which is right.")
    terminal.progress("Rating the models")
    model = Auto().fit(batch)
    pairs = near_duplicates(batch, model.accuracies_)
    records = _ratings(batch, model, pairs)
    if output:
        terminal.end_progress()
        write_records(output, records)
    if output == STANDARD_OUTPUT:
        return
    disputed = _disputed(loaded, model, top) if top else []
    terminal.text(f"{loaded.summary}.")
    terminal.text()
    terminal.table(
        ("Model", "Estimated accuracy %", "Weight", "Votes"),
        [(r["model"], f"{r['accuracy']:.1f}", f"{r['weight']:.3f}", f"{r['votes']:,}") for r in records],
    )
    terminal.text()
    terminal.text("Estimates come from agreement, so errors that the models share go unseen.")
    terminal.text()
    _show_pairs(terminal, batch.layout.model_names or (), pairs)
    if top:
        terminal.text()
        terminal.text("Most disputed items:" if disputed else "No item is disputed.")
    if disputed:
        terminal.table(("Id", "Fused label", "Confidence", "Votes"), disputed, left=(0, 1, 3))


def _ratings(batch: Predictions, model: Auto, pairs: list[Pair]) -> list[dict[str, Any]]:
    names = batch.layout.model_names or ()
    twins = {
        one: names[other]
        for p in reversed(pairs)
        for one, other in ((p.first, p.second), (p.second, p.first))
    }
    return [
        {
            "model": names[at],
            "accuracy": round(100 * float(model.accuracies_[at]), 4),
            "weight": round(float(model.weights_[at]), 6),
            "votes": int(np.count_nonzero(batch.votes[:, at] != NO_VOTE)),
            "near_duplicate": twins.get(at, ""),
        }
        for at in np.argsort(-model.accuracies_, kind="stable").tolist()
    ]


def _show_pairs(terminal: Terminal, names: tuple[str, ...], pairs: list[Pair]) -> None:
    terminal.text("Near-duplicates:" if pairs else "No near-duplicate models.")
    for pair in pairs[:MOST_PAIRS]:
        terminal.text(
            f"  {names[pair.first]} and {names[pair.second]} agree on {pair.agreement:.1%} of items"
        )
    if len(pairs) > MOST_PAIRS:
        terminal.text(f"  and {len(pairs) - MOST_PAIRS:,} more pairs")


def _disputed(loaded: Loaded, model: Auto, top: int) -> list[tuple[str, ...]]:
    """The items on which the models differ and the fused label is least sure."""
    batch = loaded.predictions
    labels, confidence = model.predict_with_confidence(batch)
    contested = np.flatnonzero((batch.unanimous() == NO_VOTE) & (batch.votes.max(axis=1) != NO_VOTE))
    rows: list[tuple[str, ...]] = []
    for item in contested[np.argsort(confidence[contested], kind="stable")[:top]].tolist():
        votes = batch.votes[item]
        tally = Counter(batch.layout.classes[np.sort(votes[votes != NO_VOTE])]).most_common()
        shown = [f"{label} ({count})" for label, count in tally[:MOST_LABELS]] + ["..."] * (
            len(tally) > MOST_LABELS
        )
        name = str(item) if loaded.ids is None else loaded.ids[item].as_py()
        rows.append((name, str(labels[item]), f"{confidence[item]:.2f}", ", ".join(shown)))
    return rows
