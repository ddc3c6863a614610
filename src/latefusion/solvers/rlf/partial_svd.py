"""Singular-value shrinkage of a slowly changing matrix, from its leading directions alone."""

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from latefusion.arrays import Floats

SPARE_DIRECTIONS = 8


class SubspaceShrinker:
    """Shrinks X diag(`scale`), and undoes the scaling. Each call refines the last call's subspace once."""

    def __init__(self, scale: Floats, *, exact: bool) -> None:
        self.scale = scale[:, None]
        self.exact = exact
        self.basis = _cosines(len(scale), 0, 2 * SPARE_DIRECTIONS)

    def __call__(self, matrix: Floats, threshold: float) -> tuple[Floats, Floats]:
        """Factors (n, r) and (a, r) of the shrunk matrix."""
        if self.exact:
            left, values, right = linalg.svd(matrix * self.scale.T, full_matrices=False)
            rank = int((values > threshold).sum())
            return left[:, :rank] * (values[:rank] - threshold), right[:rank].T / self.scale
        while True:
            image, rotation, values, right = self._refine(matrix)
            rank, width = int((values > threshold).sum()), len(values)
            wanted = min(rank + SPARE_DIRECTIONS, len(right))
            if rank < width or width == len(right):
                break
            self.basis = np.hstack([right, _cosines(len(right), width, 2 * width)])
        self.basis = (
            right[:, :wanted] if wanted <= width else np.hstack([right, _cosines(len(right), width, wanted)])
        )
        left = image @ (rotation[:, :rank] * (1 - threshold / values[:rank])).astype(matrix.dtype)
        return left, (right[:, :rank] / self.scale).astype(matrix.dtype)

    def norm(self, matrix: Floats) -> float:
        """The largest singular value of X diag(`scale`)."""
        if self.exact:
            return float(linalg.norm(matrix * self.scale.T, 2))
        for _ in range(3):
            _, _, values, self.basis = self._refine(matrix)
        return float(values[0])

    def _refine(self, matrix: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """One step of subspace iteration: two factors of X V, the singular values and V, largest first."""
        if 2 * self.basis.shape[1] > len(self.basis):  # past half, the whole space is cheaper
            basis = np.eye(len(self.basis))
            image: Floats = matrix * self.scale.T
        else:
            image = matrix @ (self.basis * self.scale).astype(matrix.dtype)
            basis = lapack.dorgqr(*lapack.dgeqrf((image.T @ matrix).T * self.scale)[:2])[0]
            # These columns are nearly orthogonal, so single precision keeps the small values too.
            image = matrix @ (basis * self.scale).astype(matrix.dtype)
        squares, rotation, _ = lapack.dsyevd(image.T @ image)
        rotation = rotation[:, ::-1].copy()
        return (
            image.astype(matrix.dtype, copy=False),
            rotation,
            np.sqrt(np.maximum(squares[::-1], 0)),
            basis @ rotation,
        )


def _cosines(length: int, first: int, stop: int) -> Floats:
    """Waves over the sorted items, which are near the singular vectors of an order matrix."""
    return np.cos(np.pi * np.outer((np.arange(length) + 0.5) / length, np.arange(first, min(stop, length))))
