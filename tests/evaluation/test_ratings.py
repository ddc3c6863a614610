"""Ratings, and the counts of votes that they and the pages stand on."""

import numpy as np
import pytest
from simulate import noisy_labels
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix

from latefusion.evaluation import ratings
from latefusion.evaluation.calibration import calibration_error, confidence_bins
from latefusion.evaluation.odd_models import Oddity, near_duplicates, odd_models
from latefusion.evaluation.ratings import corrected_accuracies
from latefusion.inputs.parsing import parse


@pytest.fixture
def crowd(monkeypatch):
    """Forty models: each of the first 200 items has votes from most, and each later one from two."""
    monkeypatch.setattr(ratings, "RUN_VOTES", 4000)
    labels, truth = noisy_labels(n=500, accuracies=np.linspace(0.9, 0.5, 40))
    labels[:, 39] = labels[:, 20]
    places = np.random.default_rng(1).random(labels.shape).argsort(axis=1)
    labels[places >= np.where(np.arange(500) < 200, 30, 2)[:, None]] = -1
    return parse(labels, missing=-1), labels, truth


def test_counts_equal_dense_arithmetic(crowd):
    batch, labels, truth = crowd
    truth[::3] = -1
    scored = (labels >= 0) & (truth >= 0)[:, None]
    hits, tries = ratings.hits_by_model(batch, truth)
    assert (hits == (scored & (labels == truth[:, None])).sum(axis=0)).all() and (
        tries == scored.sum(axis=0)
    ).all()
    expected = confusion_matrix(truth[np.nonzero(scored)[0]], labels[scored])
    assert (ratings.confusions(batch, truth).toarray() == expected).all()


def test_only_the_copy_is_a_near_duplicate_and_models_left_out_are_counted(crowd, monkeypatch):
    pairs = near_duplicates(crowd[0], np.linspace(0.9, 0.5, 40))
    assert (pairs.first.tolist(), pairs.second.tolist(), pairs.n_left_out) == ([20], [39], 0)
    monkeypatch.setattr("latefusion.evaluation.odd_models.MOST_MODELS", 10)
    assert near_duplicates(crowd[0], np.full(40, 0.7)).n_left_out == 30


def test_a_crowds_lucky_pairs_are_not_copies_and_its_constant_worker_is_no_rule():
    labels, truth = noisy_labels(n=250, accuracies=[0.9] * 100, n_classes=2)
    labels[np.random.default_rng(0).random(labels.shape) < 0.68] = -1
    labels[labels[:, 0] >= 0, 0] = 1
    labels[:, 1] = np.where(labels[:, 1] == 1, 1, -1)  # a rule, which abstains unless it sees its class
    batch = parse(labels, missing=-1)
    assert len(near_duplicates(batch, np.full(100, 0.9))) == 0
    assert odd_models(batch, truth) == [Oddity(0, "constant", (1,))]


def test_a_model_with_no_labelled_vote_is_corrected_by_the_others():
    """Every model repeats one answer, which is sure of itself and right on 60% of the items."""
    fused, truth = noisy_labels(n=1000, accuracies=(0.6,), n_classes=2)
    labels = np.tile(fused, 3)
    labels[:200, 2] = -1
    known = np.where(np.arange(1000) < 200, truth, -1)
    found = corrected_accuracies(
        parse(labels, missing=-1), fused[:, 0], np.full(1000, 0.99), np.zeros(1000, bool), known
    )
    assert found == pytest.approx([0.6] * 3, abs=0.06)


def test_calibration_bins_are_scikit_learns():
    rng = np.random.default_rng(0)
    confidence = rng.uniform(0.5, 1, 2000)
    right = rng.random(2000) < confidence - 0.2
    bins = confidence_bins(confidence, right)
    expected = calibration_curve(right, confidence, n_bins=10, strategy="quantile")
    np.testing.assert_allclose([[one.accuracy for one in bins], [one.confidence for one in bins]], expected)
    assert calibration_error(bins) == pytest.approx(0.2, abs=0.02)
    assert len(confidence_bins(np.ones(2000), right)) == 1
