"""Each model's accuracy, from its agreement with the fused labels and a few true ones."""

import numpy as np

from latefusion.arrays import Bools, Floats, Ints
from latefusion.evaluation.vote_counts import vote_runs
from latefusion.inputs.predictions import NO_VOTE, Predictions

PRIOR_ITEMS = 3  # the fused confidence counts as this many true labels
LEAST_SPREAD = 0.03  # of the models' own departures from the shared correction


def corrected_accuracies(
    batch: Predictions, fused: Ints, confidence: Floats, doubtful: Bools, truth: Ints
) -> Floats:
    """(m,): the share of each model's votes that are right. With every true label it is a plain count.

    A vote on an unlabelled item is right with a chance that starts from the fused confidence. The labelled
    items then shift that chance twice. First for all models, by how often votes of the same kind were
    right: for or against the fused label, on a doubtful or a sure item. Then for each model, by its own
    record, shrunk as far as the models' records are alike. So one with no labelled vote is corrected too.
    """

    def expect(items: Ints, labels: Ints) -> tuple[Ints, Floats]:
        """Each vote's kind, and its chance before any true label. Dissenters share what is left."""
        agrees = labels == fused[items]
        share = _group_sizes(items * batch.n_classes + labels) / _group_sizes(2 * items + agrees)
        return 2 * doubtful[items] + agrees, share * np.where(
            agrees, confidence[items], 1 - confidence[items]
        )

    kinds, models, surprises, weights = [], [], [], []
    for items, voters, labels in vote_runs(batch):
        items, voters, labels = (part[truth[items] != NO_VOTE] for part in (items, voters, labels))
        kind, chance = expect(items, labels)
        kinds.append(kind)
        models.append(voters)
        surprises.append((labels == truth[items]) - chance)
        weights.append(1 / _group_sizes(4 * items + kind))  # an item is one piece of evidence
    kind, model, surprise, weight = map(np.concatenate, (kinds, models, surprises, weights))
    shared = np.bincount(kind, weight * surprise, 4) / (np.bincount(kind, weight, 4) + PRIOR_ITEMS)
    own = _shrunk_means(surprise - shared[kind], model, batch.n_models)

    right = np.zeros(batch.n_models)
    for items, voters, labels in vote_runs(batch):
        kind, chance = expect(items, labels)
        chance = np.clip(chance + shared[kind] + own[voters], 0, 1)
        known = truth[items] != NO_VOTE
        right += np.bincount(voters, np.where(known, labels == truth[items], chance), batch.n_models)
    return right / np.maximum(batch.model_votes(), 1)


def _group_sizes(keys: Ints) -> Ints:
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    return sizes[group]


def _shrunk_means(values: Floats, groups: Ints, n_groups: int) -> Floats:
    """Each group's mean under a normal prior, whose variance is the covariance of values within a group."""
    counts, sums = np.bincount(groups, minlength=n_groups), np.bincount(groups, values, n_groups)
    squares = float(values @ values)
    between = max((sums @ sums - squares) / max(counts @ (counts - 1), 1), LEAST_SPREAD**2)
    within = max(squares / max(len(values), 1), LEAST_SPREAD**2)
    return sums / (counts + within / between)
