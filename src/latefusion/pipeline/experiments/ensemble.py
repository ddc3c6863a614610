"""Table VII: strong networks fused with and without the strongest, and with a bad one added."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from latefusion.arrays import Array, Ints
from latefusion.errors import DAMAGE, InputError, unknown_name
from latefusion.evaluation.repeated_splits import Marks
from latefusion.inputs.parsing import parse
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.methods.asf import ASF
from latefusion.methods.auto import Auto
from latefusion.methods.hcmf import HCMF
from latefusion.methods.table import method_of
from latefusion.methods.vote import MajorityVote
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import Measurement, dataset_notes
from latefusion.pipeline.store import read_arrays

NOISY_COPY = "noisy copy"


@dataclass(frozen=True)
class Members:
    names: list[str]
    outputs: Array  # scores (n, m, C), or class positions (n, m)

    def predictions(self, names: list[str], n_classes: int) -> Predictions:
        chosen = self.outputs[:, [self.names.index(name) for name in names]]
        return parse(chosen, classes=range(n_classes), missing=NO_VOTE)


def measure_ensemble(files: Any, settings: dict[str, Any], *, seed: int) -> Measurement:
    """The frame `errors`: a row for each member alone, and for each method on each set of members."""
    members, truth, notes = (
        _stored(settings["predictions"]) if "predictions" in settings else _computed(files, settings)
    )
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

    labels = _fuse(members, {name: names for name, names in sets.items() if names}, n_classes)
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
        rows.append(row | marked.summary())
    frame = pd.DataFrame(rows).drop(columns=["spread", "repeats"])
    frame.insert(0, "ensemble", settings["name"])
    return Measurement({"errors": frame.assign(title=title, dataset=settings["dataset"])}, notes)


def _fuse(members: Members, sets: dict[str, list[str]], n_classes: int) -> dict[tuple[str, str], Ints]:
    votes = members.predictions(members.names, n_classes).votes
    labels = {("alone", name): votes[:, index] for index, name in enumerate(members.names)}
    for group, names in sets.items():
        batch = members.predictions(names, n_classes)
        for model in (MajorityVote(), ASF(), HCMF(), Auto()):
            if batch.has_scores or not method_of(model).needs_scores:
                labels[group, method_of(model).name] = model.fit_predict(batch)
    return labels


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
