"""Rule 11: the true labels, matched with the predictions' items and classes."""

import os
from dataclasses import dataclass, field

import numpy as np
from pyarrow import compute as pc

from latefusion.arrays import Ints
from latefusion.errors import InputError
from latefusion.inputs.headings import kind_of, plain
from latefusion.inputs.predictions import NO_VOTE
from latefusion.inputs.rules import Ambiguous
from latefusion.io.formats.arrow import Column, from_numpy, nulled
from latefusion.io.formats.cells import LabelCoder, as_texts, is_number
from latefusion.io.joining.classes import Vocabulary, blank_no_votes, loose_key, numberings
from latefusion.io.joining.ids import (
    ABSENT,
    Alignment,
    check_by_order,
    check_spelling,
    check_unique,
    few_shared_ids,
    row_numbers,
    rows_of,
)
from latefusion.io.messages import case_twins, listed, warn
from latefusion.io.options import Reading
from latefusion.io.roles.source import Ids, Labels, Scores, Source


@dataclass(frozen=True)
class Truth:
    path: str
    codes: Ints  # (n,) class positions, or (n, C) of 0 and 1 for the multilabel task; NO_VOTE where unknown
    n_unpredicted: int  # labelled items that no prediction file lists
    other_classes: tuple[str, ...] = ()  # that no model has; their positions follow the models' classes
    others: dict[str, Column] = field(default_factory=dict)  # the file's other columns, a cell an item
    grouped_by: str = ""  # the one of them that names groups of items, such as patients

    @property
    def n_labelled(self) -> int:
        return _count_labelled(self.codes)

    @property
    def headings(self) -> list[str]:
        return list(self.others)

    def column(self, heading: str) -> list[str] | None:
        """Each item's cell in another column of the file, whatever the case of its heading."""
        found = [cells for name, cells in self.others.items() if plain(name) == plain(heading)]
        return as_texts(found[0]).to_pylist() if found else None

    @property
    def groups(self) -> Ints | None:
        """(n,) each item's group. One without a group is alone in its own."""
        if not self.grouped_by:
            return None
        names, codes = next(LabelCoder(self.path, "items").add([self.others[self.grouped_by]]).finish())
        return np.where(codes == NO_VOTE, len(names) - 1 + np.cumsum(codes == NO_VOTE), codes)


def match_truth(source: Source, alignment: Alignment, vocabulary: Vocabulary, first: Source) -> Truth:
    """`first` is the first file of predictions."""
    (given,) = source.models
    check_unique(source)
    rows = _rows(source, alignment, first)
    if isinstance(given, Scores):
        codes, strangers = _flags(source, given, vocabulary), list[str]()
    else:
        codes, strangers = _positions(source, given, vocabulary)
    matched, others = codes, source.others
    if rows is not None:
        matched = codes[rows]
        matched[rows == ABSENT] = NO_VOTE
        taken = nulled(from_numpy(rows), from_numpy(rows == ABSENT))
        others = {name: cells.take(taken) for name, cells in others.items()}
    groups = [name for name in others if kind_of(name) == "group" and name not in vocabulary.options.ignore]
    n_unpredicted = _count_labelled(codes) - _count_labelled(matched)
    return Truth(source.path, matched, n_unpredicted, tuple(strangers), others, next(iter(groups), ""))


def _rows(source: Source, alignment: Alignment, first: Source) -> Ints | None:
    ids = alignment.ids
    if ids is None and _holds_row_numbers(source, alignment.n_items):
        ids = row_numbers(alignment.n_items)
    if source.ids is None or ids is None:
        check_by_order(source, first)
        return None
    if (rows := rows_of(ids, source.ids)) is not None:
        check_spelling(source, first.path, ids)
        if 2 * (n_shared := int((rows != ABSENT).sum())) < min(len(ids), source.n_items):
            raise few_shared_ids(source, first.path, ids, n_shared)
    return rows


def _holds_row_numbers(source: Source, n_items: int) -> bool:
    """From 0, as `fuse` and `inspect --next` write them for predictions that have no ids."""
    ids: Ids = source.ids
    if ids is None or not pc.all(pc.match_substring_regex(ids, r"^(0|[1-9]\d{0,9})$")).as_py():
        return False
    lowest, highest = pc.min_max(ids.cast("int64")).as_py().values()
    as_we_write = source.id_headings == ("id",) and highest > len(ids)
    return highest < n_items and (lowest == 0 or as_we_write)


