"""Dawid-Skene: a confusion matrix for each model, learned without true labels."""

import warnings
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from latefusion.arrays import Floats, Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.common.option_checks import check_count, check_number
from latefusion.solvers.auto.confusion import fit_confusions, normalise, summed_rows

MAX_TABLE_CELLS = 50_000_000  # the fit holds about five arrays of this size: 2 GB


class DawidSkene(FusionMethod):
    """Maximum likelihood for models that err independently, each with its own confusion matrix.

    EM from the vote maximises the sum over items of log sum_c prior[c] prod_j P_j(vote_j | c). Scores
    count only through their best class. The fused scores are the posterior, which is far too sure when
    models share errors. Models x classes x classes may be at most 50 million.

    Parameters
    ----------
    tol : stop when a round adds less than this to the log-likelihood per vote.
    max_iter : the most rounds.

    Attributes
    ----------
    log_confusion_ : (m, C, C), log P(vote | true class), indexed [model, vote, true class].
    log_prior_ : (C,)
    n_iter_ : the rounds run.

    >>> DawidSkene().fit_predict([["a", "a", "b"], ["b", "b", "a"], ["a", None, "b"]]).tolist()
    ['a', 'b', 'a']

    Dawid and Skene, "Maximum likelihood estimation of observer error-rates using the EM algorithm",
    Applied Statistics 28(1), 1979.
    """

    log_confusion_: Floats
    log_prior_: Floats
    n_iter_: int

    def __init__(
        self, *, tol: float = 1e-5, max_iter: int = 200, classes: Any = None, missing: Any = None
    ) -> None:
        super().__init__(classes=classes, missing=missing)
        self.tol = tol
        self.max_iter = max_iter

    def check_options(self) -> None:
        check_number("tol", self.tol, above=0)
        check_count("max_iter", self.max_iter)

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        if batch.n_models * batch.n_classes**2 > MAX_TABLE_CELLS:
            raise InputError(
                f"dawid_skene would need {batch.n_models:,} confusion matrices of {batch.n_classes:,} x "
                f"{batch.n_classes:,}, past its limit of {MAX_TABLE_CELLS:,} entries. Use auto or vote."
            )
        fit = fit_confusions(batch, tol=self.tol, max_iter=self.max_iter)
        self.log_confusion_, self.log_prior_, self.n_iter_ = fit.log_confusion, fit.log_prior, fit.n_iter
        if not fit.converged:
            warnings.warn(
                f"Dawid-Skene did not converge in {self.max_iter} rounds. Raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _fuse(self, chunk: Predictions) -> Floats:
        fused = summed_rows(chunk.indicator(), self.log_confusion_) + self.log_prior_
        normalise(fused)
        return fused
