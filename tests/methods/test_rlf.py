import tracemalloc

import numpy as np
import pytest
from literal_rlf import order_matrices, poster_algorithm
from scipy.stats import kendalltau
from simulate import noisy_scores
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import average_precision_score

from latefusion import RLF, InputError
from latefusion.methods.common.rank_scores import average_precisions, mean_average_precision
from latefusion.solvers.rlf.pairwise import centred_ranks, compare
from latefusion.solvers.rlf.rank_fusion import Settings, Weight, fuse_order


def binary(n=40, m=5, seed=0):
    return noisy_scores(n, (1.5,) * m, 2, seed)[0][:, :, 1]


def with_ties_and_gaps(scores):
    scores = np.round(scores) + 0.5
    scores[np.random.default_rng(0).random(scores.shape) < 0.15] = np.nan
    return scores


def precision(truth, scores):
    return mean_average_precision(truth[:, None] == np.arange(scores.shape[1]), scores)


@pytest.mark.parametrize("spoil", [np.copy, with_ties_and_gaps])
@pytest.mark.parametrize("lam", [0.03, 0.1, 10.0])
def test_the_fast_form_equals_the_posters_algorithm(lam, spoil):
    scores = spoil(binary())
    fused = RLF(lam=lam, mu=1e-6, rho=1.1, tol=1e-10).fit_transform(scores)[:, 1]
    assert np.ptp(fused) > 0.5
    np.testing.assert_allclose(fused, poster_algorithm(scores, lam).mean(axis=1), atol=1e-6)


@pytest.mark.parametrize("lam", [0.01, 0.03, 0.3])
def test_the_default_schedule_and_partial_svds_nearly_reach_the_posters_objective(lam):
    scores = binary(60)
    fused = fuse_order(scores, Settings(Weight(lam, relative=False), n_anchors=60))
    scores = scores[fused.order]

    def objective(low_rank):
        return np.linalg.norm(low_rank, "nuc") + lam * np.abs(order_matrices(scores) - low_rank).sum()

    assert objective(fused.low_rank) == pytest.approx(objective(poster_algorithm(scores, lam)), rel=2e-3)
    np.testing.assert_array_equal(fused.low_rank, -fused.low_rank.T)


def test_a_large_lambda_gives_the_median_order():
    scores = binary(60)
    median = np.median(order_matrices(scores), axis=0).mean(axis=1)
    np.testing.assert_allclose(RLF(lam=5.0).fit_transform(scores)[:, 1], median, atol=2e-3)


@pytest.mark.parametrize("anchors", [None, 20])
def test_increasing_transformations_change_nothing(anchors):
    scores = noisy_scores(80, (1.0,) * 3, 3)[0]
    scores[0] = 0  # a level row is still a score for each class
    changed = np.stack(
        [np.exp(scores[:, 0]), scores[:, 1] ** 3, scores[:, 2] * [1, 50, 0.1] - [0, 7, 2]], axis=1
    )
    model = RLF(anchors=anchors)
    np.testing.assert_array_equal(model.fit_transform(changed), model.fit_transform(scores))


def test_a_planted_order_is_recovered_under_sparse_corruption():
    rng = np.random.default_rng(0)
    planted = np.arange(150) + 0.5
    scores = np.where(rng.random((150, 7)) < 0.1, rng.uniform(0, 150, (150, 7)), planted[:, None])
    assert kendalltau(planted, RLF().fit_transform(scores)[:, 1]).statistic > 0.97
    assert kendalltau(planted, RLF(lam=0.1).fit_transform(scores)[:, 1]).statistic > 0.99
    assert kendalltau(planted, centred_ranks(scores).sum(axis=1)).statistic < 0.93


@pytest.mark.parametrize("n", [2, 30, 200, 2000])
def test_one_model_keeps_its_own_order(n):
    scores = binary(n, 1)
    assert kendalltau(scores[:, 0], RLF().fit_transform(scores)[:, 1]).statistic > 0.9999


