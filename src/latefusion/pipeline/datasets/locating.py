"""What a source needs, and how much of that is on this machine already. Light enough for the Snakefile."""

import glob
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import urlsplit

from latefusion.errors import InputError
from latefusion.pipeline.datasets import local
from latefusion.pipeline.datasets.source import File, Settings


class Needs(NamedTuple):
    published: list[File]  # what can be downloaded
    copies: dict[str, Path]  # those of them that are at hand
    named: dict[str, Path]  # the user's own files, which may not exist


class Reference(NamedTuple):
    """An entry of the `files` of stored predictions, or their `truth`."""

    key: str  # the path as it is written, or the name of the file that an address gives
    model: str | None = None  # the name that the config gives its model
    download: File | None = None


def locate(name: str, module: str, settings: Settings, data_dir: Path | None) -> Needs:
    if "files" in settings:
        return Needs(
            _downloads(name, settings), _copies(name, settings, data_dir), named_paths(settings, data_dir)
        )
    if not settings.keys() & {"file", "labels"} and (files := list(import_module(module).FILES)):
        return Needs(files, local.find_copies(name, files, settings, data_dir), {})
    return Needs([], {}, local.own_paths(settings, data_dir))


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


def _references(settings: Settings) -> list[Reference]:
    entries = [*settings["files"], *([settings["truth"]] if "truth" in settings else [])]
    return [parse_reference(entry) for entry in entries]


def _downloads(name: str, settings: Settings) -> list[File]:
    files: dict[str, File] = {}
    for file in (reference.download for reference in _references(settings) if reference.download):
        if files.setdefault(file.name, file).urls != file.urls:
            raise InputError(
                f"sources.{name} has two addresses that end in {file.name}. Give each its own `name`."
            )
    return list(files.values())


def named_paths(settings: Settings, data_dir: Path | None) -> dict[str, Path]:
    """The files that are named by a path. Those of a wildcard have the keys "PATTERN\\tFILE"."""
    found: dict[str, Path] = {}
    for key in (reference.key for reference in _references(settings) if not reference.download):
        given = Path(settings.get("path", "")).expanduser() / Path(key).expanduser()
        path = local.resolve(given, data_dir)
        tops = [] if path.exists() else [Path(), *filter(None, [data_dir])]
        by_top = ([top / file for file in sorted(glob.glob(str(given), root_dir=top))] for top in tops)  # noqa: PTH207
        matches = next(filter(None, by_top), [])
        found |= {f"{key}\t{file}": file for file in matches} or {key: path}
    return found


def _copies(name: str, settings: Settings, data_dir: Path | None) -> dict[str, Path]:
    """The downloads that are at hand. Their names are common, so only the source's own folder counts."""
    if "path" in settings:
        homes = [local.resolve(settings["path"], data_dir)]
    else:
        near = [data_dir, *local.subfolders(data_dir)] if data_dir else []
        homes = [folder / name for folder in near]
        homes += [home for folder in near[1:] for home in sorted(folder.glob(f"*/{name}"))]
    found = [(file.name, home / file.name) for file in _downloads(name, settings) for home in reversed(homes)]
    return {key: path for key, path in found if path.is_file()}
