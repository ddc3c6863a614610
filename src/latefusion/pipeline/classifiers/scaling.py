"""From a view's stored values to what its classifier sees. Every statistic comes from training items."""

from collections.abc import Callable

import numpy as np

from latefusion.arrays import Array, Bools, Floats, Ints
from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.classifiers.liblinear import check_finite


def _as_they_are(values: Floats, train: Ints) -> Floats:
    return values


def _standardised(values: Floats, train: Ints) -> Floats:
    """A typical row gets length 1: with hundreds of columns of variance 1, C = 1 would barely regularise."""
    seen = values[train]
    centre, spread = seen.mean(axis=0, dtype=np.float64), seen.std(axis=0, dtype=np.float64)
    # A column that is constant in training teaches nothing, and its spread is only rounding.
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=np.ptp(seen, axis=0) > 0)
    return ((values - centre) * scale).astype(values.dtype) / values.shape[1] ** 0.5


def _tf_idf(counts: Floats, train: Ints) -> Floats:
    from sklearn.feature_extraction.text import TfidfTransformer

    counts = counts[:, counts[train].any(axis=0)]
    if not counts.size:
        raise InputError("No training item has a word. Name a column of text.")
    return TfidfTransformer(sublinear_tf=True).fit(counts[train]).transform(counts).toarray()


def _kernel_map(distances: Floats, train: Ints) -> Floats:
    """exp(-distance / mean training distance) to each training item."""
    if distances.shape[0] != distances.shape[1]:
        raise InputError(f"Distances need a row and a column for each item, not the shape {distances.shape}.")
    to_train = distances[:, train]
    width = float(to_train[train].mean(dtype=np.float64))
    if width <= 0 or distances.min() < -1e-4 * width:  # computed distances can round to just below zero
        raise InputError("Distances must not be negative or all zero. Pass distances, not similarities.")
    return np.exp(-to_train / width)


SCALINGS: dict[str, Callable[[Floats, Ints], Floats]] = {
    "cnn": _as_they_are,
    "logits": _as_they_are,
    "descriptor": _standardised,
    "embedding": _standardised,
    "precomputed": _standardised,
    "counts": _tf_idf,
    "distances": _kernel_map,
}


def present_rows(values: Array) -> Bools:
    """Which items the view has. One that it lacks is a row of NaN."""
    return np.asarray(~np.isnan(values).all(axis=1))


def prepare_features(values: Array, kind: str, train: Ints) -> Floats:
    """All n items' features, scaled by the rows `train`. An item that the view lacks gets zeros."""
    if kind not in SCALINGS:
        raise InputError(unknown_name("kind of features", kind, SCALINGS))
    if values.ndim != 2 or not values.size:
        raise InputError(f"Features must be a matrix with one row an item, not of shape {values.shape}.")
    values = values.astype(np.result_type(values.dtype, np.float32), copy=False)
    present = present_rows(values)
    train = train[present[train]]
    if not len(train):
        raise InputError("Every training item lacks this view. Fill in its column, or leave the view out.")
    if kind == "precomputed":
        values = _filled(values, train)
    elif not present.all():
        kept = present[:, None] & (present if kind == "distances" else True)
        values = np.where(kept, values, 0)
    check_finite(values)
    scaled = SCALINGS[kind](values, train)
    return scaled if present.all() else scaled * present[:, None]


def _filled(values: Floats, train: Ints) -> Floats:
    """An empty cell takes its column's mean over the training items."""
    empty = np.isnan(values)
    if not empty.any():
        return values
    means = np.nansum(values[train], axis=0, dtype=np.float64) / np.maximum((~empty[train]).sum(axis=0), 1)
    return np.where(empty, means.astype(values.dtype), values)
