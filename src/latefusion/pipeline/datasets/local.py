"""Finding copies of a dataset on this machine, and noticing when they change. Nothing here writes."""

import hashlib
import mimetypes
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from latefusion.errors import InputError
from latefusion.pipeline.datasets.source import File, Settings
from latefusion.pipeline.manifest import Part

LITTER = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "$recycle.bin", "@eadir"}
ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")
# A stamp looks at this many files, and of one a folder after that.
MOST_FILES_EXAMINED = 100_000


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    """A folder's content in name order, without hidden files and what Macs and Windows leave behind."""
    with os.scandir(folder) as scan:
        kept = [entry for entry in scan if entry.name[0] != "." and entry.name.lower() not in LITTER]
    return sorted(kept, key=lambda entry: entry.name)


def subfolders(folder: Path) -> list[Path]:
    if not (folder.is_dir() and os.access(folder, os.R_OK | os.X_OK)):
        return []
    return [Path(entry) for entry in entries(folder) if entry.is_dir() and os.access(entry, os.X_OK)]


def split_folders(top: Path) -> dict[Part, Path]:
    """The folders train and test, if `top` has both."""
    folders = {folder.name.lower(): folder for folder in subfolders(top)}
    return {"train": folders["train"], "test": folders["test"]} if {"train", "test"} <= set(folders) else {}


def walk(folder: str | Path, above: tuple[str, ...] = ()) -> Iterator[os.DirEntry[str]]:
    """Every file under a folder, in name order. Links are followed, but not in circles."""
    real = os.path.realpath(folder)
    if real not in above:
        for entry in entries(folder):
            if entry.is_dir():
                yield from walk(entry.path, (*above, real))
            else:
                yield entry


def resolve(path: str | Path, data_dir: Path | None) -> Path:
    """A path from the config: relative to the working folder, or failing that to `data_dir`."""
    given = Path(path).expanduser()
    if data_dir and not given.exists() and (data_dir / given).exists():
        given = data_dir / given
    return given.absolute()


def split_member(reference: str) -> tuple[str, str | None]:
    """The file and the array in it, from FILE.npz:NAME or FILE.mat:NAME."""
    named = re.fullmatch(r"(.+\.(?:npz|mat)):(.+)", reference, re.I)
    return (named[1], named[2]) if named else (reference, None)


def own_paths(settings: Settings, data_dir: Path | None) -> dict[str, Path]:
    """The files that list the items of a user's own dataset, or else its folder."""
    references = [settings[key] for key in ("labels", "parts", "splits") if key in settings]
    if not references:
        return {"path": resolve(settings["path"], data_dir)} if "path" in settings else {}
    names = (split_member(reference)[0] for reference in references)
    return {name: _own_file(name, settings, data_dir) for name in names}


def own_matrices(settings: Settings, data_dir: Path | None) -> dict[str, Settings]:
    """Where a user's matrices are. They stay out of the manifest, so that each reruns its view alone."""
    found: dict[str, Settings] = {}
    for key, kind in {"features": "precomputed", "distances": "distances"}.items():
        for view, reference in settings.get(key, {}).items():
            if view in found:
                raise InputError(f"{view!r} is under both features and distances. Rename one.")
            name, member = split_member(reference)
            found[view] = {"kind": kind, "file": str(_own_file(name, settings, data_dir)), "member": member}
    return found


def _own_file(name: str, settings: Settings, data_dir: Path | None) -> Path:
    return resolve(Path(settings.get("path", "")) / Path(name).expanduser(), data_dir)


def find_copies(
    name: str, files: Iterable[File], settings: Settings, data_dir: Path | None
) -> dict[str, Path]:
    """For each published file that is at hand: its unpacked folder, or else the file itself."""
    if "path" in settings:
        top = resolve(settings["path"], data_dir)
        own, others = _with_descendants([top.parent if top.is_file() else top]), []
    elif data_dir:
        top = data_dir.absolute()
        others = subfolders(top)
        homes = [folder / home for home in (name, settings.get("kind", name)) for folder in (top, *others)]
        own = [*_with_descendants([home for home in dict.fromkeys(homes) if home.is_dir()]), top]
    else:
        return {}
    copies = {}
    for file in files:
        for place in own + others:
            if folder := unpacked_folder(file, place):
                copies[file.name] = folder
                break
            if (place / file.name).is_file() and not (file.common_name and place not in own):
                copies[file.name] = place / file.name
                break
    return copies


def unpacked_folder(file: File, place: Path) -> Path | None:
    if file.marker:
        for name in file.folders:
            if any((place / name).glob(file.marker)):
                return place / name
    return None


def stamp(paths: Iterable[Path]) -> str:
    """Changes when a copy is replaced. Media and archives go by size and time, and all else by content."""
    digest = hashlib.sha256()
    examined, folder = 0, ""
    with suppress(PermissionError):  # the dataset's own job reports it, and other datasets go on
        for file in _files(dict.fromkeys(paths)):
            name, previous = os.fspath(file), folder
            folder = name.rpartition(os.sep)[0]
            digest.update(os.fsencode(name))
            if (examined < MOST_FILES_EXAMINED or folder != previous) and file.is_file():
                digest.update(_identity(file))
                examined += 1
    return digest.hexdigest()[:16]


def is_media(file: Path | os.DirEntry[str]) -> bool:
    return (mimetypes.guess_type(file.name)[0] or "").startswith(("image/", "audio/", "video/"))


def _identity(file: Path | os.DirEntry[str]) -> bytes:
    if is_media(file) or file.name.lower().endswith(ARCHIVES):  # reading them all would take minutes
        return f" {file.stat().st_size} {file.stat().st_mtime_ns}\n".encode()
    with Path(file).open("rb") as content:
        return hashlib.file_digest(content, "sha256").digest()


def _files(paths: Iterable[Path]) -> Iterator[Path | os.DirEntry[str]]:
    for path in paths:
        yield from walk(path) if path.is_dir() else [path]


def _with_descendants(folders: list[Path]) -> list[Path]:
    children = [child for folder in folders for child in subfolders(folder)]
    return folders + children + [below for child in children for below in subfolders(child)]
