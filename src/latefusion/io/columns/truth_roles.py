"""Which columns of a table hold the true labels."""

from collections.abc import Sequence

from latefusion.errors import InputError, unknown_name
from latefusion.io.columns.column_names import (
    names_content,
    names_label,
    names_model,
    names_note,
    names_truth,
)
from latefusion.io.columns.context import Context
from latefusion.io.columns.id_columns import split_id
from latefusion.io.columns.profiles import Profile, named, without
from latefusion.io.columns.roles import Roles, Stated
from latefusion.io.columns.score_columns import check_flag_columns, flag_columns, is_one_hot
from latefusion.io.formats.table import Table
from latefusion.io.messages import listed


def truth_roles(table: Table, columns: list[Profile], context: Context) -> Roles:
    options, stated = context.options, Stated.find(table.path, columns, context)
    if options.truth_column is not None and not stated.truth:
        names = [column.name for column in columns]
        raise InputError(f"{table.path}: {unknown_name('column', options.truth_column, names)}")
    own = None if context.truth_expected else context.predictions
    if own and not (stated.ids or options.no_id):
        stated.ids = _headed(stated.free, own.id_headings)
        stated.free = without(stated.free, stated.ids)
    ids, rest = split_id(table, stated, context)
    if options.task == "multilabel":
        flags = stated.values or flag_columns(rest, options.keep)
        check_flag_columns(table.path, flags)
        return Roles("scores", ids, flags)
    rest = without(rest, named(rest, names_note) + named(rest, names_content))
    whole = [column for column in rest if not column.has_fractions or options.task == "ordinal"]
    # In a file of its own, the truth often has the heading that the predictions have in theirs.
    alike = [] if context.truth_expected else stated.values
    chosen = stated.truth or named(whole, names_truth) or alike or named(whole, names_label) or rest
    if len(chosen) > 1 and own and len(own.models) == 1:  # such as a competition's training set
        twins, classes = _headed(rest, own.value_headings), own.models[0].spellings
        if len(twins) > 1 and is_one_hot(twins):
            return Roles("scores", ids, twins)
        chosen = twins if len(twins) == 1 else [c for c in whole if _holds_classes(c, classes)] or chosen
    if len(chosen) != 1:
        among = f" among {listed(column.name for column in chosen)}" if chosen else ""
        raise InputError(f"{table.path}: cannot tell the column of true labels{among}. Pass --truth-column.")
    return Roles("labels", ids, chosen, next(iter(stated.model + named(rest, names_model)), None))


def _headed(columns: list[Profile], headings: Sequence[str]) -> list[Profile]:
    """The column of each heading. None of them, if one is lacking."""
    by_heading = {column.heading: column for column in columns if column.heading}
    return [by_heading[name] for name in headings] if set(headings) <= by_heading.keys() else []


def _holds_classes(column: Profile, classes: list[str]) -> bool:
    """Numbers, or just two words such as yes and no, may as well be a feature's."""
    named_in_full = {f"{column.heading}_{text}" for text in column.distinct} <= set(classes)
    words = not column.is_numeric and len(column.distinct) > 2 and column.distinct <= set(classes)
    return bool(column.distinct) and (named_in_full or words)
