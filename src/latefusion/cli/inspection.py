"""What `inspect` and the pages tell of the models: their ratings, what is odd, and their disputes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from latefusion.api import make_estimator
from latefusion.arrays import Array, Floats, Ints
from latefusion.cli.fitting import ask
from latefusion.errors import warn
from latefusion.evaluation.few_labels import DoubtGroups
from latefusion.evaluation.odd_models import FEWEST_VOTES, Pairs, near_duplicates, odd_models
from latefusion.evaluation.ratings import corrected_accuracies, hits_by_model
from latefusion.inputs.parsing import parse
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.io.messages import counted, quoted
from latefusion.io.reading import Loaded
from latefusion.methods.auto import Auto

FEWEST_MODELS = 3
MOST_LABELS = 4
SUSPICIOUSLY_MANY = 50  # right answers without a miss
DISPUTE_HEADINGS = ("Id", "Fused label", "Confidence", "Votes")
# For each kind of finding: its heading, and a model's note in the table.
ODDITIES = {
    "perfect": ("Never wrong (if it is the truth, --ignore it)", "never wrong"),
    "inverted": ("Worse than chance (check the sign or order of classes)", "worse than chance"),
    "swapped": ("Two classes swapped", "swaps {} and {}"),
    "constant": ("Constant", "always says {}"),
    "weak": ("Hardly better than chance", "hardly better than chance"),
    "lacking": ("Lacking a class", "never says {}"),
}


@dataclass(frozen=True)
class FusedItems:
    """What `auto` makes of the predictions without true labels, whatever the task."""

    batch: Predictions  # with several labels an item, each of its classes is a yes-or-no item here
    model: Auto
    labels: Ints  # class positions, or NO_VOTE
    confidence: Floats
    doubt: DoubtGroups  # of the items as they were read


@dataclass(frozen=True)
class Inspection:
    loaded: Loaded
    fused: FusedItems
    truth: Ints | None  # for the items of `fused`
    ratings: list[dict[str, Any]]  # a record for each model, the best first
    order: Ints  # the models' positions, as in `ratings`
    pairs: Pairs
    oddities: dict[str, list[str]]  # the models of each kind

    @property
    def names(self) -> tuple[str, ...]:
        return self.loaded.predictions.layout.model_names or ()

    def rating_cells(self) -> tuple[list[str], list[list[str]]]:
        """The headings, and the rows as text."""
        headings = ["Model", "Accuracy %", "Weight", "Votes"]
        digits = max(3, len(str(len(self.ratings))) + 1)  # the weights sum to one
        rows = [
            [r["model"], f"{r['accuracy']:.1f}", f"{r['weight']:.{digits}f}", f"{r['votes']:,}"]
            for r in self.ratings
        ]
        if self.truth is not None:
            headings += ["Uncorrected %", "Right on labelled"]
            for row, r in zip(rows, self.ratings, strict=True):
                row += [f"{r['uncorrected_accuracy']:.1f}", f"{r['right']:,} of {r['labelled']:,}"]
        return headings, rows

    def rating_ends(self, most: int) -> list[int | None]:
        """The rows worth showing, with None for those between. Few votes put a model at an end by luck."""
        if len(self.ratings) <= most + 1:
            return list(range(len(self.ratings)))
        votes = np.array([rating["votes"] for rating in self.ratings])
        rows = np.flatnonzero(votes >= min(FEWEST_VOTES, np.sort(votes)[-most])).tolist()
        return [*rows[: most // 2], None, *rows[-most // 2 :]]

    def rating_note(self) -> str:
        if self.truth is None:
            return "Accuracy is estimated from agreement, so errors that the models share go unseen."
        return "Accuracy is corrected by the true labels. Weights are auto's, which reads none."

    def findings(self, most: int) -> list[str]:
        """A line for each kind of thing that is worth a look, which names `most` cases."""
        names, pairs = self.names, self.pairs
        closest = zip(pairs.first[:most], pairs.second, pairs.agreement, strict=False)
        copies = [f"{names[a]} and {names[b]} agree on {share:.1%}" for a, b, share in closest]
        kinds = [(ODDITIES[kind][0], cases, len(cases)) for kind, cases in self.oddities.items()]
        kinds.append(("Near-duplicates", copies, len(pairs)))
        if self.truth is not None:
            batch = self.fused.batch
            agreed = np.where(
                batch.item_votes() >= min(FEWEST_MODELS, batch.n_models), batch.unanimous(), NO_VOTE
            )
            doubted = np.flatnonzero((self.truth != NO_VOTE) & (agreed != NO_VOTE) & (agreed != self.truth))
            items = [self._item_name(item) for item in doubted[:most].tolist()]
            kinds.append(("Items whose true label every vote contradicts", items, len(doubted)))
        return [
            f"{heading}: {'; '.join(cases[:most])}" + f"; and {count - most:,} more" * (count > most)
            for heading, cases, count in kinds
            if count
        ]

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


def fuse_items(read: Predictions, task: str) -> FusedItems:
    batch = _yes_or_no_items(read) if task == "multilabel" else read
    model = Auto().fit(batch)
    answers = ask(make_estimator("auto", task).fit(batch) if task == "ordinal" else model, batch, {"label"})
    confidence = np.nan_to_num(answers["confidence"])
    # An item with several labels is as sure as all of them together.
    doubt = DoubtGroups(confidence.reshape(len(read), -1).prod(axis=1), read.item_votes() > 0)
    return FusedItems(batch, model, answers["label"], confidence, doubt)


def inspect_files(loaded: Loaded, fused: FusedItems) -> Inspection:
    batch, model = fused.batch, fused.model
    truth = None if loaded.truth is None else loaded.truth.codes.ravel()
    if batch.n_models < FEWEST_MODELS and truth is None:
        warn(f"With fewer than {FEWEST_MODELS} models, agreement cannot tell which is right.")
    accuracies = model.accuracies_
    if truth is not None:
        doubtful = fused.doubt.doubtful.repeat(len(batch) // len(loaded.predictions))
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
    columns["note"] = np.full(len(names), "", object)
    oddities: dict[str, list[str]] = {kind: [] for kind in ODDITIES}
    for at, kind, classes in _oddities(fused, truth):
        columns["note"][at] = note = ODDITIES[kind][1].format(*classes)
        oddities[kind].append(f"{names[at]} {note}" if classes else names[at])
    order = np.argsort(-accuracies, kind="stable")
    rows = zip(*(column[order].tolist() for column in columns.values()), strict=True)
    ratings = [dict(zip(columns, row, strict=True)) for row in rows]
    return Inspection(loaded, fused, truth, ratings, order, pairs, oddities)


def _oddities(fused: FusedItems, truth: Ints | None) -> Iterator[tuple[int, str, list[str]]]:
    """Each odd model's position, the kind, and the classes concerned."""
    batch, answer = fused.batch, fused.labels
    if truth is not None:
        right, labelled = hits_by_model(batch, truth)
        for model in np.flatnonzero((right == labelled) & (labelled >= SUSPICIOUSLY_MANY)).tolist():
            yield model, "perfect", []
        answer = np.where(truth == NO_VOTE, answer, truth)
    for odd in odd_models(batch, answer):
        yield odd.model, odd.kind, [quoted(str(batch.layout.classes[at])) for at in odd.classes]


def _yes_or_no_items(batch: Predictions) -> Predictions:
    scores = np.asarray(batch.raw_scores, np.float32)
    chances = np.where(batch.layout.is_probability[:, None], scores, expit(scores))
    yes = chances.transpose(0, 2, 1).reshape(-1, batch.n_models)
    return parse(np.stack([1 - yes, yes], axis=2), classes=["no", "yes"], check=False)


def _closest_twins(pairs: Pairs, names: Array) -> Array:
    ends = np.column_stack([pairs.first, pairs.second])
    models, closest = np.unique(ends, return_index=True)
    twins = np.full(len(names), "", object)
    twins[models] = names[ends[:, ::-1].ravel()[closest]]
    return twins
