"""The leading singular vectors that HCMF starts from, and the orthonormalisation that follows them."""

from typing import Any

import numpy as np
from scipy import linalg, sparse

from latefusion.arrays import Floats

# Relative to the largest: smaller pivots are zero, and eigenvalues this close are equal.
NEGLIGIBLE = 1e-11
# Single precision needs this gap at the rank cut, and this last eigenvalue, relative to the largest.
CLEAR_GAP = 1e-5
CLEAR_SIZE = 1e-4
# Filtering beats a whole reduction of G from this size on, and a sparse product a dense one below this share.
FILTER_SIZE = 200
SPARSE_SHARE = 0.04
SPARSE_WIDTH = 128  # vectors to filter at a time, which stay in the cache
# A filter may favour one vector over another by this much before they are made orthonormal again: while
# they are still mixed, and once each is near an eigenvector.
MIXED_SPREAD = 1e3
SORTED_SPREAD = 2e6
MAX_DEGREE = 8
MAX_FILTERS = 10


def leading_vectors(matrix: Floats, rank: int) -> Floats:
    """The top `rank` left singular vectors, largest first, and any whose value equals the last one's.

    Equal values have no order, so cutting between them would favour some class or model by chance.
    """
    values, vectors = np.linalg.eigh(matrix @ matrix.T)
    kept = values >= values[-min(rank, len(values))] - NEGLIGIBLE * values[-1]
    return np.ascontiguousarray(vectors[:, kept][:, ::-1])


def clear_leading_vectors(matrix: Floats, gram: Floats, rank: int, tol: float) -> Floats | None:
    """As `leading_vectors` within an angle `tol`, or None where single precision is too coarse.

    `gram` is `matrix`' `matrix`, and both are in single precision.
    """
    size, width = len(matrix), rank + 8 + rank // 5
    if rank >= size:
        return None
    filtered = _filtered_pairs(gram, rank, width, tol) if size >= max(FILTER_SIZE, 2 * width) else None
    values, vectors = filtered or linalg.eigh(
        (matrix @ matrix.T).T,
        subset_by_index=(size - rank - 1, size - 1),
        overwrite_a=True,
        check_finite=False,
    )
    if values[1] - values[0] <= CLEAR_GAP * values[-1] or values[1] <= CLEAR_SIZE * values[-1]:
        return None
    basis = orthonormal(matrix @ (vectors[:, 1:] / np.sqrt(values[1:]))) if filtered else vectors[:, 1:]
    return np.ascontiguousarray(basis[:, ::-1])


def orthonormal(columns: Floats) -> Floats:
    """Cholesky QR, which is accurate for columns that are far from dependent."""
    cholesky, invert = linalg.get_lapack_funcs(("potrf", "trtri"), (columns,))
    triangle, failed = cholesky((columns.T @ columns).T, overwrite_a=True)
    if failed:
        return np.linalg.qr(columns).Q
    return columns @ invert(triangle, overwrite_c=True)[0]


def _filtered_pairs(gram: Floats, rank: int, width: int, tol: float) -> tuple[Floats, Floats] | None:
    """The top `rank` + 1 eigenvalues, rising, and their vectors, or None if they are slow to settle.

    This is subspace iteration on `width` vectors, with Chebyshev polynomials that damp the lower eigenvalues.
    """
    few = np.count_nonzero(gram) < SPARSE_SHARE * gram.size
    operator = sparse.csr_array(gram) if few else gram
    basis = orthonormal(operator @ np.random.default_rng(0).standard_normal((len(gram), width), np.float32))
    n_filters = 0
    while True:
        image = operator @ basis
        try:
            values, rotation = linalg.eigh(basis.T @ image, basis.T @ basis, check_finite=False)
        except linalg.LinAlgError:  # G has fewer than `width` directions that single precision can see
            return None
        lowest, last, highest = (float(value) for value in values[[0, -rank, -1]])
        if lowest <= CLEAR_SIZE * highest or last <= 1.01 * lowest:
            return None
        slow, fast = np.arccosh(2 * np.array([last, highest]) / lowest - 1)  # the growth in a degree, as logs
        degree, planned = max(1, int(np.log(MIXED_SPREAD * 2) / fast)), 2
        if n_filters:
            basis, image = basis @ rotation, image @ rotation[:, -rank:]
            image -= basis[:, -rank:] * values[-rank:]
            angle = (np.sqrt(np.einsum("ij,ij->j", image, image)) / (values[-rank:] - lowest)).max()
            if angle <= tol:
                return values[-rank - 1 :], basis[:, -rank - 1 :]
            basis, degree = basis[:, ::-1].copy(), max(1, int(np.log(SORTED_SPREAD * 2) / fast))
            planned = int(np.ceil(np.log(angle / tol) / np.log(np.cosh(degree * slow))))
        n_filters += planned
        if n_filters > MAX_FILTERS:
            return None
        for _ in range(planned):
            for part in np.array_split(basis, 1 + few * width // SPARSE_WIDTH, axis=1):
                part[:] = _chebyshev(operator, np.ascontiguousarray(part), lowest, min(degree, MAX_DEGREE))
            basis = orthonormal(basis)


def _chebyshev(operator: Any, basis: Floats, bound: float, degree: int) -> Floats:
    """T(2 G / bound - 1) times `basis`, for the polynomial T that stays within 1 between -1 and 1."""
    previous, current = basis, operator @ basis * (2 / bound) - basis
    for _ in range(degree - 1):
        previous, current = current, operator @ current * (4 / bound) - 2 * current - previous
    return current
