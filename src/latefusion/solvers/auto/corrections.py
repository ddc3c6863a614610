"""`stacking`: a logistic regression corrects `auto`'s logits, by as much as the true labels justify."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from latefusion.arrays import Floats, Ints
from latefusion.score_rows import softmax, softmax_in_place
from latefusion.solvers.threads import numpy_threads_only

# The least variance of each term's prior, summed over its coefficients.
LEAST_VARIANCES = {
    "sharpness": 0.1,
    "model": 0.3,
    "class": 0.5,
    "model_class": 0,
    "mixing": 0.5,
    "likeness": 1,
}
MOST_COEFFICIENTS = 50_000  # of a term, or it is left out
MOST_LANDMARKS = 256
MOST_LANDMARK_CELLS = 4096  # models x classes
MAX_ITER = 1000

# A term adds `design @ coefficients` to the (n, C) logits. Its design, dense or sparse, has either a row for
# each item, and then a column of coefficients for each class, or a row for each item and class.
Designs = Mapping[str, Any]


def term_shapes(n_models: int, n_classes: int, n_landmarks: int) -> dict[str, tuple[int, ...]]:
    """The shape of the coefficients of each term that is small enough to fit."""
    fine: dict[str, tuple[int, ...]] = {
        "model_class": (n_models, n_classes),
        "mixing": (n_models, n_classes, n_classes),
    }
    if n_models * n_classes <= MOST_LANDMARK_CELLS:
        fine["likeness"] = n_landmarks, n_classes
    coarse: dict[str, tuple[int, ...]] = {"sharpness": (), "model": (n_models,), "class": (n_classes,)}
    return coarse | {name: shape for name, shape in fine.items() if np.prod(shape) <= MOST_COEFFICIENTS}


def choose_landmarks(features: Any) -> dict[str, Any]:
    """An item's likeness to some labelled ones is a Gaussian kernel, whitened as in Nystroem's method."""
    points = features.toarray() if sparse.issparse(features) else features
    distances = _squared_distances(points, points)
    reach = max(float(distances.mean()) / 2, 1e-6)
    values, vectors = np.linalg.eigh(np.exp(-distances / reach))
    return {"points": points, "reach": reach, "whitening": vectors / np.sqrt(values + 1e-2) @ vectors.T}


def build_designs(
    names: Iterable[str], logits: Floats, features: Any, landmarks: dict[str, Any]
) -> dict[str, Any]:
    """Each named term's design. `features` is (n, m x C), dense or sparse."""
    (n_items, n_classes), n_cells = logits.shape, features.shape[1]

    def by_item_and_class(cells_a_column: int) -> Any:
        entries = sparse.coo_array(features)
        places = (
            entries.row.astype(np.intp) * n_classes + entries.col % n_classes,
            entries.col // cells_a_column,
        )
        return sparse.csr_array((entries.data, places), (logits.size, n_cells // cells_a_column))

    def by_model() -> Any:
        if sparse.issparse(features):
            return by_item_and_class(n_classes)
        return features.reshape(n_items, -1, n_classes).swapaxes(1, 2).reshape(logits.size, -1)

    def likeness() -> Floats:
        kernel = np.exp(-_squared_distances(features, landmarks["points"]) / landmarks["reach"])
        # The prior's variance is divided among all the coefficients, and this gives each logit the whole.
        return kernel @ landmarks["whitening"] * np.sqrt(kernel.shape[1] * n_classes)

    builders = {
        "sharpness": lambda: logits.reshape(-1, 1),
        "model": by_model,
        "class": lambda: np.ones((n_items, 1)),
        "model_class": lambda: by_item_and_class(1),
        "mixing": lambda: features,
        "likeness": likeness,
    }
    return {name: builders[name]() for name in names}


def _squared_distances(rows: Any, points: Floats) -> Floats:
    lengths = (rows * rows).sum(axis=1)[:, None] + (points * points).sum(axis=1)
    return np.maximum(lengths - 2 * (rows @ points.T), 0)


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
