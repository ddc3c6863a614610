"""FWOT's problem for one class against the rest, by cutting planes.

Each model m offers soft labels g[m, k] = tanh(a_k (f_m - b_k)). A choice D of one k a model gives a kernel
of rank m, and FWOT learns a mixture of all such kernels. Its dual is

    minimise over alpha on the simplex:  max_D alpha' (yy' o K_D + I / C) alpha / 2.

The maximum separates by model, so in the primal the mixture is a penalty on each model's weights:

    minimise  sum_m (sum_k |w[m, k]|)^2 / 2  +  C / 2 sum_i max(0, 1 - y_i sum w[m, k] g_i[m, k])^2.

This form fixes the margin rho at one, which only rescales w. Each round adds the most violated D's soft
labels to a working set and takes a Newton step over that set, until the duality gap closes.
"""

import numpy as np
from scipy import linalg, optimize

from latefusion.arrays import Bools, Floats, Ints

MAX_ITER = 1000
DAMPING = 1e-11  # keeps a Newton system positive definite when few items are inside the margin


def solve(signed: Floats, used: Bools, cost: float, start: Floats, tol: float) -> tuple[Floats, int, bool]:
    """The weights (m, k), the number of rounds, and whether the relative duality gap fell below `tol`.

    `signed` (m, k, n) holds y_i g_i, and only the items marked `used` count. `start` only saves time.
    """
    n_models, _, n_items = signed.shape
    table, weights = signed.reshape(-1, n_items), start.copy()
    shortfall = np.where(used, 1 - weights[weights != 0] @ signed[weights != 0], -np.inf)
    for n_iter in range(MAX_ITER):
        inside = np.flatnonzero(shortfall > 0)
        alpha, lengths = cost * np.maximum(shortfall, 0), np.abs(weights).sum(axis=1)
        few = len(inside) < n_items / 16  # only then is picking them out quicker than reading all
        near = table.take(inside, axis=1) if few else table
        pull = (near @ (alpha[inside] if few else alpha)).reshape(weights.shape)
        strongest = np.abs(pull).max(axis=1)
        primal = lengths @ lengths + alpha @ alpha / cost
        dual = alpha.sum() ** 2 / (strongest @ strongest + alpha @ alpha / cost) if len(inside) else 0
        if primal - dual <= tol * primal:
            return weights, n_iter, True

        working = weights != 0
        working[np.arange(n_models), np.abs(pull).argmax(axis=1)] = True
        models, sizes, labels = np.nonzero(working)[0], np.abs(weights[working]), signed[working]
        signs = np.where(np.where(sizes > 0, weights[working], pull[working]) < 0, -1.0, 1.0)
        direction = _newton_point(labels.take(inside, axis=1), signs, models, sizes, cost) - sizes
        change = (signs * direction) @ labels
        growth = np.bincount(models, direction, n_models).astype(float)
        step = _best_step(lengths, growth, shortfall, change, cost)
        weights[working] = signs * (sizes + step * direction)
        shortfall -= step * change
    return weights, MAX_ITER, False


def _newton_point(labels: Floats, signs: Floats, models: Ints, sizes: Floats, cost: float) -> Floats:
    """The best sizes |w| if the signs and the items inside the margin stay as they are."""
    hessian = cost * (labels @ labels.T) * np.outer(signs, signs) + (models[:, None] == models)
    damping = DAMPING * hessian.diagonal().max()
    factor = linalg.cholesky(hessian + damping * np.eye(len(sizes)), check_finite=False)
    linear = cost * signs * labels.sum(axis=1) + damping * sizes
    target = linalg.solve_triangular(factor, linear, trans="T", check_finite=False)
    return optimize.nnls(factor, target, maxiter=30 * len(sizes))[0]


def _best_step(lengths: Floats, growth: Floats, shortfall: Floats, change: Floats, cost: float) -> float:
    """The step in [0, 1] that lowers the objective most. Its slope is increasing and piecewise linear."""
    touched = (shortfall > 0) | (shortfall > change)
    shortfall, change = shortfall[touched], change[touched]

    def slope(step: float) -> float:
        return float(
            (lengths + step * growth) @ growth - cost * np.maximum(shortfall - step * change, 0) @ change
        )

    # A slope that is not negative at zero is rounding error, at a point where the full step is tiny.
    return optimize.brentq(slope, 0, 1, rtol=1e-3) if slope(0) < 0 < slope(1) else 1.0
