"""Robust late fusion with a neighbour graph for each view."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from latefusion.arrays import Array
from latefusion.errors import InputError, unknown_name
from latefusion.methods.rlf import RLF
from latefusion.solvers.rlf.neighbours import known_distances, smoothing_over
from latefusion.solvers.rlf.rank_fusion import Weight
from latefusion.solvers.rlf.rank_minimisation import Smoothing

DEFAULT_GAMMA = Weight(1.0, relative=True)
VIEW_KINDS = ("features", "distances")


@dataclass(kw_only=True, eq=False, repr=False)
class GRLF(RLF):
    """Graph-regularised RLF, reconstructed from the poster of Ye, Liu, Jhuo and Chang (CVPR 2012).

    Adds gamma sum_i tr(T' L_i T) to RLF's objective, where L_i is the Laplacian of view i's graph of six
    nearest neighbours over the fused items. Items that look alike are drawn to like scores.
    `fit` and `tune` take a list of `features` (n, d) or of `distances` (n, n), with one array for each view.
    An item with NaN among its features, or as its distance to itself, has no neighbours in that view.

    Parameters
    ----------
    gamma : that weight, or a grid of them for `tune`. It follows `scale` as `lam` does, and None is 1 on
        the relative scale. The graphs barely act under a tenth of `lam`, and outweigh the scores above `lam`.
    lam, scale, anchors, mu, rho, tol, max_iter : as in RLF.

    Examples
    --------
    >>> scores = [[0.9, 0.7], [0.2, 0.1], [0.8, 0.6]]
    >>> GRLF().fit_predict(scores, features=[[[5, 1], [1, 5], [4, 2]]]).tolist()
    [1, 0, 1]
    """

    gamma: Any = None

    _tunable: ClassVar[dict[str, dict[str, float]]] = RLF._tunable | {"gamma": {"at_least": 0}}

    def _gamma(self) -> Weight:
        return DEFAULT_GAMMA if self.gamma is None else Weight(float(self.gamma), self.scale == "relative")

    def _graph(self, n_items: int, views: dict[str, Any], items: Any = None) -> Smoothing | None:
        for name in views.keys() - set(VIEW_KINDS):
            raise InputError(unknown_name("argument", name, VIEW_KINDS))
        features, distances = (_checked(name, views.get(name), n_items) for name in VIEW_KINDS)
        if not features and not distances:
            raise InputError(
                "grlf needs each view's neighbours: pass features=[...] or distances=[...], with one array "
                "for each view. Without them, use rlf."
            )
        if items is not None:
            features = [view[items] for view in features]
            distances = [view[np.ix_(items, items)] for view in distances]
        return smoothing_over(features, distances)


def _checked(name: str, views: Any, n_items: int) -> list[Array]:
    if views is None:
        return []
    if not isinstance(views, list | tuple) and np.ndim(views) != 3:
        raise InputError(f"{name} must be a list with one array for each view. For one view, pass [{name}].")
    arrays = []
    for position, view in enumerate(views):
        place, square = f"{name}[{position}]", name == "distances"
        try:
            array = np.asarray(view)
            array = array if array.dtype.kind == "f" else array.astype(np.float64)
        except (TypeError, ValueError):
            raise InputError(f"{place} must be a dense array of numbers.") from None
        if (
            array.ndim != 2
            or len(array) != n_items
            or not array.size
            or (square and array.shape[1] != n_items)
        ):
            raise InputError(
                f"{place} has shape {array.shape}, but the {n_items} fused items need "
                f"({n_items}, {n_items if square else 'width'}), in the order of the scores."
            )
        known = known_distances(array)[1] if square else array
        if np.isinf(known).any() or (square and np.isnan(known).any()):
            raise InputError(
                f"{place} holds infinity, or NaN between items that it has. Fill those entries, or mark an "
                "item as missing with a whole row of NaN."
            )
        if square and known.size and not _like_distances(known):
            raise InputError(
                f"{place} is not a matrix of distances: it has negative entries, or items far from "
                "themselves. For a kernel K, pass K[j, j] + K[k, k] - 2 K[j, k]."
            )
        arrays.append(array)
    return arrays


def _like_distances(matrix: Array) -> bool:
    return bool(matrix.min() >= -1e-6 * matrix.max() and matrix.diagonal().mean() <= 1.000001 * matrix.mean())