@pytest.mark.parametrize("anchors", [None, 16])
def test_the_order_of_items_models_and_classes_is_irrelevant(anchors):
    scores = np.round(noisy_scores(120, (1.0,) * 3, 3)[0] * 2)
    scores[::7, 1] = np.nan
    items, turn = np.random.default_rng(1).permutation(120), [2, 0, 1]
    model = RLF(anchors=anchors)
    expected = model.fit_transform(scores)[items][:, turn]
    np.testing.assert_array_equal(model.fit_transform(scores[items][:, turn][:, :, turn]), expected)


def test_an_anchors_column_is_the_mean_of_its_items_columns():
    scores = with_ties_and_gaps(binary(50))
    pairs = compare(centred_ranks(scores), 9, np.float64)
    starts = (np.cumsum(pairs.anchor_sizes) - pairs.anchor_sizes).astype(int)
    for value, shares in ((1, pairs.wins), (-1, pairs.losses), (0, pairs.ties)):
        whole = (order_matrices(scores) == value).mean(axis=0)
        np.testing.assert_allclose(shares, np.add.reduceat(whole, starts, axis=1) / pairs.anchor_sizes)


def test_anchors_lose_little_against_the_exact_answer():
    scores, truth = noisy_scores(700, (1.0, 1.5, 2.0), 4)
    exact, anchored = RLF(anchors=700).fit_transform(scores), RLF().fit_transform(scores)
    assert 0 < np.abs(exact - anchored).mean() < 0.04
    assert precision(truth, anchored) == pytest.approx(precision(truth, exact), abs=0.005)


def test_memory_is_linear_in_the_items():
    scores = binary(8000, 3)
    tracemalloc.start()
    RLF().fit(scores)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000**2  # a byte a pair


@pytest.mark.parametrize(
    ("shape", "anchors"), [((200_001, 1, 2), None), ((6000, 1, 2), 6000), ((6000, 1, 1000), None)]
)
def test_past_the_limits_it_refuses(shape, anchors):
    with pytest.raises(InputError, match=r"Its limit is .* Use auto or asf"):
        RLF(anchors=anchors).fit(np.broadcast_to(np.arange(shape[2], dtype=np.float32), shape))


@pytest.mark.parametrize("n", [3, 10, 500])
@pytest.mark.parametrize("m", [1, 2, 3, 40])
def test_the_default_lambda_never_gives_zero(n, m):
    unrelated = np.random.default_rng(n + m).random((n, m))
    one_each = np.eye(n, m) + 0.5  # the median order is zero from three models on
    if centred_ranks(unrelated).sum(axis=1).any():
        assert np.ptp(RLF().fit_transform(unrelated)[:, 1]) > 0.01
    if m < n:
        fused = RLF().fit_transform(one_each)[:, 1]
        assert fused[:m].min() > fused[m:].max()


@pytest.mark.parametrize("options", [{"lam": 1e-3}, {"lam": 0.9, "scale": "relative"}])
def test_a_lambda_that_gives_zero_is_an_error_with_a_cure_that_works(options):
    scores = binary()
    model = RLF(**options)
    with pytest.raises(InputError, match="all-zero answer for class 1") as error:
        model.fit(scores)
    assert not hasattr(model, "layout_")
    advised = float(str(error.value).split("about ")[1].split(",")[0])
    assert np.ptp(model.set_params(lam=advised).fit_transform(scores)) > 1


def test_the_relative_scale_starts_where_the_posters_answer_leaves_zero():
    scores = binary(30)
    unit = 1 / np.linalg.norm(order_matrices(scores).sum(axis=0), 2)
    assert not poster_algorithm(scores, 0.99 * unit).any()
    assert poster_algorithm(scores, 1.2 * unit).any()
    relative = RLF(lam=3, scale="relative").fit_transform(scores)
    np.testing.assert_allclose(relative, RLF(lam=3 * unit).fit_transform(scores), atol=1e-9)


