"""A sample of scores as probabilities, with the ordinary defects of a file of scores found and mended."""

from dataclasses import replace

import numpy as np

from latefusion.arrays import Bools, Floats
from latefusion.inputs.predictions import Predictions
from latefusion.solvers.auto.panel import PRIOR_VOTES, STANDARD_ERRORS, power_for
from latefusion.solvers.auto.score_blend import FLOOR, Reading, likeness, standard_logs
from latefusion.solvers.sampling import even_sample

SAMPLED_SCORES = 400_000
LOUDEST = 1.5  # a model's own confidence is heeded within this factor of the median model's


class MendedScores:
    def __init__(self, batch: Predictions) -> None:
        # Wide items get 1,000, if 64 MB will hold them.
        cells = batch.n_models * batch.n_classes
        size = max(SAMPLED_SCORES // cells, min(1000, (1 << 23) // cells), 20)
        sample = even_sample(batch, size * len(batch) // int(np.count_nonzero(batch.item_votes())))
        self.sample = sample = sample[sample.present.any(axis=1)]
        self.present = sample.present
        self.together = self.present.T @ (1.0 * self.present)
        self.n_votes, self._votes = self.together.diagonal(), np.maximum(self.together.diagonal(), 1)
        self.noise = 1 / np.sqrt(np.maximum(self.together * (batch.n_classes - 1), 1))

        lowest = np.full(batch.n_models, -np.inf)
        self._read(Reading(batch.layout.is_probability, self._sane_scales(), self._silent_classes(), lowest))
        if (inverted := self._inverted()).any():
            self._read(replace(self.reading, scales=self.reading.scales * np.where(inverted, -1, 1)))
        if (volumes := self._volumes()).min() != 1 or volumes.max() != 1:
            self._read(replace(self.reading, scales=self.reading.scales * volumes))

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
        for model in np.flatnonzero(~self.sample.layout.is_probability & (self.n_votes > 0)).tolist():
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
        signed = np.copysign(self._beyond_noise(self.covariance), self.covariance)
        roots = np.sqrt(self.shares)
        sides = np.linalg.eigh(signed * np.outer(roots, roots))[1][:, -1] * roots
        skew = np.sign(np.sum(np.tensordot(sides, self.centred, 1) ** 3))
        upright = sides * (np.sum(sides) + 0.1 * skew) > 0
        return ~upright & ((signed / self.noise) @ upright < -STANDARD_ERRORS * np.sqrt(upright.sum()))

    def _typical(self, sizes: Floats) -> float:
        """The median among the models that others back, with copies counted once."""
        order = np.argsort(sizes)
        order = order[self.backing[order] >= self.backing.mean() / 10]
        places = np.cumsum(self.shares[order]) - self.shares[order] / 2
        return float(np.exp(np.interp(self.shares[order].sum() / 2, places, np.log(sizes[order]))))

    def _volumes(self) -> Floats:
        """The factors on the models' logits that bring their confidence near the median informed model's."""
        chance = 1 / self.sample.n_classes
        loudness = np.maximum(self.claims - chance, 1e-15)
        usual = self._typical(loudness)
        wanted, volumes = np.clip(loudness, usual / LOUDEST, usual * LOUDEST), np.ones(len(loudness))
        for model in np.flatnonzero((wanted != loudness) & (self.claims > chance)).tolist():
            logits = self.reading.logits(model, self._rows(model))
            volumes[model] = sharpening(logits, chance + wanted[model])
        return volumes


def sharpening(logits: Floats, confidence: float) -> float:
    """The factor on (n, C) logits at which their best classes have this mean probability."""
    logits = logits - logits.max(axis=1, keepdims=True)
    return power_for(lambda power: np.mean(1 / np.einsum("ic->i", np.exp(power * logits))), confidence)
