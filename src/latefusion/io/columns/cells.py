"""Cells as ids, labels and scores."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Array, Floats, Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE, vote_dtype
from latefusion.inputs.scores import LARGEST_SCORE
from latefusion.io.columns import column_names
from latefusion.io.formats.table import Column
from latefusion.io.limits import check_size
from latefusion.io.matching.classes import spelling_key
from latefusion.io.messages import quoted

NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)$"


def as_text(value: Any) -> str:
    """One cell as text; empty if it has no value."""
    if value is None or value != value:
        return ""
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip(
        column_names.PADDING
    )


def as_ids(column: Column) -> Column:
    return pc.utf8_trim(column.cast(pa.string()).fill_null(""), column_names.PADDING)


class LabelCoder:
    """Numbers the distinct labels of one column as its blocks arrive. Only those become Python strings."""

    def __init__(self, where: str, missing: Collection[str], limit: str = "classes") -> None:
        self.where, self.limit = where, limit
        self.missing = {"", *map(spelling_key, missing)}
        self.positions: dict[str, int] = {}
        self.parts: list[Ints] = []

    def add(self, column: Column) -> None:
        encoded = pc.dictionary_encode(column, null_encoding="encode")
        self._check(len(encoded.dictionary))
        lookup = [self._position(as_text(value)) for value in encoded.dictionary.to_pylist()]
        self._check(len(self.positions))
        self.parts.append(np.array(lookup, vote_dtype(len(self.positions)))[encoded.indices.to_numpy()])

    def finish(self) -> tuple[list[str], Ints]:
        codes, self.parts = np.concatenate(self.parts), []
        return list(self.positions), codes

    def _position(self, text: str) -> int:
        if text not in self.positions and spelling_key(text) in self.missing:
            return NO_VOTE
        return self.positions.setdefault(text, len(self.positions))

    def _check(self, count: int) -> None:
        cure = "If the column holds ids, name it with --id-column; otherwise leave it out with --ignore."
        check_size(self.where, self.limit, count, cure)


def as_scores(columns: list[Column], missing: Collection[str], place: Callable[[int, int], str]) -> Floats:
    """(rows, columns) numbers, NaN where a cell is empty. `place` names a row and a column."""
    n_rows = len(columns[0])
    if len({column.type for column in columns}) > 1:
        textual = any(pa.types.is_string(column.type) for column in columns)
        columns = [column.cast(pa.string() if textual else pa.float64(), safe=False) for column in columns]
    cells = pa.concat_arrays(columns)
    try:
        numbers = cells.cast(pa.float64(), safe=False)
    except pa.ArrowInvalid:
        numbers = _untidy_numbers(cells, missing, lambda at: place(at % n_rows, at // n_rows))
    scores = numbers.to_numpy(zero_copy_only=False).reshape(len(columns), n_rows).T
    return blank_missing(np.ascontiguousarray(scores), missing)


def blank_missing(scores: Array, missing: Collection[str]) -> Array:
    """Rows that hold nothing but a number named by --missing become NaN."""
    for text in missing:
        if column_names.is_number(text) and text.isascii() and not text.endswith("%"):
            absent = (scores == float(text.replace(",", "."))).all(axis=-1, keepdims=True)
            scores = np.where(absent, np.nan, scores)
    return scores


def check_scores(scores: Array, place: Callable[[int, int], str], *, whole_rows: bool = True) -> None:
    """Refuse (rows, columns) scores that are infinite or, if a row is one model's, partly missing."""
    size = np.abs(scores, dtype=np.result_type(scores.dtype, np.float32))
    if size.max(initial=0) <= LARGEST_SCORE:
        return
    blank = np.isnan(size)
    faults = {
        f"the score is infinite, or beyond {LARGEST_SCORE:g}. Clip it, or save probabilities and not their "
        "logarithms": size > LARGEST_SCORE,
        "this score is missing, but others of the item are there. Fill it in, or empty all of the item's "
        "scores for a missing vote": blank & ~blank.all(axis=1, keepdims=True) & whole_rows,
    }
    for fault, where in faults.items():
        if where.any():
            raise InputError(f"{place(*map(int, np.argwhere(where)[0]))}: {fault}.")


def _untidy_numbers(cells: Column, missing: Collection[str], place: Callable[[int], str]) -> Column:
    typed = pc.utf8_trim(cells, column_names.PADDING)
    blanks = pa.array(
        ["", *column_names.NO_VALUE, *(text.lower() for text in missing if not column_names.is_number(text))]
    )
    text = pc.if_else(pc.is_in(pc.ascii_lower(typed), blanks), None, typed)
    commas = pc.match_substring(text, ",")
    if pc.any(commas).as_py():
        at = pc.index(commas, True).as_py()
        if pc.any(pc.match_substring(text, ".")).as_py():
            raise InputError(
                f"{place(at)}: {quoted(typed[at].as_py())} has a comma, but the scores also use decimal "
                "points. Use one decimal mark throughout, and no thousands separators."
            )
        text = pc.replace_substring(text, ",", ".")
    try:
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKD"), "\u2212", "-")
    at = pc.index(pc.match_substring_regex(text, NUMBER), False).as_py()
    if at >= 0:
        raise InputError(
            f"{place(at)}: {quoted(typed[at].as_py())} is not a plain number. Correct it, or name it with "
            "--missing if it stands for no vote."
        )
    return text.cast(pa.float64())
