"""Finding a source's files on this machine, and noticing when they change. Light enough for the Snakefile."""

import glob
import hashlib
import mimetypes
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import urlsplit

from latefusion.errors import InputError
from latefusion.pipeline.datasets.source import File, Settings, fixed_parts, part_named
from latefusion.pipeline.manifest import Part

LITTER = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "$recycle.bin", "@eadir"}
MATRIX_KINDS = {"features": "precomputed", "distances": "distances"}
ARRAY_SUFFIXES = (".npy", ".npz", ".mat")
ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")
# A stamp looks at this many files, and of one a folder after that.
MOST_FILES_EXAMINED = 100_000


class Needs(NamedTuple):
    published: list[File]  # what can be downloaded
    copies: dict[str, Path]  # those of them that are at hand
    named: dict[str, Path]  # the user's own files, which may not exist


class Reference(NamedTuple):
    """An entry of the `files` of stored predictions, or their `truth`."""

    key: str  # the path as it is written, or the name of the file that an address gives
    model: str | None = None  # the name that the config gives its model
    download: File | None = None


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    """A folder's content in name order, without hidden files and what Macs and Windows leave behind."""
    with os.scandir(folder) as scan:
        kept = [entry for entry in scan if entry.name[0] != "." and entry.name.lower() not in LITTER]
    return sorted(kept, key=lambda entry: entry.name)


def subfolders(folder: Path) -> list[Path]:
    if not (folder.is_dir() and os.access(folder, os.R_OK | os.X_OK)):
        return []
    return [Path(entry) for entry in entries(folder) if entry.is_dir() and os.access(entry, os.X_OK)]


def folders_of(data_dir: Path | None) -> list[Path]:
    """Where copies are looked for: `data_dir`, and the folders directly in it."""
    return [data_dir, *subfolders(data_dir)] if data_dir else []


def first_file(paths: Iterable[Path]) -> Path | None:
    return next(filter(is_file, paths), None)


def split_folders(top: Path) -> list[tuple[Part, Path]]:
    """The folders of a fixed split, training first. Beside train and test, one for validation is not used."""
    words = {one: re.findall(r"[^\W\d_]+", one.name.lower()) for one in subfolders(top) if subfolders(one)}
    # What all the names share says nothing, as in seg_train and seg_test.
    names = {
        folder: " ".join(word for word in own if not all(word in others for others in words.values()))
        for folder, own in words.items()
    }
    if {"train", "test"} <= set(map(part_named, names.values())):
        names = {folder: name for folder, name in names.items() if part_named(name) != "validation"}
    parts = fixed_parts(names.values())
    found = [(parts[name], folder) for folder, name in names.items() if name in parts]
    return sorted(found, key=lambda pair: pair[0] == "test")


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
    return given


