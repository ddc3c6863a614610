"""Inexact ALM for min |L - X|_{2,1} with rank X = p (Dong et al., 2019, Algorithm 1)."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from math import exp, log
from sys import float_info
from typing import NamedTuple

import numpy as np

from latefusion.arrays import Floats
from latefusion.progress import progress

# A stride's residual, which measures how far it departs from single iterations, is kept within this multiple
# of the tolerance. Its threshold is kept within this multiple of the first, past which it would be unstable.
STRIDE_RESIDUAL = 30
STRIDE_THRESHOLD = 2.5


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
    strides: bool = False  # whether one rank step may stand for several iterations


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

    Once Y has settled, an iteration moves X downhill by a step of length 1 / mu. A stride takes several such
    steps at once, with the sum of their 1 / mu as its threshold.
    """
    # These are as large as the data, so each is allocated once. `dual` is Y times the threshold.
    errors, previous, dual, shifted, work = (np.zeros(data.shape, data.dtype) for _ in range(5))
    pace = _Pace(schedule, small=schedule.tol * float(np.linalg.norm(data)))
    for _ in progress(count(), "HCMF steps"):
        threshold = pace.threshold
        np.add(data, dual, out=shifted)
        factors = rank_step(np.subtract(shifted, errors, out=work))
        shifted -= np.matmul(factors.left, factors.right, out=work)
        errors, previous = shrink_columns(shifted, threshold, out=previous), errors
        shifted -= errors
        converged = pace.advance(change=_distance(errors, previous), residual=_distance(shifted, dual))
        if converged or pace.n_iter == schedule.max_iter:
            break
        np.multiply(shifted, pace.threshold / threshold, out=dual)
    return Solution(factors, pace.n_iter, converged)


class _Pace:
    """Counts the iterations, and decides how many of them the next step stands for."""

    def __init__(self, schedule: Schedule, small: float) -> None:
        self.schedule, self.small = schedule, small
        self.n_iter, self.stride, self.threshold = 0, 1, 1 / schedule.mu
        self.last_change = self.last_middle = 0.0

    def advance(self, change: float, residual: float) -> bool:
        """Take note of a step. Gives whether its last iteration would have met the tolerance."""
        mu, rho = self.schedule.mu, self.schedule.rho
        self.n_iter += self.stride
        # An iteration's mean change belongs to the middle of the stride, and falls at a steady rate.
        change, middle = change / self.stride, self.n_iter - (self.stride - 1) / 2
        falling = self.last_change > change > 0
        decay = log(self.last_change / change) / (middle - self.last_middle) if falling else 0.0
        self.last_change, self.last_middle = change, middle
        change, residual = change * exp(-decay * (self.n_iter - middle)), residual / self.stride**2
        if max(change, residual) <= self.small:
            return True
        longest = 1.0
        if self.schedule.strides and decay and residual:
            longest = min(
                (STRIDE_RESIDUAL * self.small / residual) ** 0.5,
                log(max(change, residual) / self.small) / decay + 1,
                self.schedule.max_iter - self.n_iter,
            )
        self.stride, self.threshold = 1, max(rho**-self.n_iter / mu, float_info.min)
        while self.stride + 1 <= longest:
            longer = self.threshold + rho ** -(self.n_iter + self.stride) / mu
            if longer > STRIDE_THRESHOLD / mu:
                break
            self.stride, self.threshold = self.stride + 1, longer
        return False


def minimise_l2(data: Floats, rank_step: RankStep, schedule: Schedule) -> Solution:
    """The smooth loss needs one step: its minimum is the best approximation of that rank."""
    return Solution(rank_step(data), n_iter=1, converged=True)


def _distance(kept: Floats, overwritten: Floats) -> float:
    overwritten -= kept
    return float(np.linalg.norm(overwritten))


LOSSES = {"l21": minimise_l21, "l2": minimise_l2}
