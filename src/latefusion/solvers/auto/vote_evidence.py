"""`auto` on bare labels: Dawid-Skene without the copies, shrunk towards one accuracy a model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from latefusion.arrays import Floats
from latefusion.inputs.predictions import Predictions
from latefusion.solvers.auto.confusion import distinct_patterns, normalise, summed_rows
from latefusion.solvers.auto.copies import copy_shares
from latefusion.solvers.auto.empirical_bayes import class_shares, overdispersion, pseudo_counts
from latefusion.solvers.auto.evidence_model import PoolFit, expected_hits, has_settled, summarise
from latefusion.solvers.auto.sampling import even_sample
from latefusion.solvers.auto.temperature import held_out_temperature

MOST_ITEMS = 100_000
MOST_POSTERIOR_CELLS = 1 << 25
MOST_TABLE_CELLS = 1 << 23
COPY_SHARE = 1e-3  # a copy still decides where nobody else votes
INTRUDER_WEIGHT = 10.0
ONE_HOT_HEIGHT = 3.0  # about the lead of a good model's best class in standard scores


@dataclass(frozen=True)
class VotePool:
    log_prior: Floats  # (C,)
    # (m, C, C) log-likelihoods as [model, vote, true class], or (m,) log-odds for the class voted for.
    evidence: Floats

    def features(self, chunk: Predictions) -> Floats:
        return ONE_HOT_HEIGHT * Predictions(chunk.layout, chunk.votes).scores()

    def logits(self, chunk: Predictions, indicator: Any = None) -> Floats:
        if self.evidence.ndim == 3:
            logits = summed_rows(chunk.indicator() if indicator is None else indicator, self.evidence)
        else:
            items, models = np.nonzero(chunk.present)
            cells = items * chunk.n_classes + chunk.votes[items, models]
            sums = np.bincount(cells, self.evidence[models], len(chunk) * chunk.n_classes)
            logits = sums.astype(np.float64, copy=False).reshape(len(chunk), chunk.n_classes)
        logits += self.log_prior
        return logits


def fit_vote_pool(batch: Predictions, *, tol: float, max_iter: int) -> PoolFit:
    n_models, n_classes = batch.n_models, batch.n_classes
    size = min(MOST_ITEMS, MOST_POSTERIOR_CELLS // (n_classes + n_models // 4))
    sample = even_sample(Predictions(batch.layout, batch.votes), size)
    patterns, repeats = distinct_patterns(sample)
    compared = even_sample(sample, max(2000, (1 << 29) // n_models**2))
    shares = copy_shares(*((patterns, repeats) if compared is sample else distinct_patterns(compared)))
    shares = np.maximum(shares, COPY_SHARE)

    indicator = patterns.indicator()
    n_votes = repeats @ patterns.present
    # With less than half an item for each of its cells, a confusion matrix adds only noise.
    enough_items = n_classes**2 <= min(2 * len(sample), MOST_TABLE_CELLS // n_models)
    # Two models' matrices cannot be identified: it takes a third to say which of them erred.
    with_tables = enough_items and round(shares.sum()) >= 3
    posterior = VotePool(np.zeros(n_classes), shares).logits(patterns)
    posterior /= posterior.sum(axis=1, keepdims=True)
    n_iter, converged = 0, False
    while n_iter < max_iter and not converged:
        n_iter += 1
        if with_tables:
            counts = (indicator.T @ (posterior * repeats[:, None])).reshape(n_models, n_classes, n_classes)
            hits = np.einsum("jcc->j", counts)
        else:
            hits = expected_hits(posterior, patterns, repeats)
        accuracies = _shrunk_accuracies(hits, n_votes, shares, n_classes)
        if with_tables:
            evidence = _log_confusions(counts, accuracies, shares) * shares[:, None, None]
        else:
            evidence = np.log(accuracies / (1 - accuracies) * (n_classes - 1)) * shares
        pool = VotePool(np.log(class_shares(repeats @ posterior)), evidence)
        previous, posterior = posterior, pool.logits(patterns, indicator)
        normalise(posterior)
        converged = has_settled(previous, posterior, repeats, tol)

    if with_tables:
        leads = evidence.max(axis=2) - evidence.mean(axis=2)
        say = (leads * counts.sum(axis=2)).sum(axis=1)
    else:
        say = np.abs(evidence) * n_votes
    temperature = _temperature(pool, sample, shares, say / np.maximum(n_votes, 1))
    pool = VotePool(pool.log_prior / temperature, evidence / temperature)
    return summarise(pool, patterns, repeats, pool.logits(patterns, indicator), say, n_iter, converged)


def _shrunk_accuracies(hits: Floats, n_votes: Floats, shares: Floats, n_classes: int) -> Floats:
    """Accuracies drawn towards their mean, which is drawn a little towards halfway from chance to 1."""
    mean = (shares @ hits + 1 + 1 / n_classes) / (shares @ n_votes + 2)
    excess, most = overdispersion(np.stack([hits, n_votes - hits], axis=1), np.array([mean, 1 - mean]))
    weight = pseudo_counts(shares @ excess + 1, shares @ most, least=2)
    return (hits + weight * mean) / (n_votes + weight)


def _log_confusions(counts: Floats, accuracies: Floats, shares: Floats) -> Floats:
    """Each model's table, drawn towards the one with its accuracy and evenly spread errors."""
    n_classes = counts.shape[1]
    each_error = (1 - accuracies) / (n_classes - 1)
    table = each_error[:, None, None] + (accuracies - each_error)[:, None, None] * np.eye(n_classes)
    excess, most = (part.sum(axis=1) for part in overdispersion(counts.swapaxes(1, 2), table))
    # A model with few votes borrows the others' degree of unevenness.
    typical = shares / shares.sum()
    weights = pseudo_counts(excess + typical @ excess, most + typical @ most, least=n_classes / 2)
    # Left free, a small class would turn into the errors that models share on a much larger one.
    sizes = counts.sum(axis=1)
    intruders = np.maximum(sizes.max(axis=1, keepdims=True) - 3 * sizes, 0) * each_error[:, None]
    table *= (weights[:, None] + INTRUDER_WEIGHT * intruders)[:, None]
    table += counts
    table /= table.sum(axis=1, keepdims=True)
    return np.log(table, out=table)


def _temperature(pool: VotePool, sample: Predictions, shares: Floats, say: Floats) -> float:
    cells = sample.present.sum() / len(sample) * sample.n_classes
    size = max((1 << 18) / cells, min(1000 / sample.n_models**0.5, (1 << 23) / cells))
    patterns, repeats = distinct_patterns(even_sample(sample, int(size) + 1))
    items, models = np.nonzero(patterns.present & (shares > COPY_SHARE))
    if not len(items) or not say.any():
        return 1.0
    votes = patterns.votes[items, models]
    rest = pool.logits(patterns)[items]
    if pool.evidence.ndim == 3:  # dividing by its share takes out a model's duplicates with it
        rest -= pool.evidence[models, votes] / shares[models, None]
    else:
        rest[np.arange(len(rest)), votes] -= (pool.evidence / shares)[models]
    return held_out_temperature(rest, votes, models, repeats[items] * (say / (say / shares).max())[models])
