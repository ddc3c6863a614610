"""Signs in how the models agree, for labels and scores alike."""

from collections.abc import Iterator

import numpy as np

from latefusion.arrays import Ints
from latefusion.inputs.misreadings.sign import (
    FEWEST_ROWS,
    FEWEST_SHARED_ITEMS,
    FEWEST_VOTES,
    Misreading,
)
from latefusion.inputs.predictions import NO_VOTE, Predictions

MOST_PAIRED_MODELS = 100


def agreement_signs(batch: Predictions, sample: Predictions) -> Iterator[Misreading]:
    if batch.n_models < 2 or len(batch) < 2:
        return
    if _agree_plainly(sample):
        return
    if sample.item_votes().max() == 1 and len(batch) >= FEWEST_ROWS and batch.item_votes().max() == 1:
        yield Misreading("single_votes", "no item has more than one vote, so there is nothing to fuse")
    item, model, voted = sample.cast_votes()
    kappa, error, n_shared = fleiss_kappa(item, voted, batch.n_classes)
    if kappa >= 0.1:
        return
    # A survey has a row for each person. With few rows, the sign of chance agreement cannot speak.
    wide = 2 * len(batch) <= batch.n_models or (len(batch) < FEWEST_SHARED_ITEMS and not _some_agree(sample))
    # Rules that each name one class also agree with themselves, but they abstain.
    full = 2 < len(batch) < batch.n_models and not batch.is_sparse and sample.present.all()
    survey = wide and batch.n_models >= 8
    suspect = survey or (full and batch.n_models >= FEWEST_ROWS)
    if suspect and fleiss_kappa(model, voted, batch.n_classes)[0] > (0.25 if survey else 0.5):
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


def fleiss_kappa(group: Ints, voted: Ints, n_classes: int) -> tuple[float, float, int]:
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
