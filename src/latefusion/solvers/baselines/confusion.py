"""Dawid-Skene's model: each voter has a confusion matrix, and voters err independently given the class.

A table is indexed [model, vote, true class]. Where a full one would outgrow the votes, only the classes that
got a vote are candidates for an item, and only the cells that they reach are kept. Most columns then rest on
a vote or two and would fit anything, so each also gets one vote of a typical model's.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.errors import warn_unless_converged
from latefusion.inputs.predictions import Predictions, row_chunks
from latefusion.score_rows import softmax_in_place
from latefusion.solvers.ballots import FEW_CLASSES, Ballots, distinct_patterns, look_up

# Spread over each class's C cells. It moves no fitted answer to speak of, and keeps every logarithm finite.
PSEUDO_VOTES = 1e-6
SMALL_TABLE = 1 << 22
SMALL_ROUND = 1 << 25  # votes x classes


def fit_confusions(batch: Predictions, *, tol: float, max_iter: int) -> tuple[Any, Floats, int]:
    """EM from the vote, until a round adds less than `tol` to the log-likelihood per vote.

    Gives the table, the classes' log-prior and the rounds run. The table is (m, C, C) log-likelihoods, or a
    dict of the counts in the cells that were reached.
    """
    n_votes, n_classes = int(batch.model_votes().sum()), batch.n_classes
    small_table = batch.n_models * n_classes**2 <= max(SMALL_TABLE, 4 * n_votes)
    is_full = small_table and (n_classes <= FEW_CLASSES or n_votes * n_classes <= SMALL_ROUND)
    next_round = _full_rounds(batch) if is_full else _sparse_rounds(batch)
    table, log_prior, previous, converged, n_iter = None, np.zeros(n_classes), -np.inf, False, -1
    while n_iter < max_iter and not converged:
        n_iter += 1
        table, sizes, likelihood = next_round(table, log_prior)
        log_prior = np.log((sizes + PSEUDO_VOTES) / (sizes + PSEUDO_VOTES).sum())
        converged = bool(n_iter > 1 and abs(likelihood - previous) < tol * n_votes)
        previous = likelihood
    warn_unless_converged(converged, "Dawid-Skene", max_iter)
    return table, log_prior, n_iter


def full_logits(chunk: Predictions, table: Floats, log_prior: Floats) -> Floats:
    """(n, C). A model that the fit never saw has the mean of the others' tables."""
    if chunk.n_models > len(table):
        indicator = Ballots(chunk, len(table), few_classes=0).indicator
        table = np.concatenate([table, np.log(np.exp(table).mean(axis=0, keepdims=True))])
    else:
        indicator = chunk.indicator()
    return indicator @ table.reshape(-1, chunk.n_classes) + log_prior


def sparse_posterior(ballots: Ballots, table: dict[str, Any], log_prior: Floats) -> Floats:
    """Over the candidates. A model that the fit never saw has only the typical vote in each column."""
    _, candidates, cells, columns = _reached_cells(ballots)
    counts = look_up(table["cells"], table["counts"], cells)
    totals = look_up(table["columns"], table["totals"], columns)
    log_rates = _smoothed_logs(cells, counts, totals, table["accuracy"], ballots.n_classes)
    return ballots.softmax(_sparse_logits(ballots, candidates, log_rates, log_prior))


def as_full_table(table: dict[str, Any], n_models: int, n_classes: int) -> Floats:
    counts = np.zeros((n_models, n_classes, n_classes))
    counts.ravel()[table["cells"]] = table["counts"]
    cells = np.arange(n_classes**2).reshape(n_classes, n_classes)
    return _smoothed_logs(cells, counts, counts.sum(axis=1, keepdims=True), table["accuracy"], n_classes)


# One round of EM: from a table, or None for the vote, to the next, the classes' sizes and the log-likelihood.
Round = Callable[[Any, Floats], tuple[Any, Floats, float]]


