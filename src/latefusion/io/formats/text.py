"""Text files, whatever their compression and encoding, and delimited text as a table."""

import bz2
import csv
import gzip
import io
import lzma
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from pyarrow import csv as arrow_csv

from latefusion.errors import InputError
from latefusion.io.formats.cells import PADDING, is_number
from latefusion.io.formats.header import SAMPLE_ROWS, Row, find_header, ragged, usual_width
from latefusion.io.formats.table import Block, Table, text_columns
from latefusion.io.messages import LIMITS, check_size
from latefusion.io.options import ReadOptions

DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh[1-9]1AY": bz2.open, b"\xfd7zXZ": lzma.open}
NARROW_ENCODINGS = ["utf_8", "cp1252"]
WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# In order of preference: decimal commas make a semicolon file look comma-separated too.
DELIMITERS = "\t;|,"
SPACES = " "
QUOTED_CELL = r'"[^"]*(?:""[^"]*)*"'
NOT_BLANK = re.compile(f'[^{PADDING}{DELIMITERS}"]')
BLOCK_CHARACTERS = 1 << 19
SAMPLE_CHARACTERS = 1 << 18
SNIFFED_LINES = 40

csv.field_size_limit(4 * LIMITS["characters in a row"])


class TextFile:
    def __init__(self, path: str, location: Path, encoding: str | None) -> None:
        self.path, self.location, self.encoding = path, location, encoding
        self.share_read = 0.0
        with self._bytes() as (_, stream):
            sample = stream.read(4096)
        n_zeros = sample.rstrip(b"\0").count(0)
        is_wide = sample.startswith((b"\xff\xfe", b"\xfe\xff")) or 4 * n_zeros > len(sample)
        if is_wide and not encoding:
            self.encoding = _encoding_of(sample, WIDE_ENCODINGS)
        self.start = sample.decode(self.encoding or "utf_8", "replace").removeprefix("\ufeff")

    def pieces(self, characters: int, line_limit: str = "characters in a row") -> Iterator[str]:
        """The text in runs of whole lines. Its encoding is judged by the first run that is not ASCII."""
        size, stated, n_blank = self.location.stat().st_size, self.encoding, 0
        with self._bytes() as (file, stream), io.TextIOWrapper(stream, stated or "latin-1") as text:
            while piece := text.read(characters):
                rest = text.readline(LIMITS[line_limit] + 1)
                check_size(self.path, line_limit, len(rest), "Save it as CSV, with a line for each item.")
                piece += rest
                if not stated and not piece.isascii():
                    data = piece.encode("latin-1")
                    self.encoding = self.encoding or _encoding_of(data, NARROW_ENCODINGS)
                    piece = data.decode(self.encoding)
                n_blank = 0 if NOT_BLANK.search(piece) else n_blank + len(piece)
                check_size(self.path, "characters of blank rows together", n_blank, "Delete them.")
                self.share_read = file.tell() / size
                yield piece.removeprefix("\ufeff")

    @contextmanager
    def _bytes(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        with self.location.open("rb") as file:
            start = file.peek(8)
            opener = next((opener for mark, opener in DECOMPRESSORS.items() if re.match(mark, start)), None)
            yield file, (opener(file) if opener else file)


def _encoding_of(data: bytes, candidates: list[str]) -> str:
    from charset_normalizer import from_bytes

    fits = from_bytes(data, threshold=math.inf, cp_isolation=candidates)
    # Any bytes pass for Windows-1252, so it comes last.
    return min((fit.encoding for fit in fits), key=lambda name: name == "cp1252", default="utf_8")


def delimited_table(file: TextFile, options: ReadOptions) -> Table:
    start = "".join(islice(file.pieces(SAMPLE_CHARACTERS // 4), 4))
    hint = re.match(r'"?sep=(.)"?(?=\n)', start)
    start = start[hint.end() :] if hint else start
    delimiter = options.delimiter or (hint[1] if hint else _find_delimiter(start))
    rows = _top_rows(start, delimiter)
    text = _Delimited(file, delimiter, *find_header(file.path, rows, options))
    return Table(file.path, text.names, text.blocks(), text.place, numeric=text.numeric)


class _Delimited:
    """Read in blocks by Arrow's parser. Python's, which is slower, takes a block with uneven rows."""

    def __init__(
        self, file: TextFile, delimiter: str, names: list[str] | None, width: int, above: int
    ) -> None:
        self.file, self.delimiter, self.names, self.width, self.above = file, delimiter, names, width, above
        self.numeric: set[int] = set()

    def blocks(self) -> Iterator[tuple[Block, float]]:
        lines, line = "", self.above + 1
        for piece in self._body():
            lines += piece
            if (block := [] if lines.isspace() else self._parse(lines, line)) is not None:
                lines, line = "", line + lines.count("\n")
                if block:
                    yield block, self.file.share_read
            elif len(lines) > LIMITS["characters in a row"]:
                break
        if lines:
            line = [start for start, _ in self._records(io.StringIO(lines), line)][-1]
            raise InputError(
                f'{self.file.path}, line {line}: a quote (") is never closed. Close or remove it.'
            )

    def place(self, row: int) -> str:
        lines = (line for piece in self._body() for line in io.StringIO(piece))
        line, _ = next(islice(self._records(lines, self.above + 1), row, None), ("at the end", None))
        return f"{self.file.path}, line {line}"

    def _body(self) -> Iterator[str]:
        above = self.above
        for piece in self.file.pieces(BLOCK_CHARACTERS * min(1 + self.width // 100, 32)):
            *skipped, rest = piece.split("\n", above)
            above -= len(skipped)
            if not above:
                yield rest

    def _parse(self, lines: str, first_line: int) -> Block | None:
        """The lines' columns, or None if they end inside a quoted cell."""
        names = list(map(str, range(self.width)))
        # A last row of our own shows whether a quote was left open, which the parsers would let pass.
        lines = f"{_tidied(lines, self.delimiter)}\n\x03{self.delimiter * (self.width - 1)}\n"
        if self.width == 1:
            lines = re.sub(r"(?m)^(?:[ \t]+|```.*)$", "", lines)
        data = lines.encode()
        for numeric in [self.numeric, set()] if self.numeric and 0 not in self.numeric else [set()]:
            types = {name: pa.float64() if at in numeric else pa.string() for at, name in enumerate(names)}
            with suppress(pa.ArrowInvalid):
                table = arrow_csv.read_csv(
                    pa.BufferReader(data),
                    arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
                    arrow_csv.ParseOptions(delimiter=self.delimiter, newlines_in_values='"' in lines),
                    arrow_csv.ConvertOptions(column_types=types, null_values=[""], check_utf8=False),
                )
                (batch,) = table.combine_chunks().to_batches()
                return batch[:-1].columns if batch[0][-1].as_py() == "\x03" else None
        *records, (_, last) = self._records(io.StringIO(lines), first_line)
        if last[0] != "\x03":
            return None
        return text_columns([self._fitted(line, cells) for line, cells in records], self.width)

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        """A row may leave off the header's last cells. Between spaces, the gap could be anywhere."""
        footer = len(cells) == 1 and " " in cells[0].strip()
        short = len(cells) < self.width and (self.names is None or self.delimiter == SPACES or footer)
        if short or any(cell.strip() for cell in cells[self.width :]):
            raise ragged(self.file.path, line, len(cells), self.width)
        return cells

    def _records(self, lines: Iterable[str], first_line: int) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line number."""
        reader = csv.reader((_tidied(line, self.delimiter) for line in lines), delimiter=self.delimiter)
        line = first_line
        for cells in reader:
            fits = len(cells) == self.width > 1 or cells == [""]
            if fits or not _is_filler(self.delimiter.join(cells)):
                yield line, cells
            line = first_line + reader.line_num


def _find_delimiter(start: str) -> str:
    bare = re.sub(rf"(?<![^{DELIMITERS} \n]){QUOTED_CELL}|[\"']", "q", start)
    lines = list(islice((line for line in bare.split("\n") if not _is_filler(line)), SNIFFED_LINES))
    if lines[1:] and all(re.search(r"\d,\d+ +-?\d+,\d", line) for line in lines[1:]):
        return SPACES  # the commas are decimal ones
    # The sniffer goes by how evenly a mark recurs, so it is shown the marks alone.
    marks = list(filter(None, (re.sub(f"[^{DELIMITERS}]+", "", line) for line in lines)))
    sniffer = csv.Sniffer()
    sniffer.preferred = list(DELIMITERS)
    for n_titles in range(len(marks)):
        with suppress(csv.Error):
            delimiter = sniffer.sniff("\n".join(marks[n_titles:]), DELIMITERS).delimiter
            if usual_width(_top_rows(start, delimiter)) > 1:
                return delimiter
            break
    rows = [tuple(row.cells) for row in _top_rows(start, SPACES)]
    lower = rows[len(rows) // 2 :]
    # Labels may hold spaces too, but then whole lines recur.
    apart = len(set(rows)) >= 0.9 * len(rows) or all(is_number(cell) for cells in lower for cell in cells)
    return SPACES if apart and min(map(len, lower), default=0) > 1 else ","


def _top_rows(start: str, delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO(_tidied(start, delimiter)), delimiter=delimiter)
    rows: list[Row] = []
    above, comment = 0, None
    for cells in reader:
        row = Row([cell.strip(PADDING) for cell in cells], above + 1, reader.line_num)
        above, line = reader.line_num, delimiter.join(cells)
        if rows and re.fullmatch(r"[-:=+|]*", rule := "|".join(row.cells)) and "---" in rule:
            rows[-1] = rows[-1]._replace(last_line=above)  # a line under the header
        elif line.startswith("# ") and not rows:
            comment = row._replace(cells=[cell.strip(PADDING) for cell in line[2:].split(delimiter)])
        elif any(row.cells) and not (len(cells) == 1 and _is_filler(line)):
            # numpy.savetxt writes its header as a comment.
            headed = comment and not rows and len(comment.cells) == len(cells) and is_number(row.cells[-1])
            rows += [comment, row] if comment and headed else [row]
        if len(rows) >= SAMPLE_ROWS or (rows and above > 50 * SAMPLE_ROWS):
            break
    return rows


def _tidied(text: str, delimiter: str) -> str:
    """The same lines, without the spaces that a strict parser would trip on."""
    if delimiter == SPACES:
        text = re.sub(r"  +", " ", text.replace("\t", " "))
        return text.replace(" \n", "\n").replace("\n ", "\n").strip(" ")
    if '"' in text and f'{delimiter} "' in text:  # a quoted cell is matched whole, to keep its inside
        return re.sub(rf"(?<![^{re.escape(delimiter)}\n]) *({QUOTED_CELL})", r"\1", text)
    return text


def _is_filler(line: str) -> bool:
    """Whether a line that does not fit the table is blank, a comment or a code fence."""
    return not line.strip(PADDING + DELIMITERS) or line.startswith(("# ", "```"))
