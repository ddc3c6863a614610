"""What `inspect` and the pages tell of the models: their ratings, their copies, and their disputes."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from latefusion.arrays import Array, Ints
from latefusion.cli.fused_items import FusedItems
from latefusion.evaluation.agreement import Pairs, near_duplicates
from latefusion.evaluation.ratings import corrected_accuracies
from latefusion.evaluation.vote_counts import hits_by_model
from latefusion.inputs.predictions import NO_VOTE
from latefusion.io.messages import counted, warn
from latefusion.io.reading import Loaded

FEWEST_MODELS = 3
MOST_PAIRS = 20
MOST_LABELS = 4
DISPUTE_HEADINGS = ("Id", "Fused label", "Confidence", "Votes")


@dataclass(frozen=True)
class Inspection:
    loaded: Loaded
    fused: FusedItems
    truth: Ints | None  # for the items of `fused`
    ratings: list[dict[str, Any]]  # a record for each model, the best first
    order: Ints  # the models' positions, as in `ratings`
    pairs: Pairs

    @property
    def names(self) -> tuple[str, ...]:
        return self.loaded.predictions.layout.model_names or ()

    def rating_cells(self) -> tuple[list[str], list[list[str]]]:
        """The headings, and the rows as text."""
        headings = ["Model", "Estimated accuracy %", "Weight", "Votes"]
        digits = max(3, len(str(len(self.ratings))) + 1)  # the weights sum to one
        rows = [
            [r["model"], f"{r['accuracy']:.1f}", f"{r['weight']:.{digits}f}", f"{r['votes']:,}"]
            for r in self.ratings
        ]
        if self.truth is not None:
            headings += ["Without true labels %", "Right on labelled"]
            for row, r in zip(rows, self.ratings, strict=True):
                row += [f"{r['uncorrected_accuracy']:.1f}", f"{r['right']:,} of {r['labelled']:,}"]
        return headings, rows

    def rating_note(self) -> str:
        if self.truth is None:
            return "Estimates come from agreement, so errors that the models share go unseen."
        return "Estimates are corrected by the true labels. Weights are those of auto, which reads none."

    def duplicate_lines(self) -> list[str]:
        names, pairs = self.names, self.pairs
        closest = zip(pairs.first[:MOST_PAIRS], pairs.second, pairs.agreement, strict=False)
        lines = [f"{names[a]} and {names[b]} agree on {share:.1%} of items" for a, b, share in closest]
        if len(pairs) > MOST_PAIRS:
            lines.append(f"and {len(pairs) - MOST_PAIRS:,} more pairs")
        return lines

    def disputed(self, top: int) -> list[tuple[str, ...]]:
        """The items on which the models differ and the fused label is least sure."""
        batch, classes = self.fused.batch, self.fused.batch.layout.classes
        contested = np.flatnonzero((batch.unanimous() == NO_VOTE) & (batch.item_votes() > 0))
        items = contested[np.argsort(self.fused.confidence[contested], kind="stable")[:top]]
        places, _, votes = batch[items].cast_votes()
        starts = np.searchsorted(places, np.arange(len(items) + 1))
        rows: list[tuple[str, ...]] = []
        for at, item in enumerate(items.tolist()):
            tally = Counter(classes[np.sort(votes[starts[at] : starts[at + 1]])]).most_common()
            shown = [f"{label} ({count})" for label, count in tally[:MOST_LABELS]]
            shown += ["..."] * (len(tally) > MOST_LABELS)
            label, confidence = str(classes[self.fused.labels[item]]), f"{self.fused.confidence[item]:.2f}"
            rows.append((self._item_name(item), label, confidence, ", ".join(shown)))
        return rows

    def _item_name(self, item: int) -> str:
        read = self.loaded.predictions
        row, column = divmod(item, len(self.fused.batch) // len(read))
        name = str(row if self.loaded.ids is None else self.loaded.ids[row].as_py())
        return name if self.fused.batch is read else f"{name}: {read.layout.classes[column]}"


def inspect_files(loaded: Loaded, fused: FusedItems) -> Inspection:
    batch, model = fused.batch, fused.model
    truth = None if loaded.truth is None else loaded.truth.codes.ravel()
    if batch.n_models < FEWEST_MODELS and truth is None:
        warn(f"With fewer than {FEWEST_MODELS} models, agreement cannot tell which is right.")
    accuracies = model.accuracies_
    if truth is not None:
        doubtful = fused.groups.doubtful.repeat(len(batch) // len(loaded.predictions))
        accuracies = corrected_accuracies(batch, fused.labels, fused.confidence, doubtful, truth)
    pairs = near_duplicates(batch, accuracies)
    if pairs.n_left_out:
        warn(f"The search for near-duplicates left out the {counted(pairs.n_left_out, 'least busy model')}.")
    names = np.array(loaded.predictions.layout.model_names, object)
    columns = {
        "model": names,
        "accuracy": (100 * accuracies).round(4),
        "weight": model.weights_.round(6),
        "votes": batch.model_votes(),
        "near_duplicate": _closest_twins(pairs, names),
    }
    if truth is not None:
        columns["uncorrected_accuracy"] = (100 * model.accuracies_).round(4)
        columns["right"], columns["labelled"] = hits_by_model(batch, truth)
    order = np.argsort(-accuracies, kind="stable")
    ratings = pd.DataFrame(columns).iloc[order].to_dict("records")
    return Inspection(loaded, fused, truth, ratings, order, pairs)


def _closest_twins(pairs: Pairs, names: Array) -> Array:
    ends = np.column_stack([pairs.first, pairs.second])
    models, closest = np.unique(ends, return_index=True)
    twins = np.full(len(names), "", object)
    twins[models] = names[ends[:, ::-1].ravel()[closest]]
    return twins
