"""Long tables, which have a row for each item and model."""

from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE
from latefusion.io.columns.source import Labels, Source
from latefusion.io.limits import check_size
from latefusion.io.messages import quoted


def pivot(rows: Source) -> Source:
    """`rows` holds two columns, the labels and who gave them. The result has a model for each voter."""
    labels, voters = cast(list[Labels], rows.models)
    source, items = _by_item(rows)
    if (voters.codes == NO_VOTE).any():
        raise InputError(f"{voters.place(int(voters.codes.argmin()))}: the model is not named. Fill it in.")
    cure = "Leave out the models with fewest votes, or split the items."
    check_size(rows.path, "votes (items x models)", source.n_items * len(voters.spellings), cure)
    cells = voters.codes.astype(np.int64) * source.n_items + items
    order = np.argsort(cells, kind="stable")
    cells = cells[order]
    repeats = np.flatnonzero(cells[1:] == cells[:-1])
    if len(repeats):
        first, again = order[repeats[0] : repeats[0] + 2].tolist()
        raise InputError(
            f"{rows.place(again)}: {quoted(voters.spellings[voters.codes[again]])} labels item "
            f"{quoted(source.id_of(items[again]))} a second time (see {rows.place(first)}). Keep one of them."
        )
    groups = np.split(order, np.searchsorted(cells, np.arange(1, len(voters.spellings)) * source.n_items))
    for name, group in sorted(zip(voters.spellings, groups, strict=True), key=lambda pair: pair[0]):
        voted = group[labels.codes[group] != NO_VOTE]
        used, compact = np.unique(labels.codes[voted], return_inverse=True)
        codes = np.full(source.n_items, NO_VOTE, labels.codes.dtype)
        codes[items[voted]] = compact
        place = partial(_vote_place, labels, items, voted)
        source.models.append(Labels(name, [labels.spellings[code] for code in used], codes, place))
    return source


def truth_per_item(rows: Source) -> Source:
    """The true labels of a long table, which repeats them on each of an item's rows."""
    (labels,) = cast(list[Labels], rows.models)
    source, items = _by_item(rows)
    stated = np.flatnonzero(labels.codes != NO_VOTE)
    codes = np.full(source.n_items, NO_VOTE, labels.codes.dtype)
    codes[items[stated]] = labels.codes[stated]
    differing = stated[codes[items[stated]] != labels.codes[stated]]
    if len(differing):
        raise InputError(
            f"{labels.place(int(differing[0]))}: item {quoted(source.id_of(items[differing[0]]))} has "
            "another true label on a later row. Make them agree, or name the right column with "
            "--truth-column."
        )
    source.models.append(replace(labels, codes=codes, place=partial(_vote_place, labels, items, stated)))
    return source


def _by_item(rows: Source) -> tuple[Source, Ints]:
    """A source of the distinct ids with no models yet, and each row's item."""
    distinct = pc.unique(rows.ids)
    items = pc.index_in(rows.ids, distinct).to_numpy()
    place = rows.place
    source = replace(rows, n_items=len(distinct), ids=pa.chunked_array([distinct]), models=[])
    source.place = lambda item: place(int(np.argmax(items == item)))
    return source, items


def _vote_place(labels: Labels, items: Ints, rows: Ints, item: int) -> str:
    return labels.place(int(rows[np.argmax(items[rows] == item)]))
