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
# Once the scores move by less than this multiple of the tolerance, what is left is to close the residual, and
# mu grows as in this many iterations at once.
NEARLY_SETTLED = 2
CLOSING_STRIDE = 3


@dataclass(frozen=True)
class Schedule:
    mu: float
    rho: float
    tol: float
    max_iter: int


@dataclass(frozen=True)
class Smoothing:
    """The sum of the views' Laplacians, for the term gamma tr(T' `matrix` T)."""

    matrix: Any  # sparse (n, n)
    norm: float


def recover_order(
    pairs: Comparisons,
    n_models: int,
    lam: float,
    schedule: Schedule,
    shrink: SubspaceShrinker,
    smoothing: Smoothing | None,
    gamma: float,
) -> tuple[Floats, int, bool]:
    """Minimise |T|_* + lam sum_i |T_i - T|_1, plus the smoothing term.

    Gives T (n, a), the iterations run, and whether they converged. Until then T is kept as two thin factors,
    since passes over (n, a) arrays take most of the time.
    """
    multipliers = _Multipliers(pairs, lam)
    pull, target, work = (np.zeros_like(pairs.wins) for _ in range(3))
    left, right = (np.zeros((length, 0), work.dtype) for length in work.shape)
    # The smoothing term is linearised. Skew symmetry makes it act on the columns too.
    weight = gamma / n_models * (2 if pairs.is_square else 1)
    damping = 0.0 if smoothing is None else weight * smoothing.norm
    small = schedule.tol * float(np.linalg.norm(pairs.wins - pairs.losses))
    mu, stride, sums = schedule.mu, 1, _row_sums(left, right, pairs)
    for iteration in range(1, schedule.max_iter + 1):
        pull, target = target, pull
        multipliers.update(_product(left * -mu, right, pairs, work), mu, out=pull)
        growth = min((1 + (schedule.rho - 1) * (mu / (mu + damping)) ** 0.5) ** stride, LARGEST_MU / mu)
        mu *= growth

        # The target is T + mean residual + mean multiplier / mu, less a gradient step, all times `scale`.
        scale = (mu + damping) / (1 + growth)
        target *= -growth / (1 + growth)  # it held the previous pull
        target += pull
        stepped = left * scale
        if smoothing is not None:
            stepped -= weight / (1 + growth) * (smoothing.matrix @ left)
        target += _product(stepped, right, pairs, work)
        previous = -left, right
        left, right = shrink(target, 1 / (n_models * (1 + growth)))
        left /= scale

        # The change in T's row sums is a quick lower bound on the change in T.
        previous_sums, sums = sums, _row_sums(left, right, pairs)
        moved = np.linalg.norm(sums - previous_sums) / len(right) ** 0.5
        if moved <= NEARLY_SETTLED * small and mu > lam:  # before that, T can pause on its way
            stride = CLOSING_STRIDE
        if moved <= small:
            change = _product(np.hstack([left, previous[0]]), np.hstack([right, previous[1]]), pairs, work)
            if np.linalg.norm(change) <= small and multipliers.settled(
                _product(left, right, pairs, work), mu, small
            ):
                return _dense(left, right, pairs), iteration, True
    return _dense(left, right, pairs), schedule.max_iter, False


def _skew_factors(left: Floats, right: Floats, pairs: Comparisons) -> tuple[Floats, Floats]:
    """The factors of T, which in the square problem is the skew-symmetric part of `left` `right`'."""
    return (np.hstack([left, -right]) / 2, np.hstack([right, left])) if pairs.is_square else (left, right)


def _product(left: Floats, right: Floats, pairs: Comparisons, out: Floats) -> Floats:
    left, right = _skew_factors(left, right, pairs)
    return np.matmul(left, right.T, out=out)


def _row_sums(left: Floats, right: Floats, pairs: Comparisons) -> Floats:
    left, right = _skew_factors(left, right, pairs)
    return left @ right.sum(axis=0)


def _dense(left: Floats, right: Floats, pairs: Comparisons) -> Floats:
    """T, skew-symmetric to the last digit."""
    product = left @ right.T
    return (product - product.T) / 2 if pairs.is_square else product


class _Multipliers:
    """The models' Lagrange multipliers, one for each value that an entry of T_i can take."""

    def __init__(self, pairs: Comparisons, lam: float) -> None:
        self.pairs, self.lam = pairs, lam
        self.won, self.lost = np.zeros_like(pairs.wins), np.zeros_like(pairs.wins)
        self.tied_at = np.flatnonzero(pairs.ties > 0)
        self.tie_shares = pairs.ties.ravel()[self.tied_at]
        self.tied = np.zeros_like(self.tie_shares)

    def update(self, step: Floats, mu: float, out: Floats) -> None:
        """Take one step from -mu T, which is overwritten. Write the mean of the m multipliers to `out`."""
        self._add(self.tied, step.ravel()[self.tied_at])
        step += mu
        self._add(self.won, step)
        step -= 2 * mu
        self._add(self.lost, step)
        np.multiply(self.pairs.wins, self.won, out=out)
        out += np.multiply(self.pairs.losses, self.lost, out=step)
        out.ravel()[self.tied_at] += self.tie_shares * self.tied

    def settled(self, low_rank: Floats, mu: float, small: float) -> bool:
        """Whether the next step's T_i - T - E_i is `small`, in root mean square over the models."""
        total = 0.0
        for shares, multiplier, value, entries in (
            (self.pairs.wins, self.won, 1, low_rank),
            (self.pairs.losses, self.lost, -1, low_rank),
            (self.tie_shares, self.tied, 0, low_rank.ravel()[self.tied_at]),
        ):
            moved = value - entries
            moved *= mu
            self._add(moved, multiplier)
            moved -= multiplier
            total += float(np.vdot(shares * moved, moved))
            if total > (mu * small) ** 2:
                return False
        return True

    def _add(self, multiplier: Floats, step: Floats) -> None:
        multiplier += step
        multiplier.clip(-self.lam, self.lam, out=multiplier)
