"""Opening a file by its content, whatever its name ends in."""

import lzma
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyarrow as pa

from latefusion.errors import DAMAGE, InputError
from latefusion.io.formats.arrays import ArrayFile
from latefusion.io.formats.json_files import is_json, json_table
from latefusion.io.formats.nested import flattened
from latefusion.io.formats.sheets import sheet_table
from latefusion.io.formats.table import Table
from latefusion.io.formats.text import TextFile, delimited_table
from latefusion.io.options import ReadOptions

STANDARD_INPUT = "-"
STARTS = {
    rb"\x93NUMPY": "npy",
    rb"MATLAB \d\.\d": "matlab",
    rb"PAR1\x15": "parquet",
    rb"\xd0\xcf\x11\xe0": "workbook",
    rb"PK(\x03\x04|\x05\x06)": "zip",
    rb"\x80[\x02-\x05]": "pickle",
}
MEMBERS = {r"workbook\.(xml|bin)|content\.xml": "workbook", r"data\.pkl": "pickle", r".*\.npy": "npz"}
REFUSED_KINDS = {
    "zip": "is a zip archive. Unpack it, and name the files inside",
    "pickle": "is a pickle, which is never loaded, since it can run code. Save it as CSV, Parquet or .npy",
}
REFUSED_TEXTS = {
    r"\AOctave-1-[LB]|(?m:^[#%] name: .*\r?\n[#%] type: )": "is in Octave's format. Save it with save -v7",
    r"[\x01-\x08\x0e-\x19]": "is not text, nor another known format. Save it as CSV",
    r"(?i)\A\s*(<[?!]|<html|version https://git-lfs)": (
        "holds a web page or a Git LFS pointer, not a table. Download the file itself"
    ),
}


def split_member(path: str) -> tuple[str, str | None]:
    """FILE:PART names a sheet of a workbook, or an array of a .npz or .mat file."""
    file, _, member = path.rpartition(":")
    return (file, member) if member and not Path(path).exists() and Path(file).is_file() else (path, None)


def same_file(first: str, second: str) -> bool:
    try:
        return Path(first).samefile(second)
    except OSError:
        return Path(first).resolve() == Path(second).resolve()


class Opener(ExitStack):
    """A pipe is copied to a temporary file, which lasts as long as this does."""

    def __init__(self) -> None:
        super().__init__()
        self.copies: dict[str, Path] = {}

    @contextmanager
    def open(self, path: str, options: ReadOptions) -> Iterator[Table | ArrayFile]:
        """The libraries raise nearly anything on a damaged file, also while the caller reads on."""
        file, member = split_member(path)
        shown = "standard input" if path == STANDARD_INPUT else path
        try:
            yield _opened(shown, self._locate(file), member, options)
        except UnicodeError:
            raise InputError(
                f"{shown} is not text in a known encoding. Save it as UTF-8, or pass --encoding."
            ) from None
        except (*DAMAGE, lzma.LZMAError, pa.ArrowException) as error:
            if isinstance(error, InputError | MemoryError) or getattr(error, "errno", None):
                raise
            detail = f" ({error})" if str(error) else ""
            raise InputError(f"{shown} is damaged or cut short{detail}. Export or copy it again.") from error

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


def _opened(path: str, location: Path, member: str | None, options: ReadOptions) -> Table | ArrayFile:
    kind = _kind(location)
    if kind in REFUSED_KINDS:
        raise InputError(f"{path} {REFUSED_KINDS[kind]}.")
    if kind in ("npy", "npz", "matlab"):
        return ArrayFile(path, location, kind, member)
    if kind == "workbook":
        return flattened(sheet_table(path, location, member, options), options)
    if member is not None:
        raise InputError(f"{path}: only a workbook, a .npz or a .mat has named parts. Remove ':{member}'.")
    if kind == "parquet":
        from latefusion.io.formats.parquet import parquet_table

        return flattened(parquet_table(path, location), options)
    file = TextFile(path, location, options.encoding)
    for sign, fault in REFUSED_TEXTS.items():
        if re.search(sign, file.start):
            raise InputError(f"{path} {fault}.")
    return flattened(json_table(file) if is_json(file.start) else delimited_table(file, options), options)


def _kind(location: Path) -> str:
    with location.open("rb") as file:
        start = file.read(16)
    kind = next((kind for mark, kind in STARTS.items() if re.match(mark, start)), "text")
    if kind != "zip":
        return kind
    with zipfile.ZipFile(location) as archive:
        names = [Path(name).name for name in archive.namelist()]
    return next((kind for mark, kind in MEMBERS.items() if any(re.fullmatch(mark, n) for n in names)), kind)
