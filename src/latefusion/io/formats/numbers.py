"""Columns of text as a matrix of numbers."""

from collections.abc import Callable, Collection

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Floats
from latefusion.errors import InputError
from latefusion.io.formats.cell_text import is_number, trimmed
from latefusion.io.formats.table import Column
from latefusion.io.messages import quoted
from latefusion.no_value import NO_VALUE

PLAIN_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)$"
THOUSANDS = r"^[-+]?[1-9]\d{0,2}([.,]\d{3})+$"


def as_numbers(
    columns: list[Column], place: Callable[[int, int], str], missing: Collection[str] = ()
) -> Floats:
    """(rows, columns) numbers, NaN where a cell is empty. `place` names a row and a column."""
    n_rows = len(columns[0])
    if len({column.type for column in columns}) > 1:
        textual = any(pa.types.is_string(column.type) for column in columns)
        columns = [column.cast(pa.string() if textual else pa.float64(), safe=False) for column in columns]
    cells = pa.concat_arrays(columns)

    def cell_place(at: int) -> str:
        return place(at % n_rows, at // n_rows)

    try:
        numbers = cells.cast(pa.float64(), safe=False)
    except pa.ArrowInvalid:
        numbers = _untidy_numbers(trimmed(cells), missing, cell_place)
    if pa.types.is_string(cells.type) and _points_may_group(cells[:1000]) and _points_may_group(cells):
        at = pc.index(pc.match_substring(cells, "."), True).as_py()
        if at >= 0 and pc.any(pc.match_substring_regex(cells, r"^\d{3}$")).as_py():
            raise InputError(
                f"{cell_place(at)}: the point in {quoted(cells[at].as_py())} could mark decimals or "
                "thousands. Write numbers without thousands separators, or all with decimals."
            )
    return np.ascontiguousarray(numbers.to_numpy(zero_copy_only=False).reshape(len(columns), n_rows).T)


def _points_may_group(cells: Column) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, rf"^-?\d{{0,3}}$|{THOUSANDS}")).as_py())


def _untidy_numbers(typed: Column, missing: Collection[str], place: Callable[[int], str]) -> Column:
    def refuse(where: Column, fault: str) -> None:
        if (at := pc.index(where, True).as_py()) >= 0:
            raise InputError(f"{place(at)}: {quoted(typed[at].as_py())} {fault}.")

    blanks = pa.array(["", *NO_VALUE, *(text.lower() for text in missing if not is_number(text))])
    text = pc.if_else(pc.is_in(pc.ascii_lower(typed), blanks), None, typed)
    commas = pc.match_substring(text, ",")
    if pc.any(commas).as_py():
        with_points = pc.any(pc.match_substring(text, ".")).as_py()
        if with_points or pc.all(pc.match_substring_regex(text.filter(commas), THOUSANDS)).as_py():
            refuse(commas, "has a comma, which could mark decimals or thousands. Use a point or none")
        text = pc.replace_substring(text, ",", ".")
    try:
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKD"), "\u2212", "-")
    for typed_form, number in ((r"^([-+]?[\d.]+) ?%$", r"\1e-2"), ("(?i)^true$", "1"), ("(?i)^false$", "0")):
        text = pc.replace_substring_regex(text, typed_form, number)
    cure = "Correct it. If it stands for no vote, name it with --missing"
    refuse(pc.invert(pc.match_substring_regex(text, PLAIN_NUMBER)), f"is not a plain number. {cure}")
    return text.cast(pa.float64())
