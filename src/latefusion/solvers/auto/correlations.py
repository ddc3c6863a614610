"""How models' standard scores move together, and the weights that follow from it."""

import numpy as np
from scipy.linalg import eigh

from latefusion.arrays import Bools, Floats


class ScoreCorrelations:
    """Second moments of `by_model` (m, n, C), each pair's over the items on which both voted."""

    def __init__(self, by_model: Floats, present: Bools) -> None:
        n_models, _, n_classes = by_model.shape
        voted = present.T.astype(np.float64)
        together = voted @ voted.T
        self._voted, self._together = voted, np.maximum(together, 1)
        centred = by_model - by_model.sum(axis=1, keepdims=True) / self._together.diagonal()[:, None, None]
        centred *= voted[..., None]
        self._centred = centred.reshape(n_models, -1)
        self._covariance = self._centred @ self._centred.T / self._together
        self._noise = 1 / np.sqrt(np.maximum(together * (n_classes - 1), 1))

    def first_weights(self, counted: Bools) -> Floats:
        """(m,): weights for a first consensus. Copies share, loners get little, and inverted models turn."""
        correlations = self._beyond_noise(self._covariance)
        shares = novel_shares(correlations**2, np.ones(len(correlations))) * counted
        signed = np.copysign(correlations, self._covariance) * np.sqrt(shares)
        leading = eigh(signed * np.sqrt(shares)[:, None], subset_by_index=[len(shares) - 1] * 2)[1][:, 0]
        loadings = signed @ leading
        sides = np.tanh(4 * loadings / np.abs(loadings).max())
        weights = shares * ((correlations * (1 - correlations**2)) @ shares + 1e-3)
        weights /= weights.sum()
        # Most models are the right way up. Between equal camps, good scores are skewed upwards.
        consensus = (weights * sides) @ self._centred
        if shares @ sides + 0.1 * np.tanh(10 * np.mean(consensus * consensus * consensus)) < 0:
            sides = -sides
        # Turning a model round takes proof: it must oppose the rest by more than noise.
        return weights * np.where((sides < -0.5) & self._opposes(sides > 0), -1, 1)

    def _opposes(self, upright: Bools) -> Bools:
        """Whether each model's correlations with the `upright` ones add up to far less than zero."""
        deviations = np.sqrt(np.maximum(self._covariance.diagonal(), 1e-12))
        standard = self._covariance / np.outer(deviations, deviations) / self._noise
        return standard @ upright < -4 * np.sqrt(upright.sum())

    def of_errors(self, posterior: Floats) -> Floats:
        """(m, m): the size of each pair's correlation once the class, as `posterior` has it, is taken out."""
        sizes = posterior.mean(axis=0)
        class_variance = max(1 - sizes @ sizes, 1e-12)
        along = np.einsum("mic,ic->mi", self._centred.reshape(-1, *posterior.shape), posterior - sizes)
        # Measured on each pair's own items, the signal takes its sampling noise away with it.
        signal = along @ self._voted.T / self._together
        leads = signal.diagonal() / class_variance
        cross = signal * leads
        return self._beyond_noise(
            self._covariance - cross - cross.T + class_variance * np.outer(leads, leads)
        )

    def _beyond_noise(self, covariance: Floats) -> Floats:
        """Absolute correlations less one standard error, stretched so that duplicates stay at 1."""
        deviations = np.sqrt(np.maximum(covariance.diagonal(), 1e-12))
        correlations = np.minimum(np.abs(covariance) / np.outer(deviations, deviations), 1)
        correlations = np.maximum(correlations - self._noise, 0) / np.maximum(1 - self._noise, 1e-12)
        np.fill_diagonal(correlations, 1)
        return correlations


def likeness(correlations: Floats) -> Floats:
    """1 for near copies, falling to 0 for models that are merely similar."""
    return np.clip((correlations - 0.8) / 0.1, 0, 1)


def novel_shares(correlations: Floats, strengths: Floats, present: Bools | None = None) -> Floats:
    """The part of each model's evidence that the others do not repeat: (m,), or (n, m) among those `present`.

    Generalised least squares: the shares are w / d for the w >= 0 that minimises w'Rw - 2 w'd, with R the
    correlations and d the strengths. Copies start by sharing one weight, and multiplicative steps keep it so.
    Stopping early keeps noise in d from picking one of several near-equal models.
    """
    mask = np.ones(len(strengths)) if present is None else present.astype(np.float64)
    wanted = mask * strengths
    weights = wanted / np.maximum(mask @ likeness(correlations), 1)
    for _ in range(30):
        weights *= wanted / (weights @ correlations + 1e-200)
        weights += 1e-12 * mask
    return weights / strengths


def item_shares(correlations: Floats, strengths: Floats, usual: Floats, present: Bools) -> Floats:
    """(n, m): the `usual` shares, but where some models are absent, those that repeat them count for more."""
    shares = np.tile(usual, (len(present), 1))
    if not present.all():
        gaps = ~present.all(axis=1)
        shares[gaps] = novel_shares(correlations, strengths, present[gaps])
    return shares
