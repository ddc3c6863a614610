"""The methods that read only the votes: long tables, thousands of classes, and new workers."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from latefusion import BWA, EBCC, Auto, DawidSkene, MajorityVote, Mean, Stacking, from_long, load

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::latefusion.FusionWarning")


def crowd(n_items, n_workers, n_classes, seed=0):
    """Five votes an item. Three workers in ten guess, and the others are right 80% of the time."""
    rng = np.random.default_rng(seed)
    truth, task = rng.integers(n_classes, size=n_items), np.arange(n_items).repeat(5)
    worker = rng.integers(n_workers, size=(n_items, 1)) + rng.integers(
        1, n_workers // 5, (n_items, 5)
    ).cumsum(1)
    worker = worker.ravel() % n_workers
    knows = rng.random(len(task)) < np.where(worker % 10 < 3, 0, 0.8)
    label = np.where(knows, truth[task], rng.integers(n_classes, size=len(task)))
    return pd.DataFrame({"task": task, "worker": worker, "label": label}), truth


def votes_of(table):
    return from_long(table, item="task", model="worker", label="label")


def fitted(method, votes, truth):
    return method().fit(votes, [*truth[:30], *[None] * (len(truth) - 30)])


@pytest.mark.parametrize("method", [Auto, BWA, DawidSkene, EBCC, Mean, Stacking])
@pytest.mark.parametrize("n_classes", [3, 40])
def test_a_long_table_gives_the_wide_table_s_answer(method, n_classes):
    table, truth = crowd(120, 15, n_classes)
    wide = table.pivot(index="task", columns="worker", values="label")
    tolerance = 0.5 if method is EBCC else 1e-4  # its random starts differ
    long_answer, wide_answer = (
        fitted(method, votes, truth).transform(votes) for votes in (votes_of(table), wide)
    )
    assert np.abs(long_answer - wide_answer).sum(axis=1).mean() < tolerance / 5


@pytest.mark.parametrize("method", [Auto, BWA])
@pytest.mark.parametrize("n_classes", [3, 50])
def test_a_sparse_crowd_beats_its_vote(method, n_classes):
    table, truth = crowd(3000, 600, n_classes)
    votes = votes_of(table)
    assert method().fit(votes).score(votes, truth) > MajorityVote().fit(votes).score(votes, truth) + 0.01


@pytest.mark.parametrize("method", [Auto, BWA, DawidSkene])
def test_thousands_of_workers_and_classes_take_no_table_of_either(method, tmp_path):
    table, truth = crowd(4000, 3000, 5000)
    votes = votes_of(table)
    tracemalloc.start()
    model = method().fit(votes)
    labels, confidence = model.predict_with_confidence(votes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6  # items x classes would take 150 MB, and workers x classes 110
    assert (labels == truth).mean() > 0.8
    model.save(tmp_path / "model")
    probabilities = load(tmp_path / "model").predict_proba(votes[:50])
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_allclose(probabilities.max(axis=1), confidence[:50])
    assert_allclose(
        probabilities[np.arange(50), np.searchsorted(model.classes_, labels[:50])], confidence[:50]
    )


@pytest.mark.parametrize(
    ("method", "n_classes"),
    [
        *((method, 3) for method in (Auto, BWA, DawidSkene, EBCC, Mean, Stacking)),
        (Auto, 800),
        (DawidSkene, 800),
    ],
)
def test_workers_that_the_fit_never_saw_count_as_typical(method, n_classes):
    table, truth = crowd(600, 20, n_classes)
    model = fitted(method, votes_of(table), truth)
    first, second = model.classes_[:2]
    new = [
        (0, 101, first),
        (0, 102, second),
        (0, 103, second),
        (1, 101, first),
        (1, 102, first),
        (1, 103, second),
    ]
    # A stranger outweighs a known guesser, if the method could tell that it guesses.
    if method is not Mean and (method, n_classes) != (DawidSkene, 800):
        new += [(2, 0, first), (2, 101, second), (3, 0, second), (3, 101, first)]
    labels = model.predict(votes_of(pd.DataFrame(new, columns=table.columns)))
    assert_array_equal(labels, [second, first, second, first][: len(labels)])
