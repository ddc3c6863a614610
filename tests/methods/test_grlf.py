import re
from pathlib import Path

import numpy as np
import pytest
from literal_rlf import graph_optimum
from scipy.spatial.distance import cdist
from simulate import noisy_scores
from sklearn.metrics.pairwise import additive_chi2_kernel

from latefusion import GRLF, RLF, InputError
from latefusion.methods.common.rank_scores import mean_average_precision
from latefusion.solvers.rlf import neighbours


def clustered(n=120, seed=0):
    """Weak scores, the (n, C) truth, and two views in which the classes cluster."""
    scores, truth = noisy_scores(n, (0.8,) * 3, 3, seed)
    rng = np.random.default_rng(seed)
    views = [4 * np.eye(3, width)[truth] + rng.standard_normal((n, width)) for width in (3, 5)]
    return scores, np.eye(3, dtype=bool)[truth], views


def squared(view):
    return cdist(view, view, "sqeuclidean")


def dense_laplacian(distances):
    n = len(distances)
    near = np.zeros((n, n), bool)
    np.put_along_axis(near, distances.argsort(axis=1)[:, 1:7], True, axis=1)
    weights = (near | near.T) * np.exp(-distances / distances[~np.eye(n, dtype=bool)].mean())
    normalised = weights / np.sqrt(np.outer(weights.sum(axis=1), weights.sum(axis=1)))
    return np.diag(normalised.sum(axis=1)) - normalised


@pytest.mark.parametrize("anchors", [None, 24])
def test_without_gamma_it_is_rlf(anchors):
    scores, _, views = clustered()
    plain = RLF(anchors=anchors).fit_transform(scores)
    np.testing.assert_array_equal(GRLF(gamma=0, anchors=anchors).fit_transform(scores, features=views), plain)
    nearly = GRLF(gamma=1e-9, anchors=anchors).fit_transform(scores, features=views)
    np.testing.assert_allclose(nearly, plain, atol=2e-3)


@pytest.mark.parametrize("gamma", [0.02, 0.2])
def test_it_reaches_the_optimum_that_sylvester_steps_reach(gamma):
    scores, _, views = clustered(24)
    scores = scores[:, :, 0]
    best = graph_optimum(scores, 0.1, gamma, sum(dense_laplacian(squared(view)) for view in views)).mean(
        axis=1
    )
    slow = GRLF(lam=0.1, gamma=gamma, rho=1.01, tol=1e-6, max_iter=5000)
    np.testing.assert_allclose(slow.fit_transform(scores, features=views)[:, 1], best, atol=3e-3)
    np.testing.assert_allclose(
        GRLF(lam=0.1, gamma=gamma).fit_transform(scores, features=views)[:, 1], best, atol=0.04
    )


@pytest.mark.parametrize("anchors", [None, 32])
def test_a_graph_that_follows_the_classes_helps(anchors):
    scores, relevant, views = clustered(200)
    smoothed = GRLF(gamma=10, scale="relative", anchors=anchors).fit_transform(scores, features=views)
    plain = RLF(anchors=anchors).fit_transform(scores)
    assert mean_average_precision(relevant, smoothed) > mean_average_precision(relevant, plain) + 0.1


def test_tuning_turns_a_graph_up_only_if_it_helps():
    scores, relevant, views = clustered()
    model = GRLF(gamma=(0, 10), scale="relative")
    assert model.tune(scores, relevant, features=views) == {"gamma": 10}
    assert model.tune(scores, relevant, distances=[squared(view[::-1]) for view in views]) == {"gamma": 0}


