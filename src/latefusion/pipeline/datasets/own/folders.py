"""A user's own images or videos: one folder a class, under train/ and test/ if the split is fixed."""

import os
import unicodedata
from pathlib import Path

from latefusion.errors import InputError
from latefusion.pipeline.datasets import local
from latefusion.pipeline.datasets.source import Item, Source
from latefusion.pipeline.manifest import Manifest, Part

FILES = ()
IMAGES = {
    ".jpg",
    ".jpeg",
    ".jpe",
    ".jfif",
    ".png",
    ".gif",
    ".bmp",
    ".tif",
    ".tiff",
    ".webp",
    ".ppm",
    ".pgm",
    ".jp2",
}
VIDEOS = {".avi", ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv"}


def load(source: Source) -> Manifest:
    top = source.places["path"]
    if not top.is_dir():
        raise InputError(
            f"{top} is not a folder. Unpack it, and name the folder that holds one folder a class."
        )
    parts: dict[Part, Path] = local.split_folders(top) or {"pool": top}
    found = [
        (_name(folder.name, folder), Path(file), part)
        for part, parent in parts.items()
        for folder in local.subfolders(parent)
        for file in local.walk(folder)
        if Path(file).suffix.lower() in IMAGES | VIDEOS
    ]
    classes = sorted({name for name, _, _ in found})
    _check_classes(top, classes, found)
    position = {name: label for label, name in enumerate(classes)}
    items = [
        Item(_name(file.relative_to(top).as_posix(), file), file, [position[name]], part)
        for name, file, part in found
    ]
    videos = [file for _, file, _ in found if file.suffix.lower() in VIDEOS]
    if 0 < len(videos) < len(found):
        raise InputError(f"{top} holds both images and videos, such as {videos[0]}. Keep one kind.")
    used = {str(item.path) for item in items}
    unused = [Path(file).relative_to(top).as_posix() for file in local.walk(top) if file.path not in used]
    notes = (
        [f"Not used, being no image or video of a class: {len(unused):,} files, such as {unused[0]!r}."]
        if unused
        else []
    )
    return source.manifest("video" if videos else "image", classes, items, notes=notes)


def _name(text: str, path: Path) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"The name of {os.fsencode(path)!r} is not UTF-8. Rename it.") from None
    return unicodedata.normalize("NFC", text)  # Macs store an accent apart from its letter


def _check_classes(top: Path, classes: list[str], found: list[tuple[str, Path, Part]]) -> None:
    if len(classes) < 2 or (
        "train" in map(str.lower, classes) and {"val", "valid", "validation"} & set(map(str.lower, classes))
    ):
        raise InputError(
            f"{top} has images or videos in {', '.join(classes) or 'no subfolder'}. It needs one folder for "
            "each of two or more classes, or two folders train and test that hold those."
        )
    trained = {name for name, _, part in found if part != "test"}
    for name in classes:
        if name not in trained:
            raise InputError(
                f"{top} has the class {name!r} under test but not under train. Spell them alike."
            )
