import numpy as np
import pytest
from scipy import optimize
from simulate import noisy_scores
from sklearn.exceptions import ConvergenceWarning

from latefusion import FWOT, InputError
from latefusion.inputs.parsing import parse
from latefusion.methods import fwot
from latefusion.methods.common.tuning import Validation
from latefusion.solvers.baselines import thresholding


def dense_slacks(scores, signs, cost):
    """Slack over margin, from the min-max dual with one n x n kernel for every joint choice of two models."""
    n = len(signs)
    first, second = (
        np.array(
            [
                signs * np.tanh(slope * (column - threshold))
                for slope in (0.5, 0.6, 0.7, 0.8, 0.9)
                for threshold in np.linspace(column.min(), column.max(), 10)
            ]
        )
        for column in scores.T
    )
    kernels = np.array([np.outer(a, a) + np.outer(b, b) + np.eye(n) / cost for a in first for b in second])
    below_bound = {
        "type": "ineq",
        "fun": lambda x: x[n] - kernels @ x[:n] @ x[:n],
        "jac": lambda x: np.column_stack([-2 * kernels @ x[:n], np.ones(len(kernels))]),
    }
    result = optimize.minimize(
        lambda x: (x[n], np.eye(n + 1)[n]),
        np.append(np.full(n, 1 / n), 10),
        jac=True,
        method="SLSQP",
        bounds=optimize.Bounds(0, np.inf),
        constraints=[below_bound, {"type": "eq", "fun": lambda x: x[:n].sum() - 1}],
        options={"ftol": 1e-14, "maxiter": 500},
    )
    alpha, rho = result.x[:n], result.x[n]
    return alpha / cost / rho


@pytest.mark.parametrize("cost", [0.01, 1, 100])
def test_equals_a_dense_solve_over_every_kernel(cost):
    scores, truth = noisy_scores(18, (1, 2), 3, seed=1)
    model = FWOT(C=cost).fit(scores, truth)
    fused = model._fuse(parse(scores))
    for label in range(3):
        signs = np.where(truth == label, 1, -1)
        expected = dense_slacks(scores[:, :, label], signs, cost)
        np.testing.assert_allclose(np.maximum(1 - signs * fused[:, label], 0), expected, atol=1e-3)


def test_scores_are_comparable_across_unequal_classes_with_shifted_scores():
    prior = np.array([0.6, 0.25, 0.1, 0.05])
    scores, truth = noisy_scores(3000, (1.5, 1.5, 0), 4, prior=prior)
    bayes = (1.5 * scores[:, :2].sum(axis=1) + np.log(prior)).argmax(axis=1)
    scores += [[0, 5, -3, 9], [0, 9, 5, -3], [0, 0, 0, 0]]
    model = FWOT(C=1).fit(scores[:1500], truth[:1500])
    assert (model.predict(scores[1500:]) == bayes[1500:]).mean() > 0.95
    np.testing.assert_allclose(model.predict_proba(scores[1500:]).mean(axis=0), prior, atol=0.03)


def test_cost_is_the_best_on_held_out_folds():
    scores, truth = noisy_scores(120, (1.5, 1, 0, 0), 4, prior=(0.55, 0.15, 0.15, 0.15))
    grid, folds = [1e-4, 1.0, 1e4], Validation().splits(parse(scores), truth)
    n_right = [
        sum((FWOT(C=cost).fit(scores[a], truth[a]).predict(scores[b]) == truth[b]).sum() for a, b in folds)
        for cost in grid
    ]
    assert np.argmax(n_right) == 1
    assert FWOT(C=grid).tune(scores, truth) == {"C": 1.0}


def test_a_model_that_never_votes_changes_nothing():
    scores, truth = noisy_scores(100, (2, 1))
    padded = np.concatenate([scores, np.full((100, 1, 4), np.nan)], axis=1)
    expected = FWOT(C=1).fit_transform(scores, truth)
    np.testing.assert_allclose(FWOT(C=1).fit_transform(padded, truth), expected, atol=1e-3)


def test_a_class_without_a_training_item_comes_last():
    scores, truth = noisy_scores(200, (1, 1, 1))
    model = FWOT(C=100).fit(scores[truth != 2], truth[truth != 2])
    contested = np.ptp(scores.argmax(axis=2), axis=1) > 0
    assert (model.transform(scores[contested]).argmin(axis=1) == 2).all()


def test_tiny_scores_are_read_as_if_they_spanned_one():
    scores, truth = noisy_scores(100, (2, 1))
    scores /= np.ptp(scores, axis=2).max(axis=0)[:, None]
    expected = FWOT(C=1).fit_transform(scores, truth)
    np.testing.assert_allclose(FWOT(C=1).fit_transform(1e-9 * scores, truth), expected, atol=1e-3)


def test_says_what_it_cannot_do(monkeypatch):
    scores, truth = noisy_scores(40)
    monkeypatch.setattr(thresholding, "MAX_ITER", 1)
    with pytest.warns(ConvergenceWarning):
        FWOT(C=100).fit(scores, truth)
    monkeypatch.setattr(fwot, "MAX_CELLS", 5000)
    with pytest.raises(InputError, match="at most 20 training items"):
        FWOT().fit(scores, truth)
