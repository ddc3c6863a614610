"""`latefusion fuse`."""

from typing import Any

import numpy as np

from latefusion import api
from latefusion.cli.methods import fit_supervised, obstacle, parse_options
from latefusion.cli.terminal import Terminal
from latefusion.errors import InputError
from latefusion.io.messages import counted, warn
from latefusion.io.options import ReadOptions
from latefusion.io.output import STANDARD_OUTPUT, check_outputs, fused_batches, write_table
from latefusion.io.reading import Loaded, read_files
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
    save: str | None,
    load: str | None,
) -> None:
    if load and (method or options or truth or save):
        raise InputError(
            "--load applies a saved model as it is. Drop --method, --option, --truth and --save."
        )
    check_outputs(output, [*files, truth, load], save)
    model = api.load(load) if load else find_method(method or "auto").build(**parse_options(options))
    entry = method_of(model)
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
    batch = loaded.predictions
    terminal.progress(f"Fusing with {entry.name}")
    if not load:
        _fit(model, entry, loaded)
    labels, confidence = model.predict_with_confidence(batch)
    if save:
        model.save(save)
    if output in (None, STANDARD_OUTPUT):
        terminal.end_progress()
    else:
        terminal.progress(f"Writing {output}")
        terminal.note(f"Fused {loaded.summary} with {entry.name} into {output}")
    write_table(output, fused_batches(loaded.ids, labels, confidence))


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
    if truth is None:
        model.fit(batch)
        return
    if truth.n_unpredicted:
        warn(
            f"{truth.path}: no predictions for {counted(truth.n_unpredicted, 'item')}, which the fit leaves "
            "out."
        )
    fit_supervised(model, batch, truth.codes, np.arange(len(batch)))
