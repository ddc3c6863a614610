"""Reading a table into a `Source`, a block at a time."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Floats, Ints
from latefusion.errors import InputError
from latefusion.inputs.headings import class_in
from latefusion.inputs.predictions import NO_VOTE, row_chunks
from latefusion.inputs.rules import SLACK, Ambiguous
from latefusion.io.formats.arrow import Column, first_true, from_numpy
from latefusion.io.formats.cells import EMPTY, as_numbers, as_texts, is_fraction, is_number, spelling_key
from latefusion.io.formats.nested import NESTED
from latefusion.io.formats.table import Block, Table, blank_rows, filled_length, no_items
from latefusion.io.messages import SPLIT_CURE, check_size, quoted
from latefusion.io.roles.keys import spare_ids
from latefusion.io.roles.sample import Field, Roles, Sample, joined, names, without
from latefusion.io.roles.source import Context, LabelCoder, Labels, Model, Scores, Source, checked_scores

ROUNDED_ID = r"^-?\d(\.\d+)?[eE]\+(1[1-9]|[2-9]\d)$"
MOST_OTHERS = 50  # columns beside the true labels that are kept, since they may name groups or parts


class Rows:
    """A table's blocks without their blank rows. It collects the ids, and the cells of `kept` columns."""

    def __init__(self, table: Table, ids: list[Field], kept: list[Field]) -> None:
        self.table, self.id_fields, self.n_items = table, ids, 0
        self.id_parts: list[Column] = []
        self.kept: dict[Field, list[Column]] = {one: [] for one in kept}
        self.skipped: list[int] = []  # for each row left out, the number of items above it

    def __iter__(self) -> Iterator[tuple[Block, float]]:
        waiting = 0
        for block, share in self.table.blocks:
            if self.id_fields:
                block = self._identified(block)
            else:  # without ids a blank row is an item with no vote, unless no item follows it
                end, length = filled_length(block), len(block[0])
                if waiting or end < length:
                    gap = waiting if end else 0
                    block = [pa.concat_arrays([pa.nulls(gap, cells.type), cells[:end]]) for cells in block]
                waiting = length - end if end else waiting + length
            for one, parts in self.kept.items():
                parts.append(block[one.position])
            if len(block[0]):
                check_size(self.table.path, "items", self.n_items + len(block[0]), SPLIT_CURE)
                yield block, share
            self.n_items += len(block[0])
        if not self.n_items:
            raise no_items(self.table.path)

    def take_ids(self) -> Column:
        parts, self.id_parts = self.id_parts, []  # `place` keeps this object alive
        return pa.chunked_array(parts, pa.string()) if self.id_fields else None

    def take_columns(self) -> dict[str, Column]:
        kept, self.kept = self.kept, {}
        return {one.name: pa.concat_arrays(parts) for one, parts in kept.items()}

    def place(self, item: int, column: Field | None = None) -> str:
        row = item + int(np.searchsorted(self.skipped, item, side="right"))
        return self.table.place(row) + (f", column {quoted(column.name)}" if column else "")

    def _identified(self, block: Block) -> Block:
        field = self.id_fields[0]
        ids = as_texts(block[field.position])
        if pc.any(pc.equal(ids, EMPTY)).as_py():
            blank = blank_rows(block)
            self.skipped += (self.n_items + np.cumsum(~blank)[blank]).tolist()
            *block, ids = (cells.filter(from_numpy(~blank)) for cells in [*block, ids])
            if (at := first_true(pc.equal(ids, EMPTY))) is not None:
                raise InputError(
                    f"{self.place(self.n_items + at, field)}: the id is empty. Fill it in, delete the row, "
                    "or match rows by their order with --no-id."
                )
        if field.is_numeric and (at := first_true(pc.match_substring_regex(ids, ROUNDED_ID))) is not None:
            raise InputError(
                f"{self.place(self.n_items + at, field)}: this id was kept as a number, and has lost its "
                "last digits. Save the ids as text."
            )
        at = first_true(pc.starts_with(ids, field.heading)) if field.heading in field.values else None
        if at is not None and [as_texts(own[at : at + 1])[0].as_py() for own in block] == self.table.names:
            raise InputError(f"{self.place(self.n_items + at)} repeats the header. Delete that line.")
        self.id_parts.append(joined([ids, *(as_texts(block[one.position]) for one in self.id_fields[1:])]))
        return block


