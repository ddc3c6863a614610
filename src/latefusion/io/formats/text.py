"""Delimited text, compressed or not, read in blocks by Arrow's parser."""

import bz2
import csv
import gzip
import io
import lzma
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from pyarrow import csv as arrow_csv

from latefusion.errors import InputError
from latefusion.io.formats.dialect import find_delimiter, find_encoding, is_filler, tidied, top_rows
from latefusion.io.formats.header import HeaderRule, ragged, split_header
from latefusion.io.formats.table import Block
from latefusion.io.limits import LIMITS, check_size
from latefusion.io.messages import warn

BLOCK_CHARACTERS = 1 << 22
SAMPLE_CHARACTERS = 1 << 18
DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh[1-9]1AY": bz2.open, b"\xfd7zXZ": lzma.open}


class TextTable:
    def __init__(
        self,
        path: str,
        location: Path,
        rule: HeaderRule,
        *,
        encoding: str | None = None,
        delimiter: str | None = None,
        header: bool | None = None,
    ) -> None:
        self.path, self.location = path, location
        with self._bytes() as (_, stream):
            self.encoding = encoding or find_encoding(stream)
        with self._text() as (_, text):
            start = self._read_lines(text, SAMPLE_CHARACTERS)
        if re.search(r"[\x01-\x08\x0e-\x19]", start[:4096]):
            raise InputError(f"{path} is not text. Save it as CSV.")
        if re.match(r"\s*(\{\s*\"|\[\s*[\[{\"]|<[?!]|<html|version https://git-lfs)", start, re.IGNORECASE):
            raise InputError(
                f"{path} holds JSON, a web page or a Git LFS pointer, not a table. Save it as CSV."
            )
        if hint := re.match(r'"?sep=(.)"?\n', start):
            delimiter, start = hint[1], start[hint.end() - 1 :]
        self.delimiter = delimiter or find_delimiter(start)
        if not (rows := top_rows(start, self.delimiter)):
            raise InputError(f"{path} is empty. Give it one row for each item.")
        self.names, self.width, self.lines_above = split_header(path, rows, rule, header)
        if self.encoding == "cp1252" and not encoding:
            warn(
                f"{path} is not UTF-8, so it was read as Windows-1252. If its accents look wrong, pass "
                "--encoding."
            )

    def blocks(self) -> Iterator[tuple[Block, float]]:
        size = self.location.stat().st_size
        with self._text() as (file, text):
            line = 1 + sum(1 for _ in islice(text, self.lines_above))
            while lines := self._read_lines(text, BLOCK_CHARACTERS):
                while (block := self._parse(lines)) is None:
                    more = self._read_lines(text, len(lines))  # the block may end inside a quoted cell
                    if not more or len(lines) > LIMITS["characters in a row"]:
                        raise self._fault(lines, line)
                    lines += more
                line += lines.count("\n")
                yield block, file.tell() / size

    def place(self, row: int) -> str:
        with self._text() as (_, text):
            rest = islice(text, self.lines_above, None)
            records = self._records(rest, self.lines_above + 1)
            lines = (line for line, cells in records if len(cells) == self.width)
            return f"{self.path}, line {next(islice(lines, row, None), 'at the end')}"

    def _parse(self, lines: str) -> Block | None:
        """The lines' columns as text, or None if a row is ragged or a quote is left open."""
        delimiter, names = self.delimiter, [str(column) for column in range(self.width)]
        lines = tidied(lines, delimiter)
        if self.width == 1:
            lines = re.sub(r"(?m)^(?:[ \t]+|```.*)$", "", lines)
        # A last row of our own shows whether a quote was left open, which the parser would let pass.
        data = (lines + "\nend" + delimiter * (self.width - 1) + "\n").encode()
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
                arrow_csv.ParseOptions(
                    delimiter=delimiter,
                    newlines_in_values=True,
                    invalid_row_handler=lambda row: "skip" if is_filler(row.text) else "error",
                ),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        if not len(table) or table[0][-1].as_py() != "end":
            return None
        return [column.combine_chunks()[:-1] for column in table.columns]

    def _fault(self, lines: str, first_line: int) -> InputError:
        line = first_line
        for line, cells in self._records(io.StringIO(lines), first_line):
            if len(cells) != self.width and not is_filler(self.delimiter.join(cells)):
                if "\n" in cells[-1]:
                    break
                return ragged(self.path, line, len(cells), self.width)
        return InputError(f'{self.path}, line {line}: a quote (") is never closed. Close it or remove it.')

    def _records(self, lines: Iterator[str], first_line: int) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line number. Slow, so only for messages."""
        delimiter = self.delimiter
        reader = csv.reader((tidied(line, delimiter) for line in lines), delimiter=delimiter)
        line = first_line
        for cells in reader:
            if cells and not (len(cells) == 1 and cells[0].isspace()):
                yield line, cells
            line = first_line + reader.line_num

    def _read_lines(self, text: IO[str], characters: int) -> str:
        lines = text.read(characters)
        rest = text.readline(LIMITS["characters in a row"] + 1)
        check_size(self.path, "characters in a row", len(rest), "Put each item on a line of its own.")
        return (lines + rest).removeprefix("\ufeff")

    @contextmanager
    def _bytes(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """The file, and its bytes after any decompression."""
        with self.location.open("rb") as file:
            start = file.peek(8)
            opener = next((opener for mark, opener in DECOMPRESSORS.items() if re.match(mark, start)), None)
            yield file, (opener(file) if opener else file)

    @contextmanager
    def _text(self) -> Iterator[tuple[IO[bytes], IO[str]]]:
        with self._bytes() as (file, stream), io.TextIOWrapper(stream, self.encoding) as text:
            yield file, text
