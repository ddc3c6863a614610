"""HCMF's problem, by either solver: from the counts G = L'L to the matrix A with X = L A."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.solvers.hcmf import gram
from latefusion.solvers.hcmf.alm import LOSSES, Factors, RankStep, Schedule, Solution
from latefusion.solvers.hcmf.cooccurrence import canonical_order
from latefusion.solvers.hcmf.fixed_rank import Point
from latefusion.solvers.hcmf.leading_vectors import clear_leading_vectors, leading_vectors
from latefusion.solvers.hcmf.lrgeomcg import RiemannianStep
from latefusion.solvers.threads import numpy_threads_only

# Up to this rank of G, and below this tolerance, every rank step is an exact SVD in double precision.
EXACT_SIZE = 64
EXACT_TOL = 1e-5
# Multiples of the outer tolerance that end an inner iteration. With these, each solver gave the labels
# of exact SVD steps on real predictions; a GRADIENT_TOL of 0.1 did not.
SWEEP_TOL = 5
GRADIENT_TOL = 0.01
# From this many multiplications in a product with the basis, rank steps cost enough to be taken in strides.
STRIDE_WORK = 2_000_000


def recovery_matrix(
    counts: Ints, *, rank: int, loss: str, schedule: Schedule, balance: bool, indicator: Any = None
) -> Solution:
    """The least-norm A, as two thin factors. `counts` must have no zero on its diagonal.

    Given the sparse `indicator` L, the paper's Riemannian solver runs on it. Otherwise the Gram form runs.
    """
    order = canonical_order(counts)
    squared_lengths = counts.diagonal()[order]
    scales = np.sqrt(squared_lengths.mean() / squared_lengths) if balance else np.ones(len(order))
    products = counts[np.ix_(order, order)].astype(np.float64)
    if balance:
        products = products * scales * scales[:, None]
    with numpy_threads_only():
        root = gram.GramRoot(products)
        if indicator is None:
            solution = _on_root(root, products, rank, loss, schedule)
        else:
            solution = _on_items(indicator[:, order].toarray() * scales, root, rank, loss, schedule)
    left, right = solution.factors
    back = np.argsort(order)
    return solution._replace(factors=Factors((left * scales[:, None])[back], (right / scales)[:, back]))


def _on_root(root: gram.GramRoot, products: Floats, rank: int, loss: str, schedule: Schedule) -> Solution:
    """With the cheapest precision and rank step that are accurate enough."""
    data, tol = root.matrix, SWEEP_TOL * schedule.tol
    step: RankStep = partial(gram.exact_step, rank=rank)
    if len(data) > EXACT_SIZE and schedule.tol >= EXACT_TOL:
        single = data.astype(np.float32)
        basis = clear_leading_vectors(single, products.astype(np.float32), rank, tol)
        data, basis = (data, leading_vectors(data, rank)) if basis is None else (single, basis)
        step = gram.SubspaceStep(basis, tol)
        schedule = replace(schedule, strides=data.size * rank >= STRIDE_WORK)
    solution = LOSSES[loss](data, step, schedule)
    left, right = solution.factors
    return solution._replace(factors=Factors(root.solve(left), right))


def _on_items(data: Floats, root: gram.GramRoot, rank: int, loss: str, schedule: Schedule) -> Solution:
    # The start is the truncated SVD of L, which G gives at a fraction of the cost.
    scaled_right = root.matrix.T @ leading_vectors(root.matrix, rank)
    values = np.linalg.norm(scaled_right, axis=0)
    start = Point(data @ (scaled_right / values**2), values, scaled_right / values)
    solution = LOSSES[loss](data, RiemannianStep(start, GRADIENT_TOL * schedule.tol), schedule)
    left, right = solution.factors
    return solution._replace(factors=Factors(root.solve_gram(data.T @ left), right))
