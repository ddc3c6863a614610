"""Opening a file by its content, whatever its name ends in."""

import shutil
import sys
import tempfile
import zipfile
from contextlib import ExitStack
from pathlib import Path

from latefusion.errors import InputError
from latefusion.io.columns.context import Context
from latefusion.io.columns.header_rule import PredictionHeader
from latefusion.io.columns.numpy_files import read_npy, read_npz
from latefusion.io.columns.source import Source
from latefusion.io.columns.tabular import TableReader
from latefusion.io.formats.parquet import ParquetTable
from latefusion.io.formats.table import damage_explained
from latefusion.io.formats.text import TextTable

STANDARD_INPUT = "-"
SPREADSHEET = "is a spreadsheet. Save the sheet as CSV (in Excel: Save As, CSV UTF-8)"
PICKLE = "is a pickle, which is never loaded, since it can run code. Save it as CSV, Parquet or .npy"
REFUSED_STARTS = {
    b"\xd0\xcf\x11\xe0": SPREADSHEET,
    **{bytes([0x80, protocol]): PICKLE for protocol in range(2, 6)},
}
REFUSED_MEMBERS = {"workbook.xml": SPREADSHEET, "content.xml": SPREADSHEET, "data.pkl": PICKLE}


def same_file(first: str, second: str) -> bool:
    try:
        return Path(first).samefile(second)
    except OSError:
        return Path(first).resolve() == Path(second).resolve()


class Opener(ExitStack):
    """Reads files. A pipe is copied to a temporary file, which lasts as long as this does."""

    def __init__(self) -> None:
        super().__init__()
        self.copies: dict[str, Path] = {}

    def read(self, path: str, context: Context) -> Source:
        location = self._locate(path)
        shown = "standard input" if path == STANDARD_INPUT else path
        with damage_explained(shown):
            return _read(shown, location, context)

    def _locate(self, path: str) -> Path:
        if path != STANDARD_INPUT:
            if Path(path).is_dir():
                raise InputError(f"{path} is a folder. Name the files in it, as in {Path(path) / '*.csv'}")
            if not Path(path).exists():
                raise InputError(f"{path} does not exist. Check the name and the folder.")
            if Path(path).is_file():
                return Path(path)
        if path not in self.copies:
            self.copies[path] = Path(self.enter_context(tempfile.TemporaryDirectory())) / "copy"
            stream = sys.stdin.buffer if path == STANDARD_INPUT else self.enter_context(Path(path).open("rb"))  # noqa: SIM115
            with self.copies[path].open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        return self.copies[path]


def _read(path: str, location: Path, context: Context) -> Source:
    with location.open("rb") as file:
        start = file.read(8)
    for mark, reason in REFUSED_STARTS.items():
        if start.startswith(mark):
            raise InputError(f"{path} {reason}.")
    if start.startswith(b"\x93NUMPY"):
        return read_npy(path, location, context)
    if start.startswith(b"PAR1\x15"):
        return TableReader(ParquetTable(path, location, context.options.ignore), context).read()
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        _check_archive(path, location)
        return read_npz(path, location, context)
    options = context.options
    table = TextTable(
        path,
        location,
        PredictionHeader(options),
        encoding=options.encoding,
        delimiter=options.delimiter,
        header=options.header,
    )
    return TableReader(table, context).read()


def _check_archive(path: str, location: Path) -> None:
    with zipfile.ZipFile(location) as archive:
        members = [Path(name).name for name in archive.namelist()]
    for member in REFUSED_MEMBERS.keys() & members:
        raise InputError(f"{path} {REFUSED_MEMBERS[member]}.")
    if "header.npy" in members:
        raise InputError(f"{path} is a saved model, not predictions. Apply it with fuse --load.")
    if not any(member.endswith(".npy") for member in members):
        raise InputError(f"{path} is a zip archive. Unpack it, and name the files inside.")
