"""A hinge-loss SVM without bias that starts from an earlier answer, as MKL's many similar SVMs can.

With Q[i, j] = y_i y_j x_i . x_j, the dual problem is

    minimise  alpha' Q alpha / 2 - sum(alpha),  0 <= alpha <= cost.

Each round adds |alpha - centre|^2 / (2 reach) about the last answer, which makes the problem strictly
convex. Its answer satisfies alpha = clip(centre + reach (1 - Q alpha), 0, cost), and Newton's method finds
that in a few steps once it knows which items lie between the bounds.
"""

import warnings

import numpy as np
from scipy import linalg, optimize

from latefusion.arrays import Bools, Floats

FIRST_REACH = 100  # over the mean of Q's diagonal
REACH_GROWTH = 4
MAX_ROUNDS = 15  # with a longer reach, rounding could make a Newton system indefinite
MAX_STEPS = 200


class KernelProducts:
    """Q itself, for fewer items than features."""

    def __init__(self, kernel: Floats) -> None:
        self.kernel, self.mean_diagonal = kernel, float(kernel.diagonal().mean())

    def times(self, vector: Floats) -> Floats:
        return self.kernel @ vector

    def solve(self, items: Bools, ridge: float, image: Floats) -> Floats:
        """The z with (Q[items, items] + ridge I) z = image."""
        return _ridge_solve(self.kernel[items].compress(items, axis=1), ridge, image)


class RowProducts:
    """Q as Z Z', where Z has the rows y_i x_i, for more items than features."""

    def __init__(self, rows: Floats) -> None:
        self.rows, self.mean_diagonal = rows, float(np.vdot(rows, rows)) / len(rows)

    def times(self, vector: Floats) -> Floats:
        return self.rows @ (vector @ self.rows)

    def solve(self, items: Bools, ridge: float, image: Floats) -> Floats:
        rows = self.rows[items]
        if len(rows) <= rows.shape[1]:
            return _ridge_solve(rows @ rows.T, ridge, image)
        return (image - rows @ _ridge_solve(rows.T @ rows, ridge, image @ rows)) / ridge


Products = KernelProducts | RowProducts


def solve_dual(products: Products, cost: float, start: Floats, tol: float) -> Floats:
    """An alpha at which every item's margin is within `tol` of what the optimum requires of it."""
    reach, alpha = FIRST_REACH / (products.mean_diagonal or 1), start
    for _ in range(MAX_ROUNDS):
        centre, alpha = alpha, _proximal_point(products, cost, alpha, reach)
        if np.abs(alpha - centre).max() <= tol * reach:
            return alpha
        reach *= REACH_GROWTH
    message = "One of MKL's SVMs stopped short of its optimum. Scale the features down, or lower cost."
    warnings.warn(message, RuntimeWarning, stacklevel=2)
    return alpha


def _proximal_point(products: Products, cost: float, centre: Floats, reach: float) -> Floats:
    def newton_point(low: Bools, high: Bools) -> Floats:
        point, free = cost * high.astype(float), ~(low | high)
        if free.any():
            image = 1 + centre / reach - (products.times(point) if high.any() else 0)
            point[free] = products.solve(free, 1 / reach, image[free])
        return point

    low, high = centre <= 0, centre >= cost
    alpha = newton_point(low, high)
    margins, whole_step = products.times(alpha), True
    for _ in range(MAX_STEPS):
        wanted = centre + reach * (1 - margins)
        if whole_step and np.array_equal(low, wanted <= 0) and np.array_equal(high, wanted >= cost):
            break
        low, high = wanted <= 0, wanted >= cost
        direction = newton_point(low, high) - alpha
        change = products.times(direction)
        step = _best_step(alpha, direction, change, wanted, reach, cost)
        alpha, margins, whole_step = alpha + step * direction, margins + step * change, step == 1
        if step * np.abs(change).max() < 1e-12:  # an item lies exactly on a bound
            break
    return alpha.clip(0, cost)


def _best_step(
    alpha: Floats, direction: Floats, change: Floats, wanted: Floats, reach: float, cost: float
) -> float:
    """The step in [0, 1] that lowers the primal objective most. Its slope rises, in linear pieces."""
    linear, curvature, shift = alpha @ change, direction @ change, reach * change

    def slope(step: float) -> float:
        return float(linear + step * curvature - (wanted - step * shift).clip(0, cost) @ change)

    return optimize.brentq(slope, 0, 1, rtol=1e-3) if slope(0) < 0 < slope(1) - 1e-9 * curvature else 1.0


def _ridge_solve(matrix: Floats, ridge: float, image: Floats) -> Floats:
    """`matrix` is symmetric, and is overwritten."""
    matrix.flat[:: len(matrix) + 1] += ridge
    factor = linalg.cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return linalg.cho_solve(factor, image, check_finite=False)
