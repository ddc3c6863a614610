"""Reading a table into a `Source`, a block at a time."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Floats, Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE
from latefusion.io.columns.cells import LabelCoder, blank_missing, check_scores
from latefusion.io.columns.column_names import class_in, names_prediction
from latefusion.io.columns.context import Context
from latefusion.io.columns.long_tables import by_item, one_vote_per_item, truth_per_item
from latefusion.io.columns.odd_columns import check_single_values
from latefusion.io.columns.prediction_roles import prediction_roles
from latefusion.io.columns.profiles import Profile, profile_columns
from latefusion.io.columns.source import ID_SEPARATOR, Labels, Model, Scores, Source
from latefusion.io.columns.total_rows import find_total, names_total
from latefusion.io.columns.truth_roles import truth_roles
from latefusion.io.formats.cell_text import (
    is_fraction,
    is_number,
    spelling_key,
    trimmed,
)
from latefusion.io.formats.numbers import as_numbers
from latefusion.io.formats.table import Block, Column, Table, blank_rows
from latefusion.io.limits import check_size
from latefusion.io.messages import counted, quoted, warn


class TableReader:
    def __init__(self, table: Table, context: Context) -> None:
        self.table, self.context, self.missing = table, context, context.options.missing
        check_size(table.path, "columns", table.width, "Put items in rows, and models or classes in columns.")
        self.ids: list[Column] = []
        self.n_items = 0
        self.blank_rows: list[int] = []  # for each row left out, the number of items above it
        blocks = (pair for pair in table.blocks() if len(pair[0][0]))
        first = next(blocks, None)
        if first is None:
            raise self._no_items()
        second = list(islice(blocks, 1 if first[1] == 1 else 0))
        if first[1] == 1 and not second and (total := find_total(first[0])):
            warn(f"{table.place(total)} sums up the rows above it, so it was left out.")
            first = [column[:total] for column in first[0]], 1
        self.blocks = chain([first], second, blocks)
        columns = profile_columns(table, first[0], context.options)
        if context.as_truth:
            self.roles = truth_roles(table, columns, context)
        else:
            self.roles = prediction_roles(table, columns, first[0], context)
        self.voters: LabelCoder | None = None
        if self.roles.model and not context.as_truth:
            self.voters = LabelCoder(f"{table.path}, column {quoted(self.roles.model.name)}", (), "models")
        for column in [*self.roles.ids, *self.roles.values]:
            as_typed = column in self.roles.ids or context.options.layout == "labels"
            check_single_values(table.path, column, as_typed=as_typed)

    def read(self) -> Source:
        roles, table, context = self.roles, self.table, self.context
        models = self._labels() if roles.layout == "labels" else self._scores()
        ids = pa.chunked_array(self.ids, pa.string()) if roles.ids else None
        self.ids = []  # `place` keeps this reader alive
        source = Source(table.path, self.n_items, ids, self.place, models)
        source.truth_name = roles.truths[0].name if roles.truths else None
        source.columns = tuple(
            name or str(at + 1) for at, name in enumerate(table.names or [""] * table.width)
        )
        source.id_columns, source.origin = tuple(column.name for column in roles.ids), roles.describe()
        source.id_headings = tuple(column.heading for column in roles.ids)
        source.value_headings = tuple(column.heading for column in roles.values)
        source.model_column = roles.model.name if roles.model else None
        source.is_long = roles.model is not None or context.long_truth
        self._check_rows(source)
        if self.voters:
            voters = Labels(None, *self.voters.finish(), partial(self.place, column=roles.model))
            return by_item(source, voters, context.options.case)
        if roles.repeats:
            return one_vote_per_item(source, context.options.case)
        if source.is_long and ids is not None and roles.layout == "labels":
            return truth_per_item(source, context.options.case)
        return source

    def place(self, item: int, column: Profile | None = None) -> str:
        row = item + int(np.searchsorted(self.blank_rows, item, side="right"))
        return self.table.place(row) + (f", column {quoted(column.name)}" if column else "")

    def _check_rows(self, source: Source) -> None:
        if source.ids is not None and names_total(last := source.ids[-1].as_py()):
            warn(
                f"{self.place(self.n_items - 1)}: {quoted(last)} is read as an item. If it sums up, delete "
                "it."
            )
        n_cells, line = self.table.shortest_row or (self.table.width, 0)
        if any(column.position >= n_cells for column in self.roles.values):
            warn(
                f"{self.table.path}, line {line} has {counted(n_cells, 'cell')} where the header has "
                f"{self.table.width}. The last cells of such rows are read as empty."
            )

    def _labels(self) -> list[Model]:
        roles, path = self.roles, self.table.path
        coders = {c: LabelCoder(f"{path}, column {quoted(c.name)}", self.missing) for c in roles.values}
        for _, block in self._items():
            for column, coder in coders.items():
                coder.add(block[column.position])
            check_size(path, "votes (items x models)", self.n_items * len(coders), "Split the file.")
        models = [
            Labels(self._model_name(column), *coder.finish(), partial(self.place, column=column))
            for column, coder in coders.items()
        ]
        options = self.context.options
        if not (options.layout or options.task == "ordinal" or self.context.as_truth):
            for model in models:
                _check_no_fractions(model)
        return list(models)

    def _scores(self) -> list[Model]:
        roles, path = self.roles, self.table.path
        headings = [column.heading for column in roles.values]
        classes = [class_in(heading, alone=len(headings) == 1) or "" for heading in headings]
        if not all(classes):
            classes = headings if len(headings) > 1 and self.table.names is not None else []
        stored = self.context.scratch.gather(self._score_blocks(classes))
        if roles.layout == "scores" or len(headings) == 1:
            return [Scores(None, classes, stored, path, headings=headings if all(headings) else ())]
        return [
            Scores(self._model_name(column), [], stored, path, (slice(at, at + 1),))
            for at, column in enumerate(roles.values)
        ]

    def _score_blocks(self, classes: list[str]) -> Iterator[Floats]:
        values, beside, overruled = self.roles.values, self.roles.beside, 0
        # Without --missing, an empty cell among a model's tags may as well mean no.
        skips_tags = self.context.options.task == "multilabel" and self.missing and not self.context.as_truth
        whole_rows = self.roles.layout == "scores" and not skips_tags
        for start, block in self._items():

            def place(row: int, at: int, start: int = start) -> str:
                return self.place(start + row, values[at])

            scores = as_numbers([block[column.position] for column in values], place, self.missing)
            scores = blank_missing(scores, self.missing, whole_rows=whole_rows)
            check_scores(scores, place, whole_rows=whole_rows and not self.context.as_truth)
            if beside and not names_prediction(beside.heading):
                overruled += _count_overruled(block[beside.position], scores, classes)
            yield scores
        if beside and overruled:
            warn(
                f"{self.table.path}: column {quoted(beside.name)} is not the best-scoring class of "
                f"{counted(overruled, 'item')}, so it may be the truth. Only the scores were fused; "
                "--ignore confirms that."
            )

    def _items(self) -> Iterator[tuple[int, Block]]:
        """Each block without its blank rows, after the number of items above it. Collects the ids."""
        waiting = 0
        for block, share in self.blocks:
            self.context.progress(f"Reading {self.table.path}", share)
            if self.roles.ids:
                block = self._identified(block, self.roles.ids[0])
            else:  # without ids a blank row is an item with no vote, unless no item follows it
                filled = np.flatnonzero(~blank_rows(block))
                if not len(filled):
                    waiting += len(block[0])
                    continue
                end, length = int(filled[-1]) + 1, len(block[0])
                block = [pa.concat_arrays([pa.nulls(waiting, c.type), c[:end]]) for c in block]
                waiting = length - end
            start, self.n_items = self.n_items, self.n_items + len(block[0])
            check_size(self.table.path, "items", self.n_items, "Split the file, and use --save and --load.")
            if self.voters and self.roles.model:
                self.voters.add(block[self.roles.model.position])
            if self.n_items > start:
                yield start, block
        if not self.n_items:
            raise self._no_items()

    def _identified(self, block: Block, column: Profile) -> Block:
        ids = trimmed(block[column.position])
        nameless = np.asarray(pc.equal(ids, ""))
        if nameless.any():
            blank = blank_rows(block)
            self.blank_rows += (self.n_items + np.cumsum(~blank)[blank]).tolist()
            block, ids = [cells.filter(~blank) for cells in block], ids.filter(~blank)
            if (at := pc.index(ids, "").as_py()) >= 0:
                raise InputError(
                    f"{self.place(self.n_items + at, column)}: the id is empty. Fill it in, delete the row, "
                    "or match rows by their order with --no-id."
                )
        at = pc.index(ids, column.heading).as_py() if column.heading else -1
        if at >= 0 and [trimmed(cells[at : at + 1])[0].as_py() for cells in block] == self.table.names:
            raise InputError(f"{self.place(self.n_items + at)} repeats the header. Delete that line.")
        parts = [trimmed(block[part.position]) for part in self.roles.ids[1:]]
        self.ids.append(pc.binary_join_element_wise(ids, *parts, ID_SEPARATOR) if parts else ids)
        return block

    def _model_name(self, column: Profile) -> str | None:
        return None if len(self.roles.values) == 1 else column.name

    def _no_items(self) -> InputError:
        return InputError(
            f"{self.table.path} has no items. Add rows; if its one row is an item, pass --no-header."
        )


def _count_overruled(labels: Column, scores: Floats, classes: list[str]) -> int:
    coder = LabelCoder("The labels beside the scores", ())
    coder.add(labels)
    spellings, codes = coder.finish()
    position = {spelling_key(name): at for at, name in enumerate(classes)}
    named: Ints = np.array([position.get(spelling_key(text), NO_VOTE) for text in [*spellings, ""]])[codes]
    beaten = (named == NO_VOTE) | (scores[np.arange(len(named)), named] < scores.max(axis=1))
    return int((beaten & (codes != NO_VOTE)).sum())


def _check_no_fractions(model: Labels) -> None:
    """Scores can begin with thousands of whole numbers."""
    fraction = next(filter(is_fraction, model.spellings), None)
    if fraction is not None and all(map(is_number, model.spellings)):
        raise InputError(
            f"{model.place_of(fraction)}: {quoted(fraction)} is a fraction among labels. Pass --layout "
            "scores or --layout binary if these are scores, and --layout labels if not."
        )
