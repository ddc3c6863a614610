"""LRGeomCG: conjugate gradients on the fixed-rank manifold (Dong et al., 2019, Algorithm 3)."""

import numpy as np

from latefusion.arrays import Floats
from latefusion.solvers.hcmf.alm import Factors
from latefusion.solvers.hcmf.fixed_rank import Point, Tangent, project, retract, transport

MAX_STEPS = 100
MAX_HALVINGS = 20
ARMIJO_SLOPE = 1e-4


def nearest_point(target: Floats, start: Point, tol: float) -> Point:
    """Minimise |target - X|^2 / 2 from `start`, until the gradient is within `tol` times |target|."""
    small = tol**2 * np.vdot(target, target)
    point = start
    times_right: Floats = target @ start.right
    gradient = _gradient(target, point, times_right)
    direction = gradient * -1
    for _ in range(MAX_STEPS):
        squared_norm = gradient.inner(gradient)
        if squared_norm <= small:
            break
        found = _line_search(target, point, times_right, gradient, direction)
        if found is None:  # rounding hides any further gain
            break
        origin, (point, times_right) = point, found
        old_gradient, gradient = gradient, _gradient(target, point, times_right)
        if gradient.inner(gradient) <= small:  # spare the two transports
            break
        polak_ribiere = gradient.inner(gradient - transport(old_gradient, origin, point)) / squared_norm
        if polak_ribiere > 0:
            direction = transport(direction, origin, point) * polak_ribiere - gradient
        if polak_ribiere <= 0 or direction.inner(gradient) >= 0:
            direction = gradient * -1
    return point


class RiemannianStep:
    """ALM's rank step by LRGeomCG, each time from the previous answer."""

    def __init__(self, start: Point, tol: float) -> None:
        self.point, self.tol = start, tol

    def __call__(self, target: Floats) -> Factors:
        self.point = nearest_point(target, self.point, self.tol)
        return Factors(self.point.left, (self.point.right * self.point.values).T)


def _gradient(target: Floats, point: Point, times_right: Floats) -> Tangent:
    # X - target is projected directly. Balanced classes give equal singular values, so a formula that
    # divides by their gaps would fail.
    return project(
        point, point.left * point.values - times_right, point.right * point.values - (point.left.T @ target).T
    )


def _cost(point: Point, times_right: Floats) -> float:
    """|target - X|^2 / 2, less the constant |target|^2 / 2."""
    return float(point.values @ (point.values / 2 - np.einsum("ip,ip->p", point.left, times_right)))


def _line_search(
    target: Floats, point: Point, times_right: Floats, gradient: Tangent, direction: Tangent
) -> tuple[Point, Floats] | None:
    """Armijo backtracking from the exact minimum along the tangent line. Gives the point and target V."""
    cost, slope = _cost(point, times_right), gradient.inner(direction)
    step = -slope / direction.inner(direction)
    for _ in range(MAX_HALVINGS):
        trial = retract(point, direction * step)
        trial_times_right = target @ trial.right
        if _cost(trial, trial_times_right) <= cost + ARMIJO_SLOPE * step * slope:
            return trial, trial_times_right
        step /= 2
    return None