def _full_rounds(batch: Predictions) -> Round:
    patterns, repeats = distinct_patterns(batch)
    n_models, n_classes = batch.n_models, batch.n_classes
    # A chunk is no smaller than the table, which each chunk has to add to.
    parts = list(
        row_chunks(len(patterns), n_classes + patterns.item_width, max(1 << 20, n_models * n_classes**2))
    )
    kept = [patterns[rows].indicator() for rows in parts[:8]]

    def next_round(table: Any, log_prior: Floats) -> tuple[Any, Floats, float]:
        counts, sizes, likelihood = np.zeros((n_models * n_classes, n_classes)), np.zeros(n_classes), 0.0
        for index, rows in enumerate(parts):
            indicator = kept[index] if index < len(kept) else patterns[rows].indicator()
            if table is None:
                posterior = patterns[rows].tally() / patterns[rows].item_votes()[:, None]
            else:
                posterior = indicator @ table.reshape(-1, n_classes) + log_prior
                likelihood += float(repeats[rows] @ softmax_in_place(posterior))
            sizes += repeats[rows] @ posterior
            posterior *= repeats[rows, None]
            counts += indicator.T @ posterior
        counts = counts.reshape(n_models, n_classes, n_classes) + PSEUDO_VOTES / n_classes
        counts /= counts.sum(axis=1, keepdims=True)
        return np.log(counts, out=counts), sizes, likelihood

    return next_round


def _sparse_rounds(batch: Predictions) -> Round:
    ballots = Ballots.for_fit(batch, few_classes=0)
    votes, candidates, cells, columns = _reached_cells(ballots)
    cells, first, cell_of_pair = np.unique(cells, return_index=True, return_inverse=True)
    columns, column_of_cell = np.unique(columns[first], return_inverse=True)
    repeats = ballots.vote_repeats[votes]

    def next_round(table: Any, log_prior: Floats) -> tuple[Any, Floats, float]:
        if table is None:
            posterior, likelihood = ballots.vote_shares(), 0.0
        else:
            totals = table["totals"][column_of_cell]
            log_rates = _smoothed_logs(cells, table["counts"], totals, table["accuracy"], ballots.n_classes)
            logits = _sparse_logits(ballots, candidates, log_rates[cell_of_pair], log_prior)
            posterior = ballots.softmax(logits)
            # The log-evidence is the posterior's mean of the log-joint, plus its entropy.
            likelihood = ballots.candidate_repeats @ (posterior * (logits - np.log(posterior + 1e-300)))
        counts = np.bincount(cell_of_pair, repeats * posterior[candidates])
        accuracy = (ballots.hits(posterior).sum() + 1) / (ballots.model_votes.sum() + 2)
        table = {"cells": cells, "counts": counts, "columns": columns, "accuracy": float(accuracy)}
        table["totals"] = np.bincount(column_of_cell, counts)
        return table, ballots.class_sizes(posterior) + 1, likelihood

    return next_round


def _reached_cells(ballots: Ballots) -> tuple[Ints, Ints, Ints, Ints]:
    """Each vote with each class that its item's votes name: their positions, their cell and its column."""
    votes, candidates = ballots.crossed()
    named = ballots.candidate_class[candidates] < ballots.n_classes
    votes, candidates = votes[named], candidates[named]
    first, classes = ballots.model[votes] * ballots.n_classes, ballots.candidate_class[candidates]
    return votes, candidates, (first + ballots.label[votes]) * ballots.n_classes + classes, first + classes


def _sparse_logits(ballots: Ballots, candidates: Ints, log_rates: Floats, log_prior: Floats) -> Floats:
    """The classes without a vote count only where there is no vote at all."""
    priors = np.append(log_prior, -1e9)[ballots.candidate_class]
    return np.bincount(candidates, log_rates, len(priors)) + priors


def _smoothed_logs(cells: Ints, counts: Floats, totals: Floats, accuracy: float, n_classes: int) -> Floats:
    is_right = cells // n_classes % n_classes == cells % n_classes
    return np.log((counts + np.where(is_right, accuracy, (1 - accuracy) / (n_classes - 1))) / (totals + 1))
