"""Whether a table of predictions is long or wide, and what to say about the columns that are left out."""

from latefusion.errors import InputError
from latefusion.io.columns.column_names import names_id, names_label
from latefusion.io.columns.context import Context
from latefusion.io.columns.long_guesses import MOST_CANDIDATES, Guess, rank_guesses
from latefusion.io.columns.long_roles import (
    as_roles,
    has_row_per_vote,
    long_roles,
    voter_columns,
)
from latefusion.io.columns.odd_columns import check_models, check_summaries
from latefusion.io.columns.profiles import FEWEST_ROWS, Profile, agrees_with, named, shares_labels, without
from latefusion.io.columns.recurrence import Recurrence
from latefusion.io.columns.roles import Roles, Stated, unclear
from latefusion.io.columns.wide_roles import wide_roles
from latefusion.io.formats.table import Block, Table
from latefusion.io.messages import listed, quoted, warn


def prediction_roles(table: Table, columns: list[Profile], block: Block, context: Context) -> Roles:
    options, path = context.options, table.path
    stated, rows = Stated.find(path, columns, context), Recurrence(block)
    voters = without(voter_columns(stated.free + stated.ids, rows, context), stated.ids)
    if (
        stated.model
        or options.layout == "long"
        or (not options.no_id and has_row_per_vote(stated, voters, rows))
    ):
        roles = long_roles(path, stated, rows, context)
    else:
        try:
            roles = wide_roles(table, stated, voters, context)
        except InputError:
            _check_not_long(path, stated, [], stated.free, rows, context)
            raise
        if roles.model is None:
            _check_not_long(path, stated, roles.ids, roles.values, rows, context)
        if roles.layout == "labels" and not stated.values:
            check_models(path, roles.values, context.options)
        if not stated.values and options.task != "multilabel":
            check_summaries(path, roles.values, options)
    for column in roles.truths if not stated.values else ():
        context.left_out_truth(path, f"column {quoted(column.name)}", column.name)
    roles.truths = stated.truth + roles.truths
    if roles.unused:
        warn(
            f"{path}: left out {listed(column.name for column in roles.unused)}, taken for neither labels "
            "nor class scores. --ignore confirms that; --keep or --label-column overrules it."
            + ("" if roles.ids or options.no_id else " Rows go by their order; --id-column names the ids.")
        )
    return roles


def _check_not_long(
    path: str, stated: Stated, ids: list[Profile], values: list[Profile], rows: Recurrence, context: Context
) -> None:
    """Refuse a table whose ids recur, or two of whose columns pair up as items and models do."""
    if len(values) == 2 and not values[0].has_fractions and values[0].distinct.isdisjoint(values[1].distinct):
        values = without(stated.free, ids)  # the item may have been taken for a second id
    ids_recur = bool(ids) and not ids[0].is_unique and rows.distinct_share(*ids) <= 0.7
    if ids_recur:
        _check_one_id_column(path, ids, without(stated.free, ids), values, rows, context)
    elif stated.ids or stated.values or context.options.layout or not _could_be_long(values, rows):
        return
    for guess in rank_guesses(stated, rows, context)[:3]:
        pairs_up = rows.is_key_pair(guess.ids[0], guess.model) and not any(
            agrees_with(column, values) for column in (guess.ids[0], guess.model)
        )
        if not (pairs_up or ids_recur):
            continue
        roles = as_roles(guess, context)
        if roles.layout == "scores" and (classes := _class_columns(guess, rows)):
            raise InputError(
                f"{path}: it seems to have a row for each item and class. Give each value of "
                f"{quoted(classes[0].name)} a column of its own, as DataFrame.pivot does."
            )
        if not (pairs_up and context.several_files) or _votes_agree(guess, rows):
            doubt = (
                f"it seems to have a row for each item and model (--layout long), with {roles.describe()}. "
                "(If each column is a model, pass --layout labels.)"
            )
            raise unclear(path, doubt, roles, context)
        if not any(column.is_unique for column in ids or named(stated.free, names_id)):
            raise _two_part_ids(path, [*guess.ids, guess.model], context)


def _class_columns(guess: Guess, rows: Recurrence) -> list[Profile]:
    """Of the supposed item and model, one that is named for a class, or over which the scores sum to one."""
    pair = [guess.ids[0], guess.model]
    summed = [c for c, key in zip(pair, pair[::-1], strict=True) if rows.sums_to_one(guess.values[0], key)]
    return named([*guess.ids, guess.model], names_label) or summed


def _check_one_id_column(
    path: str,
    ids: list[Profile],
    others: list[Profile],
    values: list[Profile],
    rows: Recurrence,
    context: Context,
) -> None:
    """Where other files or columns are the models, a column that tells like ids apart is part of them."""
    varied = [c for c in values[:MOST_CANDIDATES] if not rows.determines(ids, c)]  # unlike an item's truth
    if not context.several_files and sum(shares_labels(c, varied) for c in varied) < 2:
        return
    for column in others[:MOST_CANDIDATES]:
        recurs = not column.has_fractions and len(column.distinct) < len(column.filled)
        completes = recurs and rows.distinct_share(*ids, column) == 1
        if completes and not shares_labels(column, values) and values != [column]:
            raise _two_part_ids(path, [*ids, column], context)


def _two_part_ids(path: str, parts: list[Profile], context: Context) -> InputError:
    doubt = (
        f"its ids recur, but {listed(part.name for part in parts)} together name each row. "
        "(If one of them is the model, name it with --model-column.)"
    )
    return unclear(path, doubt, Roles("labels", parts, []), context)


def _votes_agree(guess: Guess, rows: Recurrence) -> bool:
    """Whether one item's rows agree more than any two rows do, as far as there are enough to tell."""
    label = guess.values[0]
    return rows.n_rows < 4 * FEWEST_ROWS or rows.agreement(label, *guess.ids) > rows.agreement(label) + 0.05


def _could_be_long(columns: list[Profile], rows: Recurrence) -> bool:
    """Numbered items and models overlap numbered classes, but outnumber them."""
    whole = [
        column
        for column in columns[: 8 * MOST_CANDIDATES]
        if len(column.distinct) > 1 and not column.has_fractions
    ]
    if not 2 <= len(whole) <= 2 * MOST_CANDIDATES or len(columns) < 3:
        return False
    apart = [c for c in whole if len(c.filled) >= 0.5 * len(c.cells) and not agrees_with(c, whole)]
    if len(apart) < 2:
        return False
    counts = [len(column.distinct) for column in whole]
    if rows.n_rows >= FEWEST_ROWS and max(counts) > 2 * min(counts):
        return True
    return sum(not shares_labels(column, whole) for column in whole) > 1
