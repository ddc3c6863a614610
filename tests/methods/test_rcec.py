import numpy as np
import pytest
from published_solvers import one_hot, rcec_objective
from simulate import noisy_labels, noisy_scores
from sklearn.exceptions import ConvergenceWarning

from latefusion import RCEC, FusionWarning, InputError, load
from latefusion.inputs.parsing import parse
from latefusion.methods import rcec
from latefusion.methods.common.post_strategies import POST_STRATEGIES, post_process
from latefusion.pipeline.experiments.published_solvers.baselines import rcec_multiplicative
from latefusion.solvers.baselines.soft_rank import recover_path


@pytest.mark.filterwarnings("ignore:beta=10.5 erased")
@pytest.mark.parametrize(
    ("n", "beta", "lam"), [(120, 0.01, 0.1), (120, 1, 0.1), (120, 10.5, 0.1), (60, 1, 2), (12, 0.01, 0.1)]
)
def test_reaches_the_optimum_of_the_multiplicative_update(n, beta, lam):
    labels, _ = noisy_labels(n, (0.7,) * 4, 4, seed=n)
    labels[::7, 1] = -1
    target = one_hot(labels, 4)
    literal, _ = rcec_multiplicative(target, beta, lam, tol=0, max_iter=3000)
    model = RCEC(beta=beta, lam=lam, tol=1e-9, missing=-1, classes=range(4)).fit(labels)
    ours = model.recover(labels).reshape(n, -1)
    objective = rcec_objective(target, literal, beta, lam)
    assert objective - 1e-5 < rcec_objective(target, ours, beta, lam) <= objective + 1e-9
    np.testing.assert_allclose(ours, literal, atol=1e-3)


def test_labels_are_those_of_the_multiplicative_update():
    scores, _ = noisy_scores(200, (1.5,) * 5, 5)
    literal, _ = rcec_multiplicative(one_hot(scores.argmax(axis=2), 5), 1, tol=0, max_iter=1500)
    for post in POST_STRATEGIES:
        expected = post_process(literal.reshape(scores.shape), parse(scores), post)
        labels = RCEC(beta=1, post=post).fit_predict(scores)
        np.testing.assert_array_equal(expected[np.arange(200), labels], expected.max(axis=1))


@pytest.mark.parametrize("post", POST_STRATEGIES)
def test_a_row_of_nan_is_no_vote(post):
    scores, _ = noisy_scores(80, (1.5,) * 3)
    with_absent_model = np.concatenate([scores[:, :1] * np.nan, scores], axis=1)
    model = RCEC(post=post)
    np.testing.assert_array_equal(model.fit_predict(with_absent_model), model.fit_predict(scores))


@pytest.mark.parametrize("lam", [0.1, 3])
def test_tol_bounds_the_distance_to_the_optimum(lam):
    labels, _ = noisy_labels(100)
    exact = RCEC(lam=lam, tol=1e-12).fit(labels).recover(labels)
    rough = RCEC(lam=lam, tol=1e-3).fit(labels).recover(labels)
    assert 0 < np.linalg.norm(rough - exact) <= 1e-3 * np.sqrt(labels.size)


def test_warm_starts_along_the_grid_change_nothing():
    target = parse(noisy_labels(100, prior=(0.6, 0.2, 0.15, 0.05))[0]).indicator()
    options = {"lam": 0.1, "gamma": 0.01, "tol": 1e-10, "max_iter": 100}
    betas = [0.01, 2, 8, 10, 30]
    for beta, warm in zip(betas, recover_path(target, betas, **options), strict=True):
        (cold,) = recover_path(target, [beta], **options)
        np.testing.assert_array_equal(warm.columns, cold.columns)
        np.testing.assert_allclose(warm.values, cold.values, atol=1e-8)


def test_post_can_change_after_the_fit_and_after_loading(tmp_path):
    scores, _ = noisy_scores(80)
    RCEC().fit(scores).save(tmp_path / "model")
    model = load(tmp_path / "model")
    for post in POST_STRATEGIES:
        expected = RCEC(post=post).fit_transform(scores)
        np.testing.assert_array_equal(model.set_params(post=post).transform(scores), expected)


def test_tune_rejects_a_beta_that_erases_small_classes():
    labels, truth = noisy_labels(500, prior=(0.7, 0.1, 0.1, 0.1))
    model = RCEC(beta=[12, 0.01, 40])
    assert model.tune(labels, truth) == {"beta": 0.01}
    assert not hasattr(model, "layout_")


def test_tune_picks_a_beta_that_erases_scattered_mistakes():
    # Two of three models agree on a class that does not exist, too rarely for its columns to survive.
    truth = np.arange(600) % 2
    labels = np.tile(truth[:, None], 3)
    labels[:30, :2] = 2
    assert RCEC(beta=[0.01, 8]).tune(labels, truth) == {"beta": 8.0}


def test_says_what_it_cannot_do(monkeypatch):
    labels, _ = noisy_labels(40)
    with pytest.raises(InputError, match="tune"):
        RCEC(beta=[0.01, 1]).fit(labels)
    with pytest.raises(InputError, match="new items"):
        RCEC().fit(labels).recover(labels[:10])
    with pytest.warns(FusionWarning, match="erased every vote for 4 of 4"):
        RCEC(beta=20).fit(labels)
    with pytest.warns(ConvergenceWarning):
        RCEC(max_iter=1, tol=1e-12).fit(labels)
    monkeypatch.setattr(rcec, "MAX_CELLS", 100)
    with pytest.raises(InputError, match="limit"):
        RCEC().fit(labels)
