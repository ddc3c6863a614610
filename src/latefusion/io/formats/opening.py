"""Opening a table by its content, whatever its name ends in."""

import re
import zipfile
from collections.abc import Collection
from pathlib import Path

from latefusion.errors import InputError
from latefusion.io.formats.header import HeaderRule
from latefusion.io.formats.parquet import ParquetTable
from latefusion.io.formats.records import is_json, read_records
from latefusion.io.formats.sheets import read_sheet
from latefusion.io.formats.table import Table
from latefusion.io.formats.text import TextTable
from latefusion.io.formats.text_file import TextFile

PICKLE = "is a pickle, which is never loaded, since it can run code. Save it as CSV, Parquet or .npy"
STARTS = {
    rb"\x93NUMPY": "npy",
    rb"MATLAB \d\.\d": "matlab",
    rb"PAR1\x15": "parquet",
    rb"\xd0\xcf\x11\xe0": "workbook",
    rb"PK(\x03\x04|\x05\x06)": "zip",
    rb"\x80[\x02-\x05]": "pickle",
}
MEMBERS = {r"workbook\.(xml|bin)|content\.xml": "workbook", r"data\.pkl": "pickle", r".*\.npy": "npz"}


def find_format(path: str, location: Path) -> str:
    """One of npy, npz, matlab, parquet, workbook and text."""
    with location.open("rb") as file:
        start = file.read(16)
    kind = next((kind for mark, kind in STARTS.items() if re.match(mark, start)), "text")
    if kind == "zip":
        with zipfile.ZipFile(location) as archive:
            names = [Path(name).name for name in archive.namelist()]
        kind = next(
            (kind for mark, kind in MEMBERS.items() if any(re.fullmatch(mark, n) for n in names)), kind
        )
    if kind == "zip":
        raise InputError(f"{path} is a zip archive. Unpack it, and name the files inside.")
    if kind == "pickle":
        raise InputError(f"{path} {PICKLE}.")
    return kind


def open_table(
    path: str,
    location: Path,
    rule: HeaderRule,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    wanted: Collection[str] = (),
) -> Table:
    """`path` is the name for messages. `wanted` are the columns that the user has named."""
    kind = find_format(path, location)
    if kind == "workbook":
        return read_sheet(path, location, sheet, rule, header)
    if sheet is not None:
        raise InputError(f"{path}: only a workbook, a .npz or a .mat has named parts. Remove ':{sheet}'.")
    if kind == "parquet":
        return ParquetTable(path, location)
    file = TextFile(path, location, encoding)
    with file.open() as (_, text):
        start = text.read(4096).removeprefix("\ufeff")
    if kind != "text" or re.search(r"[\x01-\x08\x0e-\x19]", start):
        raise InputError(f"{path} is not text, nor another known format. Save it as CSV.")
    if re.match(r"\s*(<[?!]|<html|version https://git-lfs)", start, re.IGNORECASE):
        raise InputError(
            f"{path} holds a web page or a Git LFS pointer, not a table. Download the file itself."
        )
    if is_json(start):
        return read_records(file, rule.is_familiar, wanted)
    return TextTable(file, rule, delimiter, header)
