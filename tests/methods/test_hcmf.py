"""HCMF's answer: against the literal algorithm, on small fits, and under symmetries of the input."""

import numpy as np
import pytest
from scipy.special import softmax
from simulate import noisy_labels, noisy_scores
from sklearn.exceptions import ConvergenceWarning

from latefusion import HCMF, FusionWarning, InputError, MajorityVote, load
from latefusion.inputs.parsing import parse
from latefusion.methods import hcmf
from latefusion.methods.common.post_strategies import POST_STRATEGIES, post_process
from latefusion.solvers.hcmf import alm

SOLVERS = ("gram", "riemannian")
small_fits = pytest.mark.filterwarnings("ignore::latefusion.FusionWarning")


def one_hot(votes, n_classes):
    return (votes[..., None] == np.arange(n_classes)).reshape(len(votes), -1).astype(float)


def best_of_rank(matrix, rank):
    u, values, vt = np.linalg.svd(matrix, full_matrices=False)
    return u[:, :rank] * values[:rank] @ vt[:rank]


def literal_alm(data, rank, mu=1.0, rho=1.05, tol=1e-4):
    errors, multiplier, small = np.zeros_like(data), np.zeros_like(data), tol * np.linalg.norm(data)
    for n_iter in range(1, 201):
        low_rank = best_of_rank(data - errors + multiplier / mu, rank)
        rest = data - low_rank + multiplier / mu
        lengths = np.maximum(np.linalg.norm(rest, axis=0), 1e-300)
        previous, errors = errors, rest * np.maximum(1 - 1 / mu / lengths, 0)
        residual = data - low_rank - errors
        multiplier, mu = multiplier + mu * residual, mu * rho
        if max(np.linalg.norm(errors - previous), np.linalg.norm(residual)) <= small:
            return low_rank, n_iter
    raise AssertionError("the reference did not converge")


def sparse_crowd(n=200, workers=40, n_classes=3, filled=0.12):
    votes, truth = noisy_labels(n, (0.75,) * workers, n_classes)
    absent = np.random.default_rng(1).random(votes.shape) > filled
    absent[np.arange(n), np.arange(n) % workers] = False
    return np.where(absent, -1, votes), truth


@small_fits
@pytest.mark.parametrize(
    ("votes", "n_classes", "options"),
    [
        (noisy_labels(200)[0], 4, {}),
        (noisy_labels(200)[0], 4, {"mu": 5.0, "rho": 1.1, "tol": 1e-3, "rank": 3}),
        (noisy_labels(25, (0.7,) * 8, 5)[0], 5, {}),
        (noisy_labels(200, (0.8,) * 8, 10)[0], 10, {"tol": 1e-6, "rho": 1.1}),
        (sparse_crowd(workers=15, filled=0.3)[0], 3, {}),
    ],
    ids=["default", "options", "fewer items than columns", "larger", "missing votes"],
)
def test_the_gram_form_equals_dense_svd_steps(votes, n_classes, options):
    expected, n_iter = literal_alm(one_hot(votes, n_classes), **{"rank": n_classes, **options})
    model = HCMF(missing=-1, **options).fit(votes)
    assert model.n_iter_ == n_iter
    np.testing.assert_allclose(model.recover(votes).reshape(expected.shape), expected, atol=1e-8, rtol=0)


@pytest.mark.parametrize("solver", SOLVERS)
def test_iterative_rank_steps_stay_close_to_exact_ones(solver):
    votes, _ = noisy_labels(300, (0.6, 0.8) * 4, 12)
    expected, _ = literal_alm(one_hot(votes, 12), 12)
    recovered = HCMF(solver=solver).fit(votes).recover(votes)
    np.testing.assert_allclose(recovered.reshape(expected.shape), expected, atol=1e-3)


@pytest.fixture(scope="module")
def many_classes():
    """Votes whose table of counts is large enough for strides and for a filtered start."""
    return noisy_labels(2400, (0.75, 0.8, 0.85, 0.9), 80)[0]


def test_strides_give_the_answer_of_single_iterations_in_fewer_steps(many_classes, monkeypatch):
    steps, shrink = [], alm.shrink_columns
    monkeypatch.setattr(alm, "shrink_columns", lambda *given, out: steps.append(1) or shrink(*given, out))
    quick, n_steps = HCMF().fit(many_classes), len(steps)
    exact = HCMF(tol=9e-6, max_iter=quick.n_iter_)  # at this tolerance every step is an exact SVD
    with pytest.warns(ConvergenceWarning):
        exact.fit(many_classes)
    assert n_steps < 0.6 * quick.n_iter_
    errors = np.abs(quick.recover(many_classes) - exact.recover(many_classes))
    assert errors.mean() < 1e-4 and errors.max() < 0.02
    assert (quick.predict(many_classes) == exact.predict(many_classes)).mean() >= 0.999


