"""Which columns name the items of a table that has one row for each."""

from latefusion.errors import InputError, unknown_name
from latefusion.io.columns.column_names import (
    class_in,
    names_answer,
    names_id,
    names_index,
    names_note,
    names_truth,
    plain,
)
from latefusion.io.columns.context import Context
from latefusion.io.columns.profiles import Profile, agrees_with, named, shares_labels, without
from latefusion.io.columns.roles import Roles, Stated, unclear
from latefusion.io.formats.table import Table
from latefusion.io.messages import listed
from latefusion.io.options import ReadOptions

FEWEST_NAMES = 10


def split_id(table: Table, stated: Stated, context: Context) -> tuple[list[Profile], list[Profile]]:
    """The id columns, and the other free columns that are neither ids nor a saved index."""
    options, columns = context.options, stated.free
    everything = columns + stated.ids + stated.model + stated.values + stated.truth
    indexes = [column for column in columns if table.names is not None and _is_index(column, everything)]
    keys = _named_ids(columns + stated.ids, options)
    rest = without(columns, indexes + keys)
    if options.no_id or stated.ids:
        return stated.ids, rest
    if options.id_column and not keys:  # files may call their ids by different names
        names = [column.name for column in everything]
        raise InputError(f"{table.path}: {unknown_name('column', options.id_column[0], names)}")
    levels = [column for column in columns if column.position < table.n_index_columns]
    if len(levels) > 1:
        return levels, without(rest, levels)
    if keys:
        unique = [column for column in keys if column.is_unique]
        likely = list(filter(_is_plain_id, keys)) or unique or keys
        if len(likely) > 1:
            doubt = f"{listed(column.name for column in likely)} could each be the id. It seems to be "
            doubt += "the first." if unique else "all of them together."
            raise unclear(table.path, doubt, Roles("labels", unique[:1] or keys, []), context)
        return likely, rest
    candidates = rest + stated.values + stated.truth
    if rest and len(candidates) > 1 and _holds_ids(table, candidates):
        return rest[:1], rest[1:]
    later = [column for column in rest[1:] if _holds_names(column, candidates)]
    return (later, without(rest, later)) if len(later) == 1 else (indexes[:1], rest)


def _is_plain_id(column: Profile) -> bool:
    return plain(column.heading) == "id"


def _is_index(column: Profile, columns: list[Profile]) -> bool:
    """Row numbers that pandas or R saved. A heading such as "#" or "+" may also be a model's."""
    if not column.heading:
        return column.position == min(other.position for other in columns)
    return (
        names_index(column.heading)
        and not column.has_fractions
        and column.is_unique
        and (
            bool(plain(column.heading))
            or not shares_labels(column, columns)
            or len(column.distinct) >= FEWEST_NAMES
        )
    )


def _named_ids(columns: list[Profile], options: ReadOptions) -> list[Profile]:
    """Not a score for a class such as `key`, nor the labels of a model such as `image`."""
    keys = [column for column in named(columns, names_id) if column.name not in options.keep]
    keys = [column for column in keys if _is_plain_id(column) or not column.has_fractions]
    others = [column for column in without(columns, keys) if not _is_index(column, columns)]
    keys = [c for c in keys if c.position == 0 or _is_plain_id(c) or not agrees_with(c, others)]
    return [
        column
        for at, column in enumerate(keys)
        if _is_plain_id(column)
        or (at == 0 and (column.is_unique or len(others) == 1) and not any(map(_is_plain_id, keys)))
        or not shares_labels(column, others)
    ]


def _holds_names(column: Profile, columns: list[Profile]) -> bool:
    """Whether a column further right is plainly ids: all distinct, and single words or a run of numbers."""
    heading, values = column.heading, column.distinct
    if len(values) < max(len(column.filled), FEWEST_NAMES) or column.has_fractions:
        return False
    if names_answer(heading) or names_truth(heading) or names_note(heading):
        return False
    if column.is_numeric:
        numbers = [int(value) for value in values if value.isdecimal() and len(value) < 20]
        plainly = len(numbers) == len(values) == max(numbers, default=0) - min(numbers, default=0) + 1
    else:
        plainly = not any(" " in value for value in values)
    return plainly and not shares_labels(column, columns)


def _holds_ids(table: Table, columns: list[Profile]) -> bool:
    """Whether the first column's values are its own, where labels recur and are shared between models."""
    first, others = columns[0], columns[1:]
    if not first.is_unique or names_answer(first.heading) or names_truth(first.heading):
        return False
    if class_in(first.heading) or agrees_with(first, others):
        return False
    if not shares_labels(first, others):
        return True
    if table.names is None and len(first.distinct) == len(first.filled) > 2 and first.is_numeric:
        raise InputError(
            f"{table.path}: the first column could hold ids or labels. Pass --id-column 1 or --no-id."
        )
    return len(others) == 1 and names_answer(others[0].heading)
