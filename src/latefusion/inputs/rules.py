"""The rules of docs/reading.md that files and Python share. Each is sure, or refuses."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from latefusion.arrays import Array, Bools, Floats, Ints
from latefusion.errors import InputError, unknown_name
from latefusion.inputs import SCORE_TYPES

# How far a probability may leave the range 0 to 1, or a row's sum miss 1, after rounding or blending.
SLACK = 0.05
REGRESSION_SLACK = 0.5  # the same, for a lone column that is said to be probabilities
MOST_ROUNDING = 0.25  # of a row's sum, where few decimals were saved for many classes
LOG_OF_ZERO = -746.0  # its exponential underflows
FEWEST_ITEMS = 20  # on fewer, a pattern may be chance
FEWEST_FRACTIONS = 5  # among fewer, a whole number is no surprise

SPREADSHEET_ERRORS = frozenset({"#n/a", "#value!", "#ref!", "#div/0!", "#name?", "#num!", "#null!"})
NO_VOTE_WORDS = SPREADSHEET_ERRORS | {"", "nan", "null", "<na>", "\\n"}  # databases export null as \N
NO_NUMBER_WORDS = NO_VOTE_WORDS | {"na", "n/a"}  # no vote among numbers
DOUBTFUL_WORDS = frozenset({"na", "n/a", "none", "?", "-", "--", "\u2013", "\u2014", "abstain"})
DOUBTFUL_AMONG_NUMBERS = frozenset({".", "error", "failed", "invalid", "missing"})
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?")


class Ambiguous(InputError):
    """Input with several sensible readings. Each of `readings` holds the options that give one."""

    def __init__(self, cause: str, readings: Sequence[dict[str, Any]] = ()) -> None:
        super().__init__(cause, readings)
        self.cause, self.readings = cause, list(readings)

    def __str__(self) -> str:
        calls = [", ".join(f"{name}={value!r}" for name, value in one.items()) for one in self.readings]
        return f"{self.cause} Say which is meant:" + "".join(f"\n  {call}" for call in calls)


def has_fractions(values: Array) -> bool:
    """Whether numbers are scores, since whole ones are labels. NaN counts for nothing."""
    return any(((part != np.rint(part)) & ~np.isnan(part)).any() for part in (values[:64], values))


def sums_to_one(rows: Array) -> bool:
    """Whether these are probabilities along the last axis, as far as their rounding allows.

    Among them, a row of zeros is no vote, like one of NaN.
    """
    if rows.ndim > 1 and len(rows) > 64 and np.any(rows[:64] < -1e-3):  # logits mostly show at once
        return False
    totals = np.einsum("...c->...", rows, dtype=np.result_type(rows, np.float32))
    widest = np.fmax.reduce(np.abs(totals - 1), axis=None, initial=-1, where=totals != 0)  # -1 if none votes
    if not 0 <= widest <= MOST_ROUNDING or np.any(rows < -1e-3):
        return False
    if widest <= SLACK:
        return True
    decimals = (d for d in range(1, 5) if np.allclose(rows, rows.round(d), rtol=1e-6, atol=0, equal_nan=True))
    return bool(widest <= 0.501 * rows.shape[-1] * 10.0 ** -next(decimals, 9))


def check_as_fitted(values: Array, score_type: str, who: str) -> None:
    """Refuse one model's rows, or its lone column, if they are probabilities where the fit had others."""
    if score_type in ("probability", "percent" if values.ndim == 2 else "loss"):
        return  # rows of per cents are rescaled, and a lone loss may well be under 1
    head = values[:1000]
    is_long = np.count_nonzero(~np.isnan(head.reshape(len(head), -1)[:, 0])) >= FEWEST_ITEMS
    if is_long and all(sums_to_one(part) if part.ndim == 2 else _within(part, 1) for part in (head, values)):
        usable = ["probability", "percent"] if score_type == "percent" else [score_type]
        cause = f"{who} gave scores of the type {score_type} at the fit, but these look like probabilities."
        raise Ambiguous(f"{cause} Give the same kind of score.", [{"score_type": name} for name in usable])


def are_counts(rows: Array) -> bool:
    """Whether whole numbers have one sum in every row, as counts of votes by class do."""
    totals = rows.sum(axis=1)
    return bool(rows.min() >= 0 and 0 < totals.min() == totals.max() and (rows != rows[0]).any())