def test_a_stride_stops_at_max_iter(many_classes):
    with pytest.warns(ConvergenceWarning, match="in 15 rounds"):
        assert HCMF(max_iter=15).fit(many_classes).n_iter_ == 15


def test_many_classes_are_recovered_from_the_latest_fit(many_classes):
    model = HCMF(loss="l2").fit(many_classes[::-1, ::-1])
    model.recover(many_classes[:5])
    recovery = model.fit(many_classes).recovery_
    expected = one_hot(many_classes[:5], 80) @ recovery["left"] @ recovery["right"]
    np.testing.assert_allclose(model.recover(many_classes[:5]).reshape(5, -1), expected, atol=1e-12)


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_l2_loss_gives_the_truncated_svd(solver):
    votes, _ = noisy_labels(200)
    recovered = HCMF(loss="l2", solver=solver).fit(votes).recover(votes)
    np.testing.assert_allclose(recovered.reshape(200, -1), best_of_rank(one_hot(votes, 4), 4), atol=1e-8)


@pytest.mark.parametrize("balance", [False, True])
@pytest.mark.parametrize(("n_models", "n_classes"), [(3, 2), (5, 6), (6, 15)])
def test_both_solvers_give_the_same_labels_on_old_and_new_items(n_models, n_classes, balance):
    scores, _ = noisy_scores(800, np.linspace(1.5, 2.5, n_models), n_classes, shared=0.3)
    models = [HCMF(solver=solver, balance=balance).fit(scores[:400]) for solver in SOLVERS]
    for post in POST_STRATEGIES:
        np.testing.assert_array_equal(*(model.set_params(post=post).predict(scores) for model in models))


@small_fits
@pytest.mark.parametrize("solver", SOLVERS)
def test_new_items_get_the_matrix_of_least_norm(solver):
    votes, _ = noisy_labels(60, (0.7,) * 8, 5)
    model = HCMF(solver=solver).fit(votes[:20])
    least = np.linalg.pinv(one_hot(votes[:20], 5)) @ model.recover(votes[:20]).reshape(20, -1)
    np.testing.assert_allclose(model.recover(votes).reshape(60, -1), one_hot(votes, 5) @ least, atol=1e-8)


def test_the_strategies_follow_their_definitions():
    scores, _ = noisy_scores(50)
    recovered = np.random.default_rng(0).random(scores.shape)
    ave, vote, gate = (post_process(recovered, parse(scores), post) for post in POST_STRATEGIES)
    np.testing.assert_allclose(ave, recovered.mean(axis=1))
    np.testing.assert_array_equal(vote.round(), np.eye(4)[recovered.argmax(axis=2)].sum(axis=1))
    unit = recovered / np.linalg.norm(recovered, axis=2, keepdims=True)
    np.testing.assert_allclose(gate, (unit * softmax(scores, axis=2)).sum(axis=1))


@pytest.mark.parametrize("post", POST_STRATEGIES)
def test_post_can_be_switched_without_a_fit(post):
    scores, _ = noisy_scores()
    switched = HCMF().fit(scores).set_params(post=post)
    np.testing.assert_array_equal(switched.transform(scores), HCMF(post=post).fit_transform(scores))


def test_balance_repairs_the_loss_on_unbalanced_classes():
    votes, truth = noisy_labels(1000, (0.715,) * 6, 20, prior=[0.5] + [0.5 / 19] * 19)
    plain, balanced = ((HCMF(balance=on).fit_predict(votes) == truth).mean() for on in (False, True))
    assert plain < 0.95
    assert balanced > 0.975


@pytest.mark.parametrize("post", POST_STRATEGIES)
@pytest.mark.parametrize("n_fitted", [10, 60, 200])
def test_a_small_fit_warns_and_labels_new_items_as_well_as_a_vote(n_fitted, post):
    votes, truth = noisy_labels(n_fitted + 2000, (0.715,) * 6, 20)
    with pytest.warns(FusionWarning, match="plain vote stands in"):
        model = HCMF(classes=range(20), post=post).fit(votes[:n_fitted])
    new, truth = votes[n_fitted:], truth[n_fitted:]
    assert (model.predict(new) == truth).mean() >= (MajorityVote().fit_predict(new) == truth).mean() - 0.006


def test_few_items_of_very_many_classes_are_labelled_by_vote_without_a_long_solve(tmp_path):
    votes, truth = noisy_labels(600, (0.8,) * 4, 400)
    with pytest.warns(FusionWarning, match="plain vote stands in"):
        HCMF().fit(votes).save(tmp_path / "model.npz")
    model = load(tmp_path / "model.npz")
    assert model.n_iter_ == 0
    assert (model.predict(votes) == truth).mean() >= (
        MajorityVote().fit_predict(votes) == truth
    ).mean() - 0.006


