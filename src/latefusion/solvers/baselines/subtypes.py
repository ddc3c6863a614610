"""EBCC: each class is a mixture of subtypes, and each model has a row of confusions for each subtype.

Mean-field variational Bayes. Arrays over (class, subtype) are flat, of length C x K.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import digamma, gammaln

from latefusion.arrays import Floats
from latefusion.inputs.predictions import Predictions
from latefusion.progress import progress
from latefusion.score_rows import softmax, softmax_in_place
from latefusion.solvers.ballots import Ballots, distinct_patterns
from latefusion.solvers.sampling import vote_keys

# The authors' Dirichlet priors: on a row of confusions, and in all over a class's subtypes.
RIGHT_VOTES, WRONG_VOTES = 4.0, 1.0
SUBTYPE_VOTES = 0.1


@dataclass(frozen=True)
class SubtypeFit:
    log_rates: Floats  # (m + 1, C, C x K) expected, as [model, vote, subtype]; last, a typical model's
    log_prior: Floats  # (C x K,) expected
    bound: float  # on the log-evidence
    n_iter: int
    converged: bool


def class_probabilities(chunk: Predictions, log_rates: Floats, log_prior: Floats) -> Floats:
    indicator = Ballots(chunk, len(log_rates) - 1, few_classes=0).indicator
    posterior = softmax(indicator @ log_rates.reshape(-1, len(log_prior)) + log_prior)
    return posterior.reshape(len(chunk), chunk.n_classes, -1).sum(axis=2)


def fit_subtypes(
    batch: Predictions, n_subtypes: int, n_starts: int, seed: int, *, tol: float, max_iter: int
) -> SubtypeFit:
    """The start that reaches the best bound. Each begins from the vote, with random subtypes."""
    patterns, repeats = distinct_patterns(batch)
    # Drawing by the items' keys makes a start independent of the order of items, models and classes.
    keys, key_of_item = np.unique(vote_keys(patterns, repeats), return_inverse=True)
    vote = patterns.tally() / patterns.item_votes()[:, None]
    indicator, random = patterns.indicator(), np.random.default_rng(seed)
    starts = (random.dirichlet(np.ones(n_subtypes), len(keys))[key_of_item] for _ in range(n_starts))
    fits = (
        _climb(indicator, repeats, vote, start, tol, max_iter)
        for start in progress(starts, "EBCC's starts", n_starts)
    )
    return max(fits, key=lambda fit: fit.bound)


def _climb(
    indicator: Any, repeats: Floats, vote: Floats, start: Floats, tol: float, max_iter: int
) -> SubtypeFit:
    (n_items, n_classes), n_subtypes = vote.shape, start.shape[1]
    class_prior = repeats @ vote + 1e-3
    subtype_prior = np.full((n_subtypes, 1), SUBTYPE_VOTES / n_subtypes)
    row_prior = (WRONG_VOTES + (RIGHT_VOTES - WRONG_VOTES) * np.eye(n_classes)).repeat(n_subtypes, axis=1)
    posterior, classes = (vote[:, :, None] * start[:, None]).reshape(n_items, -1), vote
    n_iter, converged = 0, False
    while n_iter < max_iter and not converged:
        n_iter += 1
        posterior *= repeats[:, None]
        sizes = posterior.sum(axis=0).reshape(n_classes, n_subtypes).T
        counts = (indicator.T @ posterior).reshape(-1, *row_prior.shape)
        parts = [
            (class_prior[:, None], sizes.sum(axis=0)[:, None]),
            (subtype_prior, sizes),
            (row_prior, counts),
        ]
        log_classes, log_subtypes, log_rates = logs = [_expected_logs(prior + seen) for prior, seen in parts]
        log_prior = (log_classes + log_subtypes.T).ravel()
        posterior = indicator @ log_rates.reshape(-1, len(log_prior)) + log_prior
        evidence = repeats @ softmax_in_place(posterior)
        previous, classes = classes, posterior.reshape(n_items, n_classes, -1) @ np.ones(n_subtypes)
        converged = bool(repeats @ np.abs(classes - previous).sum(axis=1) / 2 < tol * repeats.sum())

    divergence = sum(
        ((seen * expected).sum(axis=-2) - _log_beta(prior + seen) + _log_beta(prior)).sum()
        for (prior, seen), expected in zip(parts, logs, strict=True)
    )
    typical = _expected_logs(row_prior + counts.mean(axis=0, keepdims=True))
    return SubtypeFit(
        np.concatenate([log_rates, typical]), log_prior, float(evidence - divergence), n_iter, converged
    )


def _expected_logs(concentrations: Floats) -> Floats:
    """Of Dirichlet distributions along the last axis but one."""
    return digamma(concentrations) - digamma(concentrations.sum(axis=-2, keepdims=True))


def _log_beta(concentrations: Floats) -> Floats:
    return gammaln(concentrations).sum(axis=-2) - gammaln(concentrations.sum(axis=-2))