def are_ranks(votes: Ints, classes: Array) -> bool:
    """Whether each model puts a run of numbers, one an item, in an order of its own."""
    if not len(votes) == len(classes) >= FEWEST_ITEMS or (votes == votes[:, :1]).all(axis=1).mean() > 0.5:
        return False
    numbers = np.sort(np.array(list(map(as_number, classes)), float))
    return bool((np.diff(numbers) == 1).all() and (np.sort(votes.T) == np.arange(len(votes))).all())


def may_be_transposed(n_items: int, n_models: int) -> bool:
    """Whether a table is so wide that its rows are more likely the models."""
    return n_items > 1 and n_models >= max(FEWEST_ITEMS, 4 * n_items)


def unlinked(used: Sequence[set[Any]]) -> list[int]:
    """Which of these sets of classes no chain of shared classes links to the first."""
    linked, waiting = set().union(*used[:1]), list(range(1, len(used)))
    while reached := [used[at] for at in waiting if not linked.isdisjoint(used[at])]:
        waiting = [at for at in waiting if linked.isdisjoint(used[at])]
        linked.update(*reached)
    return waiting


def far_more_classes(used: Sequence[set[Any]]) -> int | None:
    """Which of these sets of classes, if any, is over three times all the others together."""
    if len(used) < 3:
        return None
    *others, largest = sorted(range(len(used)), key=lambda at: len(used[at]))
    return largest if len(used[largest]) > 3 * len(set().union(*(used[at] for at in others))) else None


def check_score_type(score_type: str | None) -> None:
    if score_type is not None and not (isinstance(score_type, str) and score_type in SCORE_TYPES):
        raise InputError(unknown_name("score_type", score_type, SCORE_TYPES))


def as_number(label: Any) -> float | None:
    """The number that a label is, or spells."""
    return float(label) if _NUMBER.fullmatch(str(label).strip().lower()) else None


def score_type_of(values: Array, who: str, *, named_margin: bool = False) -> str:
    """What one model's numbers are: rows (n, C), or a lone column (n,) for the positive class.

    NaN is no vote. `who` opens the message, if they could be several things.
    """
    if np.isnan(values[:1]).all() and np.isnan(values).all():
        return "probability"
    if values.ndim == 2:
        if share := _share_type(values):
            return share
        _check_no_code(values, who)
        if any((np.fmin.reduce(part, axis=0) < 0).all() for part in (values[:1000], values)):
            return "logit"  # as log-probabilities are too
    elif named_margin:
        return "logit"
    elif _within(values, 1):
        return "probability"
    elif _spreads_around_zero(values):
        return "logit"
    lowest, highest = np.nanmin(values), np.nanmax(values)
    kind = "rows that do not sum to one" if values.ndim == 2 else "numbers that are not plainly scores"
    raise Ambiguous(f"{who} has {kind}, from {lowest:.4g} to {highest:.4g}.", _readings(values))


def as_scores(values: Array, score_type: str, who: str) -> tuple[Array, bool]:
    """One model's rows (n, C) or lone column (n,) as probabilities or logits, and whether the former.

    The values themselves come back if they need no change. A loss is the negative of a log-probability.
    """
    check_score_type(score_type)
    if score_type == "logit":
        return values, False
    if score_type in ("loss", "log-probability"):
        logs = -values.astype(np.float64) if score_type == "loss" else values
        if values.ndim == 2:
            return (np.maximum(logs, LOG_OF_ZERO) if np.isneginf(logs).any() else logs), False
        chances = np.exp(np.minimum(logs, 1))
    else:
        chances = values / 100 if score_type == "percent" else values
    if values.ndim == 2 and sums_to_one(chances):
        return chances, True
    if np.any(np.abs(chances - 0.5) > 0.5 + (SLACK if values.ndim == 2 else REGRESSION_SLACK)):
        raise InputError(
            f"{who} has numbers from {np.nanmin(values):.4g} to {np.nanmax(values):.4g}, which are not of "
            f"the type {score_type}. Give the same kind of score throughout, and name any code for no vote."
        )
    chances = np.clip(chances, 0, 1)
    return (chances if values.ndim == 1 else _rescaled(chances)), True


def both_classes(positive: Array, is_probability: Bools | bool) -> Floats:
    """Lone scores, with a last axis for the two classes. The softmax of a margin's halves is its sigmoid."""
    sides = np.where(is_probability, [1 - positive, positive], [-positive / 2, positive / 2])
    return np.ascontiguousarray(np.moveaxis(sides, 0, -1))


