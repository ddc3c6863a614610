"""From a table's rows, one for each item and model, to its items."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE
from latefusion.inputs.sparse_votes import deciding_rows
from latefusion.io.columns.source import Crowd, Labels, Source
from latefusion.io.formats.cell_text import spelling_key
from latefusion.io.limits import check_size
from latefusion.io.messages import case_twins, name_files, quoted, warn


def by_item(rows: Source, voters: Labels, case: str | None) -> Source:
    """`rows` holds one column of labels, or one block of scores, and `voters` says who gave each."""
    source, items = _distinct_items(rows, fold=case == "ignore")
    if (voters.codes == NO_VOTE).any():
        raise InputError(f"{voters.place(int(voters.codes.argmin()))}: the model is not named. Fill it in.")
    names, models = _distinct_voters(voters, case)
    (given,) = rows.models
    if isinstance(given, Labels):
        source.models = [Crowd(None, given.spellings, given.codes, given.place, names, models, items)]
        return source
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
    if len({name for crowd in crowds for name in crowd.voters}) == sum(len(crowd.voters) for crowd in crowds):
        return sources
    starts = np.cumsum([0, *(len(crowd.codes) for crowd in crowds)])

    def place(row: int) -> str:
        part = int(np.searchsorted(starts, row, side="right")) - 1
        return crowds[part].place(row - int(starts[part]))

    def joined(columns: list[tuple[list[str], Ints]]) -> Labels:
        known: dict[str, int] = {}
        codes = [
            np.array([*(known.setdefault(text, len(known)) for text in texts), NO_VOTE], np.int32)[own]
            for texts, own in columns
        ]
        return Labels(None, list(known), np.concatenate(codes), place)

    ids = [chunk for source, crowd in parts for chunk in source.ids.take(crowd.items).chunks]
    rows = replace(
        parts[0][0],
        path=name_files([source.path for source, _ in parts]),
        ids=pa.chunked_array(ids, pa.string()),
        place=place,
        models=[joined([(crowd.spellings, crowd.codes) for crowd in crowds])],
    )
    whole = by_item(rows, joined([(crowd.voters, crowd.models) for crowd in crowds]), case)
    return [whole, *(source for source in sources if not source.is_crowd)]


def one_vote_per_item(rows: Source, case: str | None) -> Source:
    """One model's labels, where it was asked more than once about an item."""
    (labels,) = rows.models
    assert isinstance(labels, Labels)
    source, items = _distinct_items(rows, fold=case == "ignore")
    return _labelled_by(source, labels, items, deciding_rows(items, labels.codes)[0])


def truth_per_item(rows: Source, case: str | None) -> Source:
    """The true labels of a long table, which repeats them on each of an item's rows."""
    (labels,) = rows.models
    assert isinstance(labels, Labels)
    source, items = _distinct_items(rows, fold=case == "ignore")
    stated = np.flatnonzero(labels.codes != NO_VOTE)
    codes = np.empty(source.n_items, labels.codes.dtype)
    codes[items[stated]] = labels.codes[stated]
    for row in stated[codes[items[stated]] != labels.codes[stated]][:1].tolist():
        raise InputError(
            f"{labels.place(row)}: item {quoted(rows.id_of(row))} has another true label on a later row. "
            "Make them agree, or name the right column with --truth-column."
        )
    return _labelled_by(source, labels, items, stated)


def _labelled_by(source: Source, labels: Labels, items: Ints, rows: Ints) -> Source:
    """Give each item the label of its last row among `rows`."""
    own_row = np.full(source.n_items, -1)
    own_row[items[rows]] = rows
    codes = np.where(own_row < 0, NO_VOTE, labels.codes[own_row])
    source.models = [replace(labels, codes=codes, place=lambda item: labels.place(int(own_row[item])))]
    return source


def _distinct_items(rows: Source, *, fold: bool) -> tuple[Source, Ints]:
    """A source of the distinct ids, in the order of their first rows, and each row's item."""
    keys = pc.utf8_lower(rows.ids) if fold else rows.ids
    if not pc.all(pc.string_is_ascii(keys)).as_py():
        keys = pc.utf8_normalize(keys, "NFD")
    items = pc.index_in(keys, pc.unique(keys)).to_numpy()
    first_rows = np.flatnonzero(np.diff(np.maximum.accumulate(items), prepend=-1))
    source = replace(rows, n_items=len(first_rows), ids=rows.ids.take(first_rows), models=[])
    place = rows.place
    source.place = lambda item: place(int(first_rows[item]))
    return source, items


def _distinct_voters(voters: Labels, case: str | None) -> tuple[list[str], Ints]:
    """The models' names in sorted order, and each row's model."""
    key = str.casefold if case == "ignore" else str
    first: dict[str, str] = {}
    spelt = [first.setdefault(key(spelling_key(name)), name) for name in voters.spellings]
    names = sorted(first.values())
    if case is None:
        first.clear()
        for name in names:
            if (twin := first.setdefault(name.casefold(), name)) != name:
                warn(case_twins(voters.place_of(name), name, twin, "model"))
                break
    position = {name: at for at, name in enumerate(names)}
    return names, np.array([position[name] for name in spelt], np.int32)[voters.codes]
