"""The manifold of matrices of one rank (Vandereycken, 2013). Points and tangents stay in factors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg

from latefusion.arrays import Floats


class Point(NamedTuple):
    """U diag(s) V', where U and V have orthonormal columns."""

    left: Floats
    values: Floats
    right: Floats


@dataclass(frozen=True)
class Tangent:
    """U core V' + left V' + U right' at a point, with `left` orthogonal to U and `right` to V."""

    core: Floats
    left: Floats
    right: Floats

    def __mul__(self, scale: float) -> "Tangent":
        return Tangent(scale * self.core, scale * self.left, scale * self.right)

    def __sub__(self, other: "Tangent") -> "Tangent":
        return Tangent(self.core - other.core, self.left - other.left, self.right - other.right)

    def inner(self, other: "Tangent") -> float:
        return float(
            np.vdot(self.core, other.core) + np.vdot(self.left, other.left) + np.vdot(self.right, other.right)
        )


def project(point: Point, times_right: Floats, times_left: Floats) -> Tangent:
    """The tangent nearest to a matrix Z, given Z V and Z' U (Dong et al., 2019, Algorithm 2)."""
    core = point.left.T @ times_right
    return Tangent(core, times_right - point.left @ core, times_left - point.right @ core.T)


def transport(tangent: Tangent, origin: Point, destination: Point) -> Tangent:
    """A tangent at `origin`, projected onto the tangent space at `destination`."""
    # The tangent is column V' + U tangent.right'.
    column = origin.left @ tangent.core + tangent.left
    times_right = column @ (origin.right.T @ destination.right) + origin.left @ (
        tangent.right.T @ destination.right
    )
    times_left = origin.right @ (column.T @ destination.left) + tangent.right @ (
        origin.left.T @ destination.left
    )
    return project(destination, times_right, times_left)


def retract(point: Point, tangent: Tangent) -> Point:
    """The point nearest to `point + tangent`, by two thin QRs and an SVD of size 2p."""
    rank = len(point.values)
    left, left_triangle = _thin_qr(tangent.left)
    right, right_triangle = _thin_qr(tangent.right)
    small = np.block(
        [[np.diag(point.values) + tangent.core, right_triangle.T], [left_triangle, np.zeros((rank, rank))]]
    )
    u, values, vt = np.linalg.svd(small)
    return Point(
        point.left @ u[:rank, :rank] + left @ u[rank:, :rank],
        values[:rank],
        point.right @ vt[:rank, :rank].T + right @ vt[:rank, rank:].T,
    )


def _thin_qr(matrix: Floats) -> tuple[Floats, Floats]:
    return linalg.qr(matrix, mode="economic", check_finite=False)
