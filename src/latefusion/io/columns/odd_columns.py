"""Columns that pass for a model's labels but hold something else: a count, a fold's number, a record."""

import re
import shlex
import statistics
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd

from latefusion.arrays import Ints
from latefusion.errors import InputError
from latefusion.io.columns.profiles import FEWEST_ROWS, Profile
from latefusion.io.columns.score_columns import summary_column
from latefusion.io.formats.cell_text import spelling_key
from latefusion.io.formats.table import NESTED
from latefusion.io.messages import listed, quoted, warn
from latefusion.io.options import ReadOptions

MOST_COLUMNS = 30  # among more, a few guessers are to be expected, and do no harm
FEWEST_SHARED = 100  # rows; with fewer, a weak model may agree only as often as chance
CLEAR_AGREEMENT = 0.3  # Cohen's kappa
FEW_LABELS = 6  # so few may well be named with a number, as doses are
_PACKED = re.compile(r"\{.*:.*,.*:|\w*\(?\[.*\d\.\d|[{(].*['\"].*\d\.\d", re.DOTALL)
_LABEL_AND_SCORE = re.compile(
    r".*[^\W\d].*(?:[ :=(,](?:0\.\d+|1\.0+)|[:(] ?[\d.]+ ?%|['\"], ?[\d.]+)[)\]]?$", re.DOTALL
)


def check_single_values(path: str, column: Profile, *, as_typed: bool) -> None:
    """Where a cell holds a score beside its label, models that agree would seem to differ."""
    forms = [_PACKED, _LABEL_AND_SCORE] if len(column.distinct) > FEW_LABELS else [_PACKED]
    texts = [] if as_typed or column.is_numeric else column.filled
    packed = [cell for cell in texts if any(form.match(cell[:500]) for form in forms)]
    if NESTED in column.distinct or 2 * len(packed) > len(column.filled):
        raise InputError(
            f"{path}, column {quoted(column.name)}: its cells are lists or records, such as "
            f"{quoted([*packed, NESTED][0])}. Give the label, or each class's score, a column of its own, or "
            "leave this one out with --ignore."
            + (
                " If they are labels, pass --layout labels."
                if packed
                else " In JSON, --model-column and --label-column can name the fields of a list of votes, as "
                f"in {column.name}.FIELD."
            )
        )


def check_summaries(path: str, columns: list[Profile], options: ReadOptions) -> None:
    if (found := summary_column(columns)) and found[0].name not in options.keep:
        column, word = found
        warn(
            f"{path}: column {quoted(column.name)} is the {word} of the others, but is fused as one of them. "
            f"Leave it out with {shlex.join(['--ignore', column.name])}, or confirm it with --keep."
        )


def check_models(path: str, columns: list[Profile], options: ReadOptions) -> None:
    """Judged against the other columns, so at least three are needed."""
    columns = [column for column in columns if len(column.filled) >= 2 * FEWEST_ROWS]
    if len(columns) >= 3:
        _check_own_values(path, columns, options)
    if 3 <= len(columns) <= MOST_COLUMNS and options.task == "multiclass":
        _check_agreement(path, columns, options)


def _check_own_values(path: str, columns: list[Profile], options: ReadOptions) -> None:
    users = Counter(label for column in columns for label in column.distinct)
    own = {c: sum(users[cell] == 1 for cell in c.filled) / len(c.filled) for c in columns}
    if options.task == "ordinal" or options.layout or statistics.median(own.values()) > 0.05:
        return
    for column, share in own.items():
        if (
            1 / 3 < share < 1 and column.name not in options.keep
        ):  # with nothing shared, classes may be misspelt
            raise InputError(
                f"{path}: column {quoted(column.name)} does not look like a model: {share:.0%} of its values "
                "are in no other column. (If it is one, pass --keep.) "
                + options.rerun_with(shlex.join(["--ignore", column.name]))
            )


def _check_agreement(path: str, columns: list[Profile], options: ReadOptions) -> None:
    cells = np.array([[spelling_key(cell) or None for cell in column.cells] for column in columns], object)
    votes = pd.factorize(cells.ravel())[0].reshape(cells.shape)
    kappas = np.full((len(columns), len(columns)), np.nan)
    for first, second in combinations(range(len(columns)), 2):
        kappas[first, second] = kappas[second, first] = _kappa(votes[first], votes[second])
    best = np.fmax.reduce(np.abs(kappas), axis=1)  # NaN where a column shares too few rows with any other
    odd = [
        c.name
        for c, kappa in zip(columns, best, strict=True)
        if kappa < CLEAR_AGREEMENT / 2 and c.name not in options.keep
    ]
    if odd and np.count_nonzero(best > CLEAR_AGREEMENT) > len(columns) / 2:
        warn(
            f"{path}: {listed(odd)} agrees with no other column more than chance would have it. If it is "
            "not a model, leave it out with --ignore; --keep confirms that it is."
        )


def _kappa(first: Ints, second: Ints) -> float:
    both = (first >= 0) & (second >= 0)
    if both.sum() < FEWEST_SHARED:
        return np.nan
    first, second, size = first[both], second[both], max(first.max(), second.max()) + 1
    chance = np.bincount(first, minlength=size) @ np.bincount(second, minlength=size) / len(first) ** 2
    return float((np.mean(first == second) - chance) / max(1 - chance, 1e-9))
