"""Multiple kernel learning with one linear kernel for each view.

For each class against the rest, over weights w and view weights d on the simplex, minimise

    sum_m |w_m|^2 / (2 d_m) + cost * sum_i max(0, 1 - y_i sum_m w_m . x_im)

by turns: an SVM on the blocks scaled by sqrt(d_m), then d_m = |w_m| / sum_k |w_k|.
This is the MKL baseline of Dong et al. (2019), whose code squares those norms.

Doubling a view's features quarters what its w_m costs. So on features as they are, which is how Dong et al.
run it, the weight goes to the view with the longest rows, however weak. `normalise` removes that.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from latefusion.arrays import Array, Bools, Floats, Ints
from latefusion.errors import InputError
from latefusion.methods.common.option_checks import check_choice, check_count, check_number
from latefusion.pipeline.classifiers.view_scores import with_absent_classes
from latefusion.pipeline.fusion.features.hinge_svm import KernelProducts, RowProducts, solve_dual
from latefusion.progress import progress

NORM_POWERS = {"exact": 1, "squared": 2}
WEIGHT_TOLERANCE = 1e-3  # on the length of the change in d
MARGIN_TOLERANCE = 0.01
FIRST_ITEMS = 64  # of each sign, in the first working set
NEAR_MARGIN = 1.1  # items this close join the working set along with those that violate it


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
    normalise: bool = False,
    update: str = "exact",
    max_solves: int = 99,
) -> Floats:
    """Decision values (n_test, C), the same for any `threads`. Each class has its own view weights."""
    check_options(cost=cost, normalise=normalise, update=update, max_solves=max_solves)
    if normalise:
        train_blocks, test_blocks = map(list, zip(*map(normalised, train_blocks, test_blocks), strict=True))
    features = np.hstack(train_blocks, dtype=np.result_type(np.float32, *train_blocks))
    widths = [block.shape[1] for block in train_blocks]
    classes = np.unique(labels)

    def class_weights(label: int) -> Floats:
        return solve(features, widths, np.where(labels == label, 1, -1), cost, update, max_solves).weights

    # A threaded matrix product may sum in another order, so the threads take a class each.
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        solved = (pool.map if threads > 1 else map)(class_weights, classes)
        weights = np.column_stack(list(progress(solved, "MKL classes", len(classes))))
        by_view = np.split(weights, np.cumsum(widths[:-1]))
        scores = np.sum([block @ part for block, part in zip(test_blocks, by_view, strict=True)], axis=0)
    return with_absent_classes(scores, classes, n_classes)


def normalised(train: Array, test: Array) -> tuple[Floats, Floats]:
    """A view whose kernel is centred and has a mean diagonal of one, plus a constant for the SVM's bias."""
    seen = train[train.any(axis=1)] if train.any() else train
    centre = seen.mean(axis=0, dtype=np.float64)
    spread = np.sqrt(seen.var(axis=0, dtype=np.float64).sum()) or 1

    def scaled(block: Array) -> Floats:
        rows = np.ones((len(block), block.shape[1] + 1), np.float32)
        rows[:, :-1] = (block - centre) * (block.any(axis=1, keepdims=True) / spread)
        return rows

    return scaled(train), scaled(test)


def check_options(
    *, cost: float = 1, normalise: bool = False, update: str = "exact", max_solves: int = 1
) -> None:
    check_number("cost", cost, above=0)
    if not isinstance(normalise, bool):
        raise InputError(f"normalise must be true or false, not {normalise!r}.")
    check_choice("update", update, NORM_POWERS)
    check_count("max_solves", max_solves)


