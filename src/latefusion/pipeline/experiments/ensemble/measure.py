"""Each method on each set of an ensemble's members, and each member alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from latefusion.arrays import Ints
from latefusion.errors import InputError, unknown_name
from latefusion.folds import draw_folds
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions
from latefusion.inputs.scores import from_scores
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.datasets.prediction_file import read_predictions
from latefusion.pipeline.fusion.estimators import MethodSettings, learns
from latefusion.pipeline.fusion.evaluator import marks_of
from latefusion.pipeline.fusion.running import UNKNOWN, NotApplicable, Task, try_method
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.store import Location, read_arrays

NOISY_COPY = "noisy copy"  # the name of a simulated bad classifier
HALVES = "needs true labels, so in an ensemble each half is labelled by a fit that saw only the other half's."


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
    if predictions:
        members = read_predictions(predictions)[items].dense()
    else:
        members = _computed(logits or {}, items, listed, run["name"])
    names = list(members.layout.model_names or ())
    truth, codes = listed.single_labels()[items], listed.group_codes()
    groups = None if codes is None else codes[items]
    title, strongest, bad = run.get("title", run["name"]), run.get("strongest", []), run.get("bad", {})
    bad_name, notes = bad.get("model", NOISY_COPY if bad else None), []
    if "noisy_copy" in bad:
        members, names = _with_noisy_copy(members, names, bad["noisy_copy"], seed), [*names, NOISY_COPY]
        notes.append(
            f"{title}: the bad classifier is simulated, as a copy of {names[0]} with "
            f"{bad['noisy_copy']:.0%} of its answers moved to a random other class."
        )
    for name in {*strongest, bad_name} - {*names, None}:
        raise InputError(f"Ensemble {run['name']}: {unknown_name('model', name, names)}")
    good = [name for name in names if name != bad_name]
    others = [name for name in good if name not in strongest]
    sets = {"without_strongest": others if strongest else [], "all": good, "with_bad": names if bad else []}
    if strongest:
        notes.append(f"{title}: in the role of the paper's ResNeXt, {' and '.join(strongest)}.")

    votes = members.votes
    if (votes == NO_VOTE).any():
        notes.append(f"{title}: where a single model has no vote, that counts as its error.")
    labels = {("alone", name): votes[:, index] for index, name in enumerate(names)}
    batches = {
        kept: _of_models(members, [*map(names.index, some)], some) for kept, some in sets.items() if some
    }
    fused, method_notes = {}, {}
    for name, method in methods.items():
        try:
            fused[name] = {kept: _labels(method, batches[kept], truth, groups, seed) for kept in batches}
        except NotApplicable as reason:
            method_notes[name] = f"does not apply to {title}. {reason}"
        else:
            method_notes |= {name: HALVES} if learns(method) else {}
    labels |= {(kept, name): fused[name][kept] for kept in batches for name in fused}
    marks = {row: marks_of(found, truth, groups) for row, found in labels.items()}
    best_of = {"without_strongest": strongest, "all": good}
    rows = []
    for (kept, name), marked in marks.items():
        row = {"ensemble": run["name"], "members": kept, "method": name}
        if kept != "alone":
            # The rival is picked by test accuracy, which only makes the claim harder to meet.
            rivals = [("alone", model) for model in best_of.get(kept, [])] or [("all", name)]
            rival = max(rivals, key=lambda key: marks[key].accuracies)
            against = {"against": " ".join(rival).removeprefix("alone "), **marked.against(marks[rival])}
            rows.append({**row, "role": "fused", **against, **marked.summary()})
        elif with_members:
            role = "bad" if name == bad_name else "strongest" if name in strongest else "member"
            rows.append({**row, "role": role, **marked.summary()})
    errors = pd.DataFrame(rows).assign(title=title, dataset=run["dataset"])
    errors = errors.drop(columns=["spread", "repeats"], errors="ignore")
    Measurement({"errors": errors}, notes, method_notes).write(output)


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


def _of_models(batch: Predictions, models: list[int], names: list[str]) -> Predictions:
    layout = Layout(
        batch.layout.kind, batch.layout.classes, batch.layout.is_probability[models], tuple(names)
    )
    scores = None if batch.raw_scores is None else batch.raw_scores[:, models]
    return Predictions(layout, batch.votes[:, models], scores)


def _with_noisy_copy(batch: Predictions, names: list[str], share: float, seed: int) -> Predictions:
    rng, n_classes = np.random.default_rng(seed), batch.n_classes
    shifts = np.where(rng.random(len(batch)) < share, rng.integers(1, n_classes, len(batch)), 0)
    batch = _of_models(batch, [*range(batch.n_models), 0], [*names, NOISY_COPY])
    first = batch.votes[:, 0]
    batch.votes[:, -1] = np.where(first == NO_VOTE, NO_VOTE, (first + shifts) % n_classes)
    if batch.raw_scores is not None:
        moved = (np.arange(n_classes) - shifts[:, None]) % n_classes
        batch.raw_scores[:, -1] = np.take_along_axis(batch.raw_scores[:, 0], moved, axis=1)
    return batch


def _computed(logits: Mapping[str, Location], items: Ints, manifest: Manifest, name: str) -> Predictions:
    outputs = {network: read_arrays(path, "features")["values"][items] for network, path in logits.items()}
    for network, values in outputs.items():
        if values.shape[1] != len(manifest.classes):
            raise InputError(
                f"{network} scores {values.shape[1]} classes, not {len(manifest.classes)}. "
                f"List in ensemble {name} only networks that were trained on {manifest.name}."
            )
    return from_scores(np.stack(list(outputs.values()), axis=1), None, tuple(outputs))
