"""The one check of a reading for sense, for files and for Python alike.

Each sign is a pattern that real predictions seldom show, and that a common mistake always does. The
caller words the cures. A sample of the items is enough, so the check costs the same at any size.
"""

from collections.abc import Collection, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from latefusion.arrays import Array, Floats, Ints
from latefusion.errors import InputError, model_title, warn
from latefusion.inputs.input_warnings import no_vote_marks
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.inputs.scores import PROBABILITY_SUM_TOLERANCE, sums_to_one

SAMPLE_ITEMS = 400
SAMPLE_SCORES = 4_000
FEWEST_ROWS = 6  # with fewer, even an exact pattern may be chance
FEWEST_VOTES = 20
FEWEST_SHARED_ITEMS = 50  # to judge agreement by
MOST_PAIRED_MODELS = 100
MOST_MIXED_COLUMNS = 5  # among more classes, a rare one may always score low
LARGEST_MARGIN = 30  # a larger score is more likely a per cent
MINUS_ONE = ("-1", "-1.0")

LONG_COLUMNS = ("task", "worker", "label")  # the defaults of `from_long`
_FROM_LONG = "from_long(frame, item=..., model=..., label=...)"
PYTHON_CURES = {
    "long_table": f"If each row is one vote, pass {_FROM_LONG}. If not, spell the models' labels alike.",
    "distinct_labels": "Leave out ids and free text, and give each model one column of labels.",
    "single_votes": "Give each item one row, with all the models' votes on it.",
    "chance_agreement": "Check that all the models list the items in one order, and spell the classes alike.",
    "minus_one": "If -1 stands for no vote, pass missing=-1. If it is a class, name them all with classes=.",
    "no_vote": "If it stands for no vote, name it with missing=. If not, name every class with classes=.",
    "counts": (
        "If the columns are classes, pass them as scores (items, models, classes): counts[:, None, :] for "
        "one table of counts. If they are labels, name every class with classes=."
    ),
    "other_axis": "Put items on the first axis, models on the second and classes last, as with np.swapaxes.",
    "grouped_sums": "Pass scores as (items, models, classes), or one positive-class column for each model.",
    "no_sum": 'If an item may have several classes, pass task="multilabel". If not, make rows sum to one.',
    "mixed_columns": "Leave out the columns that are not a class's score.",
    "one_sided": "Turn per cents or logarithms into probabilities, or subtract the model's threshold.",
    "overshoot": "If they are meant as probabilities, clip them to that range.",
}
# Naming every class confirms that the labels are meant as they stand.
ANSWERED_BY_CLASSES = ("long_table", "counts", "minus_one", "no_vote", "distinct_labels")
LONG_TABLE_CURES = dict.fromkeys(
    ("distinct_labels", "single_votes", "chance_agreement", "other_axis"),
    "Check that item=, model= and label= name the right columns.",
) | {"no_vote": "If it stands for no vote, name it with missing=."}


class Misreading(NamedTuple):
    sign: str
    fact: str
    certain: bool = False  # no answer could make sense, so the reading is refused


def check_reading(
    batch: Predictions, cures: Mapping[str, str] = {}, place: str = "", *, answered: Collection[str] = ()
) -> str | None:
    """Refuse a reading that is surely wrong. Warn of one that may be, and return its sign.

    `cures` replace those for Python, by sign. `answered` are signs that the user has already explained.
    """
    for sign, fact, certain in find_misreadings(batch):
        opening = f"{place}: {fact}" if place else fact[0].upper() + fact[1:]
        message = f"{opening}. {cures.get(sign, PYTHON_CURES[sign])}"
        if sign not in answered:
            if certain:
                raise InputError(message)
            warn(message)
            return sign
    return None