@small_fits
@pytest.mark.parametrize("solver", SOLVERS)
def test_a_slow_small_fit_solves_for_its_common_classes_alone(solver, monkeypatch):
    monkeypatch.setattr(hcmf, "SLOW_WORK", 0)
    common = noisy_labels(200)[0]
    votes = np.vstack([common, 4 + noisy_labels(40, n_classes=30)[0]])
    recovered = HCMF(solver=solver).fit(votes).recover(votes)
    np.testing.assert_allclose(
        recovered[:200, :, :4], HCMF(solver=solver).fit(common).recover(common), atol=1e-6
    )
    assert not recovered[200:].any()


def test_a_vote_stands_in_for_a_class_that_an_ample_fit_hardly_saw():
    votes = np.vstack([noisy_labels(400, (0.9,) * 5, 3)[0], [[3] * 5]])
    with pytest.warns(FusionWarning, match="fewer than 3 items of 3"):
        model = HCMF(post="ave").fit(votes)
    assert model.predict([[3, 3, 3, 3, 0]]).tolist() == [3]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "votes", [noisy_labels(500, (0.7,) * 6, 20)[0], sparse_crowd()[0]], ids=["25", "crowd"]
)
def test_with_ample_items_no_vote_stands_in(votes):
    model = HCMF(post="ave", missing=-1).fit(votes)
    contested = parse(votes, missing=-1).unanimous() < 0
    expected = model.recover(votes).mean(axis=1)
    np.testing.assert_allclose(model.transform(votes)[contested], expected[contested], atol=1e-5)


def perfect_agreement(n_classes, n_models):
    return np.tile(np.arange(n_classes), 20)[:, None].repeat(n_models, axis=1)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("n_classes", "rank"), [(4, None), (4, 2), (80, None), (80, 7)])
def test_equal_singular_values_favour_no_class(n_classes, rank, solver):
    votes = perfect_agreement(n_classes, 3)
    model = HCMF(rank=rank, solver=solver, post="ave").fit(votes)
    np.testing.assert_allclose(
        model.recover(votes).reshape(len(votes), -1), one_hot(votes, n_classes), atol=1e-8
    )
    assert model.predict([[1, 3, 3], [2, 2, 0]]).tolist() == [3, 2]


@small_fits
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("n", "n_models", "n_classes"), [(6, 2, 3), (40, 2, 2), (60, 4, 3), (30, 9, 20), (400, 6, 14)]
)
def test_scores_follow_item_order_model_order_and_class_names(n, n_models, n_classes, solver):
    # Every iteration must have the symmetry, so the slow solver need not take them all.
    options = {"solver": solver, "classes": range(n_classes), "max_iter": 200 if solver == "gram" else 3}
    for seed in range(3):
        rng = np.random.default_rng(seed)
        votes, _ = noisy_labels(n + 100, (0.65,) * n_models, n_classes, seed)
        votes[:, -1] = votes[:, 0] if seed == 2 else votes[:, -1]
        names, models = rng.permutation(n_classes), rng.permutation(n_models)
        renamed = names[votes][:, models]
        first = HCMF(**options).fit(votes[:n])
        second = HCMF(**options).fit(renamed[rng.permutation(n)])
        for post in POST_STRATEGIES:
            expected = first.set_params(post=post).transform(votes)
            found = second.set_params(post=post).transform(renamed)[:, names]
            np.testing.assert_allclose(found, expected, atol=1e-9 if solver == "gram" else 1e-6)


@pytest.mark.parametrize("post", POST_STRATEGIES)
def test_a_label_depends_on_neither_the_batch_nor_the_run(post):
    scores, _ = noisy_scores(400, (2.0,) * 6, 14)
    model = HCMF(post=post).fit(scores)
    np.testing.assert_array_equal(model.recover(scores), HCMF(post=post).fit(scores).recover(scores))
    alone = [model.predict(scores[item : item + 1])[0] for item in range(60)]
    np.testing.assert_array_equal(alone, model.predict(scores)[:60])


def test_stopping_at_max_iter_warns():
    with pytest.warns(ConvergenceWarning, match="3 rounds"):
        assert HCMF(max_iter=3).fit(noisy_labels()[0]).n_iter_ == 3


@pytest.mark.parametrize(
    "option",
    [{"rank": 0}, {"loss": "l1"}, {"mu": 0}, {"rho": 0.5}, {"tol": -1}, {"post": "gait"}, {"balance": "no"}],
    ids=str,
)
def test_a_bad_option_is_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        HCMF(**option).fit(noisy_labels()[0])


def test_a_problem_that_would_take_hours_is_refused():
    with pytest.raises(InputError, match="at most 10,000"):
        HCMF().fit(np.arange(4000)[:, None].repeat(3, axis=1))