def _count_labelled(codes: Ints) -> int:
    return int((codes.reshape(len(codes), -1) != NO_VOTE).any(axis=1).sum())


def _positions(source: Source, labels: Labels, vocabulary: Vocabulary) -> tuple[Ints, list[str]]:
    options, classes = vocabulary.options, vocabulary.names
    blank_no_votes([labels], classes, options)
    positions = vocabulary.locate(labels.spellings)
    if (positions == NO_VOTE).all():  # Kaggle heads the scores for the Status "C" with "Status_C"
        stem = os.path.commonprefix(classes).rpartition("_")[0]  # noqa: RUF071 (not paths)
        positions = vocabulary.locate([f"{stem}_{text}" for text in labels.spellings])
    strangers = [text for text, at in zip(labels.spellings, positions, strict=True) if at == NO_VOTE]
    twins = {loose_key(name): name for name in classes if options.case is None and strangers}
    for text in strangers:
        if loose_key(text) in twins:
            raise case_twins(labels.place_of(text), text, twins[loose_key(text)], "class")
    graded = vocabulary.by_value and all(map(is_number, strangers))
    if strangers and not graded:
        fault = f"{labels.place_of(strangers[0])}: no model has the class {listed(strangers)}"
        from_one = [str(at + 1) for at in range(len(classes))]
        shifted = classes == ["0", *from_one[:-1]] and set(map(vocabulary.key, labels.spellings)) <= set(
            from_one
        )
        if (
            vocabulary.is_closed
            or options.classes
            or len(strangers) == len(positions)
            or (shifted and len(positions) == len(classes))
        ):
            readings: list[Reading] = [{"classes": from_one}] * (shifted and vocabulary.is_closed)
            readings += [{"missing": strangers}] * (len(strangers) == 1 < len(positions) and not shifted)
            readings += [] if options.classes else numberings(labels.spellings, classes)
            raise Ambiguous(
                f"{fault}; theirs are {listed(classes)}. Spell the classes alike, name numbered ones with "
                "--classes, or name a mark for an unknown label with --missing.",
                readings,
            )
        warn(f"{fault}, so every model is wrong on those items.")
    others: dict[str, int] = {}
    positions[positions == NO_VOTE] = [
        len(classes) + others.setdefault(vocabulary.key(text), len(others)) for text in strangers
    ]
    spelt = {vocabulary.key(text): text for text in strangers}
    return np.append(positions, NO_VOTE)[labels.codes], [key if graded else spelt[key] for key in others]


def _flags(source: Source, scores: Scores, vocabulary: Vocabulary) -> Ints:
    """A column of 0 and 1 for each class. An empty cell is unknown. So is -1, unless it stands in for 0."""
    classes = vocabulary.names
    positions = vocabulary.locate(scores.spellings or vocabulary.column_order)
    if len(positions) != scores.width or not set(range(len(classes))) <= set(positions.tolist()):
        own = listed(scores.spellings) or f"{scores.width} unnamed ones"
        raise InputError(
            f"{source.path} needs a column for each of the classes {listed(classes)}, but has {own}."
        )
    values = np.asarray(scores.rows(slice(None)), np.float64)[:, np.argsort(positions)[-len(classes) :]]
    for row in np.flatnonzero(~(np.isin(values, (-1, 0, 1)) | np.isnan(values)).all(axis=1))[:1].tolist():
        raise InputError(f"{source.place(row)}: multi-label truth is 0 or 1 for each class. Correct it.")
    if vocabulary.options.task == "multilabel":
        return np.nan_to_num(values if (values == 0).any() else np.maximum(values, 0), nan=NO_VOTE).astype(
            np.int8
        )
    marks = values == 1
    for row in np.flatnonzero(marks.sum(axis=1) > 1)[:1].tolist():
        raise InputError(f"{source.place(row)} marks several classes. Correct it, or pass --task multilabel.")
    return np.where(marks.any(axis=1), marks.argmax(axis=1), NO_VOTE)