def find_misreadings(batch: Predictions) -> Iterator[Misreading]:
    """The first sign found, if any. A mistake often shows several, and the first names it best."""
    if not len(batch) or not batch.n_classes:
        return
    if not batch.is_sparse and set(LONG_COLUMNS) <= set(batch.layout.model_names or ()):
        yield Misreading("long_table", f"the columns {', '.join(LONG_COLUMNS)} are not models", certain=True)
        return
    rows = _spread(len(batch), SAMPLE_ITEMS)
    sample = batch[rows] if batch.is_sparse else Predictions(batch.layout, batch.votes[rows])
    signs = {"labels": _label_signs, "binary": _binary_signs, "scores": _score_signs}[batch.layout.kind]
    if found := next(signs(batch, sample), None) or next(_agreement_signs(batch, sample), None):
        yield found


def _label_signs(batch: Predictions, sample: Predictions) -> Iterator[Misreading]:
    totals = sample.class_votes()
    numbers = _whole_numbers(batch.layout.classes)
    filler = _filler(sample, totals)
    if (
        not (batch.is_sparse or filler)
        and numbers is not None
        and numbers.min() >= 0
        and sample.present.all()
    ):
        yield from _count_signs(numbers[sample.votes].astype(np.float64))
    if not batch.is_sparse and _has_item_and_model_columns(batch, sample):
        fact = "the columns hold different things, as a long table's item, model and label do"
        yield Misreading("long_table", fact, certain=True)
    if batch.n_models > 1 and totals.sum() >= FEWEST_VOTES and (totals == 1).sum() > 0.8 * totals.sum():
        every = batch.class_votes()
        if np.count_nonzero(every) > 0.9 * every.sum():
            fact = f"{np.count_nonzero(every):,} of the {every.sum():,} labels are distinct"
            yield Misreading("distinct_labels", fact, certain=True)
    names = batch.layout.classes
    minus_one = np.isin(names.astype(str), MINUS_ONE)
    share = totals[minus_one].sum() / max(totals.sum(), 1)
    if share > 0.5 and len(names) > 2:  # -1 and 1 alone are the classes of many a binary model
        yield Misreading("minus_one", f"-1 is read as a class, but it fills {share:.0%} of the cells")
    if filler and filler not in no_vote_marks(names.astype(str).tolist()):  # those have their own warning
        yield Misreading(
            "no_vote", f"{filler!r} is read as a class, but unlike the others it falls on the items at random"
        )


def _filler(sample: Predictions, totals: Ints) -> str | None:
    """A frequent label on which the models do not agree, though they do on the rest: a mark for no vote."""
    names = sample.layout.classes
    usual = np.isin(names.astype(str), MINUS_ONE)
    # The models' errors fall at random too, and may be all that a rare class gets.
    frequent = np.flatnonzero(totals > np.where(usual, 0.1, 0.3) * totals.sum())
    if not len(frequent) or np.count_nonzero(totals) < 3 or len(sample) < FEWEST_SHARED_ITEMS:
        return None
    item, model, voted = sample.cast_votes()
    # A constant model's votes say nothing about their class.
    varies = np.bincount(model) * np.bincount(model, voted**2) > np.bincount(model, voted) ** 2
    item, voted = item[varies[model]], voted[varies[model]]
    for label in frequent:
        others = voted != label
        if _agreement(item, others.astype(np.intp), 2)[0] < 0.08:
            kappa, error, _ = _agreement(item[others], voted[others], sample.n_classes)
            if kappa > 3 * error + (0.1 if usual[label] else 0.3):
                return str(names[label])
    return None


def _count_signs(cells: Floats) -> Iterator[Misreading]:
    """Models that agree rise and fall together. Counts by class offset one another: their sum is steady."""
    if len(cells) < FEWEST_ROWS or cells.shape[1] < 2 or not (spread := cells.var(axis=0).sum()):
        return
    sums = cells.sum(axis=1)
    if not np.ptp(sums):
        yield Misreading("counts", f"every row sums to {sums[0]:.0f}, as counts of votes by class do")
    if len(np.unique(cells)) < 4:  # a few models with swapped classes offset one another too
        return
    if cells.shape[1] > 2 and (2 * cells == sums[:, None]).all(axis=0).any():
        yield Misreading("counts", "one column is the sum of the others, as with counts of votes by class")
    # Unrelated columns are this steady in one table of twenty, and models that agree hardly ever.
    if sums.var() < spread * min(0.7, chdtri(len(cells) - 1, 0.95) / (len(cells) - 1)):
        yield Misreading("counts", "one column is high where the others are low, as with counts of votes")


