"""Inexact ALM for min |L - X|_{2,1} with rank X = p (Dong et al., 2019, Algorithm 1)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from latefusion.arrays import Floats


class Factors(NamedTuple):
    """The matrix `left @ right`."""

    left: Floats
    right: Floats


class Solution(NamedTuple):
    factors: Factors
    n_iter: int
    converged: bool


@dataclass(frozen=True)
class Schedule:
    mu: float
    rho: float
    tol: float
    max_iter: int


# Gives the best approximation of a fixed rank. It may start from its previous answer.
RankStep = Callable[[Floats], Factors]


def shrink_columns(matrix: Floats, threshold: float, out: Floats | None = None) -> Floats:
    """Proximal operator of the l2,1 norm: shorten each column by `threshold`, or zero it."""
    lengths = np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
    cut = np.divide(threshold, lengths, out=np.ones_like(lengths), where=lengths > threshold)
    return np.multiply(matrix, 1 - cut, out=out)


def minimise_l21(data: Floats, rank_step: RankStep, schedule: Schedule) -> Solution:
    """Split `data` into X + E. Stop when E has settled and X + E is `data`, both to `tol` times its norm.

    From E = Y = 0, each iteration does:
        X = rank_step(L - E + Y / mu)
        E = shrink_columns(L - X + Y / mu, 1 / mu)
        Y += mu (L - X - E), then mu *= rho
    """
    small = schedule.tol * np.linalg.norm(data)
    threshold = 1 / schedule.mu
    # These are as large as the data, so each is allocated once. `dual` is Y / mu.
    errors, previous, dual, shifted, work = (np.zeros_like(data) for _ in range(5))
    for n_iter in range(1, schedule.max_iter + 1):
        np.add(data, dual, out=shifted)
        factors = rank_step(np.subtract(shifted, errors, out=work))
        shifted -= np.matmul(factors.left, factors.right, out=work)
        errors, previous = shrink_columns(shifted, threshold, out=previous), errors
        shifted -= errors
        if _distance(errors, previous, work) <= small and _distance(shifted, dual, work) <= small:
            return Solution(factors, n_iter, converged=True)
        np.multiply(shifted, 1 / schedule.rho, out=dual)
        threshold /= schedule.rho
    return Solution(factors, schedule.max_iter, converged=False)


def minimise_l2(data: Floats, rank_step: RankStep, schedule: Schedule) -> Solution:
    """The smooth loss needs one step: its minimum is the best approximation of that rank."""
    return Solution(rank_step(data), n_iter=1, converged=True)


def _distance(first: Floats, second: Floats, work: Floats) -> float:
    return float(np.linalg.norm(np.subtract(first, second, out=work)))


LOSSES = {"l21": minimise_l21, "l2": minimise_l2}
