"""Each method on each set of an ensemble's members, and each member alone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from latefusion.arrays import Array, Ints
from latefusion.errors import InputError, unknown_name
from latefusion.evaluation.repeated_splits import Marks
from latefusion.folds import draw_folds
from latefusion.inputs.parsing import parse
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.datasets.prediction_file import read_predictions
from latefusion.pipeline.fusion.estimators import MethodSettings, learns
from latefusion.pipeline.fusion.running import UNKNOWN, NotApplicable, Task, try_method
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.store import Location, read_arrays

NOISY_COPY = "noisy copy"  # the name of a simulated bad classifier
HALVES = "needs true labels, so each half of the items is labelled by a fit that saw only the other half's."


@dataclass(frozen=True)
class Members:
    names: list[str]
    outputs: Array  # scores (n, m, C), or class positions (n, m)

    def predictions(self, names: list[str], n_classes: int) -> Predictions:
        chosen = self.outputs[:, [self.names.index(name) for name in names]]
        return parse(chosen, classes=range(n_classes), missing=NO_VOTE, check=False)


def measure(
    output: Location,
    *,
    manifest: Location,
    run: dict[str, Any],
    methods: Mapping[str, MethodSettings],
    with_members: bool,
    seed: int,
    predictions: Location | None = None,
    split: Location = "",
    logits: Mapping[str, Location] | None = None,
) -> None:
    """The frame `errors`: of stored `predictions` on all labelled items, or of `logits` on the test items."""
    listed = Manifest.read(manifest)
    items = Split.read(split).test if logits else np.arange(len(listed))
    items = items[listed.single_labels()[items] >= 0]
    members = (
        _stored(predictions, items) if predictions else _computed(logits or {}, items, listed, run["name"])
    )
    truth, codes = listed.single_labels()[items], listed.group_codes()
    groups = None if codes is None else codes[items]
    n_classes = members.outputs.shape[2] if members.outputs.ndim == 3 else len(listed.classes)
    title, strongest, bad = run.get("title", run["name"]), run.get("strongest", []), run.get("bad", {})
    bad_name, notes = bad.get("model", NOISY_COPY if bad else None), []
    if "noisy_copy" in bad:
        members = _with_noisy_copy(members, bad["noisy_copy"], n_classes, seed)
        notes.append(
            f"{title}: the bad classifier is simulated, as a copy of {members.names[0]} with "
            f"{bad['noisy_copy']:.0%} of its answers moved to a random other class."
        )
    for name in {*strongest, bad_name} - {*members.names, None}:
        raise InputError(f"Ensemble {run['name']}: {unknown_name('model', name, members.names)}")
    good = [name for name in members.names if name != bad_name]
    others = [name for name in good if name not in strongest]
    sets = {
        "without_strongest": others if strongest else [],
        "all": good,
        "with_bad": members.names if bad else [],
    }
    if strongest:
        notes.append(f"{title}: in the role of the paper's ResNeXt, {' and '.join(strongest)}.")

    votes = members.predictions(members.names, n_classes).votes
    if (votes == NO_VOTE).any():
        notes.append(f"{title}: where a single model has no vote, that counts as its error.")
    labels = {("alone", name): votes[:, index] for index, name in enumerate(members.names)}
    batches = {kept: members.predictions(names, n_classes) for kept, names in sets.items() if names}
    fused = {}
    for name, method in methods.items():
        try:
            fused[name] = {kept: _labels(method, batches[kept], truth, groups, seed) for kept in batches}
        except NotApplicable as reason:
            notes.append(f"{title}: {name} does not apply. {reason}")
        else:
            notes += [f"{title}: {name} {HALVES}"] if learns(method) else []
    labels |= {(kept, name): fused[name][kept] for kept in batches for name in fused}
    marks = {
        row: Marks([np.arange(len(truth))], [found == truth], None if groups is None else [groups])
        for row, found in labels.items()
    }
    best_of = {"without_strongest": strongest, "all": good}
    rows = []
    for (kept, name), marked in marks.items():
        role = "bad" if name == bad_name else "strongest" if name in strongest else "member"
        row: dict[str, Any] = {
            "members": kept,
            "method": name,
            "role": role if kept == "alone" else "fused",
        }
        if kept != "alone":
            # The rival is picked by test accuracy, which only makes the claim harder to meet.
            rivals = [("alone", model) for model in best_of.get(kept, [])] or [("all", name)]
            rival = max(rivals, key=lambda key: marks[key].accuracies)
            row |= {"against": " ".join(rival).removeprefix("alone "), **marked.against(marks[rival])}
        if kept != "alone" or with_members:
            rows.append({"ensemble": run["name"], **row, **marked.summary()})
    frame = pd.DataFrame(rows).drop(columns=["spread", "repeats"], errors="ignore")
    Measurement({"errors": frame.assign(title=title, dataset=run["dataset"])}, notes).write(output)


def _labels(
    settings: MethodSettings, batch: Predictions, truth: Ints, groups: Ints | None, seed: int
) -> Ints:
    """There are no training items here, so a method that learns labels each half from the other's truth."""

    def labels(known: Ints) -> Ints:
        return try_method(settings, Task(batch, known, batch, groups=groups, labels_only=True)).labels

    if not learns(settings):
        return labels(np.full(len(truth), UNKNOWN))
    halves = draw_folds(truth, 2, np.random.default_rng(seed), groups)
    known = np.where(truth < batch.n_classes, truth, UNKNOWN)  # no method can learn a class that models lack
    first, second = (labels(np.where(halves == half, UNKNOWN, known)) for half in (0, 1))
    return np.where(halves == 0, first, second)


def _with_noisy_copy(members: Members, share: float, n_classes: int, seed: int) -> Members:
    rng = np.random.default_rng(seed)
    first = members.outputs[:, 0]
    shifts = np.where(rng.random(len(first)) < share, rng.integers(1, n_classes, len(first)), 0)
    if first.ndim == 1:
        copy = np.where(first == NO_VOTE, NO_VOTE, (first + shifts) % n_classes)
    else:
        copy = np.take_along_axis(first, (np.arange(n_classes) - shifts[:, None]) % n_classes, axis=1)
    outputs = np.concatenate([members.outputs, copy[:, None]], axis=1)
    return replace(members, names=[*members.names, NOISY_COPY], outputs=outputs)


def _computed(logits: Mapping[str, Location], items: Ints, manifest: Manifest, name: str) -> Members:
    outputs = {network: read_arrays(path, "features")["values"][items] for network, path in logits.items()}
    for network, values in outputs.items():
        if values.shape[1] != len(manifest.classes):
            raise InputError(
                f"{network} scores {values.shape[1]} classes, not {len(manifest.classes)}. "
                f"List in ensemble {name} only networks that were trained on {manifest.name}."
            )
    return Members(list(outputs), np.stack(list(outputs.values()), axis=1))


def _stored(path: Location, items: Ints) -> Members:
    batch = read_predictions(path)[items].dense()
    outputs = batch.scores() if batch.has_scores else batch.votes.astype(np.intp)
    return Members(list(batch.layout.model_names or ()), outputs)