def _has_item_and_model_columns(batch: Predictions, sample: Predictions) -> bool:
    if not 3 <= batch.n_models <= 12 or len(batch) < 4:
        return False
    votes = sample.votes
    agreements = ((votes[:, :1] == votes[:, 1:]) & (votes[:, :1] != NO_VOTE)).mean(axis=0)
    if agreements.min() > 0.5:
        return False
    used = [np.unique(column[column != NO_VOTE]) for column in votes.T]
    sizes = np.array([len(own) for own in used])
    if sizes.min() > 1 and sizes.min() < len(votes) and sizes.sum() == len(np.unique(np.concatenate(used))):
        return True  # no two columns share a value
    if len(batch) < 2 * FEWEST_ROWS or sizes.max() < 2 * sizes.min() or sizes.max() < 4:
        return False
    varied = votes[:, 2 * sizes >= sizes.max()].T
    if any((one == other).mean() > 0.35 for one, other in combinations(varied, 2)):
        return False  # two real models, whatever the others are
    # Numbered items and models share values with the labels. But each repeats, and no pair of them does.
    columns = batch.votes.T.astype(np.int64)
    counts = [np.count_nonzero(np.bincount(column + 1)) for column in columns]
    repeating = [at for at, count in enumerate(counts) if count <= len(batch) / 2]
    return any(
        counts[one] * counts[other] >= 0.95 * len(batch)
        and 2 * min(counts) <= max(counts[one], counts[other])
        and (columns[[one, other]] != NO_VOTE).all()
        and len(np.unique(columns[one] * batch.n_classes + columns[other])) >= 0.95 * len(batch)
        for one, other in combinations(repeating, 2)
    )


def _binary_signs(batch: Predictions, sample: Predictions) -> Iterator[Misreading]:
    assert batch.raw_scores is not None
    positive = batch.raw_scores[_spread(len(batch), SAMPLE_ITEMS), :, 1].astype(np.float64)
    if batch.layout.is_probability.all() and len(batch) >= FEWEST_ROWS:
        sums, varies = positive.sum(axis=1), np.ptp(positive, axis=0) > 0.2
        whole = np.rint(sums[0])
        if varies.any() and 1 <= whole <= batch.n_models / 2 and sums_to_one(positive / whole, axis=1):
            fact = f"each column is read as a model, but every row sums to {whole:g}, as classes' scores do"
            yield Misreading("grouped_sums", fact, certain=True)
        pairs = varies[1:] & (np.abs(positive[:, 1:] + positive[:, :-1] - 1) < 0.011).all(axis=0)
        if pairs.any():
            first, second = (_title(batch, at) for at in pairs.argmax() + np.arange(2))
            yield Misreading("grouped_sums", f"{first} and {second} sum to one, as one model's classes do")
    if (
        1 < len(batch) < batch.n_models / 2
        and batch.n_models >= FEWEST_ROWS
        and sums_to_one(positive, axis=0)
    ):
        yield Misreading("other_axis", "the probabilities sum to one along the axis of the items")
    margins = np.flatnonzero(~batch.layout.is_probability).tolist()
    scores = 2 * positive  # a margin is stored halved
    suspects = [at for at in margins if _is_one_sided(sample.votes[:, at], 1)]
    fewest = np.where((np.abs(scores) > LARGEST_MARGIN).any(axis=0), 2, FEWEST_VOTES)
    if found := [at for at in suspects if _is_one_sided(batch.votes[:, at], fewest[at])]:
        yield Misreading(
            "one_sided",
            f"{_title(batch, *found)} always votes for the same class: its scores leave the range 0 to 1, so "
            "they are read as margins, and all have one sign",
        )
    inside, near = ((np.abs(scores - 0.5) <= reach).sum(axis=0) for reach in (0.5, 1))
    cast = np.isfinite(scores).sum(axis=0)
    if found := [at for at in margins if FEWEST_ROWS <= near[at] == cast[at] <= inside[at] / 0.75]:
        yield Misreading(
            "overshoot",
            f"a few scores of {_title(batch, *found)} leave the range 0 to 1, so all are read as margins, "
            "and any above 0 votes for the positive class",
        )


