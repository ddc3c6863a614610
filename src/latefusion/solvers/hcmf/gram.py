"""HCMF on a square root of G = L'L, at a cost that does not depend on the number of items.

ALM's rank step multiplies by a projector and its shrinkage scales columns, so every iterate is L times
a square matrix, and every norm depends on L only through G. If G = R'R, the same iteration on R gives
R A where the one on L gives L A.
"""

import numpy as np
from scipy import linalg

from latefusion.arrays import Floats
from latefusion.solvers.hcmf.alm import Factors
from latefusion.solvers.hcmf.leading_vectors import NEGLIGIBLE, leading_vectors, orthonormal

MAX_SWEEPS = 20
LEAST_CONTRACTION = 0.01


class GramRoot:
    """`matrix` is R, with R'R = G and rank(G) rows, by pivoted Cholesky."""

    def __init__(self, gram: Floats) -> None:
        factor, pivots, rank, _ = linalg.lapack.dpstrf(gram.T, lower=True, tol=NEGLIGIBLE * gram.max())
        # In pivot order R is [T B] with T triangular, and the columns of [-inv(T) B; I] span its null space.
        pivoted = factor.T[:rank]
        for place, row in enumerate(pivoted):  # LAPACK leaves G there, and np.triu would copy it all
            row[:place] = 0
        self._triangle, self._independent = np.ascontiguousarray(pivoted[:, :rank]), pivots[:rank] - 1
        self._null = np.zeros((len(gram), len(gram) - rank))
        self._null[self._independent] = -self._back_substitute(pivoted[:, rank:])
        self._null[pivots[rank:] - 1, np.arange(len(gram) - rank)] = 1
        self.matrix: Floats = pivoted.take(np.argsort(pivots), axis=1)

    def solve(self, image: Floats) -> Floats:
        """The F of least norm with R F = `image`. Any other would depend on the order of the columns."""
        solution = np.zeros((len(self._null), image.shape[1]))
        solution[self._independent] = self._back_substitute(image)
        return solution - self._null @ np.linalg.solve(self._null.T @ self._null, self._null.T @ solution)

    def solve_gram(self, image: Floats) -> Floats:
        """The F of least norm with G F = `image`."""
        return self.solve(self._back_substitute(image[self._independent], trans="T"))

    def _back_substitute(self, image: Floats, trans: str = "N") -> Floats:
        if not image.size:
            return image
        return linalg.solve_triangular(self._triangle, image, trans=trans, check_finite=False)


def exact_step(target: Floats, rank: int) -> Factors:
    """The truncated SVD of a matrix with no more rows than columns."""
    basis = leading_vectors(target, rank)
    return Factors(basis, basis.T @ target)


class SubspaceStep:
    """ALM's rank step by subspace iteration, until the basis is estimated to be within an angle `tol`.

    `basis` starts as the leading left singular vectors of the first target. Targets change smoothly, so
    each later step starts on the line through the last two answers, and one sweep is usually enough.
    """

    def __init__(self, basis: Floats, tol: float) -> None:
        self.basis, self.tol = basis, tol
        self.history: list[Floats] = []  # the right factors of the last two answers
        self.contraction = 1.0  # the latest ratio of a sweep's turn to the turn before it

    def __call__(self, target: Floats) -> Factors:
        if self.history:
            weights = self._iterate(target, 2 * self.history[-1] - self.history[0])
        else:
            weights = self.basis.T @ target
        self.history = [*self.history[-1:], weights]
        return Factors(self.basis, weights)

    def _iterate(self, target: Floats, weights: Floats) -> Floats:
        last_turn = 0.0
        for _ in range(MAX_SWEEPS):
            previous, self.basis = self.basis, orthonormal(target @ weights.T)
            weights = self.basis.T @ target
            probe = self.basis.sum(axis=1) / len(weights) ** 0.5
            turn = float(np.linalg.norm(probe - previous @ (probe @ previous)))
            if last_turn:
                self.contraction = min(max(turn / last_turn, LEAST_CONTRACTION), 1)
            if turn * self.contraction <= self.tol:
                break
            last_turn = turn
        return weights
