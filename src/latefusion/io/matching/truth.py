"""The true labels, matched with the predictions' items and classes."""

import os
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Bools, Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE
from latefusion.io.columns.source import Labels, Scores, Source
from latefusion.io.formats.cell_text import is_number
from latefusion.io.matching.classes import Vocabulary
from latefusion.io.matching.ids import ABSENT, Alignment, check_by_order, check_unique, no_shared_ids, rows_of
from latefusion.io.messages import listed, warn


@dataclass(frozen=True)
class Truth:
    path: str
    codes: Ints  # (n,) class positions, or (n, C) of 0 and 1 for the multilabel task; NO_VOTE where unknown
    n_unpredicted: int  # labelled items that no prediction file lists
    other_classes: tuple[str, ...] = ()  # that no model has; their positions follow the models' classes

    @property
    def n_labelled(self) -> int:
        return _count_labelled(self.codes)


def match_truth(source: Source, alignment: Alignment, vocabulary: Vocabulary, other: str) -> Truth:
    """`other` is a file of predictions, for messages."""
    (given,) = source.models
    check_unique(source, vocabulary.options.case)
    if isinstance(given, Scores):
        codes, others = _flags(source, given, vocabulary), list[str]()
        if vocabulary.options.task != "multilabel":
            codes = _marked_classes(source, codes == 1)
    else:
        codes, others = _positions(source, given, vocabulary)
    ids = alignment.ids
    if ids is None and _holds_row_numbers(source, alignment.n_items):
        ids = pa.chunked_array([pa.array(np.arange(alignment.n_items)).cast(pa.string())])
        warn(f"The predictions have no ids, so those of {source.path} were taken as row numbers, from 0.")
    if source.ids is None or ids is None:
        one_has_ids = source.ids is not None or ids is not None
        check_by_order(source, other, alignment.n_items, one_has_ids, all(r is None for r in alignment.rows))
        return Truth(source.path, codes, 0, tuple(others))
    rows, matched = rows_of(ids, source.ids), codes
    if rows is not None:
        matched = codes[rows]
        matched[rows == ABSENT] = NO_VOTE
    if not _count_labelled(matched):
        raise no_shared_ids(source, other, ids)
    return Truth(source.path, matched, _count_labelled(codes) - _count_labelled(matched), tuple(others))


def _marked_classes(source: Source, marks: Bools) -> Ints:
    for row in np.flatnonzero(marks.sum(axis=1) > 1)[:1].tolist():
        raise InputError(f"{source.place(row)} marks several classes. Correct it, or pass --task multilabel.")
    return np.where(marks.any(axis=1), marks.argmax(axis=1), NO_VOTE)


def _count_labelled(codes: Ints) -> int:
    return int((codes.reshape(len(codes), -1) != NO_VOTE).any(axis=1).sum())


def _holds_row_numbers(source: Source, n_items: int) -> bool:
    """As `fuse` and `inspect --next` write them for predictions that have no ids."""
    if source.ids is None or not pc.all(pc.match_substring_regex(source.ids, r"^(0|[1-9]\d{0,9})$")).as_py():
        return False
    return bool(pc.max(source.ids.cast(pa.int64())).as_py() < n_items)


def _positions(source: Source, labels: Labels, vocabulary: Vocabulary) -> tuple[Ints, list[str]]:
    if not labels.spellings:
        raise InputError(f"{source.path} has no labels yet. Fill in its column of labels.")
    vocabulary.check_case_of(labels)
    positions = vocabulary.locate(labels.spellings)
    if (positions == NO_VOTE).all():  # Kaggle heads the scores for the Status "C" with "Status_C"
        stem = os.path.commonprefix(vocabulary.names).rpartition("_")[0]  # noqa: RUF071 (not paths)
        positions = vocabulary.locate([f"{stem}_{text}" for text in labels.spellings])
    strangers = [text for text, at in zip(labels.spellings, positions, strict=True) if at == NO_VOTE]
    graded = (
        vocabulary.options.task == "ordinal"
        and bool(strangers)
        and all(map(is_number, [*strangers, *vocabulary.names]))
    )
    if len(strangers) == len(positions) and not graded:
        raise InputError(
            f"{source.path}: its labels ({listed(strangers)}) include none of the predicted "
            f"classes ({listed(vocabulary.names)}). Spell them alike, or name numbered classes with "
            "--classes."
        )
    if strangers and not graded:
        warn(
            f"{labels.place_of(strangers[0])}: no model predicts {listed(strangers)}. If it stands for an "
            "unknown label, pass --missing; if classes are misnumbered, --classes."
        )
    others: dict[str, int] = {}
    positions[positions == NO_VOTE] = [
        len(vocabulary.names) + others.setdefault(vocabulary.key(text), len(others)) for text in strangers
    ]
    spelt = {vocabulary.key(text): text for text in strangers}
    return np.append(positions, NO_VOTE)[labels.codes], [key if graded else spelt[key] for key in others]


def _flags(source: Source, scores: Scores, vocabulary: Vocabulary) -> Ints:
    """An empty cell is unknown. So is -1, unless it stands in for 0 throughout."""
    values = np.asarray(scores.rows(slice(None)), np.float64)
    positions = (
        vocabulary.locate(scores.spellings)
        if scores.spellings
        else vocabulary.locate(vocabulary.column_order)
    )
    if len(positions) != scores.width or not set(range(len(vocabulary.names))) <= set(positions.tolist()):
        own = listed(scores.spellings) or f"{scores.width} unnamed ones"
        raise InputError(
            f"{source.path} needs a column for each of the classes {listed(vocabulary.names)}, but has {own}."
        )
    values = values[:, np.argsort(positions)[-len(vocabulary.names) :]]
    for row in np.flatnonzero(~(np.isin(values, (-1, 0, 1)) | np.isnan(values)).all(axis=1))[:1].tolist():
        raise InputError(f"{source.place(row)}: multi-label truth is 0 or 1 for each class. Correct it.")
    if not (values == 0).any():
        values = np.maximum(values, 0)
    return np.nan_to_num(values, nan=NO_VOTE).astype(np.int8)
