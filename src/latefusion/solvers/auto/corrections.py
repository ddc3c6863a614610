"""Logistic regression that corrects given logits, by as much as the true labels justify."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.optimize import minimize

from latefusion.arrays import Floats, Ints
from latefusion.score_rows import softmax, softmax_in_place
from latefusion.solvers.threads import numpy_threads_only

MAX_ITER = 1000

# A term adds `design @ coefficients` to the (n, C) logits. Its design, dense or sparse, has either a row for
# each item, and then a column of coefficients for each class, or a row for each item and class.
Designs = Mapping[str, Any]


def corrected(logits: Floats, designs: Designs, coefficients: dict[str, Floats]) -> Floats:
    result = logits.copy()
    for name, values in coefficients.items():
        result += (designs[name] @ values.reshape(designs[name].shape[1], -1)).reshape(logits.shape)
    return result


def fit_corrections(
    logits: Floats, designs: Designs, least_variances: dict[str, float], truth: Ints
) -> tuple[dict[str, Floats], int, bool]:
    """The most probable coefficients, the L-BFGS steps taken, and whether the last search converged.

    The terms enter in order. Each one's normal prior has at least the given variance, summed over its
    coefficients, and widens only as far as the errors that the earlier terms leave call for.
    """
    variances: dict[str, float] = {}
    coefficients: dict[str, Floats] = {}
    n_iter, converged = 0, True
    for name, least in least_variances.items():
        chances = softmax(corrected(logits, designs, coefficients))
        if variance := _prior_variance(designs[name], least, chances, truth):
            variances[name] = variance
            coefficients, steps, converged = _maximise(logits, designs, truth, variances, coefficients)
            n_iter += steps
    return coefficients, n_iter, converged


def _gather(design: Any, per_logit: Floats) -> Floats:
    """The transpose of adding a term."""
    return design.T @ per_logit.reshape(design.shape[0], -1)


def _prior_variance(design: Any, least: float, chances: Floats, truth: Ints) -> float:
    """A moment estimate of the prior variance of a term not yet fitted, less two standard errors.

    With no effect, items' gradients are independent, and their sum's square is on average their squares' sum.
    """
    residuals = -chances
    residuals[np.arange(len(truth)), truth] += 1
    squares = design * design
    by_chance = _gather(squares, residuals * residuals)
    excess = (_gather(design, residuals) ** 2 - by_chance).sum() - 2 * np.sqrt(2 * (by_chance**2).sum())
    curvature = _gather(squares, chances * (1 - chances))
    in_use = max(int(np.count_nonzero(curvature)), 1)
    return float(np.clip(excess / ((curvature**2).sum() + 1), least / in_use, 1))


def _maximise(
    logits: Floats, designs: Designs, truth: Ints, variances: dict[str, float], start: dict[str, Floats]
) -> tuple[dict[str, Floats], int, bool]:
    right = np.arange(len(truth)), truth
    chances = softmax(corrected(logits, designs, start))
    # Searching in units of each coefficient's rough standard error takes far fewer steps.
    noise = chances * (1 - chances) + 0.01 / logits.shape[1]
    units = {
        name: (_gather(designs[name] * designs[name], noise) + 1 / variance) ** -0.5
        for name, variance in variances.items()
    }
    ends = np.cumsum([unit.size for unit in units.values()])

    def unpack(point: Floats) -> dict[str, Floats]:
        parts = zip(units.items(), np.split(point, ends[:-1]), strict=True)
        return {name: part.reshape(unit.shape) * unit for (name, unit), part in parts}

    def loss(point: Floats) -> tuple[float, Floats]:
        coefficients = unpack(point)
        residuals = corrected(logits, designs, coefficients)
        value = -residuals[right].sum()
        value += softmax_in_place(residuals).sum()
        residuals[right] -= 1
        gradient = []
        for name, values in coefficients.items():
            value += (values**2).sum() / (2 * variances[name])
            slope = _gather(designs[name], residuals) + values / variances[name]
            gradient.append(np.ravel(slope * units[name]))
        return value, np.concatenate(gradient)

    first = np.concatenate([np.ravel(start.get(name, 0) / unit) for name, unit in units.items()])
    options = {"maxiter": MAX_ITER, "gtol": 1e-4}
    with numpy_threads_only():
        result = minimize(loss, first, jac=True, method="L-BFGS-B", options=options)
    return unpack(result.x), int(result.nit), result.nit < MAX_ITER
