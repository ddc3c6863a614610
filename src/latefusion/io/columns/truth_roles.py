"""Which columns of a table hold the true labels."""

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
from latefusion.io.columns.score_columns import check_flag_columns, flag_columns
from latefusion.io.formats.table import Table
from latefusion.io.messages import listed


def truth_roles(table: Table, columns: list[Profile], context: Context) -> Roles:
    options, stated = context.options, Stated.find(table.path, columns, context)
    if options.truth_column is not None and not stated.truth:
        names = [column.name for column in columns]
        raise InputError(f"{table.path}: {unknown_name('column', options.truth_column, names)}")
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
    if len(chosen) != 1:
        among = f" among {listed(column.name for column in chosen)}" if chosen else ""
        raise InputError(f"{table.path}: cannot tell the column of true labels{among}. Pass --truth-column.")
    return Roles("labels", ids, chosen, next(iter(stated.model + named(rest, names_model)), None))
