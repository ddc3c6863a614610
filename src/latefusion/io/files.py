"""Opening a file by its content, whatever its name ends in."""

import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from latefusion.errors import InputError
from latefusion.io.columns.arrays import read_arrays
from latefusion.io.columns.context import Context
from latefusion.io.columns.header_rule import PredictionHeader
from latefusion.io.columns.source import Source
from latefusion.io.columns.tabular import TableReader
from latefusion.io.formats.opening import find_format, open_table
from latefusion.io.formats.table import damage_explained

STANDARD_INPUT = "-"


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
    """Reads files. A pipe is copied to a temporary file, which lasts as long as this does."""

    def __init__(self) -> None:
        super().__init__()
        self.copies: dict[str, Path] = {}

    def read(self, path: str, context: Context) -> Source:
        file, member = split_member(path)
        location = self._locate(file)
        shown = "standard input" if path == STANDARD_INPUT else path
        with damage_explained(shown):
            return _read(shown, location, member, context)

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


def _read(path: str, location: Path, member: str | None, context: Context) -> Source:
    kind, options = find_format(path, location), context.options
    if kind in ("npy", "npz", "matlab"):
        return read_arrays(path, location, kind, member, context)
    table = open_table(
        path,
        location,
        PredictionHeader(options),
        sheet=member,
        encoding=options.encoding,
        delimiter=options.delimiter,
        header=options.header,
        wanted=options.named_columns,
    )
    return TableReader(table, context).read()