def solve(
    features: Floats, widths: list[int], signs: Ints, cost: float, update: str, max_solves: int
) -> Solution:
    """One binary problem. `features` holds the blocks side by side, and `signs` is +1 or -1."""
    working_set = _WorkingSet(features, widths, signs, cost)
    view_weights = np.full(len(widths), 1 / len(widths))

    def next_view_weights() -> tuple[Floats, bool]:
        norms = working_set.norms(view_weights) ** NORM_POWERS[update]
        updated = norms / norms.sum() if norms.any() else view_weights
        settled = bool(np.linalg.norm(updated - view_weights) < WEIGHT_TOLERANCE)
        return updated, settled or n_solves == max_solves

    n_solves = 0
    while True:
        n_solves += 1
        working_set.fit_members(view_weights)
        updated, last = next_view_weights()
        # The view weights move less and less, so all items are checked at solves 1, 2, 4, 8... and the last.
        if last or n_solves.bit_count() == 1:
            weights = working_set.fit_all(view_weights)
            updated, last = next_view_weights()
            if last:
                return Solution(weights, view_weights, n_solves)
        view_weights = updated


class _WorkingSet:
    """SVMs on all items, found by fitting only those near the margin, each time from the last answer.

    An item beyond the margin does not move the optimum, and few cross it when the view weights change.
    """

    def __init__(self, features: Floats, widths: list[int], signs: Ints, cost: float) -> None:
        self.features, self.widths, self.signs, self.cost = features, widths, signs, cost
        self.cuts = np.cumsum(widths[:-1])
        self.members: Ints = np.empty(0, np.intp)
        self.alpha: Floats = np.empty(0)
        self.rows = np.empty((0, features.shape[1]))  # y_i x_i
        self.kernels: Floats | None = np.empty((len(widths), 0, 0))  # of the rows, while they are few
        groups = [np.flatnonzero(signs == sign) for sign in np.unique(signs)]
        first = np.concatenate([alike[:: max(1, len(alike) // FIRST_ITEMS)] for alike in groups])
        self._change_members(np.empty(0, bool), first)

    def fit_members(self, view_weights: Floats) -> None:
        products = (
            RowProducts(self.rows * np.repeat(np.sqrt(view_weights), self.widths))
            if self.kernels is None
            else KernelProducts(np.tensordot(view_weights, self.kernels, 1))
        )
        self.alpha = solve_dual(products, self.cost, self.alpha, MARGIN_TOLERANCE / 10)

    def fit_all(self, view_weights: Floats) -> Floats:
        """After `fit_members`, add items and fit again until none violates the margin. Gives the weights."""
        dropped = np.zeros(len(self.signs), bool)
        while True:
            weights = np.repeat(view_weights, self.widths) * (self.alpha @ self.rows)
            margins = self.signs * (self.features @ weights.astype(self.features.dtype))
            # An item leaves only once, so that the rounds cannot go in a circle.
            kept = (margins[self.members] < NEAR_MARGIN) | dropped[self.members]
            dropped[self.members[~kept]] = True
            margins[self.members] = np.inf
            if margins.min() >= 1 - MARGIN_TOLERANCE:
                return weights
            worst = np.argsort(margins, kind="stable")[: max(kept.sum() // 2, FIRST_ITEMS)]
            self._change_members(kept, worst[margins[worst] < NEAR_MARGIN])
            self.fit_members(view_weights)

    def norms(self, view_weights: Floats) -> Floats:
        """Each view's |w_m|."""
        if self.kernels is None:
            by_view = np.split(self.alpha @ self.rows, self.cuts)
            return view_weights * [np.linalg.norm(part) for part in by_view]
        return view_weights * np.sqrt(np.maximum(self.kernels @ self.alpha @ self.alpha, 0))

    def _change_members(self, kept: Bools, added: Ints) -> None:
        n_kept = int(kept.sum())
        self.members = np.concatenate([self.members[kept], added])
        self.alpha = np.concatenate([self.alpha[kept], np.zeros(len(added))])
        self.rows = np.vstack([self.rows[kept], self.features[added] * self.signs[added, None]])
        if self.kernels is None or len(self.rows) >= self.rows.shape[1]:
            self.kernels = None
            return
        old, self.kernels = self.kernels, np.empty((len(self.widths), len(self.rows), len(self.rows)))
        blocks = np.split(self.rows, self.cuts, axis=1)
        for kernel, known, block in zip(self.kernels, old, blocks, strict=True):
            kernel[:n_kept, :n_kept] = known[kept].compress(kept, axis=1)
            kernel[n_kept:] = block[n_kept:] @ block.T
            kernel[:n_kept, n_kept:] = kernel[n_kept:, :n_kept].T
