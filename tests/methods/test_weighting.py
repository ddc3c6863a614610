import numpy as np
import pytest
from simulate import noisy_labels, noisy_scores
from sklearn.linear_model import LogisticRegression

from latefusion import Weighting


def test_two_classes_give_logistic_regression_on_the_score_differences():
    scores, truth = noisy_scores(2000, (1, 0.5, -0.5, 0), 2)
    reference = LogisticRegression(C=1e9, fit_intercept=False, tol=1e-10)
    reference.fit(scores[..., 1] - scores[..., 0], truth)
    np.testing.assert_allclose(Weighting().fit(scores, truth).weights_, reference.coef_[0], atol=1e-3)


def test_bare_labels_get_the_log_odds_of_the_bayes_rule():
    accuracies = np.array([0.8, 0.6, 0.6, 0.1])
    labels, truth = noisy_labels(20_000, accuracies, 10)
    expected = np.log(9 * accuracies / (1 - accuracies))
    np.testing.assert_allclose(Weighting().fit(labels, truth).weights_, expected, atol=0.1)


def test_each_models_unit_and_offset_do_not_matter():
    scores, truth = noisy_scores(200, (2, 1, 1))
    rescaled = (scores + 7) * np.array([1e-6, 1, 1e6])[:, None]
    expected = Weighting().fit(scores, truth).predict_proba(scores)
    np.testing.assert_allclose(Weighting().fit(rescaled, truth).predict_proba(rescaled), expected, atol=1e-8)


@pytest.mark.filterwarnings("error")
def test_two_flawless_models_share_a_finite_weight():
    labels, truth = noisy_labels(200, (1, 1, 0.5))
    first, second, weak = Weighting().fit(labels, truth).weights_
    assert first == pytest.approx(second)
    assert weak < first < 10
