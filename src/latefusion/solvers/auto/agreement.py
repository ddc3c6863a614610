"""How pairs of busy models agree: which only repeat another's labels, and whether their errors are shared."""

from dataclasses import dataclass, replace

import numpy as np

from latefusion.arrays import Bools, Floats, Ints
from latefusion.inputs.predictions import NO_VOTE, Predictions, vote_dtype
from latefusion.solvers.auto.sampling import even_sample

LEAST_BUSY = 0.01  # the share of the items on which a model must vote to be compared
MOST_COMPARED = 1000
LEAST_KAPPA = 0.75  # of a copy with its original
ALL_BUT_IDENTICAL = 0.97  # past this kappa, departures may be too few to judge
LEAST_COVER = 0.9  # the share of a copy's votes on which its original votes too
LEAST_OVERLAP = 10  # fewer items in common prove nothing
LEAST_DEPARTURES = 20  # with fewer, a good model looks like a copy of a better one
STANDARD_ERRORS = 3.5  # wide, since every pair and triple is tested


@dataclass(frozen=True)
class Agreement:
    """(k, k) arrays over the pairs of k busy models."""

    models: Ints  # (k,)
    overlap: Floats  # the items on which both vote
    departures: Floats  # those on which they differ
    kappa: Floats  # Cohen's
    n_classes: int

    @property
    def related(self) -> Bools:
        """The pairs that agree more often, or less often, than chance explains."""
        return np.abs(self.kappa) * np.sqrt(self.overlap * (self.n_classes - 1)) > STANDARD_ERRORS


def corroborated(pairs: Agreement) -> Bools:
    """(k,): the models that agree with another beyond chance, and those that oppose one of these."""
    related = pairs.related & ~np.eye(len(pairs.models), dtype=bool)
    backed = (related & (pairs.kappa > 0)).any(axis=1)
    return related[:, backed].sum(axis=1) > 0


def copy_shares(pairs: Agreement) -> Floats:
    """(k,): 1 for a model of its own, 1/j for each of j identical ones, and 0 for a noisy copy."""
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
    informed = kept & (pairs.related & kept & ~identical).any(axis=1)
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
    telling &= pairs.departures[original, suspects] >= LEAST_DEPARTURES
    return suspects[unsupported & (telling | (likeness[:, 0] > ALL_BUT_IDENTICAL))]


def err_independently(pairs: Agreement, expected: Floats, tested: Bools) -> bool:
    """Whether the `tested` pairs agree as often as `expected`, within a chi-square's two standard errors."""
    overlap, expected = pairs.overlap[tested], expected[tested]
    gaps = overlap - pairs.departures[tested] - overlap * expected
    chi_square = (gaps**2 / np.maximum(overlap * expected * (1 - expected), 0.5)).sum()
    freedom = degrees_of_freedom(tested)
    return bool(chi_square < freedom + 2 * np.sqrt(2 * freedom))


def degrees_of_freedom(tested: Bools) -> int:
    """Each pair gives one figure, and fitting each model's accuracy uses one up."""
    return int(tested.sum() - (tested | tested.T).any(axis=1).sum())


def measure_agreement(batch: Predictions, eligible: Bools) -> Agreement | None:
    """Among the `eligible` models that vote often, if there are a few but not too many."""
    least = max(LEAST_BUSY * np.count_nonzero(batch.item_votes()), LEAST_OVERLAP)
    models = np.flatnonzero(eligible & (batch.model_votes() >= least))
    if not 2 <= len(models) <= MOST_COMPARED:
        return None
    sample = even_sample(_columns(batch, models), max(2000, (1 << 29) // len(models) ** 2))
    by_model = np.ascontiguousarray(sample.votes.T)
    agreed, overlap = np.empty((2, len(models), len(models)))
    habits = np.empty((len(models), batch.n_classes))
    for model, votes in enumerate(by_model):
        voted = np.flatnonzero(votes != NO_VOTE)
        others = by_model if len(voted) == len(votes) else by_model[:, voted]
        agreed[model] = _count(others == votes[voted])
        overlap[model] = _count(others != NO_VOTE)
        habits[model] = np.bincount(votes[voted], minlength=batch.n_classes) / max(len(voted), 1)
    chance = habits @ habits.T
    kappa = (agreed - chance * overlap) / np.maximum((1 - chance) * overlap, 1e-9)
    return Agreement(models, overlap, overlap - agreed, kappa, batch.n_classes)


def _count(flags: Bools) -> Ints:
    """The true entries of each row. Counting bits is several times quicker than summing."""
    return np.bitwise_count(np.packbits(flags, axis=1)).sum(axis=1)


def _columns(batch: Predictions, models: Ints) -> Predictions:
    """The votes of some models, as a dense table."""
    layout = replace(batch.layout, is_probability=batch.layout.is_probability[models], model_names=None)
    if not batch.is_sparse:
        return Predictions(layout, batch.votes[:, models])
    item, model, label = batch.cast_votes()
    kept = np.isin(model, models)
    votes = np.full((len(batch), len(models)), NO_VOTE, vote_dtype(batch.n_classes))
    votes[item[kept], np.searchsorted(models, model[kept])] = label[kept]
    return Predictions(layout, votes)
