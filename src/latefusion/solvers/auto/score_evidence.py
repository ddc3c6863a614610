"""`auto` on scores: calibrate each model against the consensus, and discount what models share."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from latefusion.arrays import Bools, Floats
from latefusion.inputs.predictions import Predictions
from latefusion.solvers.auto.confusion import LEAST_LOG, normalise
from latefusion.solvers.auto.empirical_bayes import class_shares
from latefusion.solvers.auto.evidence_model import PoolFit, expected_hits, has_settled, summarise
from latefusion.solvers.auto.sampling import even_sample
from latefusion.solvers.auto.score_correlations import ScoreCorrelations, likeness, novel_shares
from latefusion.solvers.auto.score_prior import evident_imbalance, fit_lean
from latefusion.solvers.auto.standard_scores import are_one_hot, measure_scales, standard_scores
from latefusion.solvers.auto.temperature import held_out_temperature

# The prior on a slope: typical of a classifier's standard scores, and worth a few items.
USUAL_SLOPE = 2.0
SLOPE_STIFFNESS = 2.0
# Class sizes enter after EM, and briefly: left to run, they feed on themselves until one class takes all.
PRIOR_ROUNDS = 5
# The rounds climb no single likelihood, so noisy correlations can make them circle. Later steps shrink.
UNDAMPED_ROUNDS = 30


@dataclass(frozen=True)
class ScorePool:
    """A model's evidence is slope x its standard scores - lean x log_prior."""

    floors: Floats  # (m,) with `spreads`, what makes scores standard
    spreads: Floats  # (m,)
    slopes: Floats  # (m,)
    leans: Floats  # (m,)
    log_prior: Floats  # (C,)
    strengths: Floats  # (m,) each model's lead on the true class, in deviations of its noise
    correlations: Floats  # (m, m) of the models' errors
    shares: Floats  # (m,) what those two imply for an item on which all vote

    def features(self, chunk: Predictions) -> Floats:
        return standard_scores(chunk, self.floors, self.spreads)

    def logits(self, chunk: Predictions) -> Floats:
        return self.combine(self.features(chunk), chunk.present)

    def combine(self, scores: Floats, present: Bools) -> Floats:
        shares = self.item_shares(present)
        logits = ((shares * self.slopes)[:, None] @ scores)[:, 0]
        if self.log_prior.any():
            logits += np.outer(1 - shares @ self.leans, self.log_prior)
        return logits

    def item_shares(self, present: Bools) -> Floats:
        """(n, m): where some models are absent, those that repeat them count for more."""
        shares = np.tile(self.shares, (len(present), 1))
        if not present.all():
            gaps = ~present.all(axis=1)
            shares[gaps] = novel_shares(self.correlations, self.strengths, present[gaps])
        return shares


def fit_score_pool(batch: Predictions, *, tol: float, max_iter: int) -> PoolFit | None:
    """EM on the scores, or None if they hold nothing but the votes."""
    sample = _sample(batch)
    floors, spreads = measure_scales(sample)
    scores, present = standard_scores(sample, floors, spreads), sample.present
    if are_one_hot(scores, sample):
        return None

    n_items, n_models, n_classes = scores.shape
    by_model = np.ascontiguousarray(scores.swapaxes(0, 1))
    lowest = scores.argmin(axis=2)
    ends = np.take_along_axis(scores, np.stack([sample.votes, lowest], axis=2), axis=2).transpose(1, 2, 0)
    correlations = ScoreCorrelations(by_model, present)
    accuracy_curve = _accuracy_curve(n_classes)
    repeats, n_votes = np.ones(n_items), present.sum(axis=0)
    no_prior = np.zeros(n_models), np.zeros(n_classes)

    first_weights = correlations.first_weights()
    slopes = np.copysign(USUAL_SLOPE, first_weights)
    posterior: Floats = (
        first_weights @ scores * (1.5 * USUAL_SLOPE / (present @ np.abs(first_weights)))[:, None]
    )
    normalise(posterior)
    n_iter, converged = 0, False
    while n_iter < max_iter and not converged:
        n_iter += 1
        slopes = np.array(
            [_next_slope(posterior, *model) for model in zip(by_model, ends, slopes, strict=True)]
        )
        upright = replace(sample, votes=np.where(present & (slopes < 0), lowest, sample.votes))
        accuracies = (expected_hits(posterior, upright, repeats) + 1 / n_classes) / (n_votes + 1)
        strengths = np.interp(accuracies, *accuracy_curve) + 1e-3
        shared = correlations.of_errors(posterior)
        pool = ScorePool(
            floors, spreads, slopes, *no_prior, strengths, shared, novel_shares(shared, strengths)
        )
        previous, posterior = posterior, pool.combine(scores, present)
        normalise(posterior)
        if n_iter > UNDAMPED_ROUNDS:
            posterior = previous + UNDAMPED_ROUNDS / n_iter * (posterior - previous)
        converged = has_settled(previous, posterior, repeats, tol)

    for _ in range(PRIOR_ROUNDS):
        pool = _with_prior(pool, scores, present)
    say = pool.item_shares(present).sum(axis=0) * np.abs(pool.slopes)
    # The shares have discounted shared noise already, and a held-out model counts it again: go halfway.
    temperature = np.sqrt(_temperature(pool, upright, say / np.maximum(n_votes, 1)))
    pool = replace(pool, slopes=pool.slopes / temperature, log_prior=pool.log_prior / temperature)
    return summarise(pool, sample, repeats, pool.combine(scores, present), say, n_iter, converged)


