"""Stacking: `auto`, corrected by whatever true labels there are."""

import warnings
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from latefusion.arrays import Floats, Ints
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.methods.common.base import FusionMethod
from latefusion.solvers.auto.confusion import normalise
from latefusion.solvers.auto.consensus import fit_consensus, pool_state, restore_pool
from latefusion.solvers.auto.corrections import corrected, fit_corrections
from latefusion.solvers.auto.sampling import even_items

MOST_CELLS = 1 << 23  # of labelled items x models x classes; more are sampled


class Stacking(FusionMethod):
    """A multinomial logistic regression on the models' standardised scores or labels, shrunk towards `Auto`.

    `fit(predictions, y)` takes labels (n, m) or scores (n, m, C), and None in `y` for unlabelled items.
    `Auto` is fitted on all the items, labelled or not. The labelled ones then choose the most probable
    corrections to its logits under normal priors: always its sharpness and a weight for each model; and only
    where the errors call for them, a bias for each class, a weight for each model and class, and a full
    class-to-class map for each model. So a few labels change little. The fused scores are probabilities.

    Attributes
    ----------
    corrections_ : the coefficients of each term that was used, by name.
    n_iter_ : the L-BFGS steps taken.

    >>> votes = [["cat", "cat", "dog"], ["dog", "cat", "dog"], ["cat", "cat", "cat"]]
    >>> Stacking().fit_predict(votes, ["cat", "dog", None]).tolist()
    ['cat', 'dog', 'cat']

    Wolpert, "Stacked generalization", Neural Networks 5(2), 1992.
    """

    needs_truth = True
    _reads_unlabelled = True

    pool_: dict[str, Any]
    corrections_: dict[str, Floats]
    n_iter_: int

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        assert truth is not None
        self.pool_ = pool_state(fit_consensus(batch).pool)
        batch, truth = batch[truth != NO_VOTE], truth[truth != NO_VOTE]
        size = max(MOST_CELLS // (batch.n_models * batch.n_classes), 16)
        if len(batch) > size:
            items = even_items(batch, size, truth)
            batch, truth = batch[items], truth[items]
        self.corrections_, self.n_iter_, converged = fit_corrections(*self._evidence(batch), truth)
        if not converged:
            warnings.warn("Stacking stopped before it converged.", ConvergenceWarning, stacklevel=3)

    def _fuse(self, chunk: Predictions) -> Floats:
        fused = corrected(*self._evidence(chunk), self.corrections_)
        normalise(fused)
        return fused

    def _evidence(self, chunk: Predictions) -> tuple[Floats, Floats]:
        pool = restore_pool(self.pool_)
        logits = pool.logits(chunk)
        return logits - logits.mean(axis=1, keepdims=True), pool.features(chunk)
