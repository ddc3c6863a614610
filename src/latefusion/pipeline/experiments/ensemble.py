"""Table VII: strong networks fused with and without the strongest, and with a bad one added."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from latefusion.arrays import Array, Ints
from latefusion.errors import DAMAGE, InputError, unknown_name
from latefusion.evaluation.repeated_splits import Marks
from latefusion.folds import draw_folds
from latefusion.inputs.parsing import parse
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.datasets.prediction_file import read_predictions
from latefusion.pipeline.fusion.running import (
    UNKNOWN,
    Fused,
    NotApplicable,
    Task,
    run_added_method,
    run_method,
)
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import NOISY_COPY, Measurement, dataset_notes
from latefusion.pipeline.planning.method_settings import MethodSettings, learns
from latefusion.pipeline.store import read_arrays

HALVES = "needs true labels, so each half of the items is labelled by a fit that saw only the other half's."


@dataclass(frozen=True)
class Members:
    names: list[str]
    outputs: Array  # scores (n, m, C), or class positions (n, m)

    def predictions(self, names: list[str], n_classes: int) -> Predictions:
        chosen = self.outputs[:, [self.names.index(name) for name in names]]
        return parse(chosen, classes=range(n_classes), missing=NO_VOTE, check=False)


def measure_ensemble(
    files: Any,
    settings: dict[str, Any],
    methods: dict[str, MethodSettings],
    *,
    seed: int,
    added: bool = False,
) -> Measurement:
    """The frame `errors`: a row for each method on each set of members, and for each member alone.

    A method that is `added` to the paper's rows gets only its own rows and notes.
    """
    if "predictions" in settings:
        members, truth, notes = _stored(settings["predictions"])
    else:
        members, truth, notes = _computed(files, settings) if "networks" in settings else _of_source(files)
    outputs = members.outputs
    n_classes = outputs.shape[2] if outputs.ndim == 3 else int(max(outputs.max(), truth.max())) + 1
    title = settings.get("title", settings["name"])
    strongest, bad = settings.get("strongest", []), settings.get("bad", {})
    bad_name = bad.get("model", NOISY_COPY if bad else None)
    if "noisy_copy" in bad:
        members = _with_noisy_copy(members, bad["noisy_copy"], n_classes, seed)
        notes.append(
            f"{title}: the bad classifier is simulated, as a copy of {members.names[0]} with "
            f"{bad['noisy_copy']:.0%} of its answers moved to a random other class."
        )
    for name in {*strongest, bad_name} - {*members.names, None}:
        raise InputError(f"Ensemble {settings['name']}: {unknown_name('model', name, members.names)}")
    good = [name for name in members.names if name != bad_name]
    others = [name for name in good if name not in strongest]
    sets = {
        "without_strongest": others if strongest else [],
        "all": good,
        "with_bad": members.names if bad else [],
    }
    if strongest:
        notes.append(f"{title}: in the role of the paper's ResNeXt, {' and '.join(strongest)}.")
    if "credit" in settings:
        notes.append(f"{title}: {settings['credit']}")

    votes = members.predictions(members.names, n_classes).votes
    if (votes == NO_VOTE).any():
        notes.append(f"{title}: where a single model has no vote, that counts as its error.")
    labels = {("alone", name): votes[:, index] for index, name in enumerate(members.names)}
    notes = [] if added else notes
    batches = {group: members.predictions(names, n_classes) for group, names in sets.items() if names}
    run, fused = run_added_method if added else run_method, {}
    for name, method in methods.items():
        try:
            fused[name] = {group: _labels(run, method, batches[group], truth, seed) for group in batches}
        except NotApplicable as reason:
            notes.append(f"{title}: {name} does not apply. {reason}")
        else:
            notes += [f"{title}: {name} {HALVES}"] if learns(method) else []
    labels |= {(group, name): fused[name][group] for group in batches for name in fused}
    marks = {row: Marks([np.arange(len(truth))], [found == truth]) for row, found in labels.items()}
    best_of = {"without_strongest": strongest, "all": good}
    rows = []
    for (group, name), marked in marks.items():
        role = "bad" if name == bad_name else "strongest" if name in strongest else "member"
        row: dict[str, Any] = {
            "members": group,
            "method": name,
            "role": role if group == "alone" else "fused",
        }
        if group != "alone":
            # The rival is picked by test accuracy, which only makes the claim harder to meet.
            rivals = [("alone", model) for model in best_of.get(group, [])] or [("all", name)]
            rival = max(rivals, key=lambda key: marks[key].accuracies)
            row |= {"against": " ".join(rival).removeprefix("alone "), **marked.against(marks[rival])}
        if group != "alone" or not added:
            rows.append({"ensemble": settings["name"], **row, **marked.summary()})
    frame = pd.DataFrame(rows).drop(columns=["spread", "repeats"], errors="ignore")
    frames = {"errors": frame.assign(title=title, dataset=settings["dataset"])}
    return Measurement(frames, notes)


def _labels(
    run: Callable[..., Fused], settings: MethodSettings, batch: Predictions, truth: Ints, seed: int
) -> Ints:
    """There are no training items here, so a method that learns labels each half from the other's truth."""
    if not learns(settings):
        return run(settings, Task(batch, np.full(len(truth), UNKNOWN), batch)).labels
    halves = draw_folds(truth, 2, np.random.default_rng(seed))
    known = np.where(truth < batch.n_classes, truth, UNKNOWN)  # no method can learn a class that models lack
    first, second = (
        run(settings, Task(batch, np.where(halves == half, UNKNOWN, known), batch)).labels for half in (0, 1)
    )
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