def no_votes(labels: Sequence[Any], *, classes: Collection[Any], graded: bool) -> Bools:
    """Which of these distinct labels, of any type, stand for no vote. None and NaN are left to the caller.

    `classes` never do. Among `graded` labels, -1, 0 and 1 are a scale.
    """
    words, named = [str(label).strip().lower() for label in labels], set(classes)
    others = set(words) - NO_NUMBER_WORDS
    numbers = {word: float(word) for word in others if _NUMBER.fullmatch(word)}
    blanks = NO_NUMBER_WORDS if others and len(numbers) == len(others) else NO_VOTE_WORDS
    absent = [word in blanks and label not in named for label, word in zip(labels, words, strict=True)]
    numbered = bool(numbers) and others - numbers.keys() <= DOUBTFUL_AMONG_NUMBERS
    suspects = DOUBTFUL_WORDS | DOUBTFUL_AMONG_NUMBERS if numbered else DOUBTFUL_WORDS
    values = set(numbers.values())
    is_scale = len(numbers) == len(others) and values <= ({-1, 0, 1} if graded else {-1, 1})
    lone_code = sum(value < 0 for value in values) == 1 and not is_scale and len(others) > 1
    kept = [label for label, gone in zip(labels, absent, strict=True) if not gone]
    for label, word, gone in zip(labels, words, absent, strict=True):
        doubtful = word in suspects or (lone_code and numbers.get(word, 0) < 0)
        if doubtful and not gone and label not in named:
            raise Ambiguous(f"{label!r} may be a class, or no vote.", [{"missing": label}, {"classes": kept}])
    return np.array(absent, bool)


def _within(values: Array, top: float, slack: float = SLACK) -> bool:
    """From 0 to `top`, or nearly. The slack below 0 shrinks with the values, which may be tiny margins."""
    lowest, highest = (extreme.reduce(values, axis=None, initial=0) for extreme in (np.fmin, np.fmax))
    return bool(highest <= top * (1 + slack) and lowest >= -max(slack * highest, 1e-12))


def _spreads_around_zero(column: Array) -> bool:
    """A regression's overshoot stays near 0, and a code for a failure is a whole number."""
    negative, positive = column[column < 0], column[column > 0]
    if not len(negative) or not len(positive):
        return False
    return not _has_codes(column, negative) and bool(-negative.mean() >= positive.mean() / 4)


def _share_type(rows: Array) -> str | None:
    if sums_to_one(rows):
        return "probability"
    return "percent" if sums_to_one(rows[:64] / 100) and sums_to_one(rows / 100) else None


def _check_no_code(rows: Array, who: str) -> None:
    """Rows of -1 among probabilities would make logits of them all."""
    coded = (rows[:, 0] == rows[:, -1]) & (np.abs(rows[:, 0] - 0.5) > 0.5)
    coded[coded] = np.ptp(rows[coded], axis=1) == 0
    coded[coded] = np.abs(rows[coded].sum(axis=1) - 100) > 100 * SLACK  # equal per cents are no code
    if len(codes := rows[coded, 0]) and _share_type(rows[~coded]):
        code = int(codes[0]) if float(codes[0]).is_integer() else float(codes[0])
        readings: list[dict[str, Any]] = [{"missing": code}, {"score_type": "logit"}]
        raise Ambiguous(f"{who} has probabilities, but for rows of {code}.", readings)


def _has_codes(column: Array, odd: Array) -> bool:
    return len(odd) > 0 and not has_fractions(odd) and (column % 1 > 0).sum() >= FEWEST_FRACTIONS


def _readings(values: Array) -> list[dict[str, Any]]:
    """Each way to read numbers that the rules leave open."""
    with np.errstate(invalid="ignore"):
        odd = np.unique(values[(values < 0) | (values > 1)])
        if values.ndim == 1 and len(odd) == 1 and _has_codes(values, odd):
            return [{"missing": int(odd[0])}, {"score_type": "logit"}]
    lowest, highest, lone = np.nanmin(values), np.nanmax(values), values.ndim == 1
    possible = {
        "probability": _within(values, 1, slack=REGRESSION_SLACK if lone else SLACK),
        "percent": highest > 1.5 and _within(values, 100),
        "log-probability": highest <= 0,
        "logit": True,
        "loss": lowest >= 0,
    }
    readings: list[dict[str, Any]] = [{"score_type": name} for name, fits in possible.items() if fits]
    if not lone and possible["probability"]:
        readings.insert(0, {"task": "multilabel"})
    if lone and len(np.unique(values)) <= min(len(values) / 2, 50):
        readings.insert(0, {"task": "ordinal"})
    return readings


def _rescaled(rows: Floats) -> Floats:
    totals = rows.sum(axis=1, keepdims=True)
    return np.divide(rows, totals, out=np.full(rows.shape, 1 / rows.shape[1]), where=totals != 0)
