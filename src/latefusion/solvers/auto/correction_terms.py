"""The ways in which true labels may correct `auto`'s logits, from coarse to fine."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from latefusion.arrays import Floats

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
