"""Rule 10: matching the rows of several files by their ids."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Ints
from latefusion.errors import InputError, warn
from latefusion.inputs.headings import kind_of
from latefusion.inputs.rules import Ambiguous, unlinked
from latefusion.io.formats.arrow import first_true, to_numpy
from latefusion.io.messages import counted, listed, quoted
from latefusion.io.options import ReadOptions
from latefusion.io.roles.source import Ids, Source

ABSENT = -1
NUMBER = r"^-?\d+(\.\d+)?$"
# Formats differ in the T before a time, in its zeros, and in how they write the zone.
TIME_SPELLINGS = {
    r"^(\d{4}-\d\d-\d\d)T": r"\1 ",
    r"(:\d\d)(\.\d+)? ?(Z|UTC|\+00:?00)$": r"\1\2",
    r"(:\d\d\.\d*?)0+$": r"\1",
    r"(:\d\d)\.$": r"\1",
    r"( \d\d:\d\d):00$": r"\1",
    r" 00:00$": "",
}


@dataclass
class Alignment:
    ids: Ids  # of every item: the first file's, then those that only later files have
    n_items: int
    rows: list[Ints | None]  # for each file, each item's row or ABSENT; None where they are in order


def id_keys(ids: Ids, case: str | None = None) -> Ids:
    """Ids as they are compared, so that an id is the same in every format."""
    first = ids[0].as_py() if len(ids) else ""
    if not pc.all(pc.string_is_ascii(ids)).as_py():
        ids = pc.replace_substring(pc.utf8_normalize(ids, "NFD"), "\xa0", " ")
    if re.match(r"\d{4}-\d\d-\d\d", first):
        for spelling, plain in TIME_SPELLINGS.items():
            ids = pc.replace_substring_regex(ids, spelling, plain)
    elif re.match(NUMBER, first) and pc.any(pc.match_substring(ids, ".0")).as_py():
        ids = pc.replace_substring_regex(ids, r"^(-?\d+)\.0+$", r"\1")
    return pc.utf8_lower(ids) if case == "ignore" else ids


def check_unique(source: Source) -> None:
    if source.ids is None:
        return
    keys = id_keys(source.ids).combine_chunks()
    order = pc.array_sort_indices(keys)  # which takes a tenth of the memory of a table of the ids
    ordered = keys.take(order)
    if (at := first_true(pc.equal(ordered[1:], ordered[:-1]))) is not None:
        first, second = order[at : at + 2].to_pylist()
        raise InputError(
            f"{source.place(second)}: duplicate id {quoted(source.id_of(second))} (see "
            f"{source.place(first)}). Keep one row for each item. For a row per vote, pass --layout long; "
            "if other columns hold the ids, --id-column for each; if none does, --no-id."
        )


def align(sources: list[Source], options: ReadOptions) -> Alignment:
    first = next((source for source in sources if source.ids is not None), sources[0])
    if unnamed := next((source for source in sources if source.ids is None), None):
        for source in sources:
            check_by_order(source, unnamed)
        return Alignment(first.ids, first.n_items, [None] * len(sources))
    ids = first.ids
    for source in sources:
        if source.ids is not first.ids:
            new = source.ids.filter(pc.invert(pc.is_in(id_keys(source.ids), id_keys(ids))))
            check_spelling(source, first.path, first.ids)
            ids = pa.chunked_array([*ids.chunks, *new.chunks], pa.string())
    rows = [rows_of(ids, source.ids) for source in sources]
    if all(taken is not None for taken in rows):  # else one file has every id
        _check_shared(sources, rows, sparse=options.layout == "long")
    if lacking := [source for source in sources if source.n_items < len(ids) and not source.model_column]:
        counts = "; ".join(f"{source.path} lacks {len(ids) - source.n_items:,}" for source in lacking[:5])
        more = f"; and {counted(len(lacking) - 5, 'more file')}" if len(lacking) > 5 else ""
        warn(f"Of {counted(len(ids), 'item')}, {counts}{more}. Those count as missing votes.")
    return Alignment(ids, len(ids), rows)


def rows_of(wanted: Ids, held: Ids) -> Ints | None:
    """The row of `held` for each wanted id, or ABSENT. None if the two are the same."""
    if wanted is held or wanted.equals(held):
        return None
    return to_numpy(pc.index_in(id_keys(wanted), id_keys(held)), ABSENT)


def check_by_order(source: Source, other: Source) -> None:
    """One of the two has no ids. No command is offered, since rows in another order would pass unseen."""
    for one, rest in ((source, other), (other, source)):
        if one.ids is not None and not one.only_numbered:
            raise InputError(
                f"{one.path} has ids and {rest.path} has none, so their rows cannot be matched. Give both a "
                "column of ids. If you know that the rows are in the same order, pass --no-id."
            )
    if source.n_items != other.n_items:
        raise InputError(
            f"{source.path} has {counted(source.n_items, 'item')} and {other.path} has {other.n_items:,}, "
            "but without ids they are matched by order. Give each an id column."
        )


def check_same_order(sources: list[Source]) -> None:
    """Files that would be matched by row must not list another column's values in different orders."""
    firsts: dict[tuple[str, ...], Source] = {}
    for source in sources:
        for key, cells in source.spare_ids.items():
            first = firsts.setdefault(key, source)
            rows = to_numpy(pc.index_in(cells, first.spare_ids[key]), ABSENT)
            moved = np.count_nonzero((rows != ABSENT) & (rows != np.arange(len(rows))))
            # Only the first rows are known, and fewer of them meet, the longer the files are.
            if moved and 2 * np.count_nonzero(rows != ABSENT) * source.n_items > len(rows) ** 2:
                raise Ambiguous(
                    f"{first.path} and {source.path} list {listed(key)} in different orders, so their rows "
                    "may be different items.",
                    [
                        {"id_column": list(key)},
                        {"id_column": list(first.id_names)} if first.id_names else {"no_id": True},
                    ],
                )


