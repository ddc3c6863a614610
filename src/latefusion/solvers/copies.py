"""Finding the models whose labels only repeat another model's."""

import numpy as np

from latefusion.arrays import Floats
from latefusion.predictions import NO_VOTE, Predictions

LEAST_KAPPA = 0.75  # of a copy with its original
ALL_BUT_IDENTICAL = 0.97  # past this kappa, departures may be too few to judge
LEAST_COVER = 0.9  # the share of a copy's votes on which its original votes too
LEAST_OVERLAP = 10  # fewer items in common prove nothing
MOST_SUPPORT = 0.03  # that any other model gives to a copy's departures; 1 is as much as to the original's


def copy_shares(patterns: Predictions, repeats: Floats) -> Floats:
    """(m,): 1 for a model of its own, 1/k for each of k identical ones, and 0 for a noisy copy.

    Agreement alone proves nothing, since accurate models agree too. Model k is a noisy copy of j if they
    mostly agree and k knows nothing that j does not: kappa[k, l] = kappa[k, j] kappa[j, l] for every other
    model l. Leaving k out then loses nothing, whether j is good or bad.
    """
    agreed, overlap, kappa = _agreement(patterns, repeats)
    n_votes = overlap.diagonal()
    covered = (overlap >= LEAST_COVER * n_votes) & (overlap >= LEAST_OVERLAP)  # [original, copy]
    identical = covered & covered.T & (agreed == overlap)
    np.fill_diagonal(identical, True)
    shares = 1 / identical.sum(axis=1)

    rates = agreed / np.maximum(overlap, 1)
    stride = patterns.n_classes / (
        patterns.n_classes - 1
    )  # what a departure that a witness follows counts for
    scatter = rates * (1 - rates) * stride**2
    centrality = kappa**2 @ shares
    suspect = covered & ~identical & (kappa > LEAST_KAPPA) & (centrality[:, None] > centrality + 1e-9)
    for original in np.flatnonzero(suspect.any(axis=1)):
        copies = np.flatnonzero(suspect[original])
        likeness = kappa[original, copies, None]
        witnesses = ~(identical[original] | identical[copies])
        support = (kappa[copies] - likeness * kappa[original]) / np.maximum(1 - likeness, 1e-9)
        departures = (overlap - agreed)[original, copies, None] * overlap[copies] / n_votes[copies, None]
        departures = np.maximum(departures, 1e-9)
        noise = np.sqrt(scatter[original] / departures)
        # The last term forgives a coincidence or two, which the normal approximation takes for proof.
        limit = MOST_SUPPORT + 3.5 * noise + 1.5 * stride / departures
        unsupported = ((support < limit) | ~witnesses).all(axis=1)
        # A peer of the original would get support of about kappa[original], and someone must be able to tell.
        telling = ((3.5 * noise + 0.5 / departures < 0.8 * kappa[original]) & witnesses).any(axis=1)
        shares[copies[unsupported & (telling | (likeness[:, 0] > ALL_BUT_IDENTICAL))]] = 0
    return shares


def _agreement(patterns: Predictions, repeats: Floats) -> tuple[Floats, Floats, Floats]:
    """For each pair of models: the items on which they agree, those on which both vote, and Cohen's kappa."""
    by_model = np.ascontiguousarray(patterns.votes.T)
    weights = repeats.astype(np.float32)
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
    return agreed, overlap, kappa
