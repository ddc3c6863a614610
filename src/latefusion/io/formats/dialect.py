"""How a text table was saved: its encoding, its delimiter, and the line on which its rows begin."""

import codecs
import csv
import io
import re
from collections import Counter
from dataclasses import dataclass

from latefusion.errors import InputError
from latefusion.io.columns import column_names
from latefusion.io.formats.header import Row, split_header
from latefusion.io.limits import LIMITS, check_size
from latefusion.io.options import ReadOptions

# In order of preference: decimal commas make a semicolon file look comma-separated too.
DELIMITERS = "\t;|,"
SPACES = " "
SAMPLE_ROWS = 200
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}

csv.field_size_limit(4 * LIMITS["characters in a row"])


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    names: list[str] | None  # None where there is no header
    width: int
    lines_above: int  # titles and the header


def find_encoding(start: bytes, stated: str | None) -> str:
    for mark, encoding in BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return encoding
    if stated is None:
        for zeros, encoding in ((start[1::2], "utf-16-le"), (start[::2], "utf-16-be")):
            if zeros.count(0) > len(start) / 4:
                return encoding
    return stated or "utf-8"


def find_dialect(path: str, start: str, options: ReadOptions) -> Dialect:
    """`start` is whole lines from the top of the file."""
    if re.search(r"[\x01-\x08\x0e-\x19]", start[:4096]):
        raise InputError(f"{path} is not text. Save the predictions as CSV, TSV, Parquet, .npy or .npz.")
    if re.match(r"\s*(\{\s*\"|\[\s*[\[{\"]|<[?!]|<html|version https://git-lfs)", start, re.IGNORECASE):
        raise InputError(
            f"{path} holds JSON, a web page or a Git LFS pointer, not a table. Save the predictions as CSV."
        )
    delimiter = options.delimiter
    if hint := re.match(r'"?sep=(.)"?\n', start):
        delimiter, start = hint[1], start[hint.end() - 1 :]
    delimiter = delimiter or _find_delimiter(start)
    rows = _rows(start, delimiter)
    if not rows:
        raise InputError(f"{path} is empty. Export the predictions again.")
    width = _usual_width(rows)[0]
    check_size(path, "columns", width, "Put items in rows, and models or classes in columns.")
    names, lines_above = split_header(path, rows, width, options)
    if names:
        names[0] = names[0].removeprefix("# ")  # as numpy.savetxt marks its header
    return Dialect(delimiter, names, width, lines_above)


def tidied(text: str, delimiter: str) -> str:
    """The same lines, without the spaces that a strict parser would trip on."""
    if delimiter == SPACES:
        text = re.sub(r"  +", " ", text.replace("\t", " "))
        return text.replace(" \n", "\n").replace("\n ", "\n").strip(" ")
    if f'{delimiter} "' in text:  # a quoted cell is matched whole, so that its inside stays as typed
        start = rf"(?<![^{re.escape(delimiter)}\n])"
        return re.sub(rf'{start} *("[^"]*(?:""[^"]*)*")', r"\1", text)
    return text


def is_filler(line: str) -> bool:
    """Whether a line that does not fit the table is blank, a comment or a code fence."""
    return not line.strip(column_names.PADDING + DELIMITERS) or line.startswith(("# ", "```"))


def _rows(start: str, delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO(tidied(start, delimiter)), delimiter=delimiter)
    rows: list[Row] = []
    above = 0
    for cells in reader:
        row = Row([cell.strip(column_names.PADDING) for cell in cells], above + 1, reader.line_num)
        above = reader.line_num
        if any(row.cells) and not (len(cells) == 1 and is_filler(cells[0])):
            rows.append(row)
        if len(rows) == SAMPLE_ROWS:
            break
    return rows


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """The table's number of cells a row, and how many rows have it. Titles above it do not outvote it."""
    widths = [len(row.cells) for row in rows]
    while len(widths) > 2 and widths[0] == 1 and min(widths[-2:]) > 1 and len(rows) - len(widths) < 10:
        widths.pop(0)
    return Counter(widths).most_common(1)[0] if widths else (1, 0)


def _find_delimiter(start: str) -> str:
    fits = {delimiter: _usual_width(_rows(start, delimiter)) for delimiter in DELIMITERS}
    splitting = [delimiter for delimiter, (width, _) in fits.items() if width > 1]
    if splitting:
        return max(splitting, key=lambda delimiter: fits[delimiter][1])
    # Spaces part cells, as in LIBLINEAR's output, or are inside the labels of a single column.
    rows = [row.cells for row in _rows(start, SPACES) if row.cells[0] != "#"]
    if len(rows) > 1 and len({len(cells) for cells in rows}) == 1 and len(rows[0]) > 1:
        firsts = [cells[0] for cells in rows[1:]]
        numbers = all(column_names.is_number(cells[-1]) for cells in rows[1:])
        keyed = all(map(column_names.is_number, firsts)) or len(set(firsts)) == len(firsts)
        if (numbers and keyed) or column_names.names_id(rows[0][0]):
            return SPACES
    return SPACES if len(rows) > 1 and rows[0][0] == "labels" and len(rows[0]) > 1 else ","
