"""Logistic regression that corrects given logits, by as much as the true labels justify."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from latefusion.arrays import Floats, Ints
from latefusion.solvers.auto.confusion import normalise

MAX_ITER = 1000
MOST_MIXING_CELLS = 50_000


@dataclass(frozen=True)
class Term:
    """Coefficients that add to the logits linearly: einsum subscripts over item, model and classes c, d."""

    reads: str
    axes: str
    least_variance: float = 0.0  # of the normal prior, summed over the coefficients

    @property
    def is_dense(self) -> bool:
        return "d" in self.axes

    def inputs(self, logits: Floats, features: Floats) -> Floats:
        if self.reads == "i":
            return np.ones(len(logits))
        return logits if self.reads == "ic" else features

    def apply(self, coefficients: Floats, inputs: Floats) -> Floats:
        return np.einsum(f"{self.reads},{self.axes}->ic", inputs, coefficients, optimize=self.is_dense)

    def gather(self, per_logit: Floats, inputs: Floats) -> Floats:
        """The transpose of `apply`."""
        return np.einsum(f"{self.reads},ic->{self.axes}", inputs, per_logit, optimize=self.is_dense)


# From coarse to fine. A term's prior widens only as far as the errors that the earlier ones leave call for.
TERMS = {
    "sharpness": Term("ic", "", 0.1),
    "model": Term("imc", "m", 0.3),
    "class": Term("i", "c"),
    "model_class": Term("imc", "mc"),
    "mixing": Term("imd", "mdc"),
}


def corrected(logits: Floats, features: Floats, coefficients: dict[str, Floats]) -> Floats:
    """New logits (n, C) from the given ones and `features` (n, m, C)."""
    result = logits.copy()
    for name, values in coefficients.items():
        result += TERMS[name].apply(values, TERMS[name].inputs(logits, features))
    return result


def fit_corrections(logits: Floats, features: Floats, truth: Ints) -> tuple[dict[str, Floats], int, bool]:
    """The most probable coefficients, the L-BFGS steps taken, and whether the last search converged."""
    variances: dict[str, float] = {}
    coefficients: dict[str, Floats] = {}
    n_iter, converged = 0, True
    _, n_models, n_classes = features.shape
    for name, term in TERMS.items():
        if term.is_dense and n_models * n_classes**2 > MOST_MIXING_CELLS:
            continue
        chances = corrected(logits, features, coefficients)
        normalise(chances)
        if variance := _prior_variance(term, term.inputs(logits, features), chances, truth):
            variances[name] = variance
            coefficients, steps, converged = _maximise(logits, features, truth, variances, coefficients)
            n_iter += steps
    return coefficients, n_iter, converged


def _prior_variance(term: Term, inputs: Floats, chances: Floats, truth: Ints) -> float:
    """A moment estimate of the prior variance of a term not yet fitted, less two standard errors.

    With no effect, items' gradients are independent, and their sum's square is on average their squares' sum.
    """
    residuals = -chances
    residuals[np.arange(len(truth)), truth] += 1
    squares = inputs * inputs
    by_chance = term.gather(residuals * residuals, squares)
    excess = (term.gather(residuals, inputs) ** 2 - by_chance).sum() - 2 * np.sqrt(2 * (by_chance**2).sum())
    curvature = term.gather(chances * (1 - chances), squares)
    return float(np.clip(excess / ((curvature**2).sum() + 1), term.least_variance / curvature.size, 1))


def _maximise(
    logits: Floats, features: Floats, truth: Ints, variances: dict[str, float], start: dict[str, Floats]
) -> tuple[dict[str, Floats], int, bool]:
    inputs = {name: TERMS[name].inputs(logits, features) for name in variances}
    right = np.arange(len(truth)), truth
    chances = corrected(logits, features, start)
    normalise(chances)
    # Searching in units of each coefficient's rough standard error takes far fewer steps.
    noise = chances * (1 - chances) + 0.01 / logits.shape[1]
    units = {
        name: (TERMS[name].gather(noise, inputs[name] ** 2) + 1 / variance) ** -0.5
        for name, variance in variances.items()
    }
    ends = np.cumsum([unit.size for unit in units.values()])

    def unpack(point: Floats) -> dict[str, Floats]:
        parts = zip(units.items(), np.split(point, ends[:-1]), strict=True)
        return {name: np.asarray(part.reshape(unit.shape) * unit) for (name, unit), part in parts}

    def loss(point: Floats) -> tuple[float, Floats]:
        coefficients = unpack(point)
        residuals = corrected(logits, features, coefficients)
        value = -residuals[right].sum()
        value += normalise(residuals).sum()
        residuals[right] -= 1
        gradient = []
        for name, values in coefficients.items():
            value += (values**2).sum() / (2 * variances[name])
            slope = TERMS[name].gather(residuals, inputs[name]) + values / variances[name]
            gradient.append(np.ravel(slope * units[name]))
        return value, np.concatenate(gradient)

    first = np.concatenate([np.ravel(start.get(name, 0) / unit) for name, unit in units.items()])
    result = minimize(loss, first, jac=True, method="L-BFGS-B", options={"maxiter": MAX_ITER, "gtol": 1e-4})
    return unpack(result.x), int(result.nit), result.nit < MAX_ITER
