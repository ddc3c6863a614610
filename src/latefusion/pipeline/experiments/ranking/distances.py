"""One view's distances between all the items of a dataset."""

import numpy as np

from latefusion.arrays import Floats
from latefusion.errors import InputError
from latefusion.pipeline.store import Location, read_arrays, write_arrays
from latefusion.progress import progress

MOST_ITEMS = 20_000  # 1.6 GB a view
BLOCK_CELLS = 1 << 17


def write_distances(output: Location, *, features: Location, view: str) -> None:
    stored = read_arrays(features, "features")
    values = stored["values"]
    if len(values) > MOST_ITEMS:
        raise InputError(
            f"The ranking experiment holds the distance between every two items, so it takes at most "
            f"{MOST_ITEMS:,}, but this dataset has {len(values):,}. Run it on a part of the dataset."
        )
    if np.isnan(values).any():
        raise InputError(
            f"View {view} lacks some items or numbers, so it has no distances. Leave it out of the run."
        )
    if stored["kind"] == "distances":
        distances, metric = values, "given"
    elif values.min() >= 0:
        totals = values.sum(axis=1, keepdims=True)
        distances, metric = chi_square(values / np.where(totals > 0, totals, 1)), "chi-square"
    else:
        from sklearn.metrics import euclidean_distances  # slower to import than most views are to compare
        from sklearn.preprocessing import StandardScaler

        standardised = StandardScaler().fit_transform(values)
        distances, metric = euclidean_distances(standardised, squared=True), "squared Euclidean"
    if not distances.max() > (1e-5 if metric == "chi-square" else 0):
        raise InputError(f"View {view} puts all items at {metric} distance zero. Leave it out of the run.")
    write_arrays(output, "distances", values=distances.astype(np.float32, copy=False), metric=metric)


def chi_square(histograms: Floats) -> Floats:
    """(n, n): the sum of (a - b)^2 / (a + b), which is that of a + b - 4 / (1 / a + 1 / b)."""
    n_items, width = histograms.shape
    inverses = 1 / np.maximum(histograms, 1e-20, dtype=np.float32)
    totals = histograms.sum(axis=1)
    distances = np.zeros((n_items, n_items), np.float32)
    step = max(BLOCK_CELLS // width, 1)
    for start in progress(range(0, n_items, step), "Chi-square distances, blocks of items"):
        stop = min(start + step, n_items)
        for row in range(stop - 1):
            later = slice(max(start, row + 1), stop)
            sums = inverses[later] + inverses[row]
            shared = np.einsum("ij->i", np.reciprocal(sums, out=sums))  # quicker than `sum`
            distances[row, later] = np.maximum(totals[later] + totals[row] - 4 * shared, 0)
    return distances + distances.T
