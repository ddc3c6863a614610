from functools import partial

import numpy as np
import pytest
from planted_features import views
from scipy import optimize, special, stats
from sklearn.svm import LinearSVC

from latefusion import InputError
from latefusion.pipeline.fusion.features import concatenation, joint_bayesian, mkl

normalised_mkl = partial(mkl.fuse_features, normalise=True)
every_method = pytest.mark.parametrize(
    "method", [mkl.fuse_features, normalised_mkl, joint_bayesian.fuse_features, concatenation.fuse_features]
)


@every_method
@pytest.mark.parametrize("seen", [[2], [3, 1], [0, 1, 2, 3], [4, 0, 2]])
def test_planted_classes_are_found_and_absent_ones_never_predicted(method, seen):
    train, labels, test, truth = views(n_classes=len(seen))
    scores = method(train, np.take(seen, labels), test, 5)
    assert scores.shape == (len(truth), 5)
    assert np.isfinite(scores).all()
    assert set(scores.argmax(axis=1)) == set(seen)
    assert (scores.argmax(axis=1) == np.take(seen, truth)).mean() > 0.97


@every_method
def test_a_dead_view_a_blank_item_and_repeated_items_do_no_harm(method):
    train, labels, test, truth = views(widths=(40, 30), n=30, n_classes=3)
    again = np.r_[:30, :10]
    train = [*(block[again].astype(np.float32) for block in train), np.zeros((40, 3), np.float32)]
    train[0][5] = 0
    scores = method(train, labels[again], [*test, np.zeros((30, 3))], 3)
    np.testing.assert_array_equal(scores.argmax(axis=1), truth)


@every_method
def test_a_test_items_scores_do_not_depend_on_the_others(method):
    train, labels, test, _ = views(spread=3)
    alone = method(train, labels, [block[4:5] for block in test], 4)
    np.testing.assert_allclose(alone, method(train, labels, test, 4)[4:5], atol=1e-9)


@every_method
def test_items_that_lack_a_view_are_labelled_by_the_others(method):
    train, labels, test, truth = views(widths=(12, 12, 12))
    train[0][::3], test[0][::2] = 0, 0
    assert (method(train, labels, test, 4).argmax(axis=1) == truth).mean() > 0.97


def test_mkl_follows_the_longest_rows_unless_it_normalises():
    train, labels, test, truth = views(widths=(10, 200), n=60)
    noise = np.random.default_rng(1).standard_normal((2, 60, 200))
    loud = [train[0], 100 * noise[0] + 50], labels, [test[0], 100 * noise[1] + 50], 4
    quiet = [train[0], noise[0]], labels, [test[0], noise[1]], 4
    assert (mkl.fuse_features(*loud).argmax(axis=1) == truth).mean() < 0.5
    scores = normalised_mkl(*loud)
    assert (scores.argmax(axis=1) == truth).mean() > 0.97
    np.testing.assert_allclose(scores, normalised_mkl(*quiet), atol=1e-3)


def binary_problem(widths, n):
    train, labels, _, _ = views(widths, n=n, spread=4)
    train[-1] = np.random.default_rng(1).standard_normal(train[-1].shape)
    return np.hstack(train) / np.sqrt(sum(widths)) / 4, np.where(labels == 0, 1, -1)


def hinge_svm(features, signs):
    svm = LinearSVC(loss="hinge", fit_intercept=False, tol=1e-7, max_iter=10**5, random_state=0)
    return svm.fit(features, signs).coef_[0]


@pytest.mark.parametrize(("widths", "n"), [((6, 5, 4), 400), ((150, 200, 100), 300)], ids=["tall", "wide"])
@pytest.mark.parametrize(("update", "power"), [("exact", 1), ("squared", 2)])
def test_mkl_follows_the_literal_alternation_on_all_items(widths, n, update, power):
    features, signs = binary_problem(widths, n)
    updated = np.full(3, 1 / 3)
    for _ in range(3):
        view_weights = updated
        scale = np.sqrt(np.repeat(view_weights, widths))
        weights = scale * hinge_svm(features * scale, signs)
        norms = np.array([np.linalg.norm(part) ** power for part in np.split(weights, np.cumsum(widths[:2]))])
        updated = norms / norms.sum()
    solution = mkl.solve(features, list(widths), signs, 1.0, update, 3)
    assert solution.n_solves == 3
    np.testing.assert_allclose(solution.view_weights, view_weights, atol=0.01)
    np.testing.assert_allclose(features @ solution.weights, features @ weights, atol=0.03)


