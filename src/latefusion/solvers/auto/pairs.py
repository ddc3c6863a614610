"""What pairs of models' labels show: who copies whom, who knows something, and whether errors are shared."""

import numpy as np

from latefusion.arrays import Bools, Floats
from latefusion.inputs.predictions import Predictions
from latefusion.solvers.agreement import measure_agreement
from latefusion.solvers.auto.panel import LEAST_SAY, MOST_COMPARED, PRIOR_VOTES, STANDARD_ERRORS
from latefusion.solvers.sampling import even_sample

LEAST_BUSY = 0.01  # the share of the items on which a model must vote to be compared
SAMPLED_VOTES = 1 << 17
LEAST_KAPPA = 0.75  # of a copy with its original
MOST_SUPPORT = 0.2  # for a copy's departures from its original


class Pairs:
    """The `eligible` models that vote often. Tables are (k, k), over those."""

    def __init__(self, batch: Predictions, eligible: Bools) -> None:
        n_votes = batch.model_votes()
        busy = eligible & (n_votes >= max(LEAST_BUSY * len(batch), PRIOR_VOTES))
        self.models = np.flatnonzero(busy & (busy.sum() <= MOST_COMPARED))
        self.speak_for_all = 2 * n_votes[self.models].sum() > n_votes[eligible].sum()
        size = max(SAMPLED_VOTES // batch.item_width, 2000)
        self.agreement = agreement = measure_agreement(
            even_sample(batch, size) if len(self.models) else batch[:1], self.models
        )
        self.meet = agreement.shared >= PRIOR_VOTES
        self.all_meet = bool(self.meet.all())

        covers = self.meet & (agreement.shared >= 0.9 * agreement.shared.diagonal())
        covers &= covers.T
        identical = covers & (agreement.alike == agreement.shared) | np.eye(len(covers), dtype=bool)
        self.distinct = self.meet & ~identical
        self.shares = 1 / identical.sum(axis=1)
        self.shares[self._noisy_copies(covers)] = LEAST_SAY

        # A model is informed if it agrees with another beyond chance, or clearly opposes one that does.
        kept = self.shares > LEAST_SAY
        proof = agreement.kappa * np.sqrt(agreement.shared * (batch.n_classes - 1)) * self.distinct * kept
        backed = (proof > STANDARD_ERRORS).any(axis=1)
        self.informed = backed | (proof[:, backed] < -STANDARD_ERRORS).any(axis=1)
        if self.all_meet and round(self.shares @ self.informed) < 3:  # a repeated opinion is then the best
            self.informed |= (agreement.kappa > LEAST_KAPPA).sum(axis=1) > 1
            self.shares[self.informed] = 1

    def _noisy_copies(self, covers: Bools) -> Bools:
        """The models that know nothing that some original does not.

        Agreement alone proves nothing, since accurate models agree too. But where a noisy copy k departs from
        its original j, no witness l follows it: kappa[k, l] = kappa[k, j] kappa[j, l]. The excess over that,
        as a share of (1 - kappa[k, j]) kappa[j, l], is 0 for a copy and 1 for j's equal.
        """
        kappa = self.agreement.kappa * self.distinct
        products = kappa * self.shares @ kappa
        centrality = products.diagonal()[:, None]
        for_equal = centrality - kappa**2 * self.shares
        unsupported = products - kappa * for_equal < MOST_SUPPORT * (1 - kappa) * for_equal
        telling = self.agreement.shared - self.agreement.alike >= PRIOR_VOTES
        return (covers & (kappa > LEAST_KAPPA) & (centrality > centrality.T) & unsupported & telling).any(
            axis=0
        )

    def agree_as(self, expected: Floats) -> bool | None:
        """Whether pairs agree as often as `expected`, each and on the whole. None if too few meet."""
        kept = self.shares > LEAST_SAY
        tested = np.triu(self.distinct & np.outer(kept, kept))
        # Each pair gives one figure, and each model's accuracy has used one up.
        freedom = tested.sum() - (tested | tested.T).any(axis=1).sum()
        if freedom <= 0 or not self.speak_for_all:
            return None
        shared, expected = self.agreement.shared[tested], expected[tested]
        gaps = self.agreement.alike[tested] - shared * expected
        gaps /= np.sqrt(np.maximum(shared * expected * (1 - expected), 0.5))
        scattered = (gaps @ gaps - freedom) / np.sqrt(2 * freedom)
        return bool(max(scattered, gaps.sum() / np.sqrt(len(gaps))) < STANDARD_ERRORS)