def read_rows(
    table: Table, sample: Sample, roles: Roles, context: Context, *, as_truth: bool = False
) -> tuple[Source, Labels | None]:
    """A source with an item for each row, and in a long table who voted on each."""
    path, options = table.path, context.options
    others = without(sample.fields, roles.ids, roles.values) if as_truth else []
    others = [one for one in others if one.kind == "group" or not one.has_fractions]
    others.sort(key=lambda one: one.kind is None)
    rows = Rows(table, roles.ids, [*others[:MOST_OTHERS], *sample.named(options.ignore if as_truth else ())])
    labelled = roles.values if roles.layout == "labels" else roles.ranks
    table.numeric.update(one.position for one in roles.values if roles.layout != "labels")
    coder, voter_coder = LabelCoder(path, options.missing), LabelCoder(path, limit="models")
    # Without --missing, an empty cell among a model's tags may as well mean no.
    skips = as_truth or roles.layout != "scores" or (options.task == "multilabel" and bool(options.missing))

    def numbers() -> Iterator[Floats]:
        for block, share in rows:
            context.progress(f"Reading {path}", share)
            if labelled:
                coder.add([block[one.position] for one in labelled])
            if roles.model:
                voter_coder.add([block[roles.model.position]])
            check_size(path, "votes (items x models)", rows.n_items * len(labelled), SPLIT_CURE)
            if roles.layout != "labels":
                scores = as_numbers([block[one.position] for one in roles.values], place, options.missing)
                yield checked_scores(scores, options.missing, place, whole_rows=not skips)
            else:
                yield np.empty(0)

    def place(row: int, at: int) -> str:
        return rows.place(rows.n_items + row, roles.values[at])

    stored = context.scratch.gather(numbers())
    columns: list[Labels] = []
    if labelled:
        columns += coder.finish(names(labelled), lambda item, at: rows.place(item, labelled[at]))
    graded = bool(as_truth or options.layout or context.fitted) or options.task == "ordinal"
    for labels in columns:
        _check_labels(labels, graded=graded)
    models: list[Model] = [*columns]
    if roles.layout == "ranked":
        models = [_from_ranks(path, columns, stored, context)]
    elif roles.layout != "labels":
        models = _score_models(path, roles, stored, lone_class=options.task == "multilabel")
    if len(models) == 1:
        models[0].name = None
    source = Source(path, rows.n_items, rows.take_ids(), rows.place, models, roles.describe())
    source.origin += f", left out the row {quoted(table.totals)}" if table.totals else ""
    source.columns, source.others = tuple(names(sample.fields)), rows.take_columns()
    source.id_names, source.id_headings = tuple(names(roles.ids)), tuple(one.heading for one in roles.ids)
    source.value_headings = tuple(one.heading for one in roles.values)
    source.truth_name = roles.truth.name if roles.truth else None
    from_zero = [one.kind for one in roles.ids if one.counts_rows and not one.numbers[0]]
    source.only_numbered = from_zero == ["index"]
    source.spare_ids = spare_ids(sample, roles)
    if roles.model is None:
        return source, None
    source.model_column = roles.model.name
    (voters,) = voter_coder.finish([None], lambda item, _: rows.place(item, roles.model))
    if (voters.codes == NO_VOTE).any():
        raise InputError(f"{voters.place(int(voters.codes.argmin()))}: the model is not named. Fill it in.")
    return source, voters


def _check_labels(labels: Labels, *, graded: bool) -> None:
    for text in labels.spellings:
        if text == NESTED:
            raise InputError(
                f"{labels.place_of(text)} holds lists or records. Give the label, or each score, a column."
            )
        if "\n" in text:
            raise InputError(
                f"{labels.place_of(text)}: the label {quoted(text)} runs over a line break. Close its quote, "
                "or remove the break."
            )
    # Scores can begin with thousands of whole numbers.
    fraction = None if graded else next(filter(is_fraction, labels.spellings), None)
    if fraction is not None and all(map(is_number, labels.spellings)):
        raise Ambiguous(
            f"{labels.place_of(fraction)}: {quoted(fraction)} is a fraction among whole numbers.",
            [{"layout": layout} for layout in ("labels", "binary", "scores")],
        )


def _score_models(path: str, roles: Roles, stored: Floats, *, lone_class: bool) -> list[Model]:
    headings = [one.heading for one in roles.values]
    if roles.layout == "binary" and headings[1:]:
        return [
            Scores(one.name, [], stored, path, (slice(at, at + 1),), [one.heading])
            for at, one in enumerate(roles.values)
        ]
    classes = [class_in(heading, alone=not headings[1:]) or "" for heading in headings]
    if not all(classes):  # a list in one field gives the headings NAME.0, NAME.1
        stems, _, ends = zip(*(heading.rpartition(".") for heading in headings), strict=True)
        classes = list(ends) if len(set(stems)) == 1 and stems[0] and not is_number(headings[0]) else headings
        classes = classes if (headings[1:] or lone_class) and all(classes) else []
    return [Scores(None, classes, stored, path, headings=headings if all(headings) else ())]


def _from_ranks(path: str, ranks: list[Labels], listed: Floats, context: Context) -> Scores:
    """A class that is not listed gets its share of the probability left over, or else the lowest score."""
    key = str.casefold if context.options.case == "ignore" else str
    known = {key(spelling_key(text)): text for one in ranks for text in one.spellings}
    position = {name: at for at, name in enumerate(sorted(known))}
    lookups = [np.array([*(position[key(spelling_key(t))] for t in one.spellings), NO_VOTE]) for one in ranks]
    codes: Ints = np.column_stack([lookup[one.codes] for lookup, one in zip(lookups, ranks, strict=True)])
    check_size(path, "scores (items x models x classes)", len(codes) * len(known), SPLIT_CURE)
    for row, at in np.argwhere((codes == NO_VOTE) != np.isnan(listed))[:1].tolist():
        raise InputError(
            f"{ranks[at].place(row)}: a label and its score must both be there, or both be empty."
        )
    are_chances = np.nanmin(listed, initial=0) >= 0 and np.nanmax(listed, initial=0) <= 1 + SLACK

    def blocks() -> Iterator[Floats]:
        for rows in row_chunks(len(codes), len(known)):
            own, given = listed[rows], codes[rows] != NO_VOTE
            rest = np.fmin.reduce(own, axis=1)
            total, n_unlisted = np.nansum(own, axis=1), len(known) - given.sum(axis=1)
            if are_chances:
                spare = np.maximum(1 - total, 0) * (context.options.task != "multilabel")
                rest = np.minimum(rest, spare / np.maximum(n_unlisted, 1))
            block = np.repeat(rest[:, None], len(known), axis=1)
            block[np.nonzero(given)[0], codes[rows][given]] = own[given]
            if are_chances and context.options.task != "multilabel":
                block /= np.where((total > 0) & (total < 1), total + rest * n_unlisted, 1)[:, None]
            yield block

    classes = [known[name] for name in position]
    return Scores(None, classes, context.scratch.gather(blocks()), path, is_ranked=True)
