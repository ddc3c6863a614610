"""`auto` on scores. A model's standard scores are a lead on the true class, plus correlated noise."""

from dataclasses import replace

import numpy as np

from latefusion.arrays import Bools, Floats
from latefusion.inputs.predictions import Predictions
from latefusion.score_rows import softmax
from latefusion.solvers.auto.mending import LOUDEST, MendedScores, sharpening
from latefusion.solvers.auto.panel import LEAST_SAY, MOST_COMPARED, PRIOR_VOTES, Round
from latefusion.solvers.auto.score_blend import ScoreBlend, likeness, novel_shares, raised, weighted_sum

BOLD_ON_SCORES = 1 / 2
TIMID = 0.8  # models that claim less than this share of their agreement give margins, not probabilities
STEEPNESS = 4 / 3  # the lead of a hedged model's best class, over its log-odds of being right
BARE = 1 / 2  # the most standing of bare labels among scores
SURER = 1.1  # a mean of timid scores is right more often than its best model
FARTHEST_AHEAD = 2  # the strongest model's strength, over that of all the others together
INDEPENDENT = 0.03  # errors must be shown to correlate less than this


def holds_scores(batch: Predictions) -> bool:
    """Whether there is more to read than the votes."""
    if batch.raw_scores is None or batch.n_classes < 2 or batch.n_models > MOST_COMPARED:
        return False
    parts = (batch.raw_scores[rows][batch.present[rows]] for rows in (slice(PRIOR_VOTES), slice(None)))
    return any(((part != 0) & (part != 1)).any() or (part.sum(axis=1) != 1).any() for part in parts)


