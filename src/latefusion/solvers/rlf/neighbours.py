"""Nearest-neighbour graphs over the items, built a few rows at a time."""

from typing import Any

import numpy as np
from scipy import sparse

from latefusion.arrays import Array, Floats, Ints
from latefusion.inputs.predictions import row_chunks

NEIGHBOURS = 6
CANDIDATES = 24
BLOCK_CELLS = 1 << 21
# Distances this close, relatively, are tied: the order of a sum moves its last digits.
TIE_TOLERANCE = 1e-9


def laplacian_from_distances(distances: Array) -> Any:
    """The sparse Laplacian of the graph that joins each item to its nearest, from (n, n) distances."""
    n_items = len(distances)
    nearest = np.empty((n_items, min(NEIGHBOURS + 1, n_items - 1)), np.intp)
    for rows in row_chunks(n_items, n_items, BLOCK_CELLS):
        nearest[rows] = _smallest(distances[rows].astype(np.float64), rows, nearest.shape[1])
    lengths = np.take_along_axis(distances, nearest, axis=1).astype(np.float64)
    total = distances.sum(dtype=np.float64) - distances.trace(dtype=np.float64)
    return _laplacian(nearest, lengths, total / max(n_items * (n_items - 1), 1))


def laplacian_from_features(features: Array) -> Any:
    """The same from (n, d) features: by chi-square distance, or squared Euclidean if any is negative.

    Candidates come from one matrix product. For chi-square that gives the distance between square
    roots, which is within a factor of two of it; the candidates are then measured exactly.
    """
    n_items, width = features.shape
    features = features / np.float64(np.abs(features).max() or 1)
    signed = features.min() < 0
    points = features if signed else np.sqrt(features)
    points = (points - points.mean(axis=0)).astype(np.float32)
    squares = np.einsum("nd,nd->n", points, points)
    nearest = np.empty((n_items, min(CANDIDATES, n_items - 1)), np.intp)
    for rows in row_chunks(n_items, n_items, BLOCK_CELLS):
        block = -2 * points[rows] @ points.T
        block += squares
        nearest[rows] = _smallest(block, rows, nearest.shape[1])

    lengths, rough = np.empty(nearest.shape), np.empty(nearest.shape)
    for rows in row_chunks(n_items, width * CANDIDATES):
        own, others = features[rows, None], features[nearest[rows]]
        gaps = others - own
        weighted = gaps if signed else gaps / np.maximum(others + own, np.finfo(float).tiny)
        lengths[rows] = np.einsum("nkd,nkd->nk", gaps, weighted)
        gaps = points[nearest[rows]] - points[rows, None]
        rough[rows] = np.einsum("nkd,nkd->nk", gaps, gaps)
    # The mean over all pairs is known for the rough distance; scale it as the candidates' are scaled.
    mean_rough = 2 * squares.sum(dtype=np.float64) / max(n_items - 1, 1)
    return _laplacian(nearest, lengths, mean_rough * lengths.sum() / (rough.sum() or 1))


def _smallest(block: Floats, rows: slice, count: int) -> Ints:
    """The columns of each row's `count` smallest entries, other than the item itself."""
    np.fill_diagonal(block[:, rows], np.inf)
    return np.argpartition(block, count, axis=1)[:, :count]


def _laplacian(nearest: Ints, lengths: Floats, mean_distance: float) -> Any:
    """diag(P 1) - P, where P is exp(-distance / mean) on the edges, normalised by both ends' degrees."""
    n_items, count = nearest.shape
    joined = np.ones(nearest.shape, bool)
    if count > NEIGHBOURS:  # items tied for the last place are all left out, so that no order decides
        first_left_out = np.sort(lengths, axis=1)[:, NEIGHBOURS, None]
        joined = lengths < first_left_out * (1 - TIE_TOLERANCE)
    affinities = np.exp(-lengths[joined] / (mean_distance or 1))
    edges = sparse.csr_array((affinities, (np.nonzero(joined)[0], nearest[joined])), (n_items, n_items))
    edges = edges.maximum(edges.T)
    degrees = edges.sum(axis=1)
    scale = sparse.diags_array(1 / np.sqrt(np.where(degrees > 0, degrees, 1)))
    normalised = scale @ edges @ scale
    return sparse.csr_array(sparse.diags_array(normalised.sum(axis=1)) - normalised)
