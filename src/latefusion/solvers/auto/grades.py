"""`auto` on grades. Each judge has a bias, a slope and a noise, and two models of them share the say.

One takes grades as measurements of a quantity that may lie between them, and so gives a weighted mean. The
other takes the truth to be one of the grades, which lets it see clipping at the scale's ends, and slips.
"""

import numpy as np
from scipy import sparse
from scipy.special import ndtr

from latefusion.arrays import Floats
from latefusion.score_rows import softmax
from latefusion.solvers.ballots import Ballots

ROUNDS = 30
PRIOR_VOTES = 20  # a judge counts as a typical one until it has cast about this many
LEAST_VARIANCE = 0.01  # in squared steps of the scale
FIRST_SLIP = 0.3
ANCHORING = 4  # the power of a judge's precision that is its say in where the scale lies


def fit_evidence(
    ballots: Ballots, start: Floats, shares: Floats, grades: Floats
) -> tuple[Floats, Floats, Floats]:
    """The log-likelihoods (2, m + 1, given, true), the log-priors (2, true), and the judges' weights (m,).

    `start` (n, C) is a first belief in each item's grade, and `shares` (m + 1,) is less than 1 for a copy.
    The first axis is the two models, and the last judge is a typical one.
    """
    grades = (grades - grades[0]) / (np.diff(grades).mean() if len(grades) > 1 else 1)
    measured, weights = _measurement_model(ballots, shares, grades)
    discrete, log_prior = _discrete_model(ballots.indicator, start, shares, grades)
    return np.stack([measured, discrete]), np.stack([np.zeros(len(grades)), log_prior]), weights


def posterior(ballots: Ballots, evidence: Floats, log_priors: Floats) -> Floats:
    """(n, C): the mean of the two models' probabilities."""
    logits = np.stack([ballots.indicator @ table.reshape(-1, ballots.n_classes) for table in evidence])
    return softmax(logits + log_priors[:, None]).mean(axis=0)


def _measurement_model(ballots: Ballots, shares: Floats, grades: Floats) -> tuple[Floats, Floats]:
    """One-factor analysis by EM: grade = centre + bias + slope * quantity + noise."""
    items, judges, given = ballots.item, ballots.model, ballots.label

    def by_item(values: Floats) -> Floats:
        return np.bincount(items, values, ballots.n_items)  # type: ignore[return-value]

    def by_judge(values: Floats) -> Floats:
        return np.bincount(judges, values, len(shares))  # type: ignore[return-value]

    centre = grades[given].mean()
    marks, cast = grades[given] - centre, by_judge(np.ones(len(items)))
    known = shares * cast / (cast + PRIOR_VOTES)
    spread = max(marks.var(), LEAST_VARIANCE)
    bias, slope, noise = np.zeros(len(cast)), np.ones(len(cast)), np.full(len(cast), spread / 2)
    for _ in range(ROUNDS):
        doubt = 1 / (by_item((shares * slope**2 / noise)[judges]) + 1 / spread)
        quantity = by_item((shares * slope / noise)[judges] * (marks - bias[judges])) * doubt
        square = quantity**2 + doubt
        spread = max(square.mean(), LEAST_VARIANCE)
        bias = by_judge(marks - slope[judges] * quantity[items]) / (cast + PRIOR_VOTES)
        bias -= _shared_bias(bias, slope, known, slope**2 / noise)
        slope = by_judge((marks - bias[judges]) * quantity[items]) + PRIOR_VOTES * spread
        slope /= by_judge(square[items]) + PRIOR_VOTES * spread
        slope /= np.average(np.abs(slope), weights=known * slope**2 / noise)
        residuals = marks - bias[judges] - slope[judges] * quantity[items]
        noise = _shrunk_variance(by_judge(residuals**2 + slope[judges] ** 2 * doubt[items]), cast)
    misses = (grades[:, None] - _expected_grades(grades, centre, bias, slope)) ** 2
    weights = (shares * slope**2 / noise)[:-1]
    return -misses * (shares / (2 * noise))[:, None, None], weights / weights.sum()


