"""The default method: learn whom to trust, and how far, without true labels."""

import warnings
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from latefusion.arrays import Floats, Ints
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.common.option_checks import check_count, check_number
from latefusion.solvers.auto.confusion import normalise
from latefusion.solvers.auto.consensus import MAX_ITER, TOL, fit_consensus, pool_state, restore_pool


class Auto(FusionMethod):
    """Add up the models' evidence, each calibrated against the consensus and counted only where it is new.

        log P(class | item) = sum_j share_j evidence_j(class) / temperature + constant

    With scores (n, m, C), a model's evidence is its standardised scores times a slope, and its share falls as
    its errors correlate with better models'. With labels (n, m), the evidence comes from a shrunk confusion
    matrix, and copies share one vote. EM fits both. The temperature is the one at which the other models
    best predict a held-out model. The fused scores are these probabilities.

    A large fit reads a sample that does not depend on the items' order. There is no `partial_fit`.

    Parameters
    ----------
    tol : stop when a round moves less than this much of an average item's probability.
    max_iter : the most rounds.

    Attributes
    ----------
    accuracies_ : (m,) each model's estimated accuracy, from 0 to 1. Errors that all models share are unseen.
    weights_ : (m,) each model's share of the say, summing to one.
    n_iter_ : the rounds run.

    >>> Auto().fit_predict([["cat", "cat", "dog"], ["dog", None, "dog"]]).tolist()
    ['cat', 'dog']
    """

    pool_: dict[str, Any]
    accuracies_: Floats
    weights_: Floats
    n_iter_: int

    def __init__(
        self, *, tol: float = TOL, max_iter: int = MAX_ITER, classes: Any = None, missing: Any = None
    ) -> None:
        super().__init__(classes=classes, missing=missing)
        self.tol = tol
        self.max_iter = max_iter

    def check_options(self) -> None:
        check_number("tol", self.tol, above=0)
        check_count("max_iter", self.max_iter)

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        fit = fit_consensus(batch, tol=self.tol, max_iter=self.max_iter)
        self.pool_ = pool_state(fit.pool)
        self.accuracies_, self.weights_, self.n_iter_ = fit.accuracies, fit.weights, fit.n_iter
        if not fit.converged:
            warnings.warn(
                f"auto did not converge in {self.max_iter} rounds. Raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _fuse(self, chunk: Predictions) -> Floats:
        fused = restore_pool(self.pool_).logits(chunk)
        normalise(fused)
        return fused