def few_shared_ids(source: Source, other: str, other_ids: Ids, n_shared: int) -> Ambiguous:
    own, theirs = (listed(ids[:3].to_pylist()) for ids in (source.ids, other_ids))
    share = f"only {n_shared:,} of its {source.n_items:,}" if n_shared else "no"
    unused = [name for name in source.columns if name not in (*source.id_names, *source.model_names)]
    return Ambiguous(
        f"{source.path} shares {share} ids with {other}: its first are {own}, against {theirs}. Spell the "
        "ids alike, or name their column with --id-column.",
        [{"id_column": [name]} for name in unused if kind_of(name) in ("item", "content")],
    )


def check_spelling(source: Source, other: str, other_ids: Ids) -> None:
    """A spreadsheet turns 007 into 7 but leaves 100 alone, and rows may be counted from 0 or from 1."""
    own, theirs = id_keys(source.ids), id_keys(other_ids)
    is_new = pc.invert(pc.is_in(own, theirs))
    if not pc.any(is_new).as_py():
        return
    new, unmatched = own.filter(is_new), theirs.filter(pc.invert(pc.is_in(theirs, own)))
    if len(new) == len(unmatched) == 1 and {new[0].as_py(), unmatched[0].as_py()} == {"0", str(len(own))}:
        raise InputError(
            f"Of {source.path} and {other}, one counts its ids from 0 and one from 1. Count alike."
        )
    twins = pc.index_in(*(pc.utf8_ltrim(pc.utf8_lower(ids), "0") for ids in (new, unmatched)))
    if (at := first_true(pc.is_valid(twins))) is not None:
        row = int(np.flatnonzero(to_numpy(is_new))[at])
        raise InputError(
            f"{source.place(row)}: id {quoted(source.id_of(row))} differs only by case or leading zeros from "
            f"{quoted(unmatched[twins[at].as_py()].as_py())} in {other}. Spell the ids alike."
        )


def _check_shared(sources: list[Source], rows: list[Ints | None], *, sparse: bool) -> None:
    """Shared ids must link all files, and be most of each file's. A crowd's files need only the link."""
    held = [np.flatnonzero(taken != ABSENT) for taken in rows if taken is not None]
    holders = np.bincount(np.concatenate(held))
    last_holder = np.empty(len(holders), np.int32)
    for at, items in enumerate(held):
        last_holder[items] = at
    if waiting := unlinked([set(np.unique(last_holder[items]).tolist()) for items in held]):
        raise few_shared_ids(sources[waiting[0]], sources[0].path, sources[0].ids, 0)
    for source, items in reversed(list(zip(sources, held, strict=True))):
        n_shared = int((holders[items] > 1).sum())
        n_elsewhere = len(holders) - len(items) + n_shared
        if 2 * n_shared < min(len(items), n_elsewhere) and not (sparse or source.model_column):
            other = sources[source is sources[0]]
            error = few_shared_ids(source, "the other files", other.ids, n_shared)
            cause = f"{error.cause} Each file may also be one worker's share of the items."
            raise Ambiguous(cause, [*error.readings, {"layout": "long"}])
