"""Which of a table's numeric columns are one model's class scores."""

from collections.abc import Collection

import numpy as np

from latefusion.arrays import Floats
from latefusion.errors import InputError
from latefusion.io.columns.column_names import class_in, names_score
from latefusion.io.columns.profiles import Profile
from latefusion.io.formats.cell_text import (
    has_value,
    spelling_key,
)

FLAGS = {"0", "1", "-1", "true", "false"}
SUM_TOLERANCE = 0.02
FEWEST_SUMS = 3  # rows; fewer may add up to one by chance
FEWEST_WHOLE = 20  # rows; fewer may be whole by chance


def class_columns(columns: list[Profile], keep: Collection[str], *, one_model: bool) -> list[Profile]:
    """Without a confidence, a loss, an epoch or the like. `one_model`: they cannot be binary models."""
    marked = [column for column in columns if class_in(column.heading)]
    named = _with_kept(marked, columns, keep) if len(marked) > 1 else without_summary(columns, keep)
    for candidates in (named, columns):
        if sum_to_one(candidates):
            return candidates
    chosen = _probabilities(named) or (_fractions(named) if one_model else [])
    return _with_kept(chosen, named, keep) if len(chosen) > 1 else named


def flag_columns(columns: list[Profile], keep: Collection[str]) -> list[Profile]:
    """The classes of a multi-label table: columns of fractions, or of 0 and 1."""
    flags = [column for column in columns if column.has_fractions or _holds_flags(column)]
    marked = [column for column in flags if class_in(column.heading)]
    return _with_kept(marked if len(marked) > 1 else flags, columns, keep)


def check_flag_columns(path: str, columns: list[Profile]) -> None:
    if len(columns) < 2:
        raise InputError(
            f"{path}: --task multilabel needs a column for each class, of scores or of 0 and 1. Divide per "
            'cents by 100. For lists of tags, pandas makes such columns with Series.str.get_dummies(" ").'
        )


def without_summary(columns: list[Profile], keep: Collection[str]) -> list[Profile]:
    """Without the one column, beside two or more others, that has a name such as "confidence"."""
    others = [c for c in columns if c.name in keep or not names_score(c.heading)]
    return others if len(others) == len(columns) - 1 > 1 else columns


def summary_column(columns: list[Profile]) -> tuple[Profile, str] | None:
    """The one column that is the sum or the mean of the others in every row, and which of the two."""
    values = _values(columns)
    if len(columns) < 3 or len(values) < 2 * FEWEST_SUMS or not np.isfinite(values).all():
        return None
    others = values.sum(axis=1, keepdims=True) - values
    # A mean is saved rounded, so it may be off by a little of what the columns differ by.
    slack = 0.05 * np.ptp(values, axis=1).mean()
    for word, expected in (("sum", others), ("mean", others / (len(columns) - 1))):
        (found,) = np.nonzero(np.abs(values - expected).max(axis=0) < slack)
        if len(found) == 1 and values[:, found].any() and len(np.unique(values)) > 3:
            return columns[found[0]], word
    return None


def is_one_hot(columns: list[Profile]) -> bool:
    """As a decision tree's probabilities are."""
    return len(columns) > 1 and not any(c.has_fractions for c in columns) and sum_to_one(columns)


def sum_to_one(columns: list[Profile]) -> bool:
    values = _values(columns)
    return bool(len(values) and values.min() >= 0 and np.abs(values.sum(axis=1) - 1).max() <= SUM_TOLERANCE)


def _holds_flags(column: Profile) -> bool:
    """A few other cells among them are faults, to be reported later."""
    return sum(spelling_key(cell).lower() in FLAGS for cell in column.filled) >= 0.8 * len(column.filled)


def _probabilities(columns: list[Profile]) -> list[Profile]:
    """Those that add up to one, once any outside 0 to 1 and at most one more are set aside."""
    values = _values(columns)
    if len(values) < FEWEST_SUMS or not np.isfinite(values).all():
        return []
    inside = (values.min(axis=0) >= 0) & (values.max(axis=0) <= 1)
    excess = values[:, inside].sum(axis=1) - 1
    if np.abs(excess).max() > SUM_TOLERANCE:
        spare = inside & (np.abs(values - excess[:, None]).max(axis=0) <= SUM_TOLERANCE)
        if spare.sum() != 1 or excess.max() < 5 * SUM_TOLERANCE:  # so little may be rounding
            return []
        inside &= ~spare
    return [column for column, chosen in zip(columns, inside, strict=True) if chosen]


def _fractions(columns: list[Profile]) -> list[Profile]:
    """Beside logits, which are hardly ever whole, a column of whole numbers is something else."""
    values = _values(columns)
    if len(values) < FEWEST_WHOLE:
        return []
    whole = (values == np.rint(values)) & np.isfinite(values)
    others = ~whole.all(axis=0)
    if not others.any() or whole[:, others].mean() > 0.2:
        return []
    return [column for column, chosen in zip(columns, others, strict=True) if chosen]


def _with_kept(chosen: list[Profile], columns: list[Profile], keep: Collection[str]) -> list[Profile]:
    wanted = set(chosen)
    return [column for column in columns if column in wanted or column.name in keep]


def _values(columns: list[Profile]) -> Floats:
    """The sampled rows that lack no cell; none if a cell is not a number."""
    rows = zip(*(column.cells for column in columns), strict=True)
    whole = [row for row in rows if all(has_value(cell) for cell in row)]
    try:
        return np.array(
            [[float(cell.replace(",", ".").replace("%", "e-2")) for cell in row] for row in whole]
        )
    except ValueError:
        return np.empty(0)
