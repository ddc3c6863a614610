"""The inexact augmented Lagrangian solver of RLF and GRLF, for one class.

Model i enters the poster's iteration at entry (j, k) only through T_i[j, k], which is 1, -1 or 0. So
one multiplier for each of those values, weighted by the share of models that gave it, stands for all m.
The errors E_i are implied: Y <- clip(Y + mu (value - T), -lam, lam) is the E step and the Y step in one.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from latefusion.arrays import Floats
from latefusion.solvers.rlf.pairwise import Comparisons
from latefusion.solvers.rlf.partial_svd import SubspaceShrinker

LARGEST_MU = 1e10


@dataclass(frozen=True)
class Schedule:
    mu: float
    rho: float
    tol: float
    max_iter: int


@dataclass(frozen=True)
class Smoothing:
    """The term tr(T' `matrix` T): gamma times the sum of the views' Laplacians."""

    matrix: Any  # sparse (n, n)
    norm: float


@dataclass(frozen=True)
class Recovery:
    low_rank: Floats  # (n, a)
    n_iter: int
    converged: bool


def recover_order(
    pairs: Comparisons,
    n_models: int,
    lam: float,
    schedule: Schedule,
    shrink: SubspaceShrinker,
    smoothing: Smoothing | None = None,
) -> Recovery:
    """Minimise |T|_* + lam sum_i |T_i - T|_1, plus the smoothing term."""
    multipliers = _Multipliers(pairs, lam)
    low_rank, pull = np.zeros_like(pairs.wins), np.zeros_like(pairs.wins)
    gradient = None
    # The smoothing term is linearised. Skew symmetry makes it act on the columns too.
    damping = 0.0 if smoothing is None else smoothing.norm / n_models * (2 if pairs.is_square else 1)
    small = schedule.tol * np.linalg.norm(pairs.wins - pairs.losses)
    mu = schedule.mu
    for iteration in range(1, schedule.max_iter + 1):
        previous_pull, pull = pull, multipliers.update(low_rank, mu)
        growth = min(1 + (schedule.rho - 1) * (mu / (mu + damping)) ** 0.5, LARGEST_MU / mu)
        mu *= growth

        # T + mean residual + mean multiplier / mu, less a gradient step; in place, for speed.
        target = np.subtract(pull, previous_pull, out=previous_pull)
        target *= growth
        target += pull
        if gradient is not None:
            target -= gradient
        target *= 1 / (mu + damping)
        target += low_rank
        left, right = shrink(target, 1 / (n_models * (mu + damping)))
        previous, low_rank = low_rank, _skew(left @ right.T, 0.5, pairs)
        if smoothing is not None:
            gradient = _skew(smoothing.matrix @ left @ (right.T / n_models), 1.0, pairs)
        if np.linalg.norm(low_rank - previous) <= small and multipliers.residual(low_rank, mu) <= small:
            return Recovery(low_rank, iteration, True)
    return Recovery(low_rank, schedule.max_iter, False)


def _skew(matrix: Floats, factor: float, pairs: Comparisons) -> Floats:
    if pairs.is_square:
        matrix = matrix - matrix.T
        matrix *= factor
    return matrix


class _Multipliers:
    """The models' Lagrange multipliers, one for each value that an entry of T_i can take."""

    def __init__(self, pairs: Comparisons, lam: float) -> None:
        self.pairs, self.lam = pairs, lam
        self.won, self.lost = np.zeros_like(pairs.wins), np.zeros_like(pairs.wins)
        self.tied_at = np.flatnonzero(pairs.ties)
        self.tie_shares = pairs.ties.ravel()[self.tied_at]
        self.tied = np.zeros_like(self.tie_shares)

    def update(self, low_rank: Floats, mu: float) -> Floats:
        """Take one step, and return the mean of the m multipliers."""
        scaled = mu * low_rank
        self._step(self.won, mu, scaled)
        self._step(self.tied, 0.0, scaled.ravel()[self.tied_at])
        mean = self.pairs.wins * self.won
        if self.pairs.is_square:  # a loss is a win, transposed
            mean = mean - mean.T
        else:
            self._step(self.lost, -mu, scaled)
            mean += np.multiply(self.pairs.losses, self.lost, out=scaled)
        mean.ravel()[self.tied_at] += self.tie_shares * self.tied
        return mean

    def residual(self, low_rank: Floats, mu: float) -> float:
        """The root mean square, over the models, of the norm of T_i - T - E_i at the next step."""
        states = [
            (self.pairs.wins, self.won, 1 - low_rank),
            (self.pairs.losses, -self.won.T if self.pairs.is_square else self.lost, -1 - low_rank),
            (self.tie_shares, self.tied, -low_rank.ravel()[self.tied_at]),
        ]
        total = 0.0
        for shares, multiplier, gap in states:
            np.clip(gap, (-self.lam - multiplier) / mu, (self.lam - multiplier) / mu, out=gap)
            total += float(np.vdot(shares * gap, gap))
        return total**0.5

    def _step(self, multiplier: Floats, scaled_value: float, scaled: Floats) -> None:
        multiplier -= scaled
        multiplier += scaled_value
        np.clip(multiplier, -self.lam, self.lam, out=multiplier)
