"""Signs that cells which were read as labels are something else."""

import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.special import chdtri

from latefusion.arrays import Array, Floats, Ints
from latefusion.inputs.input_warnings import no_vote_marks
from latefusion.inputs.misreadings.agreement import fleiss_kappa
from latefusion.inputs.misreadings.sign import (
    FEWEST_ROWS,
    FEWEST_SHARED_ITEMS,
    FEWEST_VOTES,
    Misreading,
)
from latefusion.inputs.predictions import NO_VOTE, Predictions

MINUS_ONE = ("-1", "-1.0", f"{-1:.18e}")  # the last as numpy.savetxt writes it
FEWEST_AMOUNTS = 15  # on a shorter scale, votes for the very same number are common enough to fuse


def label_signs(batch: Predictions, sample: Predictions) -> Iterator[Misreading]:
    totals = sample.class_votes()
    numbers = _whole_numbers(batch.layout.classes)
    filler = _filler(sample, totals)
    if not (batch.is_sparse or filler) and numbers is not None and numbers.min() >= 0:
        yield from _count_signs(numbers, sample)
    if not batch.is_sparse and _has_item_and_model_columns(batch, sample):
        fact = "the columns hold different things, as a long table's item, model and label do"
        yield Misreading("long_table", fact, certain=True)
    if batch.n_models > 1 and totals.sum() >= FEWEST_VOTES and (totals == 1).sum() > 0.8 * totals.sum():
        every = batch.class_votes()
        if np.count_nonzero(every) > 0.9 * every.sum():
            fact = f"{np.count_nonzero(every):,} of the {every.sum():,} labels are distinct"
            yield Misreading("distinct_labels", fact, certain=True)
    names = batch.layout.classes
    if numbers is None:
        used = names[totals > 0].astype(str).tolist()
        yield from _tag_signs(used)
        yield from _ranking_signs(used)
    minus_one = np.isin(names.astype(str), MINUS_ONE)
    share = totals[minus_one].sum() / max(totals.sum(), 1)
    if share > 0.5 and len(names) > 2:  # -1 and 1 alone are the classes of many a binary model
        yield Misreading("minus_one", f"-1 is read as a class, but it fills {share:.0%} of the cells")
    if filler and filler not in no_vote_marks(names.astype(str).tolist()):  # those have their own warning
        yield Misreading(
            "no_vote", f"{filler!r} is read as a class, but unlike the others it falls on the items at random"
        )
    if numbers is not None and np.count_nonzero(totals) >= FEWEST_AMOUNTS:
        yield from _amount_signs(sample, numbers)


def _amount_signs(sample: Predictions, numbers: Floats) -> Iterator[Misreading]:
    """Two votes on an item are near each other, but seldom equal."""
    item, _, voted = sample.cast_votes()
    order = np.argsort(item, kind="stable")
    values = numbers[voted[order]]
    ranks = np.searchsorted(np.sort(values), values)
    gaps = np.abs(np.diff(ranks))[np.diff(item[order]) == 0] / len(ranks)
    # Unrelated ranks lie a third of their range apart.
    if len(gaps) >= FEWEST_SHARED_ITEMS and (gaps == 0).mean() < 0.25 and gaps[gaps > 0].mean() < 0.22:
        fact = "each number is read as a class of its own, but the models' numbers are near and seldom equal"
        yield Misreading("amounts", fact)


def _tag_signs(names: list[str]) -> Iterator[Misreading]:
    """In a set of tags, one or another may be left out. In a name such as "very good", one word may not."""
    for separator, fewest in ((r"\s*[,;|]\s*", 1), (r"\s+", 3)):
        if not re.search(separator, "".join(names)):
            continue
        cells = {frozenset(re.split(separator, name.strip("[](){} "))): name for name in names}
        optional = {tag for tags in cells if len(tags) > 1 for tag in tags if tags - {tag} in cells}
        found = [name for tags, name in cells.items() if len(tags & optional) > 1]
        if len(found) >= max(fewest, sum(len(tags) > 1 for tags in cells) / 3):
            yield Misreading("tags", f"{found[0]!r} is read as one class, but its parts also occur apart")


def _ranking_signs(names: list[str]) -> Iterator[Misreading]:
    """The same words in other orders. In names such as "A beats B" and "B beats A", one keeps its place."""
    orders: dict[frozenset[str], list[list[str]]] = {}
    for name in names:
        words = re.split(r"[\s,;|]+", name.strip("[](){} "))
        orders.setdefault(frozenset(words), []).append(words)
    turned = [words for alike in orders.values() if len(alike) > 1 for words in alike]
    if len(turned) >= max(3, len(names) / 5) and all(len(set(at)) > 1 for at in zip(*turned, strict=False)):
        first, second = (" ".join(words) for words in turned[:2])
        yield Misreading("rankings", f"{first!r} and {second!r} are read as two unrelated classes")


def _filler(sample: Predictions, totals: Ints) -> str | None:
    """A frequent label on which the models do not agree, though they do on the rest: a mark for no vote."""
    names = sample.layout.classes
    usual = np.isin(names.astype(str), MINUS_ONE)
    # The models' errors fall at random too, and may be all that a rare class gets.
    usual_share, other_share = (0.1, 0.3) if len(sample) >= FEWEST_SHARED_ITEMS else (0.3, 1)
    frequent = np.flatnonzero(totals > np.where(usual, usual_share, other_share) * totals.sum())
    if not len(frequent) or np.count_nonzero(totals) < 3:
        return None
    item, model, voted = sample.cast_votes()
    # A constant model's votes say nothing about their class.
    varies = np.bincount(model) * np.bincount(model, voted**2) > np.bincount(model, voted) ** 2
    item, voted = item[varies[model]], voted[varies[model]]
    for label in frequent:
        others = voted != label
        if fleiss_kappa(item, others.astype(np.intp), 2)[0] < 0.08:
            kappa, error, _ = fleiss_kappa(item[others], voted[others], sample.n_classes)
            if kappa > 3 * error + (0.1 if usual[label] else 0.3):
                return str(names[label])
    return None


def _count_signs(numbers: Floats, sample: Predictions) -> Iterator[Misreading]:
    """Models that agree rise and fall together. Counts by class offset one another: their sum is steady."""
    cells, gaps = np.where(sample.present, numbers[sample.votes], 0), not sample.present.all()
    if gaps and (numbers.min() == 0 or len(numbers) < 2):  # a pivot table leaves every count of 0 empty
        return
    if len(cells) < FEWEST_ROWS or cells.shape[1] < 2 or not (spread := cells.var(axis=0).sum()):
        return
    sums = cells.sum(axis=1)
    if not np.ptp(sums):
        yield Misreading("counts", f"every row sums to {sums[0]:.0f}, as counts of votes by class do")
    if gaps or len(np.unique(cells)) < 4:  # workers who take turns, or swap classes, offset one another too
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


def _whole_numbers(classes: Array) -> Floats | None:
    """Labels that are read from a file are text, so "-1" and "-1.0" must count as -1 does."""
    try:
        numbers = classes.astype(np.float64) if classes.dtype.kind in "iufOU" else None
    except (ValueError, TypeError, ArithmeticError):
        return None
    if numbers is None or not (np.abs(numbers) < 2**63).all():
        return None
    return numbers if classes.dtype.kind == "f" or not (numbers % 1).any() else None
