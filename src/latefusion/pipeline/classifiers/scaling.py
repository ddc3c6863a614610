"""From a view's stored values to what its classifier sees. Every statistic comes from training items."""

from collections.abc import Callable

import numpy as np

from latefusion.arrays import Array, Bools, Floats, Ints
from latefusion.errors import InputError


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
    to_train = distances[:, train]
    width = float(to_train[train].mean(dtype=np.float64))
    if not width:
        raise InputError("The distances between training items are all zero. Leave the view out.")
    return np.exp(-to_train / width)


# The kinds "cnn" and "logits" stay as they are, as in the HCMF paper.
SCALINGS: dict[str, Callable[[Floats, Ints], Floats]] = {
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
    for row, column in np.argwhere(~np.isfinite(values)):  # LIBLINEAR would give NaN weights, and no error
        raise InputError(
            f"The features hold {values[row, column]} at row {row}, column {column} (counted from 0). "
            "Fill in that value, or leave the item out."
        )
    scaled = SCALINGS[kind](values, train) if kind in SCALINGS else values
    return scaled if present.all() else scaled * present[:, None]


def _filled(values: Floats, train: Ints) -> Floats:
    """An empty cell takes its column's mean over the training items."""
    empty = np.isnan(values)
    if not empty.any():
        return values
    means = np.nansum(values[train], axis=0, dtype=np.float64) / np.maximum((~empty[train]).sum(axis=0), 1)
    return np.where(empty, means.astype(values.dtype), values)
