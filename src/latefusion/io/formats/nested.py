"""Lists and records as plain columns, whether they come from JSON, from Parquet or from a cell of text.

A field is the column `outer.inner`, and a list gives `outer.0`, `outer.1` and so on. A list of votes, such
as an item's annotations, gives a row for each.
"""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import pyarrow as pa

from latefusion.errors import InputError
from latefusion.inputs.headings import kind_of
from latefusion.io.formats.arrow import Column, texts
from latefusion.io.formats.cells import as_texts, has_value
from latefusion.io.formats.table import Block, Table, no_items
from latefusion.io.messages import check_size, quoted
from latefusion.io.options import ReadOptions

NESTED = "[...]"  # stands for a cell whose list or record fits no column
DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)

_NUMBER = r"(?:-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|nan)"
_VECTOR = re.compile(rf"\s*(?>{_NUMBER})(?:[\s,;|]+(?>{_NUMBER}))+\s*")
_WRAPPED = re.compile(r"(?:tensor|array)\((\[.*\])[^\]]*\)", re.DOTALL)


def flattened(table: Table, options: ReadOptions) -> Table:
    """The table with plain columns only. Its first block settles which they are."""
    blocks = (pair for pair in table.blocks if len(pair[0][0]))
    if (first := next(blocks, None)) is None:
        raise no_items(table.path)
    names = table.names or [""] * len(first[0])
    typed = [options.layout == "labels" or name in options.id_column for name in names]
    packed = {at for at, cells in enumerate(first[0]) if not typed[at] and _is_packed(cells)}
    if not packed and not any(isinstance(cells, list) for cells in first[0]):
        return replace(table, blocks=chain([first], blocks))
    origins: list[int] = []  # each row's row in `table`

    def flat(block: Block) -> list[tuple[str, Column]]:
        own = [_unpacked(cells) if at in packed else cells for at, cells in enumerate(block)]
        columns = list(chain.from_iterable(map(_split_records, names, own)))
        columns, rows = _one_row_a_vote(columns, options.named_columns)
        start = origins[-1] + 1 if origins else 0
        origins.extend(start + row for row in rows)
        return [pair for name, cells in columns for pair in _plain(name, cells)]

    top = flat(first[0])
    headings = [name for name, _ in top]
    check_size(table.path, "columns", len(top), "Give every record the same fields.")

    def flat_blocks() -> Iterator[tuple[Block, float]]:
        yield [cells for _, cells in top], first[1]
        for block, share in blocks:
            start, later = origins[-1] + 1, flat(block)
            if [name for name, _ in later] != headings:
                odd = sorted(set(headings) ^ {name for name, _ in later}) or headings
                raise InputError(
                    f"{table.place(start)} and below: the field {quoted(odd[0])} is not as it is above. "
                    "Give every row's list or record the same entries."
                )
            yield [cells for _, cells in later], share

    if not top:
        raise no_items(table.path)
    unnamed = all(name.isdigit() or not name for name in headings) and not any(names)
    return Table(
        table.path,
        None if unnamed and not are_records(first[0][0]) else headings,
        flat_blocks(),
        lambda row: table.place(origins[row]),
        table.n_index_columns,
    )


def are_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(entry, dict) for entry in value)


def are_pairs(records: list[Any]) -> bool:
    """Whether these are labels with their scores, as in [{"label": "cat", "score": 0.9}, ...]."""
    kinds = {kind_of(str(key)) for key in records[0]} if are_records(records) else set()
    return bool(kinds & {"score", "confidence"}) and "model" not in kinds and len(records[0]) <= 3


def _is_packed(cells: Column) -> bool:
    if isinstance(cells, list) or not pa.types.is_string(cells.type):
        return False
    top = next((text.strip() for text in cells[:20].to_pylist() if text and has_value(text.strip())), "")
    return isinstance(_decoded(top), list | dict)


def _unpacked(cells: Column) -> list[Any]:
    return [_decoded(text) if has_value(text) else None for text in as_texts(cells).to_pylist()]


def _decoded(text: str) -> Any:
    """What NumPy, torch, Python or JSON print for a list or a record. Other text stays as it is."""
    text = wrapped[1] if (wrapped := _WRAPPED.fullmatch(text)) else text
    inside = text.strip("[]")
    if _VECTOR.fullmatch(inside) and (text[0] == "[" or inside.count(".") > 1):
        return re.findall(_NUMBER, inside)
    if text.startswith(("[", "{")):
        for parse in (DECODER.decode, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(text)
        return [NESTED] if "..." in text else text  # NumPy leaves out the middle of a long array
    return text


def _split_records(name: str, cells: Column) -> Iterator[tuple[str, Column]]:
    """Records as a column for each field, down to the lists."""
    if isinstance(cells, list) and are_records([cell for cell in cells if cell is not None]):
        for key in dict.fromkeys(key for cell in cells for key in cell or ()):
            yield from _split_records(_joined(name, key), [cell.get(key) if cell else None for cell in cells])
    else:
        yield name, cells


def _one_row_a_vote(
    columns: list[tuple[str, Column]], wanted: list[str]
) -> tuple[list[tuple[str, Column]], list[int]]:
    """Spread over rows a list of records that say who voted, or named lists that run side by side."""
    lists = {name: cells for name, cells in columns if _are_lists(cells)}
    spread = [name for name in lists if name in wanted]
    if len({tuple(len(cell or ()) for cell in lists[name]) for name in spread}) != 1 or len(spread) < 2:
        spread = [name for name, cells in lists.items() if _lists_votes(name, cells, wanted)][:1]
    if not spread:
        return columns, list(range(len(columns[0][1]) if columns else 0))
    rows = [row for row, cell in enumerate(lists[spread[0]]) for _ in cell or [None]]
    longer: list[tuple[str, Column]] = []
    for name, cells in columns:
        if name in spread:
            longer += _split_records(name, [entry for cell in cells for entry in cell or [None]])
        else:
            repeated = [cells[row] for row in rows] if isinstance(cells, list) else cells.take(rows)
            longer.append((name, repeated))
    return longer, rows


def _lists_votes(name: str, cells: list[Any], wanted: list[str]) -> bool:
    longest = max(cells, key=lambda cell: len(cell or ()))
    if not are_records(longest):
        return False
    fields = [field for field, _ in _split_records(name, longest)]
    return any(kind_of(field) == "model" or field in wanted for field in fields)


def _are_lists(cells: Column) -> bool:
    kinds = set(map(type, cells)) - {type(None)} if isinstance(cells, list) else set()
    return bool(kinds) and kinds <= {list, tuple}


def _plain(name: str, cells: Column) -> Iterator[tuple[str, Column]]:
    """Lists of one length, or of labels with scores, as a column for each position."""
    if _are_lists(cells):
        lengths = {len(cell) for cell in cells if cell}
        longest = max(cells, key=lambda cell: len(cell or ()))
        if lengths <= {1} or (len(lengths) == 1 and not are_records(longest)) or are_pairs(longest):
            for at in range(len(longest or ())):
                entries = [cell[at] if cell and at < len(cell) else None for cell in cells]
                for field in _split_records(name if lengths == {1} else _joined(name, at), entries):
                    yield from _plain(*field)
            return
    yield name, texts(map(_text, cells)) if isinstance(cells, list) else cells


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    return "" if cell is None else NESTED if isinstance(cell, list | tuple | dict | set) else str(cell)


def _joined(name: str, part: Any) -> str:
    return f"{name}.{part}" if name else str(part)