def test_labels_keep_the_class_sizes_that_ranks_forget():
    scores, truth = noisy_scores(400, (2.0,) * 4, 3, prior=(0.85, 0.1, 0.05))
    model = RLF().fit(scores)
    assert (model.transform(scores).argmax(axis=1) == truth).mean() < 0.8
    assert (model.predict(scores) == truth).mean() > 0.96
    np.testing.assert_array_equal(model.predict_proba(scores).argmax(axis=1), model.predict(scores))


def test_each_class_is_ranked_on_its_own_so_items_may_have_many_labels():
    rng = np.random.default_rng(0)
    relevant = rng.random((100, 3)) < 0.4
    scores = 2 * relevant[:, None] + rng.standard_normal((100, 4, 3))
    fused = RLF().fit_transform(scores)
    assert mean_average_precision(relevant, fused) > 0.97
    np.testing.assert_array_equal(fused[:, 2], RLF().fit_transform(scores[:, :, 2])[:, 1])


def test_tuning_takes_the_best_of_the_grid_and_passes_over_zero_answers():
    scores, truth = noisy_scores(120, (0.3, 1.0, 2.0), 3)
    grid = [4, 1.5, 30]
    found = [precision(truth, RLF(lam=lam, scale="relative").fit_transform(scores)) for lam in grid]
    model = RLF(lam=[0.5, *grid], scale="relative")
    best = {"lam": grid[np.argmax(found)]}
    assert model.tune(scores, truth) == model.tune(scores, np.eye(3)[truth]) == best
    assert best != {"lam": grid[0]}
    extra = np.concatenate([-scores, scores])
    assert model.tune(extra, [None] * 120 + truth.tolist()) == best
    with pytest.raises(InputError, match="all-zero"):
        RLF(lam=[1e-6]).tune(scores, truth)


def test_tuning_goes_by_a_metric_that_it_is_handed():
    scores, truth = noisy_scores(60, (0.3, 1.0, 2.0), 3)
    grid = [1.5, 4, 30]
    right = [(RLF(lam=lam, scale="relative").fit_predict(scores) == truth).mean() for lam in grid]
    model = RLF(lam=grid, scale="relative")
    assert np.ptp(right) > 0
    for sign in (1, -1):
        chosen = model.tune(
            scores, truth, metric=lambda y, labels, *_, sign=sign: sign * (y == labels).mean()
        )
        assert chosen == {"lam": grid[np.argmax(sign * np.array(right))]}


def test_a_row_of_nan_is_no_vote():
    scores, truth = noisy_scores(90, (3.0,) * 3, 3)
    scores[truth == 0, 0] = np.nan  # as zeros or as lowest scores, these would count against class 0
    scores[::2, 1] = np.nan
    assert (RLF().fit_predict(scores) == truth).mean() > 0.95
    with_absent_model = np.concatenate([scores, scores[:, :1] * np.nan], axis=1)
    slow = RLF(rho=1.03, tol=1e-4)  # the optimum is the same, but not the way to it
    np.testing.assert_allclose(slow.fit_transform(with_absent_model), slow.fit_transform(scores), atol=5e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lam": [1, 2]}, "model.tune"),
        ({"lam": -1}, "lam must"),
        ({"scale": "relativ"}, "relative"),
        ({"anchors": 1}, "anchors must"),
        ({"rho": 0.5}, "rho must"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        RLF(**options).fit(binary())


def test_stopping_early_warns():
    with pytest.warns(ConvergenceWarning):
        assert RLF(max_iter=4).fit(binary()).n_iter_ == 4


def test_average_precision_equals_scikit_learns_with_ties():
    rng = np.random.default_rng(0)
    relevant, scores = rng.random((60, 4)) < 0.3, rng.integers(0, 9, (60, 4)).astype(float)
    np.testing.assert_allclose(
        average_precisions(relevant, scores), average_precision_score(relevant, scores, average=None)
    )


def test_average_precision_at_a_depth():
    relevant = np.array([[1, 0], [0, 0], [1, 0], [1, 0], [1, 0]], bool)
    found = average_precisions(relevant, -np.arange(10.0).reshape(5, 2), depth=3)
    np.testing.assert_allclose(found, [(1 + 2 / 3) / 4, np.nan])
