"""Rule 11: finding the true labels in a file, and matching them with the predictions' items and classes."""

import os
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Ints
from latefusion.errors import InputError, unknown_name, warn
from latefusion.inputs.headings import kind_of, plain
from latefusion.inputs.predictions import NO_VOTE
from latefusion.inputs.rules import Ambiguous
from latefusion.io.formats.arrays import ArrayFile
from latefusion.io.formats.arrow import Column, from_numpy, nulled, to_numpy
from latefusion.io.formats.cells import EMPTY, as_texts, is_number
from latefusion.io.formats.table import without_totals
from latefusion.io.joining.classes import Vocabulary, blank_no_votes, loose_key, numberings
from latefusion.io.joining.ids import (
    ABSENT,
    Alignment,
    check_by_order,
    check_spelling,
    check_unique,
    few_shared_ids,
    rows_of,
)
from latefusion.io.joining.long_tables import one_label_an_item
from latefusion.io.messages import case_twins, listed
from latefusion.io.options import Reading
from latefusion.io.roles.from_arrays import read_arrays
from latefusion.io.roles.from_table import read_rows
from latefusion.io.roles.keys import MOST_READINGS, find_ids
from latefusion.io.roles.sample import Field, Roles, Sample, names, of_kind, without
from latefusion.io.roles.source import Context, Ids, Labels, Scores, Source
from latefusion.io.roles.values import FLAGS, flag_columns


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
        cells = as_texts(self.others[self.grouped_by])
        codes = to_numpy(nulled(cells, pc.equal(cells, EMPTY)).dictionary_encode().indices)
        return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def read_truth(path: str, predictions: Source, context: Context, *, same_file: bool) -> Source:
    """`predictions` is this same file as it was read for them, or else their first file."""
    with context.opener.open(path, context.options) as opened:
        if isinstance(opened, ArrayFile):
            return read_arrays(opened, context, as_truth=True)
        sample = Sample(without_totals(opened), context.options)
        roles = _roles(sample, predictions, same_file=same_file)
        source, _ = read_rows(opened, sample, roles, context, as_truth=True)
        return one_label_an_item(source, context.options.case, must_agree=True)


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


def _roles(sample: Sample, predictions: Source, *, same_file: bool) -> Roles:
    """A training set is likely to share the headings of `predictions`."""
    options = sample.options
    stated = sample.named([options.truth_column or (predictions.truth_name if same_file else None)])
    if not stated and options.truth_column:
        raise InputError(
            f"{sample.path}: {unknown_name('column', options.truth_column, names(sample.fields))}"
        )
    if not stated and same_file:
        raise InputError(f"{sample.path} has no column headed as true labels. Name it with --truth-column.")
    # --ignore keeps a column of true labels from being fused, but not from being the truth.
    free = without(sample.free, stated) + of_kind(sample.named(options.ignore), "truth", "label")
    ids = sample.named(predictions.id_names if same_file else options.id_column)
    ids = [] if options.no_id else ids or _headed(free, predictions.id_headings) or find_ids(sample, free)
    rest = without(free, ids)
    if options.task == "multilabel":
        return Roles("scores", sample.named(options.label_column) or flag_columns(sample, rest), ids)
    whole = [one for one in rest if not one.has_fractions or options.task == "ordinal"]
    chosen = (
        stated or of_kind(whole, "truth") or sample.named(options.label_column) or of_kind(whole, "label")
    )
    twins = _headed(rest, predictions.value_headings) if len(predictions.models) == 1 else []
    if not chosen and twins[1:] and all(one.values <= FLAGS for one in twins):
        return Roles("scores", twins, ids)
    chosen = chosen or (twins if len(twins) == 1 else [])
    if not chosen:
        chosen = of_kind(rest, None, "prediction", "score") or without(rest, of_kind(rest, "index"))
        classes = {text for model in predictions.models for text in model.spellings}
        chosen = [one for one in chosen if _holds_classes(one, classes)] or chosen
    if len(chosen) != 1:
        raise Ambiguous(
            f"{sample.path}: any of {listed(names(chosen or sample.fields))} may be the true labels.",
            [{"truth_column": one.name} for one in chosen if not one.has_fractions][: 2 * MOST_READINGS],
        )
    return Roles("labels", chosen, ids)


def _headed(fields: list[Field], headings: tuple[str, ...]) -> list[Field]:
    """The column of each heading. None of them, if one is lacking."""
    by_heading = {one.heading.casefold(): one for one in fields if one.heading}
    wanted = [heading.casefold() for heading in headings]
    return [by_heading[heading] for heading in wanted] if set(wanted) <= by_heading.keys() else []


def _holds_classes(one: Field, classes: set[str]) -> bool:
    """Numbers, or just two words such as yes and no, may as well be a feature's."""
    named_in_full = {f"{one.heading}_{text}" for text in one.values} <= classes
    return bool(one.values) and (named_in_full or (not one.is_numeric and len(one.values & classes) > 2))


def _rows(source: Source, alignment: Alignment, first: Source) -> Ints | None:
    ids = alignment.ids
    if ids is None and _holds_row_numbers(source, alignment.n_items):
        ids = pa.chunked_array([from_numpy(np.arange(alignment.n_items)).cast(pa.string())])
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
        keys = set(map(vocabulary.key, labels.spellings))
        shifted = classes == ["0", *from_one[:-1]] and keys <= set(from_one)
        unrelated = len(strangers) == len(positions) or (shifted and len(positions) == len(classes))
        if vocabulary.is_closed or options.classes or unrelated:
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
        values = values if (values == 0).any() else np.maximum(values, 0)
        return np.nan_to_num(values, nan=NO_VOTE).astype(np.int8)
    marks = values == 1
    for row in np.flatnonzero(marks.sum(axis=1) > 1)[:1].tolist():
        raise InputError(f"{source.place(row)} marks several classes. Correct it, or pass --task multilabel.")
    return np.where(marks.any(axis=1), marks.argmax(axis=1), NO_VOTE)