def names_files(root: str, cells: list[str]) -> bool:
    """Whether a table's column holds paths, by a sample of its cells."""
    filled = [cell for cell in cells if cell]
    return any(is_file(Path(root, cell)) for cell in filled[:: len(filled) // 50 + 1])


def is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises for a name as long as a sentence)


def require_paths(name: str, paths: Iterable[Path], data_dir: Path | None) -> None:
    for path in (path for path in paths if not path.exists()):
        also = f", nor is it in {data_dir}" if data_dir else ""
        raise InputError(f"sources.{name} names {path}, which does not exist{also}. Correct the path.")


def locate(name: str, module: str, settings: Settings, data_dir: Path | None) -> Needs:
    if "files" in settings:
        return _stored_predictions(name, settings, data_dir)
    if not settings.keys() & {"file", "labels"} and (files := list(import_module(module).FILES)):
        return Needs(files, find_copies(name, files, settings, data_dir), {})
    return Needs([], {}, own_paths(settings, data_dir))


def _stored_predictions(name: str, settings: Settings, data_dir: Path | None) -> Needs:
    downloads: dict[str, File] = {}
    named: dict[str, Path] = {}
    for entry in [*settings["files"], *([settings["truth"]] if "truth" in settings else [])]:
        key, _, file = parse_reference(entry)
        if not file:
            named |= _matches(key, settings, data_dir)
        elif downloads.setdefault(key, file).urls != file.urls:
            raise InputError(f"sources.{name} has two addresses that end in {key}. Give each its own `name`.")
    # The names of these downloads are common, so only a copy in the source's own folder counts.
    if "path" in settings:
        homes = [resolve(settings["path"], data_dir)]
    else:
        near = folders_of(data_dir) if downloads else []
        homes = [folder / name for folder in near]
        homes += [home for folder in near[1:] for home in sorted(folder.glob(f"*/{name}"))]
    copies = {key: copy for key in downloads if (copy := first_file(home / key for home in homes))}
    return Needs(list(downloads.values()), copies, named)


def parse_reference(entry: str | Settings) -> Reference:
    """From PATH or ADDRESS, with NAME= in front if wanted, or from {url, checksum, name}."""
    if isinstance(entry, str):
        model, equals, place = entry.partition("=")
        named = equals and model and place and "/" not in model and not Path(entry).exists()
        entry = {"url": place, "name": model} if named else {"url": entry}
    place, name = entry["url"], entry.get("name")
    if not place.startswith(("http://", "https://")):
        return Reference(place, name)
    file = PurePosixPath(urlsplit(place).path).name or "download"
    key = f"{name}-{file}" if name else file
    return Reference(key, name, File(key, (place,), entry.get("checksum")))


def _matches(key: str, settings: Settings, data_dir: Path | None) -> dict[str, Path]:
    """The file that a path names. Those of a wildcard have the keys "PATTERN\\tFILE"."""
    given = Path(settings.get("path", "")).expanduser() / Path(key).expanduser()
    path = resolve(given, data_dir)
    for top in [] if path.exists() else [Path(), *filter(None, [data_dir])]:
        if files := sorted(glob.glob(str(given), root_dir=top)):  # noqa: PTH207
            return {f"{key}\t{top / file}": top / file for file in files}
    return {key: path}


def split_member(reference: str) -> tuple[str, str | None]:
    """The file and the array or sheet in it, from FILE:NAME."""
    named = re.fullmatch(r"(.+\.(?:npz|mat|xlsx|xls|ods)):(.+)", reference, re.I)
    return (named[1], named[2]) if named else (reference, None)


def own_paths(settings: Settings, data_dir: Path | None) -> dict[str, Path]:
    """The files that list the items of a user's own dataset, as the config names them, or else its folder."""
    if "file" in settings:
        references = [settings["file"]]
    else:
        references = [settings[key] for key in ("labels", "splits") if key in settings]
        references += settings.get("first_matrix", [])[1:]
    if not references:
        return {"path": resolve(settings["path"], data_dir)} if "path" in settings else {}
    parts = settings.get("parts") or ""  # a file, or else a column
    if "file" not in settings and ("." in parts or _own_file(parts, settings, data_dir).is_file()):
        references.append(parts)
    return {reference: _own_file(reference, settings, data_dir) for reference in references}


def own_matrices(settings: Settings, data_dir: Path | None) -> dict[str, Settings]:
    """Where a user's matrices are. They stay out of the manifest, so that each reruns its view alone."""
    for view in settings.get("features", {}).keys() & settings.get("distances", {}).keys():
        raise InputError(f"{view!r} is under both features and distances. Rename one.")
    return {
        view: own_matrix(key, reference, _own_file(reference, settings, data_dir), settings)
        for key in MATRIX_KINDS
        for view, reference in settings.get(key, {}).items()
    }


def own_matrix(key: str, reference: str, file: Path, settings: Settings) -> Settings:
    stated = {name: settings[name] for name in ("id_column", "groups", "parts") if name in settings}
    return {"kind": MATRIX_KINDS[key], "file": str(file), "member": split_member(reference)[1], **stated}


def _own_file(reference: str, settings: Settings, data_dir: Path | None) -> Path:
    return resolve(Path(settings.get("path", "")) / Path(split_member(reference)[0]).expanduser(), data_dir)


def find_copies(
    name: str, files: Iterable[File], settings: Settings, data_dir: Path | None
) -> dict[str, Path]:
    """For each published file that is at hand: its unpacked folder, or else the file itself."""
    if "path" in settings:
        top = resolve(settings["path"], data_dir)
        own, others = _with_descendants([top.parent if top.is_file() else top]), []
    else:
        near = folders_of(data_dir)
        homes = dict.fromkeys(folder / home for home in (name, settings.get("kind", name)) for folder in near)
        own, others = [*_with_descendants(list(filter(Path.is_dir, homes))), *near[:1]], near[1:]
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
    folders = (place / name for name in file.folders)
    return next((folder for folder in folders if file.marker and any(folder.glob(file.marker))), None)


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
