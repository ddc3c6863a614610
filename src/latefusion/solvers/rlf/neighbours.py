"""Nearest-neighbour graphs over the items, built a few rows at a time."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from latefusion.arrays import Array, Bools, Floats, Ints
from latefusion.inputs.predictions import row_chunks
from latefusion.progress import progress
from latefusion.solvers.rlf.rank_minimisation import Smoothing

NEIGHBOURS = 6
CANDIDATES = 24
GROUP = 12
BLOCK_CELLS = 1 << 21
ONE_BLOCK_ITEMS = 4096
CACHED_CELLS = 1 << 16
# Distances this close, relatively, are tied: the order of a sum moves its last digits.
TIE_TOLERANCE = 1e-9
SINGLE_TIE_TOLERANCE = 2e-6  # the same, for distances that are summed in single precision


def smoothing_over(features: list[Array], distances: list[Array]) -> Smoothing | None:
    """The sum of the views' Laplacians, each over the items that it has. None if no items are joined."""
    n_items = len([*features, *distances][0])
    total = sparse.csr_array((n_items, n_items))
    for views, known_part, laplacian in (
        (features, _known_features, laplacian_from_features),
        (distances, known_distances, laplacian_from_distances),
    ):
        for present, known in map(known_part, views):
            if present.any():
                placing = sparse.eye_array(n_items, format="csr")[present]
                total += placing.T @ laplacian(known) @ placing
    if not total.count_nonzero():
        return None
    start = np.random.default_rng(0).standard_normal(n_items)
    return Smoothing(total, float(eigsh(total, 1, v0=start, tol=1e-10, return_eigenvectors=False)[0]))


def known_distances(distances: Array) -> tuple[Bools, Array]:
    """Which items a view has, and the distances among those."""
    present = ~np.isnan(distances.diagonal())
    return present, distances if present.all() else distances[np.ix_(present, present)]


def _known_features(features: Array) -> tuple[Bools, Array]:
    present = ~np.isnan(features.min(axis=1))
    return present, features if present.all() else features[present]


def laplacian_from_distances(distances: Array) -> Any:
    """The sparse Laplacian of the graph that joins each item to its nearest, from (n, n) distances."""
    n_items = len(distances)
    nearest = np.empty((n_items, min(NEIGHBOURS + 1, n_items - 1)), np.intp)
    for rows in row_chunks(n_items, n_items, BLOCK_CELLS):
        nearest[rows] = _smallest(distances[rows].astype(np.float64), rows, nearest.shape[1])
    lengths = np.take_along_axis(distances, nearest, axis=1).astype(np.float64)
    total = distances.sum(dtype=np.float64) - distances.trace(dtype=np.float64)
    return _laplacian(nearest, lengths, total / max(n_items * (n_items - 1), 1), TIE_TOLERANCE)


def laplacian_from_features(features: Array) -> Any:
    """The same from (n, d) features: by chi-square distance, or squared Euclidean if any is negative.

    Candidates come from one matrix product. For chi-square that gives the distance between square
    roots, which is within a factor of two of it; the candidates are then measured exactly.
    """
    n_items, width = features.shape
    signed = features.min() < 0
    # Centred before single precision rounds them, signed features keep their small differences.
    values = features - features.mean(axis=0, dtype=np.float64) if signed else features
    values = (values / (np.abs(values).max() or 1)).astype(np.float32, copy=False)
    points = values if signed else np.sqrt(values)
    points = points - points.mean(axis=0, dtype=np.float64).astype(np.float32)
    squares = np.einsum("nd,nd->n", points, points)
    nearest = np.empty((n_items, min(CANDIDATES, n_items - 1)), np.intp)
    rough_total = nearest.shape[1] * squares.sum(dtype=np.float64)
    # A product with its own transpose takes half the work, so few items are searched in one block.
    blocks = row_chunks(n_items, n_items, n_items**2 if n_items <= ONE_BLOCK_ITEMS else BLOCK_CELLS)
    for rows in progress(list(blocks), "Neighbour search"):
        block = points[rows] @ points.T
        block *= -2
        block += squares
        nearest[rows] = _smallest(block, rows, nearest.shape[1])
        rough_total += np.take_along_axis(block, nearest[rows], axis=1).sum(dtype=np.float64)

    lengths, step = np.empty(nearest.shape), max(1, CACHED_CELLS // (width * CANDIDATES))
    for start in range(0, n_items, step):
        own, others = values[start : start + step, None], values[nearest[start : start + step]]
        gaps = weighted = others - own
        if not signed:
            others += own + np.finfo(np.float32).tiny
            weighted = np.divide(gaps, others, out=others)
        lengths[start : start + step] = np.vecdot(gaps, weighted)
    # The mean over all pairs is known for the rough distance; scale it as the candidates' are scaled.
    mean_rough = 2 * squares.sum(dtype=np.float64) / max(n_items - 1, 1)
    stretch = 1 if signed else np.clip(lengths.sum() / (rough_total or 1), 1, 2)
    return _laplacian(nearest, lengths, mean_rough * stretch, SINGLE_TIE_TOLERANCE)


def _smallest(block: Floats, rows: slice, count: int) -> Ints:
    """The columns of each row's `count` smallest entries, other than the item itself."""
    np.fill_diagonal(block[:, rows], np.inf)
    n_groups = block.shape[1] // GROUP
    if n_groups <= 2 * count:
        return np.argpartition(block, count, axis=1)[:, :count]
    # Those entries lie in the `count` groups with the smallest minima, which are far quicker to select from.
    minima = block[:, : GROUP * n_groups].reshape(-1, GROUP, n_groups).min(axis=1)
    groups = np.argpartition(minima, count, axis=1)[:, :count]
    ungrouped = np.tile(np.arange(GROUP * n_groups, block.shape[1]), (len(block), 1))
    columns = np.hstack([*(groups + place * n_groups for place in range(GROUP)), ungrouped])
    chosen = np.argpartition(np.take_along_axis(block, columns, axis=1), count, axis=1)[:, :count]
    return np.take_along_axis(columns, chosen, axis=1)


def _laplacian(nearest: Ints, lengths: Floats, mean_distance: float, tie_tolerance: float) -> Any:
    """diag(P 1) - P, where P is exp(-distance / mean) on the edges, normalised by both ends' degrees."""
    n_items, count = nearest.shape
    joined = np.ones(nearest.shape, bool)
    if count > NEIGHBOURS:  # items tied for the last place are all left out, so that no order decides
        first_left_out = np.sort(lengths, axis=1)[:, NEIGHBOURS, None]
        joined = lengths < first_left_out * (1 - tie_tolerance)
    affinities = np.exp(-lengths[joined] / (mean_distance or 1))
    edges = sparse.csr_array((affinities, (np.nonzero(joined)[0], nearest[joined])), (n_items, n_items))
    edges = edges.maximum(edges.T)
    degrees = edges.sum(axis=1)
    scale = sparse.diags_array(1 / np.sqrt(np.where(degrees > 0, degrees, 1)))
    normalised = scale @ edges @ scale
    return sparse.csr_array(sparse.diags_array(normalised.sum(axis=1)) - normalised)