def test_the_manuals_example_ranks_better_than_rlf():
    page = (Path(__file__).parents[2] / "docs/methods.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.S)
    names = dict(
        zip(("validation_scores", "validation_labels", "validation_views"), clustered(60, 1), strict=True)
    )
    scores, relevant, views = clustered(60)
    names |= {"scores": scores, "views": views}
    exec(example, names)
    plain = RLF().fit_transform(scores)
    assert mean_average_precision(relevant, names["ranking"]) > mean_average_precision(relevant, plain) + 0.1


def test_tuning_on_a_sample_keeps_the_views_in_step():
    scores, relevant, views = clustered(1300)
    model = GRLF(gamma=(0, 10), scale="relative", anchors=16)
    assert model.tune(scores, relevant, features=views[:1], distances=[squared(views[1])]) == {"gamma": 10}


def test_graphs_built_in_blocks_equal_the_dense_ones(monkeypatch):
    monkeypatch.setattr(neighbours, "BLOCK_CELLS", 1)
    monkeypatch.setattr(neighbours, "ONE_BLOCK_ITEMS", 0)
    signed = clustered()[2][1]
    expected = dense_laplacian(squared(signed))
    np.testing.assert_allclose(neighbours.laplacian_from_distances(squared(signed)).toarray(), expected)
    np.testing.assert_allclose(neighbours.laplacian_from_features(signed).toarray(), expected, atol=1e-6)
    histograms = np.maximum(signed, 0) + np.eye(5)[0]
    expected = dense_laplacian(-additive_chi2_kernel(histograms))
    np.testing.assert_allclose(neighbours.laplacian_from_features(histograms).toarray(), expected, atol=0.03)


def test_neighbours_among_many_items_equal_the_dense_ones():
    signed = clustered(611)[2][1] + 1e4 * np.array([1, -1, 0, 0, 0])  # far from the origin
    expected = dense_laplacian(squared(signed))
    np.testing.assert_allclose(neighbours.laplacian_from_distances(squared(signed)).toarray(), expected)
    np.testing.assert_allclose(neighbours.laplacian_from_features(signed).toarray(), expected, atol=1e-6)


@pytest.mark.parametrize("anchors", [None, 24])
def test_item_order_is_irrelevant_even_with_tied_distances(anchors):
    scores, _, views = clustered()
    views = [np.round(views[0]), np.abs(np.round(views[1]))]
    items = np.random.default_rng(0).permutation(len(scores))
    model = GRLF(anchors=anchors)
    expected = model.fit_transform(scores, features=views)[items]
    shuffled = model.fit_transform(scores[items, ::-1], features=[view[items] for view in views[::-1]])
    np.testing.assert_allclose(shuffled, expected, atol=1e-5)


def test_an_item_that_a_view_lacks_has_no_neighbours_there():
    scores, relevant, (whole, partial) = clustered()
    present = np.arange(120) % 3 > 0
    expected = dense_laplacian(squared(whole))
    expected[np.ix_(present, present)] += dense_laplacian(squared(partial[present]))
    partial[~present], scores[~present, 1] = np.nan, np.nan
    for views in ([whole, partial, partial * np.nan], []), ([whole], [squared(partial)]):
        np.testing.assert_allclose(neighbours.smoothing_over(*views).matrix.toarray(), expected, atol=1e-6)
    smoothed = GRLF(gamma=10, scale="relative").fit_transform(
        scores, features=[whole], distances=[squared(partial)]
    )
    assert (
        mean_average_precision(relevant, smoothed)
        > mean_average_precision(relevant, RLF().fit_transform(scores)) + 0.1
    )


@pytest.mark.parametrize("n", [1, 2, 5, 40])
def test_few_items_and_a_constant_view(n):
    scores = clustered(n)[0]
    assert np.isfinite(GRLF().fit_transform(scores, features=[np.ones((n, 2))])).all()


@pytest.mark.parametrize(
    ("views", "message"),
    [
        ({}, "needs each view's neighbours"),
        ({"features": np.ones((9, 2))}, "list with one array"),
        ({"features": [np.ones((8, 2))]}, r"features\[0\] has shape"),
        ({"features": [np.ones((9, 2)), np.full((9, 2), np.inf)]}, r"features\[1\] holds infinity"),
        ({"distances": [np.where(np.eye(9), 0, np.nan)]}, "NaN between items"),
        ({"features": [[["a"]] * 9]}, "numbers"),
        ({"distances": [np.ones((9, 2))]}, r"\(9, 9\)"),
        ({"distances": [np.eye(9) + 0.1]}, "For a kernel"),
    ],
)
def test_bad_views_are_named(views, message):
    with pytest.raises(InputError, match=message):
        GRLF().fit(clustered(9)[0], **views)
