"""`auto` on scores. A model's standard scores are a lead on the true class, plus correlated noise."""

from dataclasses import replace

import numpy as np

from latefusion.arrays import Bools, Floats
from latefusion.inputs.predictions import Predictions
from latefusion.score_rows import softmax
from latefusion.solvers.auto.panel import (
    LEAST_SAY,
    MOST_COMPARED,
    PRIOR_VOTES,
    STANDARD_ERRORS,
    Round,
    power_for,
)
from latefusion.solvers.auto.sampling import even_sample
from latefusion.solvers.auto.score_blend import (
    FLOOR,
    Reading,
    ScoreBlend,
    likeness,
    novel_shares,
    raised,
    standard_logs,
    weighted_sum,
)

SAMPLED_SCORES = 400_000
BOLD_SHARE = 1 / 2
LOUDEST = 1.5  # a model's own confidence is heeded within this factor of the median model's
TIMID = 0.8  # models that claim less than this share of their agreement give margins, not probabilities
STEEPNESS = 4 / 3  # the lead of a hedged model's best class, over its log-odds of being right
SURER = 1.1  # a mean of timid scores is right more often than its best model
INDEPENDENT = 0.03  # errors must be shown to correlate less than this
FIRST_SLOPE = 2.5  # of the first consensus, on the mean of the standard scores


def holds_scores(batch: Predictions) -> bool:
    """Whether there is more to read than the votes."""
    if batch.raw_scores is None or batch.n_classes < 2 or batch.n_models > MOST_COMPARED:
        return False
    parts = (batch.raw_scores[rows][batch.present[rows]] for rows in (slice(PRIOR_VOTES), slice(None)))
    return any(((part != 0) & (part != 1)).any() or (part.sum(axis=1) != 1).any() for part in parts)