def _discrete_model(
    indicator: sparse.csr_array, beliefs: Floats, shares: Floats, grades: Floats
) -> tuple[Floats, Floats]:
    """Ordered probit by EM. A judge who slips ignores the item, and draws from the grades that it favours."""
    n_grades = len(grades)
    edges = np.r_[-1e9, (grades[1:] + grades[:-1]) / 2, 1e9][:, None]
    used = indicator.sum(axis=0).reshape(-1, n_grades, 1)
    cast = used.sum(axis=(1, 2))
    habits = (used + 1) / (cast + n_grades)[:, None, None]
    counts = (indicator.T @ beliefs).reshape(-1, n_grades, n_grades)
    first_noise = max((counts * (grades[:, None] - grades) ** 2).sum() / cast.sum(), LEAST_VARIANCE)
    bias, slope, noise = np.zeros(len(cast)), np.ones(len(cast)), np.full(len(cast), first_noise)
    slip = np.full((len(cast), 1, 1), FIRST_SLIP)
    centre = beliefs.mean(axis=0) @ grades
    for _ in range(ROUNDS):
        deviation = np.sqrt(noise)[:, None, None]
        cuts = (edges - _expected_grades(grades, centre, bias, slope)) / deviation
        chances, density = np.diff(ndtr(cuts), axis=1), np.exp(-(cuts**2) / 2) / np.sqrt(2 * np.pi)
        likelihood = (1 - slip) * chances + slip * habits
        evidence, log_prior = shares[:, None, None] * np.log(likelihood), np.log(beliefs.sum(axis=0) + 1)
        beliefs = softmax(indicator @ evidence.reshape(-1, n_grades) + log_prior)

        # The count, sum and sum of squares of the noise behind the grades that were no slips.
        meant = (indicator.T @ beliefs).reshape(likelihood.shape) * (1 - slip) / likelihood
        earnest = (meant * chances).sum(axis=1)
        sums = -(meant * np.diff(density, axis=1) * deviation).sum(axis=1)
        squares = (meant * (chances - np.diff(cuts * density, axis=1))).sum(axis=(1, 2)) * noise
        total, leverage = earnest.sum(axis=1), earnest @ (grades - centre) ** 2
        known = shares * total / (total + PRIOR_VOTES)
        noise = _shrunk_variance(squares, total)
        bias = (sums.sum(axis=1) + total * bias) / (total + PRIOR_VOTES)
        bias -= _shared_bias(bias, slope, known, (1 - slip.ravel()) ** 2 / noise)
        prior = PRIOR_VOTES * max(leverage.sum() / total.sum(), LEAST_VARIANCE)
        slope = (sums @ (grades - centre) + leverage * slope + prior) / (leverage + prior)
        slope /= np.average(np.abs(slope), weights=known / noise)
        typical = np.clip(1 - total.sum() / cast.sum(), 1e-4, 1 - 1e-4)
        slip = ((cast - total + PRIOR_VOTES * typical) / (cast + PRIOR_VOTES))[:, None, None]
    return evidence, log_prior


def _shared_bias(bias: Floats, slope: Floats, known: Floats, precisions: Floats) -> float:
    """Without true grades the scale is a convention: the most precise judges are right on average."""
    heeding = np.clip(2 * slope, 1e-3, 1) ** 2
    return float(np.average(bias, weights=known * heeding * (precisions + 1e-9) ** ANCHORING))


def _expected_grades(grades: Floats, centre: float, bias: Floats, slope: Floats) -> Floats:
    """(m, 1, true): what each judge gives on average, before rounding and clipping."""
    return (centre + bias[:, None] + slope[:, None] * (grades - centre))[:, None]


def _shrunk_variance(squares: Floats, counts: Floats) -> Floats:
    pooled = squares.sum() / counts.sum()
    return np.maximum((squares + PRIOR_VOTES * pooled) / (counts + PRIOR_VOTES), LEAST_VARIANCE)
