"""What `auto` and `stacking` do with bare grades."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from latefusion.arrays import Array, Floats, Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.methods.common.base import FusionMethod
from latefusion.solvers.auto import grades
from latefusion.solvers.auto.consensus import MAX_ITER, TOL, fit_consensus
from latefusion.solvers.auto.saved import from_state, to_state
from latefusion.solvers.ballots import Ballots

MOST_CELLS = 20_000_000  # of judges x grades x grades
PRIOR_LABELS = 5  # true grades that are worth as much as the belief that the judges are right on average


@dataclass(kw_only=True, eq=False, repr=False)
class Judges(FusionMethod):
    """Learn each judge's bias, slope and noise. The classes are the grades, in order.

    A third of the answer is `auto` on the grades as plain classes, which a crowd's leaning does not move.
    """

    tol: float = TOL
    max_iter: int = MAX_ITER

    takes_sparse_votes = True

    pool_: dict[str, Any] | None = field(init=False)  # None in a model of format 1
    evidence_: Floats = field(init=False)
    log_priors_: Floats = field(init=False)
    weights_: Floats = field(init=False)

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        if batch.n_models * batch.n_classes**2 > MOST_CELLS:
            raise InputError(
                f"{batch.n_classes:,} distinct grades are too many for {batch.n_models:,} judges: the limit "
                f"is {int((MOST_CELLS / batch.n_models) ** 0.5):,}. Round them, or use mean or vote."
            )
        fit = fit_consensus(batch, tol=self.tol, max_iter=self.max_iter)
        self.pool_ = to_state(fit.blend)
        ballots, values = Ballots(batch, batch.n_models), grade_values(batch.layout.classes)
        self.evidence_, self.log_priors_, self.weights_ = grades.fit_evidence(
            ballots, fit.blend.probabilities(batch), fit.shares, values
        )

    def _fuse(self, chunk: Predictions) -> Floats:
        as_grades = grades.posterior(Ballots(chunk, self.layout_.n_models), self.evidence_, self.log_priors_)
        return (2 * as_grades + from_state(self.pool_).probabilities(chunk)) / 3 if self.pool_ else as_grades


class CorrectedJudges(Judges):
    """The same, moved along a line from fused grades to true ones, which undoes a bias that all share."""

    needs_truth = True
    _reads_unlabelled = True

    moves_: Floats  # (C, C): where each fused grade's probability goes

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        super()._fit(batch, truth)
        assert truth is not None
        values, known = grade_values(batch.layout.classes), truth != NO_VOTE
        fused = super()._fuse(batch[known]) @ values
        spread = PRIOR_LABELS * max(values.var(), 1e-12)
        offsets, errors = fused - fused.mean(), values[truth[known]] - fused
        shift = errors.sum() / (len(errors) + PRIOR_LABELS)
        stretch = offsets @ errors / (offsets @ offsets + spread)
        moved = values + shift + stretch * (values - fused.mean())
        self.moves_ = np.column_stack([np.interp(moved, values, grade) for grade in np.eye(len(values))])

    def _fuse(self, chunk: Predictions) -> Floats:
        return super()._fuse(chunk) @ self.moves_


def grade_values(classes: Array) -> Floats:
    """The grades as numbers if they are numbers in ascending order, else their positions."""
    values = as_grade_numbers(classes)
    return values if values is not None and (np.diff(values) > 0).all() else np.arange(float(len(classes)))


def as_grade_numbers(classes: Array) -> Floats | None:
    try:
        values = classes.astype(np.float64)
    except (TypeError, ValueError):
        return None
    return values if np.isfinite(values).all() else None
