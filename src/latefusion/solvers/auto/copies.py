"""Finding the models whose labels only repeat another model's."""

from dataclasses import dataclass

import numpy as np

from latefusion.arrays import Bools, Floats, Ints
from latefusion.inputs.predictions import NO_VOTE, Predictions

LEAST_KAPPA = 0.75  # of a copy with its original
ALL_BUT_IDENTICAL = 0.97  # past this kappa, departures may be too few to judge
LEAST_COVER = 0.9  # the share of a copy's votes on which its original votes too
LEAST_OVERLAP = 10  # fewer items in common prove nothing
STANDARD_ERRORS = 3.5  # wide, since every pair and triple is tested


@dataclass(frozen=True)
class Agreement:
    """(m, m) arrays over pairs of models."""

    overlap: Floats  # the items on which both vote
    departures: Floats  # those on which they differ
    kappa: Floats  # Cohen's
    n_classes: int


def copy_shares(patterns: Predictions, repeats: Floats) -> Floats:
    """(m,): 1 for a model of its own, 1/k for each of k identical ones, and 0 for a noisy copy."""
    pairs = _agreement(patterns, repeats)
    covered = pairs.overlap >= np.maximum(LEAST_COVER * pairs.overlap.diagonal(), LEAST_OVERLAP)
    identical = covered & covered.T & (pairs.departures == 0)
    np.fill_diagonal(identical, True)
    shares = 1 / identical.sum(axis=1)

    centrality = pairs.kappa**2 @ shares
    suspects = covered & ~identical & (pairs.kappa > LEAST_KAPPA) & (centrality[:, None] > centrality + 1e-9)
    kin = identical.copy()
    for original in np.flatnonzero(suspects.any(axis=1)):
        copies = _noisy_copies(pairs, identical, int(original), np.flatnonzero(suspects[original]))
        shares[copies] = 0
        kin[original, copies] = True

    # It takes three opinions to tell who is right. With fewer, a repeated one is the best evidence there is.
    kept = shares > 0
    related = np.abs(pairs.kappa) * np.sqrt(pairs.overlap * (pairs.n_classes - 1)) > STANDARD_ERRORS
    informed = kept & (related & kept & ~identical).any(axis=1)
    if shares[informed].sum() < 2.5:
        shares[kin[informed].any(axis=0) | ~informed.any()] = 1
    return shares


def _noisy_copies(pairs: Agreement, identical: Bools, original: int, suspects: Ints) -> Ints:
    """The suspects that know nothing that the original does not.

    Agreement alone proves nothing, since accurate models agree too. But where a noisy copy k departs from its
    original j, no witness l follows it: kappa[k, l] = kappa[k, j] kappa[j, l]. The excess over that, divided
    by 1 - kappa[k, j], is the support for k's departures: 0 for a copy, and about kappa[j, l] for j's equal.
    """
    witnesses = ~(identical[original] | identical[suspects])
    for_equal = pairs.kappa[original]
    likeness = for_equal[suspects, None]
    support = (pairs.kappa[suspects] - likeness * for_equal) / np.maximum(1 - likeness, 1e-9)

    seen = pairs.overlap[suspects] / pairs.overlap.diagonal()[suspects, None]
    departures = np.maximum(pairs.departures[original, suspects, None] * seen, 1e-9)
    stride = pairs.n_classes / (pairs.n_classes - 1)  # what one departure that a witness follows counts for
    differing = pairs.departures[original] / np.maximum(pairs.overlap[original], 1)
    noise = STANDARD_ERRORS * stride * np.sqrt(differing * (1 - differing) / departures)
    # The last term forgives a coincidence or two, which the normal approximation would take for proof.
    unsupported = ((support < 0.03 + noise + 1.5 * stride / departures) | ~witnesses).all(axis=1)
    telling = ((noise + 0.5 / departures < 0.8 * for_equal) & witnesses).any(axis=1)
    return suspects[unsupported & (telling | (likeness[:, 0] > ALL_BUT_IDENTICAL))]


def _agreement(patterns: Predictions, repeats: Floats) -> Agreement:
    by_model = np.ascontiguousarray(patterns.votes.T)
    weights = repeats.astype(np.float32)  # exact for the counts of a sample
    agreed = np.empty((patterns.n_models, patterns.n_models))
    habits = np.empty((patterns.n_models, patterns.n_classes))
    for model, votes in enumerate(by_model):
        voted = np.flatnonzero(votes != NO_VOTE)
        others = by_model if len(voted) == len(votes) else by_model[:, voted]
        agreed[model] = (others == votes[voted]).astype(np.float32) @ weights[voted]
        habits[model] = np.bincount(votes[voted], repeats[voted], patterns.n_classes)
    present = (by_model != NO_VOTE).astype(np.float32)
    overlap = ((present * weights) @ present.T).astype(np.float64)
    habits /= np.maximum(habits.sum(axis=1, keepdims=True), 1)
    chance = habits @ habits.T
    kappa = (agreed - chance * overlap) / np.maximum((1 - chance) * overlap, 1e-9)
    return Agreement(overlap, overlap - agreed, kappa, patterns.n_classes)
