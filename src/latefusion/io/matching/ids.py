"""Matching the rows of several files by their ids."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Array, Ints
from latefusion.errors import InputError
from latefusion.io.columns.source import Ids, Source
from latefusion.io.messages import case_twins, counted, listed, quoted, warn

ABSENT = -1


@dataclass
class Alignment:
    ids: Ids  # of every item: the first file's, then those that only later files have
    n_items: int
    rows: list[Ints | None]  # for each file, each item's row or ABSENT; None where they are in order


def check_unique(source: Source, case: str | None) -> None:
    """Refuse a repeated id, and warn of two that differ only by case."""
    if source.ids is None:
        return
    keys = _keys(source.ids)
    if not (alike := _first_repeat(pc.utf8_lower(keys))):
        return
    if not source.is_long and (rows := _first_repeat(keys)):
        raise InputError(
            f"{source.place(rows[1])}: duplicate id {quoted(source.id_of(rows[1]))} (see "
            f"{source.place(rows[0])}). Keep one row for each item. For a row per vote, pass "
            "--layout long; if other columns hold the ids, --id-column for each."
        )
    if case is None:
        place, first, second = source.place(alike[1]), *map(source.id_of, alike)
        cure = "Pass --case ignore" if source.is_long else "Keep one row"
        warn(case_twins(place, second, first, "item", cure))


def align(sources: list[Source]) -> Alignment:
    named = [source for source in sources if source.ids is not None]
    first = (named or sources)[0]
    ids = first.ids
    for source in named[1:]:
        if source.ids is not first.ids:
            new = source.ids.filter(pc.invert(pc.is_in(_keys(source.ids), _keys(ids))))
            _check_spelling(source, new, first)
            ids = pa.chunked_array([*ids.chunks, *new.chunks], pa.string())
    n_items = first.n_items if ids is None else len(ids)
    rows = [None if source.ids is None else rows_of(ids, source.ids) for source in sources]
    _check_shared(sources, rows)
    for source in sources:
        if source.ids is None:
            check_by_order(source, first.path, n_items, bool(named), all(taken is None for taken in rows))
    lacking = [source for source in sources if source.n_items < n_items]
    if lacking:
        counts = "; ".join(f"{source.path} lacks {n_items - source.n_items:,}" for source in lacking[:5])
        more = f"; and {counted(len(lacking) - 5, 'more file')}" if len(lacking) > 5 else ""
        warn(f"Of {counted(n_items, 'item')}, {counts}{more}. Those count as missing votes.")
    return Alignment(ids, n_items, rows)


def rows_of(wanted: Ids, held: Ids) -> Ints | None:
    """The row of `held` for each wanted id, or ABSENT. None if the two are the same."""
    if wanted is held or wanted.equals(held):
        return None
    return pc.index_in(_keys(wanted), _keys(held)).fill_null(ABSENT).to_numpy()


def check_by_order(source: Source, other: str, n_items: int, one_htrimmed: bool, in_one_order: bool) -> None:
    """Rows can be matched by position only if there are as many, in one order."""
    if not in_one_order:
        raise InputError(
            f"{source.path} cannot be matched by the order of its rows, since the files with ids differ in "
            "theirs. Give every file an id column."
        )
    if source.n_items != n_items:
        raise InputError(
            f"{source.path} has {counted(source.n_items, 'item')} and {other} has {n_items:,}, but without "
            "ids in both they are matched by order. Give each an id column; if a first line was misjudged, "
            "pass --header or --no-header."
        )
    if one_htrimmed:
        warn(f"Only one of {source.path} and {other} has ids, so their rows were matched by order.")


def no_shared_ids(source: Source, other: str, other_ids: Ids) -> InputError:
    own, theirs = (listed(ids[:3].to_pylist()) for ids in (source.ids, other_ids))
    return InputError(
        f"{source.path} shares no ids with {other}: its first are {own}, against {theirs}. Spell the ids "
        "alike, name their column with --id-column, or match rows by order with --no-id."
    )


def _check_shared(sources: list[Source], rows: list[Ints | None]) -> None:
    named = [(source, taken) for source, taken in zip(sources, rows, strict=True) if source.ids is not None]
    partial = [taken for _, taken in named if taken is not None]
    if len(named) < 2 or len(partial) < len(named):  # a file in order has every id
        return
    holders = np.zeros(len(partial[0]), np.int32)
    for taken in partial:
        holders += taken != ABSENT
    for at in reversed(range(len(named))):
        if holders[partial[at] != ABSENT].max() == 1:
            other = named[0 if at else 1][0]
            raise no_shared_ids(named[at][0], other.path, other.ids)


def _check_spelling(source: Source, new: Ids, first: Source) -> None:
    """A spreadsheet turns 007 into 7 but leaves 100 alone, so that only some ids would match."""
    if not len(new):
        return
    unmatched = first.ids.filter(pc.invert(pc.is_in(_keys(first.ids), _keys(source.ids))))
    loose_new, loose_old = (pc.utf8_ltrim(pc.utf8_lower(_keys(ids)), "0") for ids in (new, unmatched))
    twins = pc.index_in(loose_new, loose_old)
    at = pc.index(pc.is_valid(twins), True).as_py()
    if at >= 0 and len(new) < source.n_items:
        raise InputError(
            f"{source.place(pc.index(source.ids, new[at]).as_py())}: id {quoted(new[at].as_py())} differs "
            f"only by case or leading zeros from {quoted(unmatched[twins[at].as_py()].as_py())} in "
            f"{first.path}. Spell the ids alike."
        )


def _keys(ids: Ids) -> Ids:
    """Ids as they are compared: accents in one form, and 12.0 as 12 where a file writes all its ids so."""
    if not pc.all(pc.string_is_ascii(ids)).as_py():
        ids = pc.replace_substring(pc.utf8_normalize(ids, "NFD"), "\xa0", " ")
    if len(ids) and ids[0].as_py().endswith(".0") and pc.all(pc.ends_with(ids, ".0")).as_py():
        return pc.replace_substring_regex(ids, r"^(-?\d+)\.0$", r"\1")
    return ids


def _first_repeat(keys: Ids) -> tuple[int, int] | None:
    """Two rows with one key. Sorted hashes take 8 bytes an item, where a table of the ids takes about 100."""
    hashes = np.concatenate([_hashes(chunk) for chunk in keys.chunks])
    ordered = np.sort(hashes)
    first_rows: dict[str, int] = {}
    for row in np.flatnonzero(np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]][:1000])).tolist():
        if (first := first_rows.setdefault(keys[row].as_py(), row)) != row:
            return first, row
    return None


def _hashes(ids: pa.Array) -> Array:
    """A 64-bit hash of each id: its bytes times random weights, summed."""
    if not len(ids):
        return np.empty(0, np.uint64)
    _, offsets, data = ids.buffers()
    ends = np.frombuffer(offsets, np.int32)[ids.offset : ids.offset + len(ids) + 1]
    text = np.frombuffer(data or b"", np.uint8)[ends[0] : ends[-1]]
    starts, lengths = ends - ends[0], np.diff(ends)
    weights = np.random.default_rng(0).integers(0, 2**64, lengths.max(), np.uint64)
    terms = weights[np.arange(len(text), dtype=np.int32) - np.repeat(starts[:-1], lengths)]
    terms *= text
    return np.diff(np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms, out=terms)])[starts])
