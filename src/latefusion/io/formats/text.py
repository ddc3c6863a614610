"""Delimited text, read in blocks by Arrow's parser."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

import pyarrow as pa
from pyarrow import csv as arrow_csv

from latefusion.errors import InputError
from latefusion.io.formats.dialect import find_delimiter
from latefusion.io.formats.header import HeaderRule, ragged, split_header, wider_header
from latefusion.io.formats.rows import SPACES, is_filler, tidied, top_rows
from latefusion.io.formats.table import Block, Table, text_columns
from latefusion.io.formats.text_file import TextFile
from latefusion.io.limits import LIMITS, check_size

BLOCK_CHARACTERS = 1 << 22
SAMPLE_CHARACTERS = 1 << 18


class TextTable(Table):
    def __init__(self, file: TextFile, rule: HeaderRule, delimiter: str | None, header: bool | None) -> None:
        self.file, self.path = file, file.path
        with file.open() as (_, text):
            start = self._read_lines(text, SAMPLE_CHARACTERS)
        if hint := re.match(r'"?sep=(.)"?\n', start):
            delimiter, start = hint[1], start[hint.end() - 1 :]
        self.delimiter = delimiter or find_delimiter(start)
        rows = top_rows(start, self.delimiter)
        if self.delimiter != SPACES and header is not False and (wider := wider_header(rows, rule)):
            self.names, self.width, self.lines_above = wider.cells, len(wider.cells), wider.last_line
        else:
            self.names, self.width, self.lines_above = split_header(self.path, rows, rule, header)

    def blocks(self) -> Iterator[tuple[Block, float]]:
        size = self.file.location.stat().st_size
        with self.file.open() as (file, text):
            line = 1 + sum(1 for _ in islice(text, self.lines_above))
            while lines := self._read_lines(text, BLOCK_CHARACTERS):
                while (block := self._parse(lines, line)) is None:
                    more = self._read_lines(text, len(lines))  # the block may end inside a quoted cell
                    if not more or len(lines) > LIMITS["characters in a row"]:
                        raise self._fault(lines, line)
                    lines += more
                line += lines.count("\n")
                yield block, file.tell() / size

    def place(self, row: int) -> str:
        with self.file.open() as (_, text):
            records = self._records(islice(text, self.lines_above, None), self.lines_above + 1)
            line, _ = next(islice(records, row, None), ("at the end", None))
            return f"{self.path}, line {line}"

    def _parse(self, lines: str, first_line: int) -> Block | None:
        """The lines' columns as text, or None if a row does not fit or a quote is left open."""
        delimiter, names = self.delimiter, [str(column) for column in range(self.width)]
        lines, uneven = tidied(lines, delimiter), False
        if self.width == 1:
            lines = re.sub(r"(?m)^(?:[ \t]+|```.*)$", "", lines)

        def misfit(row: Any) -> str:
            nonlocal uneven
            uneven = uneven or not is_filler(row.text)
            return "skip"

        # A last row of our own shows whether a quote was left open, which the parser would let pass.
        data = (lines + "\n\x03" + delimiter * (self.width - 1) + "\n").encode()
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
                arrow_csv.ParseOptions(
                    delimiter=delimiter, newlines_in_values=True, invalid_row_handler=misfit
                ),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        if not len(table) or table[0][-1].as_py() != "\x03":
            return None
        if uneven:
            records = self._records(io.StringIO(lines), first_line)
            return text_columns([self._fitted(line, cells) for line, cells in records], self.width)
        return [column.combine_chunks()[:-1] for column in table.columns]

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        """A row may leave off the header's last cells. Between spaces, the gap could be anywhere."""
        if len(cells) < self.width:
            footer = len(cells) == 1 and " " in cells[0].strip()
            if self.names is None or self.delimiter == SPACES or footer:
                raise ragged(self.path, line, len(cells), self.width)
            self.shortest_row = min(self.shortest_row or (self.width, line), (len(cells), line))
        elif any(cell.strip() for cell in cells[self.width :]):
            raise ragged(self.path, line, len(cells), self.width)
        return cells

    def _fault(self, lines: str, first_line: int) -> InputError:
        line = first_line
        for line, cells in self._records(io.StringIO(lines), first_line):  # noqa: B007
            if "\n" in cells[-1]:
                break
        return InputError(f'{self.path}, line {line}: a quote (") is never closed. Close it or remove it.')

    def _records(self, lines: Iterable[str], first_line: int) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line number. Slow, so only for messages and for rows of uneven length."""
        reader = csv.reader((tidied(line, self.delimiter) for line in lines), delimiter=self.delimiter)
        line = first_line
        for cells in reader:
            if len(cells) == self.width > 1 or not is_filler(self.delimiter.join(cells)):
                yield line, cells
            line = first_line + reader.line_num

    def _read_lines(self, text: IO[str], characters: int) -> str:
        lines = text.read(characters)
        rest = text.readline(LIMITS["characters in a row"] + 1)
        check_size(self.path, "characters in a row", len(rest), "Put each item on a line of its own.")
        return (lines + rest).removeprefix("\ufeff")
