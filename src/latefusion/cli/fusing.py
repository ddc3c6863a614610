"""`latefusion fuse`."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from latefusion import api
from latefusion.atomic import together
from latefusion.cli.fitting import Columns, ask, ask_out_of_fold, fit, obstacle
from latefusion.cli.terminal import Terminal
from latefusion.errors import InputError, warn
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.io import output as tables
from latefusion.io.messages import counted
from latefusion.io.options import ReadOptions
from latefusion.io.reading import Loaded, read_files
from latefusion.methods.table import METHODS, Method, find_method, name_of

SET_BY_FLAGS = ("classes", "missing", "score_type", "task")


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
    out_of_fold: bool,
    details: bool,
    save: str | None,
    load: str | None,
) -> None:
    if load and (method or options or truth or save or out_of_fold):
        raise InputError(
            "--load applies a saved model as it is. Drop --method, --option, --truth, --out-of-fold "
            "and --save."
        )
    tables.check_outputs(output, [*files, truth, load], save)
    if load:
        model = api.load(load)
        entry = find_method(name_of(type(model.method if hasattr(model, "task") else model)))
        reading = _with_saved_task(reading, model, load)
    else:
        entry = find_method(method or ("stacking" if truth or out_of_fold else "auto"))
        model = api.make_estimator(entry.name, reading.task, **_parse_options(options))
    learns = entry.needs_truth and not load
    _refuse_obstacle(entry)
    if (save or load) and not entry.labels_new_items:
        raise InputError(
            f"{entry.name} cannot label new items, so a saved one is of no use. Use auto or hcmf."
        )
    if learns and not (truth or reading.truth_column):
        raise InputError(f"{entry.name} learns from true labels. Give some with --truth or --truth-column.")
    if (truth or out_of_fold) and not learns:
        learners = ", ".join(name for name, line in METHODS.items() if line.needs_truth)
        raise InputError(
            f"{entry.name} does not use --truth or --out-of-fold. Choose a --method that does ({learners}), "
            "or measure accuracy with `latefusion compare`."
        )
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
    wanted = {"probabilities" if probabilities else "label"}
    if details and reading.task != "multilabel":
        wanted |= {"label", "runner_up"}
    columns = ask(model, loaded.predictions, wanted)
    if learns and (probabilities or out_of_fold):
        terminal.progress("Answering for the labelled items out of fold")
        _replace_out_of_fold(columns, model, entry, loaded, wanted)
    elif learns:
        _replace_known(columns, loaded)

    if output in (None, tables.STANDARD_OUTPUT):
        terminal.end_progress()
    else:
        terminal.progress(f"Writing {output}")
        terminal.note(f"Fused with {entry.name} into {output}")
    with together():
        if save:
            model.save(save)
        tables.write_table(output, _batches(columns, model, loaded, details))


def _with_saved_task(reading: ReadOptions, model: Any, path: str) -> ReadOptions:
    task = getattr(model, "task", "multiclass")
    if reading.task not in ("multiclass", task):
        raise InputError(f"{path} was fitted for the task {task}. Drop --task, or fit again.")
    return replace(reading, task=task)


def _refuse_obstacle(entry: Method, batch: Predictions | None = None) -> None:
    if reason := obstacle(entry, batch):
        raise InputError(f"{entry.name} {reason}. Use another --method, such as auto.")


def _fit(model: Any, entry: Method, loaded: Loaded) -> None:
    batch, truth = loaded.predictions, loaded.truth
    _refuse_obstacle(entry, batch)
    if truth is None:
        model.fit(batch)
        return
    if not truth.n_labelled:
        raise InputError(f"{truth.path} has no labels yet. Fill in its column of labels.")
    if truth.n_unpredicted:
        warn(
            f"{truth.path}: no predictions for {counted(truth.n_unpredicted, 'item')}, which the fit leaves "
            "out."
        )
    fit(model, batch, truth)


def _replace_out_of_fold(
    columns: Columns, model: Any, entry: Method, loaded: Loaded, wanted: set[str]
) -> None:
    assert loaded.truth is not None
    try:
        items, held_out = ask_out_of_fold(model, loaded.predictions, loaded.truth, wanted, stratified=False)
    except InputError as error:
        raise InputError(
            f"{entry.name} cannot answer out of fold for the items of {loaded.truth.path}: {error} "
            "Label more, or drop --probabilities and --out-of-fold."
        ) from None
    for name, column in columns.items():
        column[items] = held_out[name]


def _replace_known(columns: Columns, loaded: Loaded) -> None:
    """A known label comes out as given, with no doubt and no runner-up."""
    assert loaded.truth is not None
    known = loaded.truth.codes != NO_VOTE
    given = {
        "label": loaded.truth.codes[known],
        "confidence": 1,
        "runner_up": NO_VOTE,
        "runner_up_confidence": 0,
    }
    for name, column in columns.items():
        column[known] = given[name]


def _batches(columns: Columns, model: Any, loaded: Loaded, details: bool) -> Iterator[pa.RecordBatch]:
    batch, others = loaded.predictions, loaded.truth.other_classes if loaded.truth else ()
    names, n_votes = np.array([*batch.layout.classes, *others, None], object), batch.item_votes()
    if unvoted := int((n_votes == 0).sum()):
        warn(f"Nobody voted on {counted(unvoted, 'item')}, so no answer is made up there.")
    extra = {"votes": n_votes} if details else {}
    if "runner_up" in columns:
        extra["runner_up"] = names[columns["runner_up"]]
        extra["runner_up_confidence"] = columns["runner_up_confidence"]
    if "probabilities" in columns:
        return tables.probability_batches(loaded, columns["probabilities"], model.classes_, details=extra)
    labels = columns["label"]
    if labels.ndim == 2:
        flags = np.where(labels == NO_VOTE, np.nan, labels)
        return tables.multilabel_batches(loaded, flags, model.classes_, details=extra)
    return tables.fused_batches(loaded.ids, names[labels], columns["confidence"], details=extra)


def _parse_options(pairs: Iterable[str]) -> dict[str, Any]:
    """NAME=VALUE pairs. A value is a number, true, false, none, JSON or a list such as 1,2, and else text."""
    options = {}
    for pair in pairs:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not equals or not name:
            raise InputError(f"--option takes NAME=VALUE, such as max_iter=500, not {pair!r}.")
        if (name := name.replace("-", "_")) in SET_BY_FLAGS:
            raise InputError(f"Pass --{name.replace('_', '-')}, not --option {name}.")
        options[name] = _value(text)
    return options


def _value(text: str) -> Any:
    words = {"true": True, "false": False, "none": None}
    for read in (lambda text: words[text.lower()], int, float, json.loads, _numbers):
        try:
            return read(text)
        except (KeyError, ValueError):
            continue
    return text


def _numbers(text: str) -> list[float]:
    return [int(part) if part.strip().isdecimal() else float(part) for part in text.split(",")]
