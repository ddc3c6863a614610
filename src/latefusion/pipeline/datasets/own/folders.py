"""A user's own images, videos or sounds: one folder a class, under train/ and test/ if the split is fixed."""

import os
import re
import unicodedata
from collections import Counter
from pathlib import Path

from latefusion.errors import InputError
from latefusion.pipeline.datasets import local
from latefusion.pipeline.datasets.media import SUFFIXES
from latefusion.pipeline.datasets.source import Item, Source, part_named, refuse_twins
from latefusion.pipeline.manifest import Manifest, Media, Part

FILES = ()
KINDS: tuple[Media, ...] = ("image", "video", "sound")


def load(source: Source) -> Manifest:
    top = source.places["path"]
    if not top.is_dir():
        raise InputError(
            f"{top} is not a folder. Unpack it, and name the folder that holds one folder a class."
        )
    files = [
        (_name(folder.name, folder), Path(file), part)
        for part, parent in local.split_folders(top) or [("pool", top)]
        for folder in local.subfolders(parent)
        for file in local.walk(folder)
    ]
    by_kind = {kind: [one for one in files if one[1].suffix.lower() in SUFFIXES[kind]] for kind in KINDS}
    if by_kind["image"] and by_kind["video"]:
        raise InputError(
            f"{top} holds both images and videos, such as {by_kind['video'][0][1]}. Keep one kind."
        )
    kind = max(KINDS, key=lambda kind: bool(by_kind[kind]))  # the first that it holds
    found = by_kind[kind]
    classes = sorted({name for name, _, _ in found})
    _check_classes(top, classes, found)
    position = {name: label for label, name in enumerate(classes)}
    if pattern := source.settings.get("groups"):
        grouped_by = "group in the file's name"
        groups = [_group(source, pattern, file) for _, file, _ in found]
    else:
        grouped_by, groups = "subfolder", _subfolders(top, found)
    items = [
        Item(_name(file.relative_to(top).as_posix(), file), file, [position[name]], part, group)
        for (name, file, part), group in zip(found, groups, strict=True)
    ]
    used = {file for _, file, _ in found}
    notes = []
    if unused := [file for file in map(Path, local.walk(top)) if file not in used]:
        example = unused[0].relative_to(top).as_posix()
        notes.append(f"Not used, being no {kind} of a class: {len(unused):,} files, such as {example!r}.")
    return source.manifest(kind, classes, items, grouped_by, notes=notes)


def _subfolders(top: Path, found: list[tuple[str, Path, Part]]) -> list[str]:
    """Each file's group, where the classes are divided into folders, as in ill/patient7/slice1.png."""
    below = [file.relative_to(top).parts[1 if part == "pool" else 2 : -1] for _, file, part in found]
    pairs = {(name, folders[0]) for (name, _, _), folders in zip(found, below, strict=True) if folders}
    counts = Counter(name for name, _ in pairs)
    # One folder in every class, such as images/, divides nothing.
    divided = all(counts[name] for name, _, _ in found) and len(pairs) > len(counts)
    return [folders[0] if divided and folders else "" for folders in below]


def _group(source: Source, pattern: str, file: Path) -> str:
    if not ((match := re.search(pattern, _name(file.name, file))) and match[1]):
        raise InputError(
            f"sources.{source.name}.groups, {pattern}, finds no group in the name of {file}. "
            "Rename the file, or correct the pattern."
        )
    return match[1]


def _name(text: str, path: Path) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"The name of {os.fsencode(path)!r} is not UTF-8. Rename it.") from None
    return unicodedata.normalize("NFC", text)  # Macs store an accent apart from its letter


def _check_classes(top: Path, classes: list[str], found: list[tuple[str, Path, Part]]) -> None:
    # A class may be called train, beside bus and car.
    if len(classes) < 2 or len(set(map(part_named, classes)) - {""}) > 1:
        raise InputError(
            f"{top} has images, videos or sounds in {', '.join(classes) or 'no subfolder'}. It needs one "
            "folder for each of two or more classes, or two folders train and test that hold those."
        )
    trained = {name for name, _, part in found if part != "test"}
    for name in classes:
        if name not in trained:
            raise InputError(
                f"{top} has the class {name!r} under test but not under train. Spell them alike."
            )
    refuse_twins(classes, lambda _: str(top))
