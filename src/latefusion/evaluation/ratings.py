"""Each model's votes against the fused labels and a few true ones, at a cost that follows the votes."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from latefusion.arrays import Bools, Floats, Ints
from latefusion.inputs.predictions import NO_VOTE, Predictions, row_chunks

RUN_VOTES = 1 << 20
PRIOR_ITEMS = 3  # the fused confidence counts as this many true labels
LEAST_SPREAD = 0.03  # of the models' own departures from the shared correction


def vote_runs(batch: Predictions) -> Iterator[tuple[Ints, Ints, Ints]]:
    """The item, model and class of every vote, for one run of items after another."""
    for rows in row_chunks(len(batch), batch.item_width, RUN_VOTES):
        items, models, labels = batch[rows].cast_votes()
        yield items + rows.start, models, labels


def hits_by_model(batch: Predictions, answer: Ints) -> tuple[Ints, Ints]:
    """Each model's votes for the answer, and its votes on all items whose answer is not NO_VOTE."""
    hits, tries = np.zeros((2, batch.n_models), np.int64)
    for items, models, labels in vote_runs(batch):
        hits += np.bincount(models[labels == answer[items]], minlength=batch.n_models)
        tries += np.bincount(models[answer[items] != NO_VOTE], minlength=batch.n_models)
    return hits, tries


def confusions(batch: Predictions, answer: Ints) -> sparse.csr_array:
    """(C, C): the votes for each class (column) on the items with each answer (row)."""
    shape = (batch.n_classes, batch.n_classes)
    counts = sparse.csr_array(shape, dtype=np.int64)
    for items, _, labels in vote_runs(batch):
        known = (answer[items] != NO_VOTE) & (answer[items] < batch.n_classes)
        counts += sparse.csr_array(
            (np.ones(known.sum(), np.int64), (answer[items][known], labels[known])), shape
        )
    return counts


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
        chance = np.where(agrees, confidence[items], 1 - confidence[items])
        return 2 * doubtful[items] + agrees, share * chance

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
