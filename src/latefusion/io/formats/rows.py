"""The lines of a text table as rows of cells, and whether spaces part those cells."""

import csv
import io
import re
from collections import Counter
from typing import NamedTuple

from latefusion.io.formats.cell_text import PADDING, is_fraction, is_number
from latefusion.io.limits import LIMITS

# In order of preference: decimal commas make a semicolon file look comma-separated too.
DELIMITERS = "\t;|,"
SPACES = " "
SAMPLE_ROWS = 200
QUOTED_CELL = r'"[^"]*(?:""[^"]*)*"'

csv.field_size_limit(4 * LIMITS["characters in a row"])


class Row(NamedTuple):
    cells: list[str]
    first_line: int
    last_line: int


def tidied(text: str, delimiter: str) -> str:
    """The same lines, without the spaces that a strict parser would trip on."""
    if delimiter == SPACES:
        text = re.sub(r"  +", " ", text.replace("\t", " "))
        return text.replace(" \n", "\n").replace("\n ", "\n").strip(" ")
    if f'{delimiter} "' in text:  # a quoted cell is matched whole, so that its inside stays as typed
        return re.sub(rf"(?<![^{re.escape(delimiter)}\n]) *({QUOTED_CELL})", r"\1", text)
    return text


def is_filler(line: str) -> bool:
    """Whether a line that does not fit the table is blank, a comment or a code fence."""
    return not line.strip(PADDING + DELIMITERS) or line.startswith(("# ", "```"))


def top_rows(start: str, delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO(tidied(start, delimiter)), delimiter=delimiter)
    rows: list[Row] = []
    above = 0
    for cells in reader:
        row = Row([cell.strip(PADDING) for cell in cells], above + 1, reader.line_num)
        above = reader.line_num
        if rows and re.fullmatch(r"[-:=+|]*---[-:=+|]*", "|".join(row.cells)):  # a line under the header
            rows[-1] = rows[-1]._replace(last_line=above)
        elif any(row.cells) and not (len(cells) == 1 and is_filler(cells[0])):
            rows.append(row)
        if len(rows) == SAMPLE_ROWS:
            break
    return rows


def usual_width(rows: list[Row]) -> int:
    """The table's number of cells a row. Titles above it do not outvote it."""
    widths = [len(row.cells) for row in rows]
    while len(widths) > 2 and widths[0] == 1 and min(widths[-2:]) > 1 and len(rows) - len(widths) < 10:
        widths.pop(0)
    return Counter(widths).most_common(1)[0][0] if widths else 1


def spaces_part_cells(start: str) -> bool:
    """As in LIBLINEAR's output. Otherwise they are inside the labels of a single column."""
    rows = top_rows(start, SPACES)
    quoted = re.search(r'(?m)" +\S|\S +".*"$', start[: 1 << 14]) is not None
    body = [row.cells for row in rows[1:] if row.cells[0] != "#"]
    if not body or min(map(len, body[len(body) // 2 :])) < 2:
        return False
    firsts, lasts = [cells[0] for cells in body], [cells[-1] for cells in body[len(body) // 2 :]]
    key_columns = zip(*body, strict=False) if len(body) > 10 else [firsts]
    keyed = any(len(set(cells)) == len(body) for cells in key_columns)
    if all(map(is_number, lasts)):
        return (
            quoted
            or keyed
            or is_number(firsts[-1])
            or len(body[-1]) > 2
            or len(set(filter(is_fraction, lasts))) > 3
        )
    if len(set(map(len, body))) > 1:
        return False
    # A single column of labels repeats whole rows, and its first row is like the others.
    varied = 2 * len(set(map(tuple, body))) > len(body) > 2
    headed = len(rows[0].cells) == len(body[0]) and set(rows[0].cells).isdisjoint(
        cell for cells in body for cell in cells
    )
    recurring = len({cells[-1] for cells in body}) < len(body) or rows[0].cells[0].lower() == "id"
    return quoted or (headed and varied) or (keyed and (recurring or len(rows[0].cells) == 1))
