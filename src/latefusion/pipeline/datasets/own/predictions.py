"""The job that reads stored predictions as the command line does, and lists their items."""

import os
import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from latefusion.errors import FusionWarning, InputError
from latefusion.inputs.predictions import NO_VOTE
from latefusion.io.reading import Loaded, Truth, read_files
from latefusion.io.tables import spelling_key
from latefusion.pipeline import store
from latefusion.pipeline.datasets.download import digest
from latefusion.pipeline.datasets.local import Reference, parse_reference
from latefusion.pipeline.datasets.own.roles import (
    Columns,
    group_column,
    naming_keys,
    part_column,
    parts_of,
    read_options,
    refuse_unused,
    splitting_columns,
    with_keys,
)
from latefusion.pipeline.datasets.prediction_file import write_predictions
from latefusion.pipeline.datasets.source import Item, Settings, Source
from latefusion.pipeline.job import WARNING, log
from latefusion.pipeline.manifest import Part


def list_predictions(
    output: Mapping[str, store.Location], name: str, settings: Settings, record: store.Location
) -> None:
    """Write the "manifest" and the "predictions" of a source whose `record` the fetching job wrote."""
    source = Source.fetched(name, settings, record)
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", FusionWarning)
        loaded = _read(source)
    log.info("%s", loaded.description)
    batch, truth = loaded.predictions, loaded.truth
    assert truth is not None
    if raised:
        log.warning("%s%s", WARNING, " ".join(dict.fromkeys(with_keys(str(one.message)) for one in raised)))
    notes = [_as_note(str(one.message), source) for one in raised if one.category is FusionWarning]
    if unlabelled := int((truth.codes == NO_VOTE).sum()):
        notes.append(f"{unlabelled:,} of the {len(batch):,} items have no true label: fused, but not scored.")
    if truth.n_unpredicted:
        notes.append(
            f"Labelled items that no file of predictions lists are left out: {truth.n_unpredicted:,}."
        )
    classes = [*map(str, batch.layout.classes), *truth.other_classes]
    ids = list(map(str, range(len(batch)))) if loaded.ids is None else loaded.ids.to_pylist()
    labels = [[] if label == NO_VOTE else [label] for label in truth.codes.tolist()]
    columns = {heading: truth.column(heading) or [] for heading in truth.headings}
    grouped_by = group_column(name, settings, columns)
    groups = map(spelling_key, columns[grouped_by]) if grouped_by else [""] * len(ids)
    parts = _parts(source, truth, columns, ids)
    _check_other_files(source, loaded, {"groups": bool(grouped_by), "parts": "test" in parts})
    items = map(Item, ids, [""] * len(ids), labels, parts, groups)
    manifest = source.manifest("predictions", classes, items, settings.get("grouped_by", grouped_by or ""))
    notes = [*filter(None, [settings.get("caveat")]), *dict.fromkeys(notes), *source.notes]
    write_predictions(output["predictions"], batch)
    replace(manifest, notes=notes, checksums=_checksums(source)).write(output["manifest"])


def _parts(source: Source, truth: Truth, columns: Columns, ids: list[str]) -> list[Part]:
    labelled = np.flatnonzero(truth.codes != NO_VOTE)
    parts = np.full(len(ids), "unlabelled")
    parts[labelled] = "pool"
    columns = {heading: [cells[row] for row in labelled.tolist()] for heading, cells in columns.items()}
    if heading := part_column(source.name, source.settings, columns):
        parts[labelled] = parts_of(columns[heading], lambda at: f"{truth.path}, item {ids[labelled[at]]!r}")
    return parts.tolist()


def _check_other_files(source: Source, loaded: Loaded, found: Mapping[str, bool]) -> None:
    options = read_options(source.settings)
    unset = [key for key in found if not found[key] and key not in source.settings]
    read = {*loaded.id_headings, *(loaded.predictions.layout.model_names or ())}
    for path in map(str, source.places.values()):
        if unset and loaded.truth and path != loaded.truth.path:
            columns = splitting_columns(path, options)
            refuse_unused(source.name, path, {key: columns[key] for key in columns if key not in read}, unset)


def _read(source: Source) -> Loaded:
    settings = source.settings
    files = [
        f"{reference.model}={path}" if reference.model else str(path)
        for reference in map(parse_reference, settings["files"])
        for path in _paths(source, reference)
    ]
    truths = _paths(source, parse_reference(settings["truth"])) if "truth" in settings else []
    if len(truths) > 1:
        raise InputError(f"sources.{source.name}.truth matches {len(truths)} files. Name one.")
    truth = str(truths[0]) if truths else None
    options = read_options(settings)
    named = [settings[key] for key in ("groups", "parts") if settings.get(key)]  # they are no models
    options = replace(options, ignore=(*options.ignore, *named))
    with naming_keys(f"sources.{source.name}: "):
        return read_files(files, options, truth=truth, find_truth=truth is None)


def _paths(source: Source, reference: Reference) -> list[Path]:
    return [path for key, path in source.places.items() if key.partition("\t")[0] == reference.key]


def _as_note(warning: str, source: Source) -> str:
    """A note is published, so it drops the folders, and the advice on flags that the log keeps."""
    first, *rest = re.split(r"(?<=\.) ", warning)
    message = " ".join([first, *(sentence for sentence in rest if " --" not in sentence)])
    for folder in sorted({str(path.parent) for path in source.places.values()}, reverse=True):
        message = message.replace(folder + os.sep, "")
    return message


def _checksums(source: Source) -> dict[str, str]:
    found = {}
    for key, path in source.places.items():
        label = path.name if "\t" in key or Path(key).is_absolute() else key
        found[f"{source.name}/{label}"] = digest(path)
    return found
