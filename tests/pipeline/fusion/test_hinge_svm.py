import numpy as np
import pytest
from planted_features import blobs
from sklearn.svm import LinearSVC

from latefusion.pipeline.fusion.features.hinge_svm import KernelProducts, RowProducts, solve_dual

both_forms = pytest.mark.parametrize("form", [RowProducts, lambda rows: KernelProducts(rows @ rows.T)])


@both_forms
@pytest.mark.parametrize("first_sign", [1, -1])
def test_it_is_repeatable_and_agrees_with_scikit_learn(form, first_sign):
    train, labels, _, _ = blobs(n_classes=2, spread=3)
    signs = np.where(labels == labels[0], first_sign, -first_sign)
    rows = train * signs[:, None]
    fits = [solve_dual(form(rows), 0.01, np.zeros(len(rows)), 1e-4) @ rows for _ in range(2)]
    np.testing.assert_array_equal(*fits)
    svm = LinearSVC(C=0.01, loss="hinge", fit_intercept=False, tol=1e-8, max_iter=10**5)
    np.testing.assert_allclose(fits[0], svm.fit(train, signs).coef_[0], atol=1e-3)


@both_forms
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_any_start_ends_with_the_margins_of_an_optimum(form, seed):
    rng = np.random.default_rng(seed)
    n_items, width, cost = 60, rng.choice([2, 20, 90]), rng.choice([0.01, 1, 30])
    rows = (rng.standard_normal((n_items, width)) + rng.choice([0, 0.3])) * rng.choice([0.01, 1, 30])
    rows[:5], rows[10] = (
        rows[5:10] * rng.choice([-1, 1]),
        0,
    )  # repeated or contradicted items, and a blank one
    alpha = solve_dual(
        form(rows), cost, (cost * rng.uniform(-1, 2, n_items)).clip(0, cost) * (seed % 2), 1e-3
    )
    margins = rows @ (alpha @ rows)
    assert 0 <= alpha.min() <= alpha.max() <= cost
    assert (margins[alpha < cost * (1 - 1e-9)] > 0.998).all()
    assert (margins[alpha > cost * 1e-9] < 1.002).all()
