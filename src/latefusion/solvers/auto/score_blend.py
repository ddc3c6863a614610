"""`auto`'s fitted model on scores, and how it answers."""

from dataclasses import dataclass

import numpy as np

from latefusion.arrays import Bools, Floats
from latefusion.inputs.predictions import Predictions
from latefusion.score_rows import softmax, softmax_in_place

FLOOR = 1e-3  # added before a logarithm, so that a zero or a rounded figure is not a veto
NEAR_COPIES = 0.8, 0.9  # the correlations of errors over which two models turn into one


@dataclass(frozen=True)
class Reading:
    """How each model's scores become probabilities."""

    is_probability: Bools  # (m,)
    scales: Floats  # (m,) what logits are multiplied by. Negative for a model that is upside down
    lacks: Bools  # (m, C) classes on which a model is silent
    lowest: Floats  # (m,) logits are raised to this

    def logits(self, model: int, rows: Floats) -> Floats:
        if self.is_probability[model]:
            rows = np.log(np.maximum(rows, 0) + FLOOR * rows.max(axis=1, keepdims=True) + 1e-30)
        return np.where(self.lacks[model], -np.inf, np.maximum(rows, self.lowest[model]) * self.scales[model])

    def probabilities(self, chunk: Predictions) -> Floats:
        """(m, n, C), with zeros for a missing vote."""
        chances, present = np.ascontiguousarray(chunk.scores().swapaxes(0, 1)), chunk.present.T
        for model, rows in enumerate(chances):
            if self.is_probability[model] and self.scales[model] == 1:
                rows[:] = _normalised(np.maximum(rows, 1e-30))
            else:
                rows[:] = self.logits(model, rows)
                softmax_in_place(rows)
        chances[~present] = 0
        if self.lacks.any():  # a silent model takes the others' word
            knows = 1.0 * ~self.lacks
            others = np.einsum("mic,mc->ic", chances, knows) / np.maximum(present.T @ knows, 1)
            for model in np.flatnonzero(self.lacks.any(axis=1)).tolist():
                borrowed = others * self.lacks[model]
                borrowed /= np.maximum(borrowed.sum(axis=1, keepdims=True), 1)
                own = _normalised(chances[model] * knows[model] + 1e-300)
                own *= 1 - borrowed.sum(axis=1, keepdims=True)
                chances[model] = (own + borrowed) * present[model, :, None]
        return chances


@dataclass(frozen=True)
class ScoreBlend:
    reading: Reading
    # The cautious opinion: a weighted mean of probabilities, raised to a power.
    weights: Floats  # (m,)
    sharpness: float
    # The bold one: softmax(bias + sum_j share_j slope_j standard_logs_j).
    spreads: Floats  # (m,) what makes logarithms standard
    slopes: Floats  # (m,)
    bias: Floats  # (C,)
    strengths: Floats  # (m,) each model's lead on the true class, in deviations of its noise
    correlations: Floats  # (m, m) of the models' errors
    shares: Floats  # (m,) what those two imply for an item on which all vote
    bold: float  # its share of the answer
    sureness: float = 1.0  # the power to which the answer is raised

    def probabilities(self, chunk: Predictions) -> Floats:
        chances, present = self.reading.probabilities(chunk), chunk.present
        evidence = weighted_sum(
            self.item_shares(present) * self.slopes, standard_logs(chances, self.spreads)[0]
        )
        return self.answer(self.mean(chances, present, self.weights), evidence)

    def answer(self, cautious: Floats, evidence: Floats) -> Floats:
        return raised(cautious + self.bold * (softmax(evidence + self.bias) - cautious), self.sureness)

    def mean(self, chances: Floats, present: Bools, weights: Floats) -> Floats:
        return raised(
            _normalised(weighted_sum(weights / self.copies(present), chances) + 1e-30), self.sharpness
        )

    def copies(self, present: Bools) -> Floats:
        """(n, m): how many near copies of each model vote on each item, and so share one model's weight."""
        return np.maximum(present @ likeness(self.correlations), 1)

    def item_shares(self, present: Bools) -> Floats:
        """(n, m). Where some models are absent, those that repeat them count for more."""
        shares, gaps = np.tile(self.shares, (len(present), 1)), ~present.all(axis=1)
        if gaps.any():
            shares[gaps] = novel_shares(self.correlations, self.strengths, present[gaps])
        return shares


def standard_logs(chances: Floats, spreads: Floats | None = None) -> tuple[Floats, Floats]:
    """Centred logarithms of (m, n, C) probabilities, and `spreads`: the variance of a model's typical row.

    A typical row comes out with variance 1, and the most extreme with less than 2.
    """
    logs = np.log(chances + FLOOR)
    logs -= (logs @ np.full(logs.shape[2], 1 / logs.shape[2]))[..., None]
    variances = np.einsum("mic,mic->mi", logs, logs) / logs.shape[2]
    if spreads is None:
        spreads = np.array([np.median(own[own > 1e-24]) if own.max() > 1e-24 else 1 for own in variances])
    logs *= np.sqrt(2 / (variances + spreads[:, None]))[..., None]
    return logs, spreads


def likeness(correlations: Floats) -> Floats:
    """1 for near copies, falling to 0 for models that are merely similar."""
    return np.interp(correlations, NEAR_COPIES, (0, 1))


def novel_shares(correlations: Floats, strengths: Floats, present: Bools) -> Floats:
    """The part of each `present` model's evidence that the others do not repeat: (m,), or (n, m).

    Generalised least squares: the shares are w / d for the w >= 0 that minimises w'Rw - 2 w'd, with R the
    correlations and d the strengths. Copies start by sharing one weight, and multiplicative steps keep it so.
    Stopping early keeps noise in d from picking one of several near-equal models.
    """
    wanted = present * strengths
    weights = wanted / np.maximum(present @ likeness(correlations), 1)
    for _ in range(30):
        weights = weights * wanted / (weights @ correlations + 1e-200) + 1e-12 * present
    return weights / strengths


def weighted_sum(weights: Floats, by_model: Floats) -> Floats:
    """(n, C) from (n, m) and (m, n, C)."""
    return (weights[:, None] @ by_model.swapaxes(0, 1))[:, 0]


def raised(chances: Floats, power: float) -> Floats:
    return chances if power == 1 else softmax(power * np.log(chances + 1e-300))


def _normalised(rows: Floats) -> Floats:
    return rows / np.einsum("ic->i", rows)[:, None]
