"""RCEC's convex problem, by proximal gradient steps.

    minimise over X >= 0:  |L - X|_F^2 + lam tr (X'X + gamma I)^(1/2) + beta sum_j |X[:, j]|_2

The first two terms are smooth, with curvature between 2 and 2 + lam / sqrt(gamma). The optimum is
therefore unique, and each step shrinks the distance to it by a known factor.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.progress import progress


@dataclass(frozen=True)
class Recovery:
    values: Floats  # the columns of X that may be non-zero
    columns: Ints  # their positions in X
    n_iter: int
    converged: bool


def recover_path(
    target: Any, betas: Iterable[float], *, lam: float, gamma: float, tol: float, max_iter: int
) -> Iterator[Recovery]:
    """The optimum for a sparse L at each of the ascending `betas`, to within tol |L|_F."""
    lengths = np.sqrt(target.multiply(target).sum(axis=0))
    accuracy = tol * np.linalg.norm(lengths)
    columns, pull = np.arange(len(lengths)), None
    for beta in betas:
        # A column of L no longer than beta / 2 is zero in X: keeping it costs more than it explains.
        kept = lengths[columns] > beta / 2
        columns = columns[kept]
        entries = target[:, columns].tocoo()
        pull = np.zeros(entries.shape) if pull is None else pull.compress(kept, axis=1)
        values, n_iter, converged = _descend(entries, pull, beta, lam, gamma, accuracy, max_iter)
        yield Recovery(values, columns, n_iter, converged)


def _descend(
    target: Any, pull: Floats, beta: float, lam: float, gamma: float, accuracy: float, max_iter: int
) -> tuple[Floats, int, bool]:
    """Start from `pull`, a guess at the rank term's gradient, and leave the last such gradient there."""
    if not pull.size:
        return pull.copy(), 0, True
    steepest = 2 + lam / np.sqrt(gamma)
    step = min(0.5, 1.5 / steepest)
    contraction = max(1 - 2 * step, step * steepest - 1)
    current = _proximal_step(pull, target, pull, 0.5, beta)  # a step of 1/2 forgets where it starts
    for n_iter in progress(iter(range(1, max_iter + 1)), "RCEC steps"):  # most end long before max_iter
        _rank_gradient(current, lam, gamma, out=pull)
        following = _proximal_step(current, target, pull, step, beta)
        current -= following
        moved, current = np.linalg.norm(current), following
        if contraction * moved <= (1 - contraction) * accuracy:
            return current, n_iter, True
    return current, max_iter, False


def _proximal_step(current: Floats, target: Any, pull: Floats, step: float, beta: float) -> Floats:
    """A gradient step, then the nearest non-negative point with each column shortened by step * beta."""
    point = pull * -step
    if step != 0.5:
        point += (1 - 2 * step) * current
    point[target.row, target.col] += 2 * step * target.data
    np.maximum(point, 0, out=point)
    lengths = np.sqrt(np.einsum("ij,ij->j", point, point))
    point *= np.maximum(lengths - step * beta, 0) / np.where(lengths > 0, lengths, 1)
    return point


def _rank_gradient(matrix: Floats, lam: float, gamma: float, out: Floats) -> None:
    """lam X (X'X + gamma I)^(-1/2), through the smaller of X'X and XX'."""
    if matrix.shape[0] < matrix.shape[1]:
        matrix, out = matrix.T, out.T
    squares, vectors = np.linalg.eigh(matrix.T @ matrix)
    vectors *= np.sqrt(lam) * (np.maximum(squares, 0) + gamma) ** -0.25
    np.matmul(matrix, vectors @ vectors.T, out=out)