def _is_one_sided(votes: Ints, fewest: int) -> bool:
    cast = votes[votes != NO_VOTE]
    return len(cast) >= fewest and cast.min() == cast.max()


def _score_signs(batch: Predictions, sample: Predictions) -> Iterator[Misreading]:
    if batch.layout.is_probability.all() or batch.n_classes < 2:
        return
    assert batch.raw_scores is not None
    count = max(2 * FEWEST_ROWS, SAMPLE_SCORES // (batch.n_models * batch.n_classes))
    part = batch[_spread(len(batch), count)]
    scores, voted = part.scores(), part.present
    in_range = ((scores >= 0) & (scores <= 1)).all(axis=(0, 2))
    if in_range.all():
        for axis, name, values in ((1, "models", part.raw_scores), (0, "items", batch.raw_scores)):
            assert values is not None
            length = values.shape[axis]
            enough = length > 1 and values.size >= 2 * FEWEST_ROWS * length
            if enough and sums_to_one(values[:, :, :2], axis=axis) and sums_to_one(values, axis=axis):
                fact = f"the probabilities sum to one along the axis of the {name}, not that of the classes"
                yield Misreading("other_axis", fact, certain=True)
    sums: Floats = scores.sum(axis=2)
    off = ((np.abs(sums - 1) > PROBABILITY_SUM_TOLERANCE) & voted).sum(axis=0)
    if len(found := np.flatnonzero(in_range & (off >= FEWEST_ROWS // 2) & (4 * off > voted.sum(axis=0)))):
        own = sums[voted[:, found[0]], found[0]]
        yield Misreading(
            "no_sum",
            f"the scores of {_title(batch, *found)} lie between 0 and 1, but an item's sum to between "
            f"{own.min():.2f} and {own.max():.2f}, so they are read as logits, with one class an item",
        )
    # Logits are alike in range from class to class. A probability beside a loss or a label is not.
    reach: Floats = np.abs(scores - 0.5).max(axis=0)
    inside, far = (reach <= 0.5) & ((scores % 1).max(axis=0) > 0), reach > 1
    mixed = (voted.sum(axis=0) >= 2 * FEWEST_VOTES) & inside.any(axis=1) & far.any(axis=1)
    if len(found := np.flatnonzero(mixed & (batch.n_classes <= MOST_MIXED_COLUMNS))):
        narrow, wide = (str(batch.layout.classes[own[found[0]].argmax()]) for own in (inside, far))
        yield Misreading(
            "mixed_columns",
            f"{narrow!r} and {wide!r} are read as classes of {_title(batch, *found)}, but only the first "
            "stays between 0 and 1",
        )


def _agreement_signs(batch: Predictions, sample: Predictions) -> Iterator[Misreading]:
    if batch.n_models < 2 or len(batch) < 2:
        return
    if _agree_plainly(sample):
        return
    if sample.item_votes().max() == 1 and len(batch) >= FEWEST_ROWS and batch.item_votes().max() == 1:
        yield Misreading("single_votes", "no item has more than one vote, so there is nothing to fuse")
    item, model, voted = sample.cast_votes()
    kappa, error, n_shared = _agreement(item, voted, batch.n_classes)
    if kappa >= 0.1:
        return
    # A survey has a row for each person. With few rows, the sign of chance agreement cannot speak.
    wide = 2 * len(batch) <= batch.n_models or (len(batch) < FEWEST_SHARED_ITEMS and not _some_agree(sample))
    if wide and batch.n_models >= 8 and _agreement(model, voted, batch.n_classes)[0] > 0.25:
        yield Misreading(
            "other_axis",
            f"this is read as {len(batch):,} items by {batch.n_models:,} models, but the votes agree along "
            "the axis of the items, and not that of the models",
        )
    if n_shared >= FEWEST_SHARED_ITEMS and kappa < 2 * error and not _some_agree(sample):
        yield Misreading("chance_agreement", "the models agree no more often than chance would have it")


def _agree_plainly(sample: Predictions) -> bool:
    """A quick pass for the usual case: neighbouring models agree far more on one item than on two."""
    if sample.is_sparse or len(sample) < FEWEST_SHARED_ITEMS:
        return False
    left, right = sample.votes[:, :-1], sample.votes[:, 1:]
    voted = left != NO_VOTE
    gain = np.count_nonzero((left == right) & voted) - np.count_nonzero((left == right[::-1]) & voted)
    return bool(gain > 0.25 * left.size)


def _some_agree(sample: Predictions) -> bool:
    """Whether two models, or all pairs together, beat chance. Spoiled models must not hide the good ones."""
    if sample.n_models > MOST_PAIRED_MODELS:
        return False
    votes, present = sample.votes, sample.present.astype(np.float64)
    counts = np.array([np.bincount(own[own != NO_VOTE], minlength=sample.n_classes) for own in votes.T])
    if np.count_nonzero(np.count_nonzero(counts, axis=1) > 1) < 2:
        return True  # rules that each name one class, or abstain, leave nothing to judge by
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    pairs = np.triu_indices(sample.n_models, 1)
    chance, shared = (shares @ shares.T)[pairs], (present.T @ present)[pairs]
    alike = ((votes[:, pairs[0]] == votes[:, pairs[1]]) & (votes[:, pairs[0]] != NO_VOTE)).sum(axis=0)
    excess, variance = alike - shared * chance, shared * chance * (1 - chance)
    luckiest = np.sqrt(2 * np.log(len(excess))) + 2  # standard errors that the best of so many pairs may get
    return bool(
        (excess > luckiest * np.sqrt(variance + 1)).any() or excess.sum() > 3 * np.sqrt(variance.sum() + 1)
    )


def _agreement(group: Ints, voted: Ints, n_classes: int) -> tuple[float, float, int]:
    """Fleiss's kappa within groups of votes, about its standard error under chance, and the groups used.

    Where nearly all votes are for one class, chance explains any agreement, and kappa is NaN.
    """
    sizes = np.bincount(group)
    n_pairs, totals = (sizes * (sizes - 1)).sum() / 2, np.bincount(voted[sizes[group] > 1])
    if not n_pairs or totals.sum() - totals.max() < min(FEWEST_VOTES, totals.sum() / 4):
        return np.nan, np.nan, 0
    alike = np.unique(group * n_classes + voted, return_counts=True)[1]
    observed, expected = (alike * (alike - 1)).sum() / 2 / n_pairs, np.square(totals / totals.sum()).sum()
    error = np.sqrt(min(1, expected / (1 - expected)) / n_pairs)
    return (observed - expected) / (1 - expected), error, int((sizes > 1).sum())


def _spread(n_items: int, count: int) -> Ints | slice:
    """About `count` items from all over. An even step could fall in with the order of a table's rows."""
    if n_items <= count:
        return slice(None)
    return np.unique((np.arange(count) * (5**0.5 - 1) / 2 % 1 * n_items).astype(np.intp))


def _whole_numbers(classes: Array) -> Ints | None:
    """Labels that are read from a file are text, so "-1" must count as -1 does."""
    try:
        with np.errstate(invalid="raise"):
            return None if classes.dtype.kind not in "iufOU" else classes.astype(np.int64)
    except (ValueError, TypeError, ArithmeticError):
        return None


def _title(batch: Predictions, model: int, *others: int) -> str:
    title = model_title(int(model), batch.layout.model_names)
    return f"m{title[1:]}" + (f" (like {len(others):,} more)" if others else "")
