"""HCMF on a square root of G = L'L, at a cost that does not depend on the number of items.

ALM's rank step multiplies by a projector and its shrinkage scales columns, so every iterate is L times
a square matrix, and every norm depends on L only through G. If G = R'R, the same iteration on R gives
R A where the one on L gives L A.
"""

import numpy as np
from scipy import linalg

from latefusion.arrays import Floats
from latefusion.solvers.alm import Factors

# Relative to the largest: smaller pivots are zero, and eigenvalues this close are equal.
NEGLIGIBLE = 1e-11
# Single precision needs this gap at the rank cut, and this last eigenvalue, relative to the largest.
CLEAR_GAP = 1e-5
CLEAR_SIZE = 1e-4
MAX_SWEEPS = 20


class GramRoot:
    """R with R'R = G and rank(G) rows, by pivoted Cholesky."""

    def __init__(self, gram: Floats) -> None:
        triangle, pivots, rank, _ = linalg.lapack.dpstrf(gram, tol=NEGLIGIBLE * gram.diagonal().max())
        self.matrix: Floats = np.triu(triangle[:rank]).take(np.argsort(pivots), axis=1)
        self.outer = self.matrix @ self.matrix.T
        self._outer_factor = linalg.cho_factor(self.outer, check_finite=False)

    def solve(self, image: Floats) -> Floats:
        """The F of least norm with R F = `image`. No other F is independent of the columns' order."""
        return self.matrix.T @ self._solve_outer(image)

    def solve_gram(self, image: Floats) -> Floats:
        """The F of least norm with G F = `image`."""
        return self.solve(self._solve_outer(self.matrix @ image))

    def _solve_outer(self, image: Floats) -> Floats:
        return linalg.cho_solve(self._outer_factor, image, check_finite=False)


def leading_vectors(outer: Floats, rank: int) -> Floats:
    """The top `rank` eigenvectors, largest first, and any whose eigenvalue equals the last one's.

    Equal eigenvalues have no order, so cutting between them would favour some class or model by chance.
    """
    values, vectors = np.linalg.eigh(outer)
    kept = values >= values[-min(rank, len(values))] - NEGLIGIBLE * values[-1]
    return np.ascontiguousarray(vectors[:, kept][:, ::-1])


def exact_step(target: Floats, rank: int) -> Factors:
    """The truncated SVD of a matrix with no more rows than columns."""
    basis = leading_vectors(target @ target.T, rank)
    return Factors(basis, basis.T @ target)


def clear_leading_vectors(outer: Floats, rank: int) -> Floats | None:
    """The top `rank` eigenvectors in single precision, largest first, or None if that is too coarse."""
    size = len(outer)
    if rank >= size:
        return None
    values, vectors = linalg.eigh(
        outer.astype(np.float32), subset_by_index=(size - rank - 1, size - 1), check_finite=False
    )
    if values[1] - values[0] <= CLEAR_GAP * values[-1] or values[1] <= CLEAR_SIZE * values[-1]:
        return None
    return np.ascontiguousarray(vectors[:, :0:-1])


class SubspaceStep:
    """ALM's rank step by subspace iteration from the previous answer, until the basis turns by under `tol`.

    `basis` starts as the leading left singular vectors of the first target.
    """

    def __init__(self, basis: Floats, tol: float) -> None:
        self.basis, self.tol = basis, tol
        self.weights: Floats | None = None

    def __call__(self, target: Floats) -> Factors:
        if self.weights is None:
            self.weights = self.basis.T @ target
            return Factors(self.basis, self.weights)
        for _ in range(MAX_SWEEPS):
            previous, self.basis = self.basis, _orthonormal(target @ self.weights.T)
            self.weights = self.basis.T @ target
            turn = self.basis - previous @ (previous.T @ self.basis)
            if np.vdot(turn, turn) <= self.tol**2 * turn.shape[1]:
                break
        return Factors(self.basis, self.weights)


def _orthonormal(columns: Floats) -> Floats:
    """Cholesky QR, which is accurate here because the columns are nearly orthogonal already."""
    factor, invert = linalg.get_lapack_funcs(("potrf", "trtri"), (columns,))
    triangle, failed = factor(columns.T @ columns)
    return np.linalg.qr(columns).Q if failed else columns @ invert(triangle)[0]
