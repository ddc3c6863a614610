"""A text table as people and spreadsheets save it, read as rows of cells."""

import codecs
import csv
import gzip
import io
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from latefusion.errors import InputError

SEPARATORS = "\t;,|"
SAMPLE_LINES = 50
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
ID_HEADINGS = {
    "",
    "id",
    "ids",
    "item",
    "item id",
    "index",
    "file",
    "filename",
    "image",
    "video",
    "unnamed: 0",
}


class Row(NamedTuple):
    line: int
    cells: list[str]


def heading(cell: str) -> str:
    return " ".join(cell.lower().replace("_", " ").split())


def read_rows(path: Path) -> Iterator[Row]:
    """Rows of equal length, without blank rows, titles above the table or empty columns beside it."""
    lines = enumerate(_text(path), 1)
    sample = list(islice(((number, line) for number, line in lines if _has_content(line)), SAMPLE_LINES))
    declared = re.fullmatch(r'"?sep=(.)"?\s*', sample[0][1]) if sample else None
    if declared:
        del sample[0]
    if not sample:
        raise InputError(f"{path} is empty. Give it one row for each item.")
    separator = declared[1] if declared else _separator([line for _, line in sample])
    rest = ((number, line) for number, line in lines if _has_content(line))
    rows = (Row(number, _split(line, separator, path, number)) for number, line in chain(sample, rest))
    first = list(islice(rows, SAMPLE_LINES))
    filled = [[at for at, cell in enumerate(row.cells) if cell] or [0] for row in first]
    start, stop = min(at[0] for at in filled), max(at[-1] for at in filled) + 1
    titles = 0
    if sum(len(at) > 1 for at in filled) > len(filled) / 2:
        while _is_title(first[titles], first[titles + 1 :]):
            titles += 1
    body = first[titles:]
    if [len(row.cells) for row in body[:2]] == [stop - 1, stop] and not any(map(is_number, body[0].cells)):
        body[0].cells.insert(0, "")  # R gives the column of row names no heading
    for line, cells in chain(body, rows):
        if any(cells[:start]) or any(cells[stop:]) or len(cells) < stop:
            raise InputError(
                f"{path}, line {line}, has {len(cells)} cells, but others have {stop}. "
                "Give every row the same cells, and put quotes round text that holds the separator."
            )
        yield Row(line, cells[start:stop])


def is_number(cell: str) -> bool:
    return re.fullmatch(r"[-+\N{MINUS SIGN}]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?", cell) is not None


def _is_title(row: Row, below: list[Row]) -> bool:
    """A lone piece of text above a header. Above data, it is an item with cells missing."""
    if sum(map(bool, row.cells)) != 1 or is_number("".join(row.cells)):
        return False
    header = next((other.cells for other in below if sum(map(bool, other.cells)) > 1), [])
    return any(cell and heading(cell) in ID_HEADINGS for cell in header) or not any(map(is_number, header))


def _has_content(line: str) -> bool:
    return bool(line.strip(SEPARATORS + ' "\r\n\x1a\xa0'))


def _text(path: Path) -> Iterator[str]:
    content = path.read_bytes()
    try:
        if content.startswith(b"\x1f\x8b"):
            content = gzip.decompress(content)
        for line in io.TextIOWrapper(io.BytesIO(content), _encoding(content)):
            line = unicodedata.normalize("NFC", line).replace("\ufeff", "")
            # numpy writes both comments and a header after "# ".
            if line.startswith("# "):
                line = line[2:] if re.match(r"# id[\t;,| ]", line) else ""
            yield line
    except (ValueError, OSError, EOFError, zlib.error):
        raise InputError(f"{path} is not text, .npy, .npz or .mat. Save it as CSV in UTF-8.") from None


def _encoding(content: bytes) -> str:
    for mark, name in MARKS.items():
        if content.startswith(mark):
            return name
    if b"\0" in content:
        raise ValueError
    try:
        content.decode()
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"


def _separator(lines: list[str]) -> str | None:
    """The first separator that most lines hold. None stands for white space."""
    bare = [re.sub(r'"[^"]*"', "q", line).strip(" \r\n") for line in lines]
    for separator in SEPARATORS:
        if sum(separator in line for line in bare) > len(bare) / 2:
            spaced_decimals = separator == "," and all(
                re.search(r"\d,\d+ +-?\d+,\d", line) for line in bare[1:]
            )
            return None if spaced_decimals and len(bare) > 1 else separator
    widths = Counter(len(line.split()) for line in bare)
    # Where the count of words varies, the spaces are inside the values of a single column.
    numeric = all(is_number(word) for word in bare[-1].split()[1:]) and len(bare[-1].split()) > 2
    quoted = re.match(r'"[^"]*" +\S', lines[-1])
    return None if len(widths) == 1 or numeric or quoted else "\t"


def _split(line: str, separator: str | None, path: Path, number: int) -> list[str]:
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    try:
        text = line.strip(" \n") if separator is None else re.sub(r'" +(?=[\t;,|]|$)', '"', line)
        cells = next(csv.reader([text], delimiter=separator or " ", skipinitialspace=True, strict=True))
    except csv.Error:
        raise InputError(
            f"{path}, line {number}, has a stray quote or a line break in a cell. Remove it."
        ) from None
    return [cell.strip() for cell in cells]
