"""`auto` is about as sure as it is right where errors are independent, and never far less."""

import numpy as np
import pytest
from simulate import noisy_labels, noisy_scores

from latefusion import Auto


def overconfidence(given, truth):
    labels, confidence = Auto().fit(given).predict_with_confidence(given)
    return confidence.mean() - (labels == truth).mean()


@pytest.mark.parametrize(("n_classes", "strengths"), [(2, (1,) * 10), (4, (0.5, 1, 2, 1.5)), (10, (2,) * 3)])
def test_confidence_and_ratings_match_the_planted_accuracy(n_classes, strengths):
    scores, truth = noisy_scores(1500, strengths, n_classes, seed=7)
    calibrated = scores * np.array(strengths)[:, None]
    assert abs(overconfidence(calibrated, truth)) < 0.035
    planted = (truth == scores.argmax(axis=2).T).mean(axis=1)
    assert Auto().fit(calibrated).accuracies_ == pytest.approx(planted, abs=0.035)


@pytest.mark.parametrize(("scale", "shared"), [(0.3, 0), (0.3, 0.25), (0.3, 0.5), (1.5, 0), (1.5, 0.1)])
@pytest.mark.parametrize(("n_classes", "strengths"), [(10, (0.5, 2.2)), (2, (1,) * 8), (5, (1, 1, 1.2, 1.5))])
def test_scores_leave_it_less_than_ten_points_too_unsure(n_classes, strengths, shared, scale):
    scores, truth = noisy_scores(1000, strengths, n_classes, shared=shared)
    assert overconfidence(scale * scores, truth) > -0.1


@pytest.mark.parametrize("strengths", [(0.6, 0.9, 1.2), (0.5, 0.7, 0.9, 1.4), (1.5,) * 3])
def test_the_best_of_a_few_binary_models_does_not_pass_for_the_truth(strengths):
    scores, truth = noisy_scores(2000, strengths, 2)
    assert abs(overconfidence(scores * np.array(strengths)[:, None], truth)) < 0.07


@pytest.mark.parametrize(
    ("n", "accuracies"), [(3000, (0.6, 0.6, 0.9)), (400, (0.3,) * 40), (300, (0.24,) * 1100)]
)
def test_labels_leave_it_less_than_ten_points_too_unsure(n, accuracies):
    assert overconfidence(*noisy_labels(n, accuracies, 5)) > -0.1


def test_a_lone_model_keeps_its_own_confidence():
    scores, truth = noisy_scores(2000, (1.5,), 4)
    assert abs(overconfidence(1.5 * scores, truth)) < 0.1


def test_a_constant_model_does_not_make_a_lone_one_surer():
    scores, truth = noisy_scores(2000, (1.5,), 2)
    with_constant = np.concatenate([1.5 * scores, np.tile([1.0, -1.0], (2000, 1, 1))], axis=1)
    assert overconfidence(with_constant, truth) == pytest.approx(
        overconfidence(1.5 * scores, truth), abs=0.03
    )
