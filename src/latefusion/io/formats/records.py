"""JSON Lines, and JSON that holds a list of records. Numbers are kept as they were typed."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

import pyarrow as pa

from latefusion.errors import InputError
from latefusion.io.formats.table import NESTED, Column, HeldTable, Table
from latefusion.io.formats.text_file import TextFile
from latefusion.io.limits import check_size

Record = dict[str, Any]
BETWEEN_VALUES = re.compile(r"(?:\s|(?:```|//|# )[^\n]*)*")  # white space, code fences and comments
JSON_START = re.compile(r'\{\s*["\'}]|\[\s*[\[\]{"]|\[\s*-?[\d.]+\s*,')
FEWEST_IDS = 12  # fewer keys may be the fields of one record
FEWEST_ALIKE = 6  # fewer items may all get the same votes
_DECODER = json.JSONDecoder(
    parse_float=str, parse_int=str, parse_constant=lambda name: name.replace("NaN", "")
)


def is_json(start: str) -> bool:
    return JSON_START.match(start, _next_value(start, 0)) is not None


def read_records(file: TextFile, is_familiar: Callable[[str], bool], wanted: Collection[str]) -> Table:
    """A nested field is the column `outer.inner`. One list of records inside each record gives a row each."""
    with file.open() as (_, text):
        values = list(_values(file.path, text.read().removeprefix("\ufeff")))
    if len(values) == 1:
        values = [(at + 1, record) for at, record in enumerate(_unwrapped(values[0][1], is_familiar))]
        unit = "record"
    else:
        unit = "line"
    if not _are_records([record for _, record in values]):
        raise InputError(
            f"{file.path} is JSON, but not records. Save one object for each row, as "
            'DataFrame.reset_index().to_json(orient="records") does.'
        )
    if any("." in name for name in wanted):  # the list of votes may lie deeper
        values = [(number, dict(_unnested(record, ""))) for number, record in values]
    inner = _inner_list([record for _, record in values], wanted)
    numbers, rows = [], []
    for number, record in values:
        for row in _rows(record, inner, wanted):
            numbers.append(number)
            rows.append(row if all(type(cell) is str for cell in row.values()) else dict(_fields(row, "")))
    names = list(dict.fromkeys(name for row in rows for name in row))
    check_size(file.path, "columns", len(names), "Give every record the same fields.")
    columns = [_column(rows, name, listed=f"{name}.1" in names) for name in names]
    return HeldTable(file.path, [name.strip() for name in names], columns, unit, numbers)


def _unnested(record: Record, prefix: str) -> Iterator[tuple[str, Any]]:
    for key, cell in record.items():
        if isinstance(cell, dict):
            yield from _unnested(cell, f"{prefix}{key}.")
        else:
            yield prefix + key, cell


def _rows(record: Record, inner: str | None, wanted: Collection[str]) -> list[Record]:
    """One for each entry of the inner list, or of wanted lists that run side by side."""
    if inner:
        return [record | {inner: entry} for entry in record.get(inner) or [None]]
    lists = {name: record[name] for name in wanted if type(record.get(name)) is list}
    if len(lists) < 2 or len(set(map(len, lists.values()))) > 1:
        return [record]
    entries = zip(*lists.values(), strict=True)
    return [record | dict(zip(lists, cells, strict=True)) for cells in entries] or [record]


def _column(rows: list[Record], name: str, *, listed: bool) -> Column:
    """`listed`: some records have a list in this field, which must not pass for an empty cell."""
    cells = [row.get(name, NESTED if listed and f"{name}.1" in row else "") for row in rows]
    return pa.array(cells, pa.string())


def _values(path: str, text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value of the text, with its first line."""
    at, line = 0, 1
    while (start := _next_value(text, at)) < len(text):
        line += text.count("\n", at, start)
        try:
            value, at = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {error.lineno} is not valid JSON ({error.msg}). Correct it."
            ) from None
        yield line, value
        line += text.count("\n", start, at)


def _next_value(text: str, at: int) -> int:
    skipped = BETWEEN_VALUES.match(text, at)
    return skipped.end() if skipped else at


def _unwrapped(value: Any, is_familiar: Callable[[str], bool]) -> list[Any]:
    """The records of a file that is one value: a list, an object round a list, or a single record."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else []
    lists = [entry for entry in value.values() if isinstance(entry, list)]
    if len(lists) == len(value) and len(set(map(len, lists))) == 1 and not any(map(_are_records, lists)):
        return [dict(zip(value, cells, strict=True)) for cells in zip(*lists, strict=True)]
    if any(is_familiar(name) and isinstance(cell, str) for name, cell in value.items()) and not any(
        map(_are_records, lists)
    ):
        return [value]
    held = list(filter(_are_records, lists))
    return held[0] if len(held) == 1 else _by_id(value)


def _by_id(value: Record) -> list[Record]:
    """The records of {id: label}, {id: record} or {column: {id: cell}}, if ids are plainly the most."""
    if not all(isinstance(entry, dict) for entry in value.values()):
        return [{"id": key, "label": cell} for key, cell in value.items()] if len(value) >= FEWEST_IDS else []
    inner = dict.fromkeys(key for entry in value.values() for key in entry)
    if len(inner) >= max(FEWEST_IDS, 2 * len(value)):
        return [{"": key} | {name: cells.get(key) for name, cells in value.items()} for key in inner]
    many = len(value) >= max(FEWEST_IDS, 2 * len(inner))
    return [{"": key} | record for key, record in value.items()] if many else []


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(entry, dict) for entry in value)


def _inner_list(records: list[Record], wanted: Collection[str]) -> str | None:
    """The field that lists several records, such as an item's annotations: a wanted one, or the first."""
    fields = dict.fromkeys(
        name
        for record in records
        for name, cell in record.items()
        if type(cell) is list and _are_records(cell[1:])
    )
    lists = [name for name in fields if all(isinstance(record.get(name) or [], list) for record in records)]
    if wanted:
        return next((name for name in lists if any(w.startswith(f"{name}.") for w in wanted)), None)
    # What every record lists alike, such as the options to choose from, holds no votes.
    few = len(records) < FEWEST_ALIKE
    return next(
        (name for name in lists if few or any(r.get(name) != records[0].get(name) for r in records)), None
    )


def _fields(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, cell in value.items():
            yield from _fields(cell, f"{name}.{key}" if name else key)
    elif not isinstance(value, list):
        if value is not None:
            yield name, json.dumps(value) if isinstance(value, bool) else value
    elif len(value) == 1:
        yield from _fields(value[0], name)
    elif value and all(isinstance(cell, str | None) for cell in value):
        yield from _fields(dict(enumerate(value)), name)
    elif value:
        yield name, NESTED
