"""`latefusion fuse`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from latefusion import api
from latefusion.arrays import Array
from latefusion.cli.methods import obstacle, parse_options, true_labels
from latefusion.cli.terminal import Terminal
from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE
from latefusion.io import output as tables
from latefusion.io.messages import counted, listed, warn
from latefusion.io.options import ReadOptions
from latefusion.io.reading import Loaded, Truth, read_files
from latefusion.methods.table import METHODS, Method, find_method, method_of


def run(
    terminal: Terminal,
    *,
    files: tuple[str, ...],
    reading: ReadOptions,
    output: str | None,
    method: str | None,
    options: tuple[str, ...],
    truth: str | None,
    probabilities: bool,
    save: str | None,
    load: str | None,
) -> None:
    if load and (method or options or truth or save):
        raise InputError(
            "--load applies a saved model as it is. Drop --method, --option, --truth and --save."
        )
    tables.check_outputs(output, [*files, truth, load], save)
    if load:
        model = api.load(load)
        entry = method_of(model.method if hasattr(model, "task") else model)
        reading = _with_saved_task(reading, model, load)
    else:
        entry = find_method(method or ("stacking" if truth else "auto"))
        model = api.make_estimator(entry.name, reading.task, **parse_options(options))
    learns = entry.needs_truth and not load
    _check_request(entry, reusing=bool(save or load), learns=learns, truth=truth, column=reading.truth_column)
    loaded = read_files(
        files,
        reading,
        truth=truth,
        find_truth=learns,
        fitted=model.layout_ if load else None,
        progress=terminal.progress,
    )
    terminal.note(loaded.description)
    if reading.truth_column and not (method or load or learns):
        terminal.note(f"Left out {reading.truth_column!r}. To learn from it, add --method stacking.")
    terminal.progress(f"Fusing with {entry.name}")
    if not load:
        _fit(model, entry, loaded)
    answer = _several_labels if reading.task == "multilabel" else _one_label
    batches = answer(model, loaded, probabilities)
    if save:
        model.save(save)
    if output in (None, tables.STANDARD_OUTPUT):
        terminal.end_progress()
    else:
        terminal.progress(f"Writing {output}")
        terminal.note(f"Fused with {entry.name} into {output}")
    tables.write_table(output, batches)


def _with_saved_task(reading: ReadOptions, model: Any, path: str) -> ReadOptions:
    task = getattr(model, "task", "multiclass")
    if reading.task not in ("multiclass", task):
        raise InputError(f"{path} was fitted for the task {task}. Drop --task, or fit again.")
    return replace(reading, task=task)


def _check_request(
    entry: Method, *, reusing: bool, learns: bool, truth: str | None, column: str | None
) -> None:
    if reason := obstacle(entry):
        raise InputError(f"{entry.name} {reason}. Use another --method, such as auto.")
    if reusing and not entry.labels_new_items:
        raise InputError(
            f"{entry.name} cannot label new items, so a saved one is of no use. Use auto or hcmf."
        )
    if learns and not (truth or column):
        raise InputError(f"{entry.name} learns from true labels. Give some with --truth or --truth-column.")
    if truth and not learns:
        learners = ", ".join(name for name, method in METHODS.items() if method.needs_truth)
        raise InputError(
            f"{entry.name} does not use --truth. Choose a --method that does ({learners}), or measure "
            "accuracy with `latefusion compare`."
        )


def _fit(model: Any, entry: Method, loaded: Loaded) -> None:
    batch, truth = loaded.predictions, loaded.truth
    if reason := obstacle(entry, batch):
        raise InputError(f"{entry.name} {reason}. Use another --method, such as auto.")
    if truth is not None and truth.n_unpredicted:
        warn(
            f"{truth.path}: no predictions for {counted(truth.n_unpredicted, 'item')}, which the fit leaves "
            "out."
        )
    model.fit(batch, None if truth is None else true_labels(batch, truth.codes))


def _one_label(model: Any, loaded: Loaded, probabilities: bool) -> Iterator[pa.RecordBatch]:
    """A known label comes out as given, with probability one."""
    batch, truth = loaded.predictions, loaded.truth
    if probabilities:
        fused = model.predict_proba(batch)
        if truth is not None:
            known = np.flatnonzero((truth.codes != NO_VOTE) & (truth.codes < batch.n_classes))
            _warn_of_contradictions(loaded, truth, known[fused[known].argmax(axis=1) != truth.codes[known]])
            fused[known] = 0
            fused[known, truth.codes[known]] = 1
        return tables.probability_batches(loaded, fused, model.classes_)
    labels, confidence = model.predict_with_confidence(batch)
    if truth is not None:
        known = np.flatnonzero(truth.codes != NO_VOTE)
        given = np.array([*batch.layout.classes, *truth.other_classes], object)[truth.codes[known]]
        _warn_of_contradictions(loaded, truth, known[labels[known] != given])
        labels = labels.astype(object)
        labels[known], confidence[known] = given, 1
    return tables.fused_batches(loaded.ids, labels, confidence)


def _several_labels(model: Any, loaded: Loaded, probabilities: bool) -> Iterator[pa.RecordBatch]:
    fused = (model.predict_proba if probabilities else model.predict)(loaded.predictions)
    if (truth := loaded.truth) is not None:
        known = truth.codes != NO_VOTE
        _warn_of_contradictions(
            loaded, truth, np.flatnonzero((known & ((fused > 0.5) != truth.codes)).any(axis=1))
        )
        fused[known] = truth.codes[known]
    write = tables.probability_batches if probabilities else tables.multilabel_batches
    return write(loaded, fused, model.classes_)


def _warn_of_contradictions(loaded: Loaded, truth: Truth, items: Array) -> None:
    """`items` have a fused label that is not their known one. One with no vote contradicts nothing."""
    items = items[loaded.predictions.item_votes()[items] > 0]
    if len(items):
        names = map(str, items.tolist() if loaded.ids is None else loaded.ids.take(items).to_pylist())
        warn(
            f"The models contradict {counted(len(items), 'true label')} of {truth.path}, written as given: "
            f"the item{'s' * (len(items) > 1)} {listed(names)}. If a label may be a slip, check it."
        )
