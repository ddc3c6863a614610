"""The files that pass between stages: written atomically, and stamped with their kind and format version."""

import json
import os
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from latefusion.arrays import Array
from latefusion.atomic import atomic_path, write_text
from latefusion.errors import DAMAGE, InputError

FORMAT_VERSION = 1

Location = str | os.PathLike[str]


def write_arrays(path: Location, kind: str, /, **arrays: Any) -> None:
    """An .npz of plain arrays. Equal arrays give equal bytes."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, array in {"format": kind, "version": FORMAT_VERSION, **arrays}.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asanyarray(array), allow_pickle=False)


def read_arrays(path: Location, kind: str, only: Collection[str] | None = None) -> dict[str, Array]:
    """The arrays of a file that `write_arrays` wrote. The archive's checksums reveal damage."""
    with Path(path).open("rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            stamp = str(archive["format"]), int(archive["version"])
            names = set(archive.files) - {"format", "version"} if only is None else only
            arrays = {name: archive[name] for name in names}
        except DAMAGE:
            raise damaged(path) from None
    _check_stamp(path, kind, *stamp)
    return arrays


def write_record(path: Location, kind: str, /, **fields: Any) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    record = {"format": kind, "version": FORMAT_VERSION, **fields}
    write_text(path, json.dumps(record, indent=1, ensure_ascii=False) + "\n")


def read_record(path: Location, kind: str) -> dict[str, Any]:
    try:
        record = json.loads(Path(path).read_text(encoding="utf-8"))
        stamp = record.pop("format"), record.pop("version")
    except (ValueError, KeyError, TypeError, AttributeError):
        raise damaged(path) from None
    _check_stamp(path, kind, *stamp)
    return dict(record)


def damaged(path: Location) -> InputError:
    return InputError(f"{path} is damaged. Delete it, and the next run makes it again.")


def _check_stamp(path: Location, kind: str, found_kind: str, version: int) -> None:
    if found_kind != kind:
        raise InputError(
            f"{path} holds {found_kind}, not {kind}. Delete it, and the next run makes it again."
        )
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, newer than this release reads. Upgrade latefusion.")
