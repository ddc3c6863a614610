"""Dawid-Skene's model: each voter has a confusion matrix, and voters err independently given the class.

A table has shape (m, C, C) and is indexed [model, vote, true class], so that an item's evidence is
the sum of one row a model.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.inputs.predictions import Predictions, row_chunks

# Spread over each class's C cells. It moves no fitted answer to speak of, and keeps every logarithm finite.
PSEUDO_VOTES = 1e-6
# Small probabilities are raised to exp(this), since arithmetic on subnormal numbers is very slow.
LEAST_LOG = -60.0


@dataclass(frozen=True)
class ConfusionFit:
    log_confusion: Floats  # (m, C, C)
    log_prior: Floats  # (C,)
    n_iter: int
    converged: bool


def distinct_patterns(batch: Predictions) -> tuple[Predictions, Floats]:
    """Each distinct row of votes once, in an order that ignores the items', and how often it occurs."""
    votes = np.ascontiguousarray(batch.votes)
    as_bytes = votes.view(np.dtype((np.void, votes.itemsize * batch.n_models))).ravel()
    patterns, counts = np.unique(as_bytes, return_counts=True)
    distinct = Predictions(batch.layout, patterns.view(votes.dtype).reshape(len(patterns), -1))
    voted = distinct.present.any(axis=1)
    return distinct[voted], counts[voted].astype(np.float64)


def summed_rows(indicator: Any, table: Floats) -> Floats:
    """(n, C): for each item, the sum over models of the table's row for the model's vote."""
    return indicator @ table.reshape(-1, table.shape[-1])


def normalise(logits: Floats) -> Floats:
    """Turn (n, C) logits into probabilities in place, and return each row's log-sum-exp."""
    top = np.take_along_axis(logits, logits.argmax(axis=1)[:, None], axis=1)
    logits -= top
    np.exp(np.maximum(logits, LEAST_LOG, out=logits), out=logits)
    totals = logits @ np.ones(logits.shape[1], logits.dtype)
    logits /= totals[:, None]
    return top[:, 0] + np.log(totals)


def fit_confusions(batch: Predictions, *, tol: float, max_iter: int) -> ConfusionFit:
    """EM from the vote, until a round adds less than `tol` to the log-likelihood per vote."""
    patterns, repeats = distinct_patterns(batch)
    n_models, n_classes = batch.n_models, batch.n_classes
    n_votes = repeats @ patterns.present.sum(axis=1)
    # A chunk is no smaller than the table, which each chunk has to add to.
    cells = max(1 << 20, n_models * n_classes**2)
    parts = list(row_chunks(len(patterns), n_classes + n_models, cells))
    kept = [patterns[rows].indicator() for rows in parts[:8]]

    fit, previous = None, -np.inf
    for n_iter in range(max_iter + 1):
        counts = np.full((n_models * n_classes, n_classes), PSEUDO_VOTES / n_classes)
        sizes = np.full(n_classes, PSEUDO_VOTES)
        likelihood = 0.0
        for index, rows in enumerate(parts):
            indicator = kept[index] if index < len(kept) else patterns[rows].indicator()
            if fit is None:
                posterior = _vote_shares(patterns[rows].tally())
            else:
                posterior = summed_rows(indicator, fit.log_confusion)
                posterior += fit.log_prior
                likelihood += repeats[rows] @ normalise(posterior) / n_votes
            sizes += repeats[rows] @ posterior
            posterior *= repeats[rows, None]
            counts += indicator.T @ posterior
        table = counts.reshape(n_models, n_classes, n_classes)
        table /= table.sum(axis=1, keepdims=True)
        converged = n_iter > 1 and likelihood - previous < tol
        fit = ConfusionFit(np.log(table, out=table), np.log(sizes / sizes.sum()), n_iter, bool(converged))
        if converged:
            break
        previous = likelihood
    assert fit is not None
    return fit


def _vote_shares(tally: Ints) -> Floats:
    return tally / tally.sum(axis=1, keepdims=True)
