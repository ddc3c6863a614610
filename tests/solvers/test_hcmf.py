"""The solvers' parts against dense arithmetic."""

import numpy as np
import pytest
from simulate import noisy_labels

from latefusion.solvers.hcmf import cooccurrence, fixed_rank, gram, lrgeomcg
from latefusion.solvers.hcmf.alm import shrink_columns
from latefusion.solvers.hcmf.leading_vectors import clear_leading_vectors, orthonormal


def truncated(matrix, rank):
    u, values, vt = np.linalg.svd(matrix, full_matrices=False)
    return fixed_rank.Point(u[:, :rank], values[:rank], vt[:rank].T)


def dense_point(point):
    return point.left * point.values @ point.right.T


def dense_tangent(tangent, point):
    return (point.left @ tangent.core + tangent.left) @ point.right.T + point.left @ tangent.right.T


def dense_projection(matrix, point):
    on_left, on_right = point.left @ point.left.T, point.right @ point.right.T
    return on_left @ matrix + matrix @ on_right - on_left @ matrix @ on_right


def projected(matrix, point):
    return fixed_rank.project(point, matrix @ point.right, matrix.T @ point.left)


@pytest.fixture(params=[(12, 9, 3), (7, 20, 5), (6, 4, 1)], ids=str)
def scene(request):
    rows, columns, rank = request.param
    first, second, third, fourth = np.random.default_rng(0).standard_normal((4, rows, columns))
    return truncated(first, rank), truncated(second, rank), third, fourth


def test_projection_and_inner_product_match_dense_arithmetic(scene):
    point, _, first, second = scene
    tangent = projected(first, point)
    np.testing.assert_allclose(dense_tangent(tangent, point), dense_projection(first, point), atol=1e-12)
    expected = np.vdot(dense_projection(first, point), dense_projection(second, point))
    assert tangent.inner(projected(second, point)) == pytest.approx(expected)


def test_transport_projects_onto_the_new_tangent_space(scene):
    origin, destination, matrix, _ = scene
    moved = fixed_rank.transport(projected(matrix, origin), origin, destination)
    expected = dense_projection(dense_projection(matrix, origin), destination)
    np.testing.assert_allclose(dense_tangent(moved, destination), expected, atol=1e-12)


def test_retraction_is_the_truncated_svd_of_the_sum(scene):
    point, _, matrix, _ = scene
    rank = len(point.values)
    reached = fixed_rank.retract(point, projected(matrix, point))
    expected = truncated(dense_point(point) + dense_projection(matrix, point), rank)
    np.testing.assert_allclose(dense_point(reached), dense_point(expected), atol=1e-10)
    np.testing.assert_allclose(reached.left.T @ reached.left, np.eye(rank), atol=1e-12)


@pytest.mark.parametrize("top", [(9, 7, 5), (5, 5, 5)], ids=["distinct", "equal"])
def test_lrgeomcg_reaches_the_truncated_svd_from_a_random_start(top):
    rng = np.random.default_rng(1)
    frame = truncated(rng.standard_normal((30, 12)), 6)
    target = dense_point(frame._replace(values=np.array([*top, 2, 1, 0.5])))
    found = lrgeomcg.nearest_point(target, truncated(rng.standard_normal((30, 12)), 3), tol=1e-8)
    np.testing.assert_allclose(dense_point(found), dense_point(truncated(target, 3)), atol=1e-6)


def test_shrinkage_shortens_long_columns_and_zeroes_short_ones():
    shrunk = shrink_columns(np.array([[3.0, 0.3, 0.0], [4.0, 0.4, 0.0]]), 1.0)
    np.testing.assert_allclose(shrunk, [[2.4, 0, 0], [3.2, 0, 0]])


@pytest.mark.parametrize("n_classes", [3, 40], ids=["dense product", "sparse product"])
def test_counts_are_the_gram_matrix_of_the_one_hot_votes(n_classes):
    votes, _ = noisy_labels(60, n_classes=n_classes)
    votes[np.random.default_rng(0).random(votes.shape) < 0.2] = -1
    votes[0] = -1
    one_hot = (votes[..., None] == np.arange(n_classes)).reshape(60, -1).astype(int)
    columns = cooccurrence.used_columns(votes, n_classes)
    counts = np.zeros((len(columns), len(columns)), np.int64)
    assert cooccurrence.add_counts(counts, votes, n_classes, columns) == 59
    np.testing.assert_array_equal(columns, np.flatnonzero(one_hot.any(axis=0)))
    np.testing.assert_array_equal(counts, one_hot[:, columns].T @ one_hot[:, columns])


@pytest.mark.parametrize("rows", [4, 30], ids=["singular", "regular"])
def test_the_root_solves_as_the_pseudo_inverse_does(rows):
    rng = np.random.default_rng(2)
    data = rng.standard_normal((rows, 9))
    root = gram.GramRoot(data.T @ data)
    assert len(root.matrix) == min(rows, 9)
    np.testing.assert_allclose(root.matrix.T @ root.matrix, data.T @ data, atol=1e-10)
    image = rng.standard_normal((len(root.matrix), 2))
    np.testing.assert_allclose(root.solve(image), np.linalg.pinv(root.matrix) @ image, atol=1e-10)
    image = rng.standard_normal((rows, 2))
    np.testing.assert_allclose(root.solve_gram(data.T @ image), np.linalg.pinv(data) @ image, atol=1e-10)


def leading_projector(counts, rank, tol=5e-4):
    """From the quick start, and from a dense SVD."""
    root = gram.GramRoot(counts.astype(float)).matrix
    found = clear_leading_vectors(root.astype(np.float32), counts.astype(np.float32), rank, tol)
    expected = truncated(root, rank).left
    return None if found is None else found @ found.T, expected @ expected.T


@pytest.mark.parametrize(
    ("n_items", "accuracy", "n_classes", "prior"),
    [(3000, 0.8, 60, None), (3000, 0.99, 120, None), (600, 0.5, 60, None), (3000, 0.8, 60, "falling")],
    ids=["dense table", "sparse table", "crowded cut", "classes of unequal size"],
)
def test_the_quick_start_finds_the_leading_singular_vectors(n_items, accuracy, n_classes, prior):
    sizes = prior and 1 / np.arange(1, n_classes + 1)
    votes, _ = noisy_labels(n_items, (accuracy,) * 4, n_classes, prior=prior and sizes / sizes.sum())
    one_hot = (votes[..., None] == np.arange(n_classes)).reshape(n_items, -1).astype(float)
    np.testing.assert_allclose(*leading_projector(one_hot.T @ one_hot, n_classes), atol=2e-3)


def test_the_quick_start_declines_a_cut_between_equal_values():
    counts = np.diag(np.r_[np.full(30, 100), np.linspace(5, 20, 200)])
    assert leading_projector(counts, 25)[0] is None


@pytest.mark.parametrize("shape", [(30, 5), (10_000, 50)], ids=["small", "large"])
def test_orthonormal_columns_are_those_of_a_qr(shape):
    columns = np.random.default_rng(0).standard_normal(shape)
    expected, triangle = np.linalg.qr(columns)
    np.testing.assert_allclose(orthonormal(columns), expected * np.sign(triangle.diagonal()), atol=1e-12)
