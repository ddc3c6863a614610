"""The job that reads stored predictions as the command line does, and lists their items."""

import hashlib
import os
import re
import warnings
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from latefusion.errors import FusionWarning, InputError
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.io.options import ReadOptions
from latefusion.io.reading import Loaded, read_files
from latefusion.pipeline import store
from latefusion.pipeline.datasets.prediction_sources import Reference, parse_reference
from latefusion.pipeline.datasets.source import Item, Settings, Source
from latefusion.pipeline.job import WARNING, log
from latefusion.pipeline.manifest import Manifest

NAMED_DELIMITERS = {"tab": "\t", "space": " "}


def list_predictions(name: str, settings: Settings, record: store.Location) -> tuple[Manifest, Predictions]:
    """The manifest and the predictions of a source whose `record` the fetching job wrote."""
    source = Source.fetched(name, settings, record)
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", FusionWarning)
        loaded = _read(source)
    log.info("%s", loaded.description)
    batch, truth = loaded.predictions, loaded.truth
    assert truth is not None
    if raised:
        log.warning("%s%s", WARNING, " ".join(dict.fromkeys(str(one.message) for one in raised)))
    notes = [_as_note(str(one.message), source) for one in raised if one.category is FusionWarning]
    if unlabelled := int((truth.codes == NO_VOTE).sum()):
        notes.append(f"{unlabelled:,} of the {len(batch):,} items have no true label: fused, but not scored.")
    if truth.n_unpredicted:
        notes.append(
            f"Labelled items that no file of predictions lists are left out: {truth.n_unpredicted:,}."
        )
    classes = [*map(str, batch.layout.classes), *truth.other_classes]
    ids = map(str, range(len(batch))) if loaded.ids is None else loaded.ids.to_pylist()
    items = [
        Item(item, "", [], "unlabelled") if label == NO_VOTE else Item(item, "", [label], "pool")
        for item, label in zip(ids, truth.codes.tolist(), strict=True)
    ]
    manifest = source.manifest("predictions", classes, items)
    notes = [*filter(None, [settings.get("caveat")]), *dict.fromkeys(notes), *source.notes]
    return replace(manifest, notes=notes, checksums=_checksums(source)), batch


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
    try:
        return read_files(files, _options(settings), truth=truth, find_truth=truth is None)
    except InputError as error:
        keys = " In the config, flags are keys of the source: --truth-column is truth_column."
        raise InputError(f"sources.{source.name}: {error}{keys if ' --' in str(error) else ''}") from None


def _paths(source: Source, reference: Reference) -> list[Path]:
    return [path for key, path in source.places.items() if key.partition("\t")[0] == reference.key]


def _options(settings: Settings) -> ReadOptions:
    """YAML turns the class 1 into a number, where the command line has text."""
    given: dict[str, Any] = {}
    for key, default in ((field.name, field.default) for field in fields(ReadOptions)):
        if isinstance(value := settings.get(key), list):
            given[key] = tuple(map(str, value))
        elif value is not None:
            given[key] = (str(value),) if default == () else value
    if given.get("delimiter") in NAMED_DELIMITERS:
        given["delimiter"] = NAMED_DELIMITERS[given["delimiter"]]
    return ReadOptions(**given)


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
        with path.open("rb") as file:
            label = path.name if "\t" in key or Path(key).is_absolute() else key
            found[f"{source.name}/{label}"] = hashlib.file_digest(file, "sha256").hexdigest()
    return found
