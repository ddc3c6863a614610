"""Multiple kernel learning with one linear kernel for each view, through LIBLINEAR.

For each class against the rest, over weights w and view weights d on the simplex, minimise

    sum_m |w_m|^2 / (2 d_m) + cost * sum_i max(0, 1 - y_i sum_m w_m . x_im)

by turns: an SVM on the blocks scaled by sqrt(d_m), then d_m = |w_m| / sum_k |w_k|.
This is the MKL baseline of Dong et al. (2019), whose code squares those norms.
"""

from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed, parallel_config
from scipy import linalg
from threadpoolctl import threadpool_limits

from latefusion.arrays import Array, Floats, Ints
from latefusion.methods.common.option_checks import check_choice, check_count, check_number
from latefusion.pipeline.classifiers.liblinear import Rows, train_hinge
from latefusion.pipeline.classifiers.svm import with_absent_classes
from latefusion.pipeline.fusion.features.blocks import check_blocks

NORM_POWERS = {"exact": 1, "squared": 2}
WEIGHT_TOLERANCE = 1e-3  # on the length of the change in d
MARGIN_TOLERANCE = 0.01
FIRST_ITEMS = 64  # of each sign, in the first working set
NEAR_MARGIN = 1.1  # items this close join the working set along with those that violate it
KERNEL_JITTER = 1e-10


@dataclass(frozen=True)
class Solution:
    weights: Floats  # (D,) for the concatenated blocks, unscaled
    view_weights: Floats  # (M,) the d that gave them
    n_solves: int


def fuse_features(
    train_blocks: list[Array],
    labels: Ints,
    test_blocks: list[Array],
    n_classes: int,
    *,
    threads: int = 1,
    cost: float = 1.0,
    update: str = "exact",
    max_solves: int = 99,
) -> Floats:
    """Decision values (n_test, C), the same for any `threads`. Each class has its own view weights."""
    check_blocks(train_blocks, labels, test_blocks, n_classes)
    check_count("threads", threads)
    check_number("cost", cost, above=0)
    check_choice("update", update, NORM_POWERS)
    check_count("max_solves", max_solves)
    features = np.hstack(train_blocks, dtype=np.float64)
    widths = [block.shape[1] for block in train_blocks]
    classes = np.unique(labels)
    # Processes, because threads would have to take turns at the one rand().
    with threadpool_limits(1), parallel_config("loky", inner_max_num_threads=1):
        solutions = Parallel(min(threads, len(classes)))(
            delayed(solve)(features, widths, np.where(labels == label, 1, -1), cost, update, max_solves)
            for label in classes
        )
        scores = np.hstack(test_blocks) @ np.column_stack([solution.weights for solution in solutions])
    return with_absent_classes(scores, classes, n_classes)


def solve(
    features: Floats, widths: list[int], signs: Ints, cost: float, update: str, max_solves: int
) -> Solution:
    """One binary problem. `features` holds the blocks side by side, and `signs` is +1 or -1."""
    starts = np.cumsum([0, *widths[:-1]])
    working_set = _WorkingSet(features, widths, signs, cost)
    view_weights = np.full(len(widths), 1 / len(widths))
    n_solves = 0
    while True:
        weights = working_set.fit_svm(view_weights)
        n_solves += 1
        norms = np.sqrt(np.add.reduceat(weights**2, starts)) ** NORM_POWERS[update]
        updated = norms / norms.sum() if norms.any() else view_weights
        if n_solves == max_solves or np.linalg.norm(updated - view_weights) < WEIGHT_TOLERANCE:
            return Solution(weights, view_weights, n_solves)
        view_weights = updated


class _WorkingSet:
    """SVMs on all items, found by fitting only those near the margin.

    An item beyond the margin does not move the optimum, and few cross it when the view weights change.
    LIBLINEAR's dual solver takes no starting point, so the set kept between fits is the warm start.
    """

    def __init__(self, features: Floats, widths: list[int], signs: Ints, cost: float) -> None:
        self.features, self.widths, self.signs, self.cost = features, widths, signs, cost
        self.members = np.zeros(len(signs), bool)
        for sign in np.unique(signs):
            alike = np.flatnonzero(signs == sign)
            self.members[alike[:: max(1, len(alike) // FIRST_ITEMS)]] = True
        self._gather()

    def fit_svm(self, view_weights: Floats) -> Floats:
        while True:
            weights = self._fit_members(view_weights)
            margins = np.where(self.members, np.inf, self.signs * (self.features @ weights))
            if margins.min() >= 1 - MARGIN_TOLERANCE:
                return weights
            worst = np.argsort(margins, kind="stable")[: self.members.sum() // 2 + 1]
            self.members[worst[margins[worst] < NEAR_MARGIN]] = True
            self._gather()

    def _gather(self) -> None:
        self.rows = self.features[self.members]
        self.kernels = None
        if len(self.rows) < self.rows.shape[1]:
            blocks = np.split(self.rows, np.cumsum(self.widths[:-1]), axis=1)
            self.kernels = np.stack([block @ block.T for block in blocks])

    def _fit_members(self, view_weights: Floats) -> Floats:
        signs, by_column = self.signs[self.members], np.repeat(view_weights, self.widths)
        if self.kernels is None:
            scale = np.sqrt(by_column)
            return scale * train_hinge(Rows(self.rows * scale), signs, self.cost, MARGIN_TOLERANCE)
        # The dual solver sees only inner products, and the kernel's triangular factor has the same ones
        # in far fewer numbers than the features.
        kernel = np.tensordot(view_weights, self.kernels, 1)
        kernel[np.diag_indices_from(kernel)] += KERNEL_JITTER * (kernel.max() or 1)
        factor = np.linalg.cholesky(kernel)
        rotated = train_hinge(Rows(factor), signs, self.cost, MARGIN_TOLERANCE)
        return by_column * (linalg.solve_triangular(factor.T, rotated) @ self.rows)
