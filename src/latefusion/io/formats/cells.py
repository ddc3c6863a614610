"""Cells as text, as labels and as numbers."""

import re
import unicodedata
from collections.abc import Callable, Collection
from functools import lru_cache

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Floats
from latefusion.errors import InputError
from latefusion.inputs.rules import DOUBTFUL_WORDS, NO_NUMBER_WORDS
from latefusion.io.formats.arrow import Column, first_true, nulled, scalar, texts, to_numpy
from latefusion.io.messages import quoted

# Trimmed from both ends of a cell: white space, and the invisible marks that exports leave.
PADDING = " \t\r\n\x00\x1a\xa0\u2009\u200b\u202f\u3000\ufeff"
# What a spreadsheet would run. CSV output puts an apostrophe before it, and reading takes one off.
FORMULA = r"'*(?:=|[-+@](?s:.*)[(|!])"
NO_VALUE = NO_NUMBER_WORDS | DOUBTFUL_WORDS
EMPTY = scalar("")

_NUMBER = re.compile(r"[-+\u2212]?(\d+(?:[.,]\d*)?|[.,]\d+)(e[-+]?\d+)?\s?%?|[-+]?inf(inity)?", re.IGNORECASE)
_WHOLE = re.compile(r"\+?(-?(?:0|[1-9][0-9]*))(?:[.,]0+)?")
_EXPONENT = re.compile(r"-?[0-9](?:\.[0-9]+)?[eE]\+(?:0[0-9]|1[0-4])")  # numpy.savetxt's whole numbers
_PLAIN_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)$"
_THOUSANDS = r"^[-+]?[1-9]\d{0,2}([.,]\d{3})+$"


def as_texts(column: Column) -> Column:
    """Cells of any type as they would stand in a CSV file, without padding. A null is empty."""
    if pa.types.is_boolean(column.type):
        column = pc.utf8_capitalize(column.cast(pa.string()))
    elif pa.types.is_floating(column.type):
        column = nulled(column, pc.is_nan(column))
        values = to_numpy(column, 0)
        if (values == np.rint(values)).all() and np.abs(values).max(initial=0) < 2**53:
            column = column.cast(pa.int64())
    column = pc.utf8_trim(column.cast(pa.string()), PADDING)
    if pc.any(pc.starts_with(column, "'")).as_py():
        column = pc.replace_substring_regex(column, f"^'({FORMULA})", r"\1")
    return column.fill_null(EMPTY) if column.null_count else column


def has_value(text: str) -> bool:
    return text.lower() not in NO_VALUE


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def number_in(text: str) -> float:
    value = float(text.rstrip("%").replace(",", ".").replace("\u2212", "-"))
    return value / 100 if text.endswith("%") else value


def is_fraction(text: str) -> bool:
    """Whether the text is a number, but not a whole one."""
    return not text.isdigit() and is_number(text) and (text.endswith("%") or not number_in(text).is_integer())


@lru_cache(maxsize=1 << 17)
def spelling_key(text: str) -> str:
    """What two spellings of one label share: 1 and 1.0, TRUE and True, an accent in one piece or two."""
    if whole := _WHOLE.fullmatch(text):
        return "0" if whole[1] == "-0" else whole[1]
    if _EXPONENT.fullmatch(text) and float(text).is_integer():
        return str(int(float(text)))
    if text.lower() in ("true", "false"):
        return text.capitalize()
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def stacked(columns: list[Column]) -> Column:
    """Columns one after another, since each call to Arrow costs as much as a thousand cells."""
    alike = len({column.type for column in columns}) == 1
    return pa.concat_arrays(columns if alike else list(map(as_texts, columns)))


def as_numbers(
    columns: list[Column], place: Callable[[int, int], str], missing: Collection[str] = ()
) -> Floats:
    """(rows, columns) numbers, NaN where a cell is empty. `place` names a row and a column."""
    n_rows = len(columns[0])
    if len({column.type for column in columns}) > 1:
        textual = any(pa.types.is_string(column.type) for column in columns)
        columns = [column.cast(pa.string() if textual else pa.float64(), safe=False) for column in columns]
    cells = pa.concat_arrays(columns)

    def refuse(where: Column, fault: str) -> None:
        if (at := first_true(where)) is not None:
            raise InputError(f"{place(at % n_rows, at // n_rows)}: {quoted(cells[at].as_py())} {fault}.")

    try:
        numbers = cells.cast(pa.float64(), safe=False)
    except pa.ArrowInvalid:
        numbers = _untidy_numbers(as_texts(cells), missing, refuse)
    if pa.types.is_string(cells.type) and _points_may_group(cells):
        fault = "has a point, which could mark decimals or thousands. Remove any thousands separators"
        refuse(pc.match_substring(cells, "."), fault)
    return np.ascontiguousarray(to_numpy(numbers, np.nan).reshape(len(columns), n_rows).T)


def _points_may_group(cells: Column) -> bool:
    """As in 1.200 beside 900."""
    grouped = rf"^-?\d{{0,3}}$|{_THOUSANDS}"
    all_fit = all(pc.all(pc.match_substring_regex(part, grouped)).as_py() for part in (cells[:100], cells))
    return all_fit and bool(pc.any(pc.match_substring_regex(cells, r"^\d{3}$")).as_py())


def _untidy_numbers(typed: Column, missing: Collection[str], refuse: Callable[[Column, str], None]) -> Column:
    blanks = texts([*NO_VALUE, *(text.lower() for text in missing if not is_number(text))])
    text = nulled(typed, pc.is_in(pc.ascii_lower(typed), blanks))
    commas = pc.match_substring(text, ",")
    if pc.any(commas).as_py():
        with_points = pc.any(pc.match_substring(text, ".")).as_py()
        if with_points or pc.all(pc.match_substring_regex(text.filter(commas), _THOUSANDS)).as_py():
            refuse(commas, "has a comma, which could mark decimals or thousands. Use a point or none")
        text = pc.replace_substring(text, ",", ".")
    try:
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKD"), "\u2212", "-")
    for typed_form, number in ((r"^([-+]?[\d.]+) ?%$", r"\1e-2"), ("(?i)^true$", "1"), ("(?i)^false$", "0")):
        text = pc.replace_substring_regex(text, typed_form, number)
    cure = "Correct or empty it. A mark for no vote among predictions can be named with --missing"
    refuse(pc.invert(pc.match_substring_regex(text, _PLAIN_NUMBER)), f"is not a plain number. {cure}")
    return text.cast(pa.float64())