def _computed(files: Any, settings: dict[str, Any]) -> tuple[Members, Ints, list[str]]:
    manifest, test = Manifest.read(files.manifest), Split.read(files.split).test
    logits = [read_arrays(path, "features")["values"][test] for path in files.logits]
    for network, values in zip(settings["networks"], logits, strict=True):
        if values.shape[1] != len(manifest.classes):
            raise InputError(
                f"{network} scores {values.shape[1]} classes, not {len(manifest.classes)}. "
                f"List in ensemble {settings['name']} only networks that were trained on {manifest.name}."
            )
    members = Members(settings["networks"], np.stack(logits, axis=1))
    return members, manifest.single_labels()[test], dataset_notes(manifest)


def _of_source(files: Any) -> tuple[Members, Ints, list[str]]:
    """The models of a source of stored predictions, on the items that have a true label."""
    manifest = Manifest.read(files.manifest)
    truth = manifest.single_labels()
    batch = read_predictions(files.predictions)[truth >= 0].dense()
    names = list(batch.layout.model_names or ())
    outputs = batch.scores() if batch.has_scores else batch.votes.astype(np.intp)
    return Members(names, outputs), truth[truth >= 0], dataset_notes(manifest)


def _stored(path: str) -> tuple[Members, Ints, list[str]]:
    if not Path(path).is_file():
        raise InputError(f"The stored predictions {path} do not exist. Put them there, or correct the path.")
    try:
        with np.load(path, allow_pickle=False) as arrays:
            outputs = arrays["scores" if "scores" in arrays else "labels"]
            names, truth = arrays["models"].astype(str).tolist(), arrays["truth"]
        positions = [truth, outputs] if outputs.ndim == 2 else [truth]
        if outputs.shape[:2] != (len(truth), len(set(names))) or any(
            a.dtype.kind not in "iu" for a in positions
        ):
            raise ValueError
    except DAMAGE:
        raise InputError(
            f"{path} must be an .npz with `truth` (n class positions), `models` (m distinct names), and "
            "`scores` (n, m, C) or `labels` (n, m; -1 for no vote). Save it so with numpy.savez."
        ) from None
    return Members(names, outputs), truth, []
