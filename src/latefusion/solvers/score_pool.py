"""`auto` on scores: calibrate each model against the consensus, and discount what models share."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from latefusion.arrays import Bools, Floats
from latefusion.predictions import Predictions
from latefusion.solvers.confusion import LEAST_LOG, normalise
from latefusion.solvers.pool import PoolFit, expected_hits, has_settled, summarise
from latefusion.solvers.sampling import even_sample
from latefusion.solvers.score_correlations import ScoreCorrelations, likeness, nonnegative_solve
from latefusion.solvers.standard_scores import are_one_hot, measure_scales, standard_scores
from latefusion.solvers.temperature import held_out_temperature

# The prior on a slope: typical of a classifier's standard scores, and worth a few items.
USUAL_SLOPE = 2.0
PRIOR_WEIGHT = 5.0


@dataclass(frozen=True)
class ScorePool:
    floors: Floats  # (m,) with `spreads`, what makes scores standard
    spreads: Floats  # (m,)
    slopes: Floats  # (m,) times its standard scores, a model's log-likelihoods
    shares: Floats  # (m,) the part of a model's evidence that the others do not repeat
    overlaps: Floats  # (m, m) how much of each row's model each column's stands in for; rows sum to 1

    def features(self, chunk: Predictions) -> Floats:
        return standard_scores(chunk, self.floors, self.spreads)

    def logits(self, chunk: Predictions) -> Floats:
        return self.combine(self.features(chunk), chunk.present)

    def combine(self, scores: Floats, present: Bools) -> Floats:
        return (self.item_weights(present)[:, None] @ scores)[:, 0]

    def item_weights(self, present: Bools) -> Floats:
        """(n, m): where some models are absent, those that overlap with them make up for it."""
        if present.all():
            return np.broadcast_to(self.shares * self.slopes, present.shape)
        heard = np.maximum(present @ self.overlaps.T, self.shares)
        return present * self.shares / heard * self.slopes


def fit_score_pool(batch: Predictions, *, tol: float, max_iter: int) -> PoolFit | None:
    """EM on the scores, or None if they hold nothing but the votes."""
    cells = batch.n_models * batch.n_classes
    voted = batch.present.any(axis=1)
    sample = even_sample(batch, _sample_size(cells) * len(batch) // int(voted.sum()))
    sample = sample[sample.present.any(axis=1)]
    floors, spreads = measure_scales(sample)
    scores, present = standard_scores(sample, floors, spreads), sample.present
    if are_one_hot(scores, sample):
        return None

    by_model = np.ascontiguousarray(scores.swapaxes(0, 1))
    extremes = scores.argmax(axis=2), scores.argmin(axis=2)
    peaks = np.stack([np.take_along_axis(scores, at[..., None], axis=2)[..., 0].T for at in extremes], axis=1)
    correlations = ScoreCorrelations(by_model, present)
    accuracy_curve = _accuracy_curve(batch.n_classes)
    repeats, n_votes = np.ones(len(sample)), present.sum(axis=0)

    first_weights = correlations.first_weights()
    slopes = np.copysign(USUAL_SLOPE, first_weights)
    posterior = (1.5 * USUAL_SLOPE * first_weights) @ scores
    normalise(posterior)
    n_iter, converged = 0, False
    while n_iter < max_iter and not converged:
        n_iter += 1
        slopes = np.array(
            [_next_slope(posterior, *model) for model in zip(by_model, peaks, slopes, strict=True)]
        )
        upright = replace(sample, votes=np.where(present & (slopes < 0), extremes[1], sample.votes))
        accuracies = (expected_hits(posterior, upright, repeats) + 1 / batch.n_classes) / (n_votes + 1)
        strengths = np.interp(accuracies, *accuracy_curve) + 1e-3
        shared = correlations.of_errors(posterior)
        weights = nonnegative_solve(shared, strengths)
        overlaps = shared * weights / (shared @ weights)[:, None]
        pool = ScorePool(floors, spreads, slopes, weights / strengths, overlaps)
        previous, posterior = posterior, pool.combine(scores, present)
        normalise(posterior)
        converged = has_settled(previous, posterior, repeats, tol)

    say = pool.shares * np.abs(slopes)
    pool = replace(pool, slopes=slopes / _temperature(pool, upright, likeness(shared), say))
    return summarise(pool, sample, repeats, pool.combine(scores, present), say * n_votes, n_iter, converged)


def _sample_size(cells: int) -> int:
    """A million scores pin down two numbers a model. Wide items get 2,000, if 128 MB will hold them."""
    return max((1 << 20) // cells, min(2000, (1 << 24) // cells), 16)


def _next_slope(posterior: Floats, scores: Floats, peaks: Floats, slope: float) -> float:
    """A Newton step towards the slope at which softmax(slope x scores) best predicts the posterior."""
    chances = scores - peaks[int(slope < 0), :, None]
    chances *= slope
    np.exp(np.maximum(chances, LEAST_LOG, out=chances), out=chances)
    totals = np.einsum("ic->i", chances)
    chances *= scores
    means = np.einsum("ic->i", chances) / totals
    curvature = (np.einsum("ic,ic->i", chances, scores) / totals).sum() - means @ means
    gradient = (
        np.vdot(posterior, scores) - means.sum() + PRIOR_WEIGHT * (np.copysign(USUAL_SLOPE, slope) - slope)
    )
    reach = 0.5 * abs(slope) + 0.3
    return float(slope + np.clip(gradient / (curvature + PRIOR_WEIGHT), -reach, reach))


def _accuracy_curve(n_classes: int) -> tuple[Floats, Floats]:
    """Accuracies, and the lead of the true class that gives each when scores have unit normal noise."""
    leads = np.linspace(0, 8, 81)
    noise = ndtri((np.arange(200) + 0.5) / 200)
    return (ndtr(noise + leads[:, None]) ** (n_classes - 1)).mean(axis=1), leads


def _temperature(pool: ScorePool, upright: Predictions, copies: Floats, say: Floats) -> float:
    sample = even_sample(upright, max(len(upright) // 4, 500))
    present = sample.present
    evidence = pool.features(sample) * pool.item_weights(present)[..., None]
    rest = (1 - copies) @ evidence  # a model's copies are held out with it
    models = np.nonzero(present)[1]
    return held_out_temperature(rest[present], sample.votes[present], models, (say / say.max())[models])
