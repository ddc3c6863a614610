"""From a table's rows, one for each item and model, to its items."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE, relabel
from latefusion.inputs.sparse_votes import deciding_rows
from latefusion.io.formats.arrow import first_true, from_numpy, to_numpy
from latefusion.io.formats.cells import spelling_key
from latefusion.io.joining.ids import id_keys
from latefusion.io.messages import case_twins, check_size, name_files, quoted
from latefusion.io.roles.source import Crowd, Labels, Source


def by_item(rows: Source, voters: Labels, case: str | None) -> Source:
    """`rows` holds one column of labels, or one block of scores, and `voters` says who gave each."""
    source, items = _distinct_items(rows, case)
    if len(rows.models) > 1:
        raise InputError(f"{rows.path}: a row holds one vote, so name one column with --label-column.")
    voters, (given,) = _distinct_voters(voters, case), rows.models
    if isinstance(given, Labels):
        source.models = [Crowd(None, given.spellings, given.codes, given.place, voters, items)]
        return source
    names, models = voters.spellings, voters.codes
    size = source.n_items * len(names) * given.width
    check_size(rows.path, "scores in a long table", size, "Save each model's scores in a file of its own.")
    held = np.full((source.n_items, len(names)), -1)
    held[items, models] = np.arange(len(items))
    for row in np.flatnonzero(held[items, models] != np.arange(len(items)))[:1].tolist():
        raise InputError(
            f"{rows.place(row)}: {quoted(names[models[row]])} scores item {quoted(rows.id_of(row))} again on "
            "a later row. Keep one of them, and give each class a column of its own."
        )
    stored = np.full((*held.shape, given.width), np.nan)
    stored[items, models] = given.rows(slice(None))
    source.models = [replace(given, name=name, stored=stored, part=(at,)) for at, name in enumerate(names)]
    return source


def pooled(sources: list[Source], case: str | None) -> list[Source]:
    """Long tables of labels that have a model in common, such as a job's batches, are parts of one table."""
    parts = [(source, model) for source in sources for model in source.models if isinstance(model, Crowd)]
    crowds = [crowd for _, crowd in parts]
    names = [name for crowd in crowds for name in crowd.names]
    if len(set(names)) == len(names):
        return sources
    chunks = [chunk for source, crowd in parts for chunk in source.ids.take(from_numpy(crowd.items)).chunks]
    votes, path = _end_to_end(crowds), name_files([source.path for source, _ in parts])
    rows = replace(parts[0][0], path=path, ids=pa.chunked_array(chunks), place=votes.place, models=[votes])
    whole = by_item(rows, _end_to_end([crowd.voters for crowd in crowds]), case)
    return [whole, *(source for source in sources if not source.is_crowd)]


def one_label_an_item(rows: Source, case: str | None, *, must_agree: bool) -> Source:
    """One model's labels where it was asked again, or true labels that a long table repeats."""
    labels = rows.models[0]
    if rows.ids is None or len(rows.models) > 1 or not isinstance(labels, Labels):
        return rows
    source, items = _distinct_items(rows, case)
    own_row = np.full(source.n_items, -1)
    deciding = deciding_rows(items, labels.codes)[0]
    own_row[items[deciding]] = deciding
    codes = np.where(own_row < 0, NO_VOTE, labels.codes[own_row])
    keys = np.unique([*map(spelling_key, labels.spellings), ""], return_inverse=True)[1]
    differing = (labels.codes != NO_VOTE) & (keys[codes[items]] != keys[labels.codes]) & must_agree
    for row in np.flatnonzero(differing)[:1].tolist():
        raise InputError(
            f"{labels.place(row)}: item {quoted(rows.id_of(row))} has another true label on another row. "
            "Make them agree, or name the right column with --truth-column."
        )
    source.models = [replace(labels, codes=codes, place=lambda item: labels.place(int(own_row[item])))]
    return source


def _end_to_end(parts: Sequence[Labels]) -> Labels:
    starts = np.cumsum([0, *(len(part.codes) for part in parts)])

    def place(row: int) -> str:
        at = int(np.searchsorted(starts, row, side="right")) - 1
        return parts[at].place(row - int(starts[at]))

    known: dict[str, int] = {}
    moves = [np.array([known.setdefault(text, len(known)) for text in part.spellings]) for part in parts]
    codes = [relabel(part.codes, own, len(known)) for part, own in zip(parts, moves, strict=True)]
    return Labels(None, list(known), np.concatenate(codes), place)


def _distinct_items(rows: Source, case: str | None) -> tuple[Source, Ints]:
    """A source of the distinct ids, in the order of their first rows, and each row's item."""
    keys = id_keys(rows.ids, case)
    distinct = pc.unique(keys)
    items = to_numpy(pc.index_in(keys, distinct))
    first_rows = np.flatnonzero(np.diff(np.maximum.accumulate(items), prepend=-1))
    if case is None and len(distinct) < len(keys):
        twins = pc.index_in(lowered := pc.utf8_lower(distinct), lowered)
        if (at := first_true(pc.not_equal(twins, from_numpy(np.arange(len(twins)))))) is not None:
            row, other = first_rows[at], first_rows[twins[at].as_py()]
            raise case_twins(rows.place(row), rows.id_of(row), rows.id_of(other), "item")
    taken, place = from_numpy(first_rows), rows.place
    source = replace(rows, n_items=len(first_rows), ids=rows.ids.take(taken), models=[])
    source.place = lambda item: place(int(first_rows[item]))
    source.others = {name: cells.take(taken) for name, cells in rows.others.items()}
    return source, items


def _distinct_voters(voters: Labels, case: str | None) -> Labels:
    """With one spelling of each name, in sorted order."""
    key = str if case == "keep" else str.casefold
    first: dict[str, str] = {}
    spelt = [first.setdefault(key(spelling_key(name)), name) for name in voters.spellings]
    for name, twin in zip(voters.spellings, spelt, strict=True):
        if case is None and spelling_key(name) != spelling_key(twin):
            raise case_twins(voters.place_of(name), name, twin, "model")
    position = {name: at for at, name in enumerate(sorted(first.values()))}
    codes = relabel(voters.codes, np.array([position[name] for name in spelt]), len(position))
    return replace(voters, spellings=list(position), codes=codes)