class ScorePanel:
    repeats = 1.0
    raised = staticmethod(raised)

    def __init__(self, batch: Predictions) -> None:
        # Wide items get 1,000, if 64 MB will hold them.
        cells = batch.n_models * batch.n_classes
        size = max(SAMPLED_SCORES // cells, min(1000, (1 << 23) // cells), 20)
        sample = even_sample(batch, size * len(batch) // int(np.count_nonzero(batch.item_votes())))
        self.sample = sample = sample[sample.present.any(axis=1)]
        self.present, self.n_items, self.bold_share = sample.present, float(len(sample)), BOLD_SHARE
        self.together = self.present.T @ (1.0 * self.present)
        self.n_votes, self._votes = self.together.diagonal(), np.maximum(self.together.diagonal(), 1)
        self.noise = 1 / np.sqrt(np.maximum(self.together * (batch.n_classes - 1), 1))

        lowest = np.full(batch.n_models, -np.inf)
        self._read(Reading(batch.layout.is_probability, self._sane_scales(), self._silent_classes(), lowest))
        if (inverted := self._inverted()).any():
            self._read(replace(self.reading, scales=self.reading.scales * np.where(inverted, -1, 1)))
        if (volumes := self._volumes()).min() != 1 or volumes.max() != 1:
            self._read(replace(self.reading, scales=self.reading.scales * volumes))
        self.votes = self.chances.argmax(axis=2).T
        self.totals = np.ones(len(sample)) @ self.chances
        self.squares = np.einsum("mic,mic->m", self.chances, self.chances)

        second, self.tops = np.partition(self.logs, -2, axis=2)[..., -2:].sum(axis=1).T / self._votes + 1e-9
        # Bare or rounded labels would turn the consensus into their own votes, and then look perfect.
        gaps = self.tops - second + 1e-9
        varies = self.covariance.diagonal() > 1e-12
        self.fineness = np.where(varies, np.minimum(LOUDEST * self._typical(gaps) / gaps, 1), LEAST_SAY)
        weights = self.backing * self.fineness * self.present
        weights /= weights.sum(axis=1, keepdims=True)
        self.start = softmax(FIRST_SLOPE * weighted_sum(weights, self.logs))
        self.sharpness = self._sharpness(weights)

    def _read(self, reading: Reading) -> None:
        self.reading, self.chances = reading, reading.probabilities(self.sample)
        self.logs, self.spreads = standard_logs(self.chances)
        means = np.ones(len(self.sample)) @ self.logs / self._votes[:, None]
        self.centred = (self.logs - means[:, None]) * self.present.T[..., None]
        flat = self.centred.reshape(len(means), -1)
        self.covariance = flat @ flat.T / np.maximum(self.together, 1)
        correlations = self._beyond_noise(self.covariance)
        self.shares = 1 / likeness(correlations).sum(axis=1)
        # How far each model agrees with the others, its copies aside.
        self.backing = self.shares * ((correlations * (1 - correlations**2)) @ self.shares + 1e-6)
        self.claims = np.einsum("mi->m", self.chances.max(axis=2)) / self._votes

    def _beyond_noise(self, covariance: Floats) -> Floats:
        """Absolute correlations less one standard error, stretched so that duplicates stay at 1."""
        deviations = np.sqrt(np.maximum(covariance.diagonal(), 1e-12))
        correlations = np.minimum(np.abs(covariance) / np.outer(deviations, deviations), 1)
        correlations = np.maximum(correlations - self.noise, 0) / np.maximum(1 - self.noise, 1e-12)
        np.fill_diagonal(correlations, 1)
        return correlations

    def _sane_scales(self) -> Floats:
        """Logits that nearly always leave the second class under the floor are in some other unit."""
        scales = np.ones(self.sample.n_models)
        for model in np.flatnonzero(~self.sample.layout.is_probability & (self.n_votes > 0)):
            rows = np.partition(self._rows(model), -2)
            gap = np.quantile(rows[:, -1] - rows[:, -2], 1 / 4)
            scales[model] = 1 / gap if gap > -np.log(FLOOR) else 1
        return scales

    def _rows(self, model: int) -> Floats:
        assert self.sample.raw_scores is not None
        return self.sample.raw_scores[self.present[:, model], model].astype(np.float64)

    def _silent_classes(self) -> Bools:
        """(m, C): a column that never varies, beside two that do, although others vote for its class."""
        scores = np.where(self.present[..., None], self.sample.scores(), np.nan)
        varies = np.fmax.reduce(scores) > np.fmin.reduce(scores)
        missed = self.present.T @ (1.0 * self.sample.tally()) >= PRIOR_VOTES
        return ~varies & missed & varies.any(axis=0) & (varies.sum(axis=1, keepdims=True) > 1)

    def _inverted(self) -> Bools:
        """The models that clearly oppose the rest. Between equal camps, good scores are skewed upwards."""
        signed, roots = (
            np.copysign(self._beyond_noise(self.covariance), self.covariance),
            np.sqrt(self.shares),
        )
        sides = np.linalg.eigh(signed * np.outer(roots, roots))[1][:, -1] * roots
        skew = np.sign(np.sum(np.tensordot(sides, self.centred, 1) ** 3))
        upright = sides * (np.sum(sides) + 0.1 * skew) > 0
        return ~upright & ((signed / self.noise) @ upright < -STANDARD_ERRORS * np.sqrt(upright.sum()))

    def _typical(self, sizes: Floats) -> float:
        """The median among the models that others back."""
        return float(np.exp(np.median(np.log(sizes[self.backing >= self.backing.mean() / 10]))))

    def _volumes(self) -> Floats:
        """The factors on the models' logits that bring their confidence near the median informed model's."""
        chance = 1 / self.sample.n_classes
        loudness = np.maximum(self.claims - chance, 1e-15)
        usual = self._typical(loudness)
        wanted, volumes = np.clip(loudness, usual / LOUDEST, usual * LOUDEST), np.ones(len(loudness))
        for model in np.flatnonzero((wanted != loudness) & (self.claims > chance)):
            logits = self.reading.logits(model, self._rows(model))
            volumes[model] = _power_for(logits, chance + wanted[model])
        return volumes

    def _sharpness(self, weights: Floats) -> float:
        """The power that makes a mean of timid scores somewhat surer than the best model is right."""
        chance = 1 / self.sample.n_classes
        agreement = self.accuracies(1.0 * (self.start == self.start.max(axis=1, keepdims=True))) - chance
        if self.backing @ (self.claims - chance) >= TIMID * self.backing @ agreement:
            return 1.0
        logits = np.log(weighted_sum(weights, self.chances) + 1e-300)
        return SURER * max(_power_for(logits, chance + agreement.max()), 1)

    def errors(self, consensus: Floats) -> tuple[Floats, Floats]:
        squares = (self.squares + np.einsum("ic,ic->i", consensus, consensus) @ self.present) / 2
        by_chance = (self.totals * (self.present.T @ consensus)).sum(axis=1) / self._votes
        return squares - np.tensordot(self.chances, consensus), squares - by_chance

    def next_round(
        self, consensus: Floats, standings: Floats, precisions: Floats, bold: float, last: Round | None
    ) -> Round:
        present, sizes, standings = self.present, consensus.mean(axis=0), standings * self.fineness
        leads, errors = self._leads_and_errors(consensus)
        if bold == 1:  # linear discriminant analysis
            noise = np.maximum(errors.diagonal(), self.covariance.diagonal() / 50 + 1e-12) / (len(sizes) - 1)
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
        cautious = blend.mean(self.chances, present, blend.weights)
        if bold == 1:  # by Bayes' rule
            bias = (
                np.log(sizes + 1 / len(present))
                - evidence.mean(axis=0)
                + np.mean(item_slopes @ leads) * sizes
            )
        else:  # a step towards the cautious opinion's class sizes
            bias = last.blend.bias if last else blend.bias
            bias = bias + np.log((cautious.sum(axis=0) + 1) / (softmax(evidence + bias).sum(axis=0) + 1))
        blend = replace(blend, bias=bias)
        say = blend.weights * (present / blend.copies(present)).sum(axis=0)
        return Round(
            blend, blend.answer(cautious, evidence), blend.mean(self.chances, present, standings), say
        )

    def _leads_and_errors(self, consensus: Floats) -> tuple[Floats, Floats]:
        """Each model's lead on the consensus's class, and the covariance of what is left."""
        sizes = consensus.mean(axis=0)
        class_variance = max(1 - sizes @ sizes, 1e-12)
        # Measured on each pair's own items, the signal takes its sampling noise away with it.
        along = np.einsum("mic,ic->mi", self.centred, consensus - sizes)
        signal = along @ self.present / np.maximum(self.together, 1)
        leads = signal.diagonal() / class_variance
        explained = signal * leads + (signal * leads).T - class_variance * np.outer(leads, leads)
        return np.maximum(leads, 0), self.covariance - explained

    def dependence(self, blend: ScoreBlend, answer: Floats) -> float:
        """The mean correlation of two models' errors. The strongest counts no more than the next."""
        say = np.minimum(blend.strengths, np.sort(blend.strengths)[-2:][0]) ** 2
        pairs = np.outer(say, say) * (1 - likeness(blend.correlations)) * self.together
        if not pairs.any():
            return 1.0
        shared, noise = (np.average(part, weights=pairs) for part in (blend.correlations, self.noise))
        return 0 if len(say) > 2 and shared + noise < INDEPENDENT else max(float(shared), 1e-6)

    def accuracies(self, opinion: Floats) -> Floats:
        hits = np.take_along_axis(opinion, self.votes, axis=1) * self.present
        return (hits.sum(axis=0) + 1 / opinion.shape[1]) / (self.n_votes + 1)

    def chosen(self, opinion: Floats) -> Floats:
        return (np.arange(opinion.shape[1]) == opinion.argmax(axis=1)[:, None]) / len(opinion)


def _power_for(logits: Floats, confidence: float) -> float:
    logits = logits - logits.max(axis=1, keepdims=True)
    return power_for(lambda power: np.mean(1 / np.einsum("ic->i", np.exp(power * logits))), confidence)
