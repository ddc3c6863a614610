"""A classifier reconstructed from Joint Bayesian verification (Chen et al., ECCV 2012).

A feature is a class part plus noise, x = u + e, with u ~ N(0, Su) and e ~ N(0, Sw). A pair scores twice
the log-likelihood ratio of "same class" to "different classes". Dong et al. (2019) publish no rule for
choosing among classes; ours pairs an item with each class mean, and sums the scores over the views.
"""

import numpy as np
from scipy import linalg
from threadpoolctl import threadpool_limits

from latefusion.arrays import Array, Floats, Ints
from latefusion.pipeline.classifiers.view_scores import with_absent_classes

RIDGE = 1e-3  # added to Sw, as a share of the features' mean variance
TOLERANCE = 1e-5
MAX_ROUNDS = 500


def fuse_features(
    train_blocks: list[Array], labels: Ints, test_blocks: list[Array], n_classes: int, *, threads: int = 1
) -> Floats:
    """Summed pair scores (n_test, C). Each view has its own model, so their widths may differ."""
    classes, positions = np.unique(labels, return_inverse=True)
    with threadpool_limits(threads):
        by_view = [
            class_scores(root_shares(train), positions, root_shares(test))
            for train, test in zip(train_blocks, test_blocks, strict=True)
        ]
    return with_absent_classes(np.sum(by_view, axis=0), classes, n_classes)


def root_shares(features: Array) -> Floats:
    """The authors' preparation: square roots, each row scaled to sum to one. Signs are kept."""
    roots = np.sqrt(np.abs(features, dtype=np.float64))
    totals = roots.sum(axis=1, keepdims=True)
    return np.sign(features, dtype=np.float64) * roots / np.where(totals > 0, totals, 1)


def class_scores(train: Floats, labels: Ints, test: Floats) -> Floats:
    """Each test item's pair score with each class mean. Every class from 0 to the largest has an item."""
    centre = train.mean(axis=0)
    counts = np.bincount(labels)
    means = np.stack([train[labels == label].mean(axis=0) for label in range(len(counts))])
    residuals = train - means[labels]
    scatter = residuals.T @ residuals / len(train)
    scatter[np.diag_indices_from(scatter)] += RIDGE * (train.var(axis=0).mean() or 1)
    # Once the scatter is white, Su and every change to Sw lie in the span of the class means, and the
    # pair score is zero across it. So the rounds work on matrices of C x C, whatever the width.
    factor = np.linalg.cholesky(scatter)
    span, _ = np.linalg.qr(linalg.solve_triangular(factor, (means - centre).T, lower=True))
    projection = linalg.solve_triangular(factor.T, span)
    means = (means - centre) @ projection
    return _pair_scores((test - centre) @ projection, means, *_covariances(means, counts))


def _covariances(means: Floats, counts: Ints) -> tuple[Floats, Floats]:
    """Su and Sw, where the scatter about the class means is the identity."""
    scatter = np.eye(means.shape[1])
    between, within = _covariance(means), scatter
    for _ in range(MAX_ROUNDS):
        ratios, axes = linalg.eigh(between, within)
        evidence = counts[:, None] * np.maximum(ratios, 0)
        class_parts = (means @ axes * evidence / (evidence + 1)) @ (within @ axes).T
        previous = within
        between, within = _covariance(class_parts), scatter + _covariance(means - class_parts, counts)
        if np.linalg.norm(within - previous, 2) < TOLERANCE * np.linalg.norm(within, 2):
            break
    return between, within


def _covariance(rows: Floats, counts: Ints | None = None) -> Floats:
    return np.atleast_2d(np.cov(rows.T, fweights=counts, bias=True))


def _pair_scores(first: Floats, second: Floats, between: Floats, within: Floats) -> Floats:
    """x'Ax + z'Az - 2 x'Gz for rows x of `first` and z of `second`, on axes that make A and G diagonal."""
    ratios, axes = linalg.eigh(between, within)
    ratios = np.maximum(ratios, 0)
    cross = -ratios / (2 * ratios + 1)
    own = 1 / (ratios + 1) - 1 - cross
    first, second = first @ axes, second @ axes
    return (first**2 @ own)[:, None] + second**2 @ own - 2 * (first * cross) @ second.T