def test_the_exact_update_reaches_the_optimum_of_the_dual_problem():
    widths = [6, 5, 4]
    features, signs = binary_problem(widths, 40)
    blocks = np.split(features * signs[:, None], np.cumsum(widths[:2]), axis=1)
    # max sum(alpha) - t, with t at least each view's alpha'K alpha / 2.
    dual = optimize.minimize(
        lambda point: point[-1] - point[:-1].sum(),
        np.zeros(41),
        method="SLSQP",
        bounds=[(0, 1)] * 40 + [(0, None)],
        constraints={
            "type": "ineq",
            "fun": lambda point: [point[-1] - np.sum((point[:-1] @ block) ** 2) / 2 for block in blocks],
        },
    )
    solution = mkl.solve(features, widths, signs, 1.0, "exact", 99)
    norms = [np.linalg.norm(part) for part in np.split(solution.weights, np.cumsum(widths[:2]))]
    primal = sum(norms) ** 2 / 2 + np.maximum(0, 1 - signs * (features @ solution.weights)).sum()
    assert primal == pytest.approx(-dual.fun, rel=0.005)
    assert solution.n_solves < 99
    assert solution.view_weights[-1] < 0.02  # the planted view of noise


def test_mkl_is_identical_across_repeats_and_threads():
    train, labels, test, _ = views(spread=3)
    expected = mkl.fuse_features(train, labels, test, 4)
    for threads in (1, 2):
        np.testing.assert_array_equal(mkl.fuse_features(train, labels, test, 4, threads=threads), expected)


@pytest.mark.parametrize(
    "option", [{"update": "square"}, {"max_solves": 0}, {"cost": -1}, {"normalise": "no"}]
)
def test_mkl_names_a_bad_option(option):
    train, labels, test, _ = views()
    with pytest.raises(InputError, match=next(iter(option))):
        mkl.fuse_features(train, labels, test, 4, **option)


def literal_covariances(rows, labels):
    """The rounds of Joint Bayesian on matrices of full width."""
    groups = [rows[labels == label] for label in np.unique(labels)]
    ridge = joint_bayesian.RIDGE * rows.var(axis=0).mean() * np.eye(rows.shape[1])
    parts = [group.mean(axis=0) for group in groups]
    noise = [group - group.mean(axis=0) for group in groups]
    for _ in range(200):
        between, within = (
            np.cov(np.transpose(parts), bias=True),
            np.cov(np.vstack(noise).T, bias=True) + ridge,
        )
        inverse = np.linalg.inv(within)
        for index, group in enumerate(groups):
            coupling = -np.linalg.inv(len(group) * between + within) @ between @ inverse
            parts[index] = between @ (inverse + len(group) * coupling) @ group.sum(axis=0)
            noise[index] = group + within @ coupling @ group.sum(axis=0)
    return between, within


@pytest.mark.parametrize("width", [3, 9], ids=["fewer features than classes", "more"])
def test_joint_bayesian_scores_are_gaussian_likelihood_ratios(width, monkeypatch):
    monkeypatch.setattr(joint_bayesian, "TOLERANCE", 1e-12)
    (train,), labels, (test,), _ = views((width,), n=90, n_classes=5, spread=2)
    centre = train.mean(axis=0)
    between, within = literal_covariances(train - centre, labels)
    total = between + within
    same = stats.multivariate_normal(cov=np.block([[total, between], [between, total]]))
    different = stats.multivariate_normal(cov=np.kron(np.eye(2), total))
    means = [train[labels == label].mean(axis=0) - centre for label in range(5)]
    pairs = np.array([[np.r_[item, mean] for mean in means] for item in test - centre])
    constant = same.logpdf(np.zeros(2 * width)) - different.logpdf(np.zeros(2 * width))
    expected = 2 * (same.logpdf(pairs) - different.logpdf(pairs) - constant)
    np.testing.assert_allclose(joint_bayesian.class_scores(train, labels, test), expected, atol=1e-6)


def test_joint_bayesian_takes_roots_that_sum_to_one():
    prepared = joint_bayesian.root_shares(np.array([[1, 9, 0], [4, -4, 16], [0, 0, 0]]))
    np.testing.assert_allclose(prepared, [[0.25, 0.75, 0], [0.25, -0.25, 0.5], [0, 0, 0]])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_concatenation_is_the_softmax_layer_with_the_stated_objective(n_classes):
    train, labels, test, _ = views((3, 2), n=60, n_classes=n_classes, spread=3)

    def log_probabilities(parameters, blocks):
        layer = parameters.reshape(6, n_classes)
        return special.log_softmax(np.hstack(blocks) @ layer[:-1] + layer[-1], axis=1)

    def objective(parameters):
        cross_entropy = -log_probabilities(parameters, train)[np.arange(60), labels].sum()
        return np.sum(parameters[:-n_classes] ** 2) / 2 + 0.1 * cross_entropy

    best = optimize.minimize(objective, np.zeros(6 * n_classes)).x
    probabilities = concatenation.fuse_features(train, labels, test, n_classes, cost=0.1)
    np.testing.assert_allclose(probabilities, np.exp(log_probabilities(best, test)), atol=1e-3)
