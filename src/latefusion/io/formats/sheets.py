"""Excel and OpenDocument workbooks."""

from pathlib import Path
from typing import Any

from latefusion.errors import InputError, unknown_name
from latefusion.io.formats.cell_text import as_text
from latefusion.io.formats.header import HeaderRule, split_header
from latefusion.io.formats.rows import SAMPLE_ROWS, Row
from latefusion.io.formats.table import HeldTable, Table, text_columns
from latefusion.io.messages import listed, quoted, warn


def read_sheet(path: str, location: Path, sheet: str | None, rule: HeaderRule, header: bool | None) -> Table:
    """The named sheet, or the only one that holds a table."""
    import python_calamine as calamine

    try:
        with location.open("rb") as file:
            book = calamine.load_workbook(file)
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"{path}: {unknown_name('sheet', sheet, book.sheet_names)}")
        names = (
            [sheet]
            if sheet
            else [
                entry.name for entry in book.sheets_metadata if entry.typ == calamine.SheetTypeEnum.WorkSheet
            ]
        )
        filled = [found for found in map(book.get_sheet_by_name, names) if found.start is not None]
    except calamine.CalamineError as error:
        raise ValueError(error) from None
    tables = [found for found in filled if found.width > 1]
    if len(tables) == 1 < len(filled):
        warn(f"{path}: read the sheet {quoted(tables[0].name)}, since no other has several columns.")
        filled = tables
    if len(filled) > 1:
        raise InputError(
            f"{path} has the sheets {listed(found.name for found in filled)}. Name each one to read, as in "
            f"{quoted(f'{path}:{filled[0].name}', 1000)}."
        )
    top = filled[0].start[0] + 1 if filled and filled[0].start else 1
    cells = [list(map(_text, row)) for found in filled for row in found.to_python()]
    rows = [Row(row, top + at, top + at) for at, row in enumerate(cells[:SAMPLE_ROWS]) if any(row)]
    headings, width, above = split_header(path, rows, rule, header)
    body = cells[above + 1 - top :]
    return HeldTable(path, headings, text_columns(body, width), "row", range(above + 1, top + len(cells)))


def _text(value: Any) -> str:
    """A sheet keeps every number as a float, so the id 7 comes as 7.0."""
    return as_text(int(value) if isinstance(value, float) and value.is_integer() else value)
