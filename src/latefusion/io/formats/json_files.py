"""JSON and JSON Lines as a table of nested values. Numbers are kept as they were typed."""

import json
import re
from collections.abc import Iterator
from typing import Any

from latefusion.errors import InputError
from latefusion.inputs.headings import kind_of
from latefusion.io.formats.nested import DECODER, are_pairs, are_records
from latefusion.io.formats.table import Table
from latefusion.io.formats.text import BLOCK_CHARACTERS, TextFile
from latefusion.io.messages import check_size

BETWEEN_VALUES = re.compile(r"(?:\s+|(?:```|//|# )[^\n]*)*")  # white space, code fences and comments
JSON_START = re.compile(r'\{\s*["\'}]|\[\s*[\[\]{"]|\[\s*-?[\d.]+\s*,')
FEWEST_IDS = 12  # fewer keys may be the fields of one record


def is_json(start: str) -> bool:
    return JSON_START.match(start, _next_value(start, 0)) is not None


def json_table(file: TextFile) -> Table:
    pieces, size = [], 0
    for piece in file.pieces(BLOCK_CHARACTERS, "characters of JSON"):
        pieces.append(piece)
        check_size(file.path, "characters of JSON", size := size + len(piece), "Save it as CSV or Parquet.")
    numbered = list(_values(file.path, "".join(pieces)))
    unit = "line" if len(numbered) > 1 else "record"
    if len(numbered) == 1:
        numbered = list(enumerate(_rows(numbered[0][1]), 1))
    if not numbered:
        raise InputError(
            f"{file.path} is JSON, but not records. Save one object for each row, as "
            'DataFrame.reset_index().to_json(orient="records") does.'
        )
    numbers, rows = zip(*numbered, strict=True)
    return Table(
        file.path, [""], iter([([list(rows)], 1)]), lambda row: f"{file.path}, {unit} {numbers[row]}"
    )


def _values(path: str, text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value of the text, with its first line."""
    at, line = 0, 1
    while (start := _next_value(text, at)) < len(text):
        line += text.count("\n", at, start)
        try:
            value, at = DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {error.lineno} is not valid JSON ({error.msg}). Mend it."
            ) from None
        yield line, value
        line += text.count("\n", start, at)


def _next_value(text: str, at: int) -> int:
    skipped = BETWEEN_VALUES.match(text, at)
    return skipped.end() if skipped else at


def _rows(value: Any) -> list[Any]:
    """Of a file that is one value: a list, an object round a list, columns, one record, or rows by id."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else []
    if {"columns", "data"} <= value.keys() <= {"columns", "data", "index"}:  # pandas' orient="split"
        index = value.get("index", [None] * len(value["data"]))
        rows = zip(index, value["data"], strict=True)
        return [{"": key} | dict(zip(value["columns"], row, strict=True)) for key, row in rows]
    lists = {name: entry for name, entry in value.items() if isinstance(entry, list)}
    held = [entry for entry in lists.values() if are_records(entry)]
    is_item = any(kind_of(name) in ("item", "content") and type(value[name]) is str for name in value)
    if is_item and all(map(are_pairs, held)):
        return [value]
    if len(held) == 1:
        return held[0]
    if len(lists) < max(FEWEST_IDS, len(value)) and len(set(map(len, lists.values()))) == 1:
        return [dict(zip(lists, cells, strict=True)) for cells in zip(*lists.values(), strict=True)]
    return _by_id(value)


def _by_id(value: dict[str, Any]) -> list[Any]:
    """The rows of {id: cell}, {id: record} or {column: {id: cell}}, if the ids are plainly the most."""
    if not all(isinstance(entry, dict) for entry in value.values()):
        longest = max((len(entry) for entry in value.values() if isinstance(entry, list)), default=0)
        if longest >= 2 * len(value) and {len(entry or ()) for entry in value.values()} == {longest}:
            return [dict(zip(value, cells, strict=True)) for cells in zip(*value.values(), strict=True)]
        many = len(value) >= max(FEWEST_IDS, 2 * longest)
        return [{"id": key, "label": cell} for key, cell in value.items()] if many else []
    inner = dict.fromkeys(key for entry in value.values() for key in entry)
    if len(inner) >= max(FEWEST_IDS, 2 * len(value)):
        return [{"": key} | {name: cells.get(key) for name, cells in value.items()} for key in inner]
    many = len(value) >= max(FEWEST_IDS, 2 * len(inner))
    return [{"": key} | record for key, record in value.items()] if many else []
