"""The job that finds or downloads a dataset's files, and records where they are."""

from dataclasses import replace
from pathlib import Path

from latefusion.errors import InputError, unknown_name
from latefusion.pipeline import store
from latefusion.pipeline.datasets import archives, download, local
from latefusion.pipeline.datasets.source import File, Settings
from latefusion.pipeline.job import log


def fetch_dataset(
    record: store.Location,
    name: str,
    module: str,
    settings: Settings,
    data_dir: store.Location | None,
    workspace: store.Location,
) -> None:
    """Write the record of a source. Downloads and unpacked archives go to `workspace`."""
    data_dir, workspace = Path(data_dir) if data_dir else None, Path(workspace)
    published, copies, named = local.locate(name, module, settings, data_dir)
    files = _with_overrides(name, published, settings.get("archives", {}))
    # A slip in `path` must not end in a download.
    local.require_paths(name, (local.own_paths(settings, data_dir) | named).values(), data_dir)
    places = {key: str(path) for key, path in named.items()}
    checksums: dict[str, str] = {}
    notes: list[str] = []
    failures: dict[File, str] = {}
    for file in files:
        copy = copies.get(file.name)
        if copy and copy.is_dir():
            places[file.name] = str(copy)
            notes.append("The data came from an unpacked copy, which could not be verified.")
            continue
        try:
            taken = _taken(file, copy, workspace) if copy else _downloaded(file, workspace)
        except download.Unavailable as error:
            log.info("%s: %s", file.name, error)
            failures[file] = str(error)
            continue
        places[file.name], checksums[file.name] = taken
        if not file.checksum:
            notes.append(f"{file.name} has no published checksum, so it could not be verified.")
        elif copy and not download.matches(copy, file.checksum):
            notes.append(f"The copy of {file.name} differs from the official one: its checksum is wrong.")
    if not all(file.optional for file in failures):
        raise download.Unavailable(_by_hand(name, failures, settings, data_dir))
    if failures:
        lost = " and ".join(dict.fromkeys(str(file.optional) for file in failures))
        notes.append(f"The {lost} could not be fetched ({', '.join(file.name for file in failures)}).")
    notes = list(dict.fromkeys(notes))
    store.write_record(
        record, "source", workspace=str(workspace), places=places, checksums=checksums, notes=notes
    )


def _with_overrides(name: str, files: list[File], overrides: Settings) -> list[File]:
    by_name = {file.name: file for file in files}
    for key, override in overrides.items():
        if key not in by_name:
            raise InputError(f"sources.{name}.archives: {unknown_name('file', key, by_name)}")
        file = by_name[key]
        urls, checksum = override.get("urls", file.urls), override.get("checksum", file.checksum)
        by_name[key] = replace(file, urls=tuple(urls), checksum=checksum)
    return list(by_name.values())


def _downloaded(file: File, workspace: Path) -> tuple[str, str]:
    target = workspace / file.name
    # Without a checksum only unpacking shows damage: to the cached copy first, and then to each mirror's.
    for first in (0, *range(len(file.urls))):
        download.download(file.urls[first:], target, checksum=file.checksum)
        try:
            return _taken(replace(file, urls=file.urls[first:]), target, workspace)
        except archives.BadArchive as fault:
            log.info("%s", fault)
            target.unlink()
    raise download.Unavailable("what was sent is damaged, or is not this dataset")


def _taken(file: File, path: Path, workspace: Path) -> tuple[str, str]:
    """A file's place and its digest. An archive is unpacked, unless its folder is as it left it."""
    digest = download.digest(path)
    if not file.marker:
        return str(path), digest
    folder = workspace / "unpacked" / file.name.partition(".")[0]
    receipt = folder.with_suffix(".receipt")

    def state() -> bytes:
        return f"{digest} {local.stamp([folder])}".encode()

    if not (receipt.is_file() and receipt.read_bytes() == state()):
        receipt.unlink(missing_ok=True)
        if file.follow:
            file.follow(path, folder, file.urls)
        else:
            archives.unpack(path, folder)
        receipt.write_bytes(state())
    for place in (folder, *local.subfolders(folder)):
        if content := local.unpacked_folder(file, place):
            return str(content), digest
    raise archives.BadArchive(f"{path} does not hold {file.marker}, as the official one does. Replace it.")


def _by_hand(name: str, failures: dict[File, str], settings: Settings, data_dir: Path | None) -> str:
    if "path" in settings:
        place = str(local.resolve(settings["path"], data_dir))
    else:
        place = str(data_dir / name) if data_dir else f"DIR/{name}, and run with --config data_dir=DIR"
    reasons = "; ".join(dict.fromkeys(reason for text in failures.values() for reason in text.split("; ")))
    wanted = " and ".join(f"{file.name} ({file.urls[0]})" if file.urls else file.name for file in failures)
    advice = "".join(f" {file.advice}" for file in failures if file.advice)
    forms = ", packed or unpacked," if any(file.marker for file in failures) else ""
    return f"{name} could not be downloaded ({reasons}). Put {wanted}{forms} in {place}.{advice}"