class ScorePanel(MendedScores):
    repeats = 1.0
    raised = staticmethod(raised)

    def __init__(self, batch: Predictions) -> None:
        super().__init__(batch)
        self.n_items, self.bold_share = float(len(self.sample)), BOLD_ON_SCORES
        best = (self.chances == self.chances.max(axis=2, keepdims=True)) & self.present.T[..., None]
        self.votes = best / np.maximum(best.sum(axis=2, keepdims=True), 1)  # a tie is shared
        self.totals = np.ones(len(self.sample)) @ self.chances
        self.squares = np.einsum("mic,mic->m", self.chances, self.chances)

        second, self.tops = np.partition(self.logs, -2, axis=2)[..., -2:].sum(axis=1).T / self._votes + 1e-9
        # Bare or rounded labels would turn the consensus into their own votes, and then look perfect.
        gaps = self.tops - second + 1e-9
        self.varies = self.covariance.diagonal() > 1e-12
        self.fineness = np.where(self.varies, np.minimum(LOUDEST * self._typical(gaps) / gaps, 1), LEAST_SAY)
        if not (is_bare := self._are_bare()).all():
            self.fineness[is_bare] = np.minimum(self.fineness[is_bare], BARE)
        weights = self.backing * self.fineness * self.present
        weights /= weights.sum(axis=1, keepdims=True)
        self.start = softmax(weighted_sum(weights, self.logs))
        self.sharpness = self._sharpness(weights)

    def _are_bare(self) -> Bools:
        """(m,): the models that are as sure on one item as on any other."""
        departures = np.abs(self.chances.max(axis=2) - self.claims[:, None])
        return departures.max(axis=1, where=self.present.T, initial=0) < 1e-9

    def _sharpness(self, weights: Floats) -> float:
        """The power that makes a mean of timid scores somewhat surer than the best model is right."""
        chance = 1 / self.sample.n_classes
        agreement = self.accuracies(1.0 * (self.start == self.start.max(axis=1, keepdims=True))) - chance
        is_timid = self.backing @ (self.claims - chance) < TIMID * self.backing @ agreement
        is_lone = round(self.shares @ self.varies) < 2  # and so always agrees with the consensus
        if is_lone or not is_timid:
            return 1.0
        logits = np.log(weighted_sum(weights, self.chances) + 1e-300)
        return SURER * max(sharpening(logits, chance + agreement.max()), 1)

    def errors(self, consensus: Floats) -> tuple[Floats, Floats]:
        squares = (self.squares + np.einsum("ic,ic->i", consensus, consensus) @ self.present) / 2
        by_chance = (self.totals * (self.present.T @ consensus)).sum(axis=1) / self._votes
        return squares - np.tensordot(self.chances, consensus), squares - by_chance

    def next_round(
        self, consensus: Floats, standings: Floats, precisions: Floats, bold: float, last: Round | None
    ) -> Round:
        present, sizes, standings = self.present, _class_means(consensus), standings * self.fineness
        leads, errors = self._leads_and_errors(consensus)
        if bold == 1:  # linear discriminant analysis
            noise = np.maximum(errors.diagonal(), self.covariance.diagonal() / 50 + 1e-12) / (len(sizes) - 1)
            if self.varies.sum() > 2:
                # Left alone, one model can turn the consensus into its own answers, and then look flawless.
                others = np.sqrt(np.sort(leads**2 / noise)[:-1].sum()) + LEAST_SAY
                noise = np.maximum(noise, (leads / (FARTHEST_AHEAD * others)) ** 2)
            strengths, slopes = leads / np.sqrt(noise) + LEAST_SAY, leads / noise
        else:  # real noise is far from normal, so a hedged model's evidence follows its accuracy
            right = self.accuracies(consensus)
            strengths = np.maximum(np.log(right / (1 - right) * (len(sizes) - 1)), 0) + LEAST_SAY
            slopes = standings * STEEPNESS * strengths / self.tops * (1 - 1 / len(sizes))
        correlations = self._beyond_noise(errors)
        shares = novel_shares(correlations, strengths, self.n_votes > 0)
        blend = ScoreBlend(
            self.reading, standings * precisions, self.sharpness, self.spreads, slopes, np.zeros(len(sizes)),
            strengths, correlations, shares, bold,
        )  # fmt: skip

        item_slopes = blend.item_shares(present) * slopes * present
        evidence = weighted_sum(item_slopes, self.logs)
        if bold == 1:  # by Bayes' rule
            background = _class_means(evidence) - np.mean(item_slopes @ leads) * sizes
            bias = np.log(sizes + 1 / len(present)) - background
            return Round(replace(blend, bias=bias), softmax(evidence + bias))
        # A step towards the cautious opinion's class sizes.
        cautious = blend.mean(self.chances, present, blend.weights)
        bias = last.blend.bias if last else blend.bias
        wanted, found = (
            _class_means(part) + 1 / len(present) for part in (cautious, softmax(evidence + bias))
        )
        blend = replace(blend, bias=bias + np.log(wanted / found))
        return Round(blend, blend.answer(cautious, evidence))

    def plain(self, blend: ScoreBlend, standings: Floats) -> Floats:
        return blend.mean(self.chances, self.present, standings * self.fineness)

    def says(self, blend: ScoreBlend) -> Floats:
        return blend.weights * (self.present / blend.copies(self.present)).sum(axis=0)

    def _leads_and_errors(self, consensus: Floats) -> tuple[Floats, Floats]:
        """Each model's lead on the consensus's class, and the covariance of what is left."""
        sizes = _class_means(consensus)
        class_variance = max(1 - sizes @ sizes, 1e-12)
        # Measured on each pair's own items, the signal takes its sampling noise away with it.
        along = np.einsum("mic,ic->mi", self.centred, consensus - sizes)
        signal = along @ self.present / np.maximum(self.together, 1)
        leads = signal.diagonal() / class_variance
        explained = signal * leads + (signal * leads).T - class_variance * np.outer(leads, leads)
        return np.maximum(leads, 0), self.covariance - explained

    def dependence(self, blend: ScoreBlend, answer: Floats) -> float:
        """The mean correlation of two models' errors. The strongest counts no more than the next."""
        say = np.minimum(blend.strengths, np.sort(blend.strengths)[-2:][0]) ** 2 * self.varies
        pairs = np.outer(say, say) * (1 - likeness(blend.correlations)) * self.together
        if not pairs.any():
            return 1.0
        shared, noise = (np.average(part, weights=pairs) for part in (blend.correlations, self.noise))
        harmful = float(shared) * (1 - 1 / self.sample.n_classes)  # a guess is right once in C
        return 0 if len(say) > 2 and shared + noise < INDEPENDENT else max(harmful, 1e-6)

    def accuracies(self, opinion: Floats) -> Floats:
        return (np.tensordot(self.votes, opinion) + 1 / opinion.shape[1]) / (self.n_votes + 1)

    def chosen(self, opinion: Floats) -> Floats:
        return (np.arange(opinion.shape[1]) == opinion.argmax(axis=1)[:, None]) / len(opinion)


def _class_means(table: Floats) -> Floats:
    """NumPy's own mean is slow down a narrow table."""
    return np.ones(len(table)) @ table / len(table)
