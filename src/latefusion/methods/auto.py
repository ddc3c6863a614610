"""The default method: learn whom to trust, and how far, without true labels."""

from dataclasses import dataclass, field
from typing import Any

from latefusion.arrays import Floats, Ints
from latefusion.errors import warn_unless_converged
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.common.decision import best_entries
from latefusion.methods.common.option_checks import check_count, check_number
from latefusion.solvers.auto.consensus import MAX_ITER, TOL, fit_consensus
from latefusion.solvers.auto.saved import from_state, to_state
from latefusion.solvers.auto.votes import VoteBlend
from latefusion.solvers.ballots import FEW_CLASSES


@dataclass(kw_only=True, eq=False, repr=False)
class Auto(FusionMethod):
    """A hedge between two opinions: a weighted mean of the models, and a sum of their calibrated evidence.

    Both are fitted to a consensus that keeps a share of the plain mean or vote, so the answer leaves the
    plain one only where the models' agreement gives a strong reason. Copies share one say. A model that is
    constant, rounded, upside down or without one class is mended or set aside. The fused scores are
    probabilities. It never reads `y`: `Stacking` does.

    A large fit reads a sample that does not depend on the items' order. There is no `partial_fit`.

    Parameters
    ----------
    tol : stop when a round moves less than this much of an average item's probability.
    max_iter : the most rounds.

    Attributes
    ----------
    accuracies_ : (m,) each model's estimated accuracy, from 0 to 1. Errors that all models share are unseen.
    weights_ : (m,) each model's share of the weighted mean, summing to one.
    n_iter_ : the rounds run.

    Examples
    --------
    >>> Auto().fit_predict([["cat", "cat", "dog"], ["dog", None, "dog"]]).tolist()
    ['cat', 'dog']
    """

    tol: float = TOL
    max_iter: int = MAX_ITER

    takes_sparse_votes = True

    pool_: dict[str, Any] = field(init=False)
    accuracies_: Floats = field(init=False)
    weights_: Floats = field(init=False)
    n_iter_: int = field(init=False)

    def check_options(self) -> None:
        check_number("tol", self.tol, above=0)
        check_count("max_iter", self.max_iter)

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        fit = fit_consensus(batch, tol=self.tol, max_iter=self.max_iter)
        self.pool_ = to_state(fit.blend)
        self.accuracies_, self.weights_, self.n_iter_ = fit.accuracies, fit.weights, fit.n_iter
        warn_unless_converged(fit.converged, "auto", self.max_iter)

    def _fuse(self, chunk: Predictions) -> Floats:
        return from_state(self.pool_).probabilities(chunk)

    def _choose(self, items: Predictions) -> tuple[Ints, Floats]:
        blend = from_state(self.pool_)
        if isinstance(blend, VoteBlend) and items.n_classes > FEW_CLASSES:
            return best_entries(blend.leaders(items), self.class_votes_)
        return super()._choose(items)
