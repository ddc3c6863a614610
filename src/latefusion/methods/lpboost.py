"""LP-beta: one weight a model, for the widest soft margin."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from latefusion.arrays import Array, Floats, Ints
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common import tuning
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.common.score_rows import shares, softmax
from latefusion.progress import progress
from latefusion.solvers.baselines.margin_lp import Margins, solve


class LPBoost(FusionMethod):
    """The sum of the models' scores f (n, m, C), with `weights_` w (m,) on the simplex that solve

        minimise -rho + sum_i xi_i / (nu n)
        subject to  w . (f[i, :, y_i] - f[i, :, c]) + xi_i >= rho  for all c != y_i,  xi >= 0.

    That maximises the mean margin of the hardest share `nu` of the items. A missing vote counts as zeros.
    Fit on predictions for items that the models were not trained on.

    Gehler and Nowozin, "On feature combination for multiclass object classification", ICCV 2009.

    Parameters
    ----------
    nu : that share, above 0 and at most 1. Given several, `fit` chooses by five-fold cross-validation.

    Attributes
    ----------
    weights_ : (m,) each model's weight, summing to one.
    nu_ : the share that was used.

    Examples
    --------
    >>> LPBoost().fit([[0.9, 0.4], [0.2, 0.7], [0.8, 0.6], [0.1, 0.3]], [1, 0, 1, 0]).weights_.tolist()
    [1.0, 0.0]
    """

    needs_scores = True
    needs_truth = True

    weights_: Floats
    nu_: float
    n_iter_: int

    def __init__(
        self,
        *,
        nu: float | Sequence[float] = (0.5, 0.6, 0.7, 0.8, 0.9),
        classes: Any = None,
        missing: Any = None,
    ) -> None:
        super().__init__(classes=classes, missing=missing)
        self.nu = nu

    def check_options(self) -> None:
        tuning.as_grid("nu", self.nu, above=0, at_most=1)

    def tune(self, predictions: Any, y: Any) -> dict[str, float]:
        """The `nu` that `fit` would choose."""
        return {"nu": self._choose_nu(*tuning.labelled_items(self, predictions, y))}

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        assert truth is not None
        self.nu_ = self._choose_nu(batch, truth)
        items, _ = tuning.content_order(batch, truth)  # where several weightings tie, order would choose
        self.weights_, self.n_iter_ = solve(Margins(_filled_scores(batch), items, truth[items]), self.nu_)

    def _fuse(self, chunk: Predictions) -> Floats:
        return self.weights_ @ chunk.scores()

    def _to_probabilities(self, fused: Floats) -> Floats:
        return shares(fused) if self.layout_.is_probability.all() else softmax(fused)

    def _choose_nu(self, batch: Predictions, truth: Ints) -> float:
        grid = tuning.as_grid("nu", self.nu)
        if len(grid) == 1:
            return grid[0]
        scores, unanimous, class_votes = _filled_scores(batch), batch.unanimous(), batch.class_votes()
        n_right, weights = np.zeros(len(grid), np.int64), None
        for train, held_out in progress(tuning.stratified_folds(batch, truth), "LPBoost folds"):
            margins, fold = Margins(scores, train, truth[train]), batch[held_out]
            for index, nu in enumerate(grid):
                weights, _ = solve(margins, nu, weights)
                fused = np.concatenate([weights @ chunk.scores() for _, chunk in fold.chunks()])
                n_right[index] += tuning.count_right(fused, unanimous[held_out], truth[held_out], class_votes)
        return tuning.best_of(grid, n_right)


def _filled_scores(batch: Predictions) -> Array:
    """The scores with zeros for missing votes, in a type that is quick to read, copied only if need be."""
    raw = batch.raw_scores
    assert raw is not None
    dtype = np.result_type(raw.dtype, np.float32)
    return np.ascontiguousarray(raw, dtype) if batch.present.all() else batch.scores(dtype)