def _sample(batch: Predictions) -> Predictions:
    """Items with a vote. A million scores are ample, but wide items get 2,000 if 128 MB will hold them."""
    cells = batch.n_models * batch.n_classes
    size = max((1 << 20) // cells, min(2000, (1 << 24) // cells), 16)
    sample = even_sample(batch, size * len(batch) // int(batch.present.any(axis=1).sum()))
    return sample[sample.present.any(axis=1)]


def _next_slope(posterior: Floats, scores: Floats, ends: Floats, slope: float) -> float:
    """A Newton step towards the slope at which softmax(slope x scores) best predicts the posterior.

    `ends` (2, n) holds each row's highest and lowest score.
    """
    chances = scores - ends[int(slope < 0), :, None]
    chances *= slope
    np.exp(np.maximum(chances, LEAST_LOG, out=chances), out=chances)
    totals = np.einsum("ic->i", chances)
    chances *= scores
    means = np.einsum("ic->i", chances) / totals
    curvature = (np.einsum("ic,ic->i", chances, scores) / totals).sum() - means @ means + SLOPE_STIFFNESS
    gradient = np.vdot(posterior, scores) - means.sum()
    gradient += SLOPE_STIFFNESS * (np.copysign(USUAL_SLOPE, slope) - slope)
    reach = 0.5 * abs(slope) + 0.3
    return float(slope + np.clip(gradient / curvature, -reach, reach))


def _accuracy_curve(n_classes: int) -> tuple[Floats, Floats]:
    """Accuracies, and the lead of the true class that gives each when scores have unit normal noise."""
    leads = np.linspace(0, 8, 81)
    noise = ndtri((np.arange(200) + 0.5) / 200)
    return (ndtr(noise + leads[:, None]) ** (n_classes - 1)).mean(axis=1), leads


def _with_prior(pool: ScorePool, scores: Floats, present: Bools) -> ScorePool:
    posterior = pool.combine(scores, present)
    normalise(posterior)
    log_sizes = np.log(class_shares(posterior.sum(axis=0)))
    log_prior = evident_imbalance(log_sizes)
    if not log_prior.any():
        return pool
    models = zip(scores.swapaxes(0, 1), present.T, pool.slopes, strict=True)
    fits = [fit_lean(posterior[voted], own[voted], slope, log_sizes) for own, voted, slope in models]
    slopes, leans = np.transpose(fits)
    return replace(pool, slopes=slopes, leans=leans, log_prior=log_prior)


def _temperature(pool: ScorePool, upright: Predictions, say: Floats) -> float:
    sample = even_sample(upright, max(len(upright) // 4, 500))
    present = sample.present
    evidence = pool.features(sample) * pool.slopes[:, None] - np.outer(pool.leans, pool.log_prior)
    evidence *= pool.item_shares(present)[..., None]
    rest = (1 - likeness(pool.correlations)) @ evidence + pool.log_prior  # copies are held out together
    models = np.nonzero(present)[1]
    return held_out_temperature(rest[present], sample.votes[present], models, (say / say.max())[models])
