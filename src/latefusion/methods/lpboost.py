"""LP-beta: one weight a model, for the widest soft margin."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from latefusion.arrays import Array, Floats, Ints
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common import tuning
from latefusion.methods.common.base import FusionMethod
from latefusion.score_rows import shares, softmax
from latefusion.solvers.baselines.margin_lp import Margins, solve


@dataclass(kw_only=True, eq=False, repr=False)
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

    nu: float | Sequence[float] = (0.5, 0.6, 0.7, 0.8, 0.9)

    weights_: Floats = field(init=False)
    nu_: float = field(init=False)
    n_iter_: int = field(init=False)

    def check_options(self) -> None:
        tuning.as_grid("nu", self.nu, above=0, at_most=1)

    def _search(self, batch: Predictions, truth: Ints, validation: tuning.Validation) -> dict[str, Any]:
        grid = tuning.as_grid("nu", self.nu)
        if len(grid) == 1:
            return {"nu": grid[0]}
        scores = _filled_scores(batch)

        def answer_fold(train: Ints, held_out: Ints) -> Iterator[tuning.Answer]:
            margins, fold, weights = Margins(scores, train, truth[train]), batch[held_out], None
            for nu in grid:
                weights, _ = solve(margins, nu, weights)
                fused = np.concatenate([weights @ chunk.scores() for _, chunk in fold.chunks()])
                yield self._answer(fused, fold)

        answers = tuning.out_of_fold(validation.splits(batch, truth), answer_fold)
        return {"nu": tuning.search(grid, answers, truth, validation.metric)}

    def _fit(self, batch: Predictions, truth: Ints | None, **chosen: Any) -> None:
        assert truth is not None
        self.nu_ = chosen["nu"]
        items, _ = tuning.content_order(batch, truth)  # where several weightings tie, order would choose
        self.weights_, self.n_iter_ = solve(Margins(_filled_scores(batch), items, truth[items]), self.nu_)

    def _fuse(self, chunk: Predictions) -> Floats:
        return self.weights_ @ chunk.scores()

    def _to_probabilities(self, fused: Floats) -> Floats:
        return shares(fused) if self.layout_.is_probability.all() else softmax(fused)


def _filled_scores(batch: Predictions) -> Array:
    """The scores with zeros for missing votes, in a type that is quick to read, copied only if need be."""
    raw = batch.raw_scores
    assert raw is not None
    dtype = np.result_type(raw.dtype, np.float32)
    return np.ascontiguousarray(raw, dtype) if batch.present.all() else batch.scores(dtype)
