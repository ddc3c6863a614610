"""Excel and OpenDocument workbooks."""

import re
import zipfile
from pathlib import Path
from typing import Any

from latefusion.errors import InputError, unknown_name
from latefusion.io.formats.cells import PADDING
from latefusion.io.formats.header import SAMPLE_ROWS, Row, find_header
from latefusion.io.formats.table import Table, text_columns
from latefusion.io.messages import listed, quoted
from latefusion.io.options import ReadOptions

FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*>')
SMALL_AREA = 500_000  # of cells, which may be as empty as they like
EXACT_BELOW = 1e15  # a spreadsheet keeps 15 digits


def sheet_table(path: str, location: Path, sheet: str | None, options: ReadOptions) -> Table:
    """The named sheet, or the only one that holds a table."""
    import python_calamine as calamine

    _check_extent(path, location)
    try:
        with location.open("rb") as file:
            book = calamine.load_workbook(file)
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"{path}: {unknown_name('sheet', sheet, book.sheet_names)}")
        sheets = [one.name for one in book.sheets_metadata if one.typ == calamine.SheetTypeEnum.WorkSheet]
        filled = [one for one in map(book.get_sheet_by_name, [sheet] if sheet else sheets) if one.start]
    except calamine.CalamineError as error:
        raise ValueError(error) from None
    filled = [one for one in filled if one.width > 1] or filled
    if len(filled) > 1:
        raise InputError(
            f"{path} has the sheets {listed(one.name for one in filled)}. Name each one to read, as in "
            f"{quoted(f'{path}:{filled[0].name}', 1000)}."
        )
    cells = {
        number: list(map(_text, row))
        for one in filled
        for number, row in enumerate(one.iter_rows(), 1)
        if row.count("") < len(row)
    }
    last = max(cells, default=0)
    _check_density(path, last, len(cells), f"row {last:,}")
    header = find_header(path, [Row(cells[at], at, at) for at in list(cells)[:SAMPLE_ROWS]], options)
    first = header.lines_above + 1
    block = text_columns([cells.get(at, []) for at in range(first, last + 1)], header.width)
    return Table(path, header.names, iter([(block, 1)]), lambda row: f"{path}, row {first + row}")


def _check_extent(path: str, location: Path) -> None:
    """The library sets memory aside for every cell up to the furthest, so an .xlsx is measured first."""
    if not zipfile.is_zipfile(location):
        return
    with zipfile.ZipFile(location) as archive:
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            n_filled, last, letters = 0, 0, {b"A"}
            with archive.open(name) as sheet:
                while text := sheet.read(1 << 22):
                    if found := FILLED_CELL.findall(text):
                        n_filled, last = n_filled + len(found), int(found[-1][1])
                        letters.update(column for column, _ in found)
            widest = max(letters, key=lambda column: (len(column), column))
            width = sum((letter - 64) * 26**at for at, letter in enumerate(reversed(widest)))
            _check_density(path, last * width, n_filled, f"row {last:,} and column {widest.decode()}")


def _check_density(path: str, area: int, n_filled: int, corner: str) -> None:
    if area > max(SMALL_AREA, 1000 * n_filled):
        raise InputError(f"{path}: a stray cell stretches a sheet to {corner}. Delete it.")


def _text(value: Any) -> str:
    """A sheet keeps every number as a float, so the id 7 comes as 7.0, and a long one has lost digits."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value)) if abs(value) < EXACT_BELOW else f"{value:.14e}"
    return str(value).strip(PADDING)
