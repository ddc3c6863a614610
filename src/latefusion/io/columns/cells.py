"""Cells as labels and scores."""

from collections.abc import Callable, Collection

import numpy as np
from pyarrow import compute as pc

from latefusion.arrays import Array, Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE, vote_dtype
from latefusion.inputs.scores import LARGEST_SCORE
from latefusion.io.formats.cell_text import (
    as_text,
    is_number,
    spelling_key,
)
from latefusion.io.formats.table import Column
from latefusion.io.limits import check_size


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


def blank_missing(scores: Array, missing: Collection[str], *, whole_rows: bool) -> Array:
    """A number named by --missing becomes NaN; with `whole_rows`, only where it fills the row."""
    for text in missing:
        if is_number(text) and text.isascii() and not text.endswith("%"):
            absent = scores == float(text.replace(",", "."))
            scores = np.where(absent.all(axis=-1, keepdims=True) if whole_rows else absent, np.nan, scores)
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
