"""Opening a file by its content, whatever its name ends in."""

import lzma
import shutil
import sys
import tempfile
import zipfile
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from latefusion.errors import DAMAGE, InputError
from latefusion.io.context import Context
from latefusion.io.formats.parquet import ParquetTable
from latefusion.io.formats.text import TextTable
from latefusion.io.messages import warn
from latefusion.io.numpy_files import read_npy, read_npz
from latefusion.io.source import Source
from latefusion.io.tabular import TableReader

STANDARD_INPUT = "-"
FALLBACK_ENCODING = "cp1252"
SPREADSHEET = "is a spreadsheet. Save the sheet as CSV (in Excel: Save As, CSV UTF-8)"
PICKLE = "is a pickle, which is never loaded, since it can run code. Save it as CSV, Parquet or .npy"
REFUSED_STARTS = {
    b"\xd0\xcf\x11\xe0": SPREADSHEET,
    **{bytes([0x80, protocol]): PICKLE for protocol in range(2, 6)},
}
REFUSED_MEMBERS = {"workbook.xml": SPREADSHEET, "content.xml": SPREADSHEET, "data.pkl": PICKLE}
FAULTS = (*DAMAGE, lzma.LZMAError, pa.ArrowException)


@dataclass(frozen=True)
class Argument:
    """FILE, or NAME=FILE to name its model."""

    path: str
    name: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Argument":
        name, _, path = text.partition("=")
        plain = not name or not path or "/" in name or Path(text).exists()
        return cls(text) if plain else cls(path, name)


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
        try:
            return _read(shown, location, context)
        except FAULTS as error:
            if isinstance(error, InputError | MemoryError) or getattr(error, "errno", None):
                raise
            detail = f" ({error})" if str(error) else ""
            raise InputError(f"{shown} is damaged or cut short{detail}. Export or copy it again.") from None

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
        return TableReader(ParquetTable(path, location, context.options), context).read()
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        _check_archive(path, location)
        return read_npz(path, location, context)
    return _read_text(path, location, context)


def _check_archive(path: str, location: Path) -> None:
    with zipfile.ZipFile(location) as archive:
        members = [Path(name).name for name in archive.namelist()]
    for member in REFUSED_MEMBERS.keys() & members:
        raise InputError(f"{path} {REFUSED_MEMBERS[member]}.")
    if "header.npy" in members:
        raise InputError(f"{path} is a saved model, not predictions. Apply it with fuse --load.")
    if not any(member.endswith(".npy") for member in members):
        raise InputError(f"{path} is a zip archive. Unpack it, and name the files inside.")


def _read_text(path: str, location: Path, context: Context) -> Source:
    options = context.options
    try:
        return TableReader(TextTable(path, location, options), context).read()
    except UnicodeError:
        if options.encoding is not None:
            raise InputError(
                f"{path} is not text in a known encoding. Name its own with --encoding."
            ) from None
    fallback = replace(context, options=replace(options, encoding=FALLBACK_ENCODING))
    source = _read_text(path, location, fallback)
    warn(f"{path} is not UTF-8, so it was read as Windows-1252. If its accents look wrong, pass --encoding.")
    return source
