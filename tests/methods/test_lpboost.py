import numpy as np
import pytest
from published_solvers import soft_margin
from simulate import noisy_scores

from latefusion import LPBoost
from latefusion.inputs.parsing import parse
from latefusion.methods.common.tuning import Validation
from latefusion.pipeline.experiments.published_solvers.baselines import lpboost_whole
from latefusion.score_rows import softmax
from latefusion.solvers.baselines import margin_lp

FORMS = {
    "logits": lambda scores: scores,
    "saturated probabilities": lambda scores: softmax(8 * scores),
    "one-hot": lambda scores: (scores == scores.max(axis=2, keepdims=True)).astype(float),
    "half precision": lambda scores: scores.astype(np.float16),
    "a model twice": lambda scores: scores[:, [0, 0, 1, 2]],
}


def assert_optimal(scores, truth, nu):
    weights = LPBoost(nu=nu).fit(scores, truth).weights_
    filled = np.nan_to_num(scores)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    assert soft_margin(filled, truth, weights, nu) == pytest.approx(
        lpboost_whole(filled, truth, nu)[1], abs=1e-7
    )


@pytest.mark.parametrize("nu", [0.001, 0.2, 0.55, 1])
@pytest.mark.parametrize("form", FORMS)
def test_reaches_the_optimum_of_the_whole_programme(form, nu):
    scores, truth = noisy_scores(301, (1, 1.5, 2, 2, 0), 7, shared=0.3)
    assert_optimal(FORMS[form](scores), truth, nu)


@pytest.mark.parametrize(("n", "n_models", "n_classes"), [(1, 3, 4), (3, 2, 2), (400, 3, 2), (60, 150, 3)])
def test_optimal_at_odd_shapes_with_missing_votes(n, n_models, n_classes):
    scores, truth = noisy_scores(n, (1,) * n_models, n_classes)
    scores[1::3, 0] = np.nan
    assert_optimal(scores, truth, 0.5)


def test_a_masked_logit_does_not_drown_the_other_scores():
    scores, truth = noisy_scores(200, (0.5, 2, 2))
    scores[0, 0, truth[0]] = -1e12
    weights = LPBoost(nu=0.3).fit(scores, truth).weights_
    optimum = lpboost_whole(scores[:, 1:], truth, 0.3)[1]
    assert soft_margin(scores, truth, weights, 0.3) == pytest.approx(optimum, abs=1e-7)


def test_optimal_even_when_the_search_is_useless(monkeypatch):
    monkeypatch.setattr(margin_lp, "_search", lambda leads, nu, start: np.eye(len(start))[0])
    assert_optimal(*noisy_scores(500, (0, 1, 2, 2), 6), 0.3)


@pytest.mark.parametrize("scale", [1e-9, 1e12])
def test_the_unit_of_the_scores_does_not_matter(scale):
    scores, truth = noisy_scores(200)
    expected = LPBoost(nu=0.3).fit(scores, truth).weights_
    np.testing.assert_allclose(LPBoost(nu=0.3).fit(scale * scores, truth).weights_, expected, atol=1e-7)


def test_nu_is_the_best_on_held_out_folds():
    scores, truth = noisy_scores(200, (1.4, 1.5, 1.6, 0), 4)
    grid, folds = [0.01, 0.6, 1.0], Validation().splits(parse(scores), truth)
    n_right = [
        sum((LPBoost(nu=nu).fit(scores[a], truth[a]).predict(scores[b]) == truth[b]).sum() for a, b in folds)
        for nu in grid
    ]
    assert max(n_right) > n_right[0]
    assert LPBoost(nu=grid).tune(scores, truth) == {"nu": grid[np.argmax(n_right)]}
