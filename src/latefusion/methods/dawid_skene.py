"""Dawid-Skene: a confusion matrix for each model, learned without true labels."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.common.decision import best_entries
from latefusion.methods.common.option_checks import check_count, check_number
from latefusion.score_rows import softmax
from latefusion.solvers.ballots import Ballots
from latefusion.solvers.baselines import confusion

MAX_TABLE_CELLS = 50_000_000


@dataclass(kw_only=True, eq=False, repr=False)
class DawidSkene(FusionMethod):
    """Maximum likelihood for models that err independently, each with its own confusion matrix.

    EM from the vote maximises the sum over items of log sum_c prior[c] prod_j P_j(vote_j | c). Scores
    count only through their best class. The fused scores are the posterior, which is far too sure when
    models share errors. Where full matrices would outgrow the votes, as with thousands of classes, an item
    can only take a class that got a vote on it, and the matrices are smoothed towards a typical model's.
    So time and memory follow the number of votes.

    Parameters
    ----------
    tol : stop when a round adds less than this to the log-likelihood per vote.
    max_iter : the most rounds.

    Attributes
    ----------
    log_confusion_ : (m, C, C), log P(vote | true class), indexed [model, vote, true class]. It is
        there for up to 50 million entries.
    log_prior_ : (C,)
    n_iter_ : the rounds run.

    >>> DawidSkene().fit_predict([["a", "a", "b"], ["b", "b", "a"], ["a", None, "b"]]).tolist()
    ['a', 'b', 'a']

    Dawid and Skene, "Maximum likelihood estimation of observer error-rates using the EM algorithm",
    Applied Statistics 28(1), 1979.
    """

    tol: float = 1e-5
    max_iter: int = 200

    takes_sparse_votes = True
    _counts_votes = True

    table_: Any = field(init=False)  # `log_confusion_`, or only the cells of it that the votes reach
    log_prior_: Floats = field(init=False)
    n_iter_: int = field(init=False)

    def check_options(self) -> None:
        check_number("tol", self.tol, above=0)
        check_count("max_iter", self.max_iter)

    @property
    def log_confusion_(self) -> Floats:
        self._check_fitted()
        if not isinstance(self.table_, dict):
            return self.table_
        n_models, n_classes = self.layout_.n_models, self.layout_.n_classes
        if n_models * n_classes**2 > MAX_TABLE_CELLS:
            raise AttributeError(
                f"log_confusion_ would hold {n_models:,} matrices of {n_classes:,} x {n_classes:,}, past its "
                f"limit of {MAX_TABLE_CELLS:,} entries. The model predicts without it."
            )
        return confusion.as_full_table(self.table_, n_models, n_classes)

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        fit = confusion.fit_confusions(batch, tol=self.tol, max_iter=self.max_iter)
        self.table_, self.log_prior_, self.n_iter_ = fit

    def _fuse(self, chunk: Predictions) -> Floats:
        if not isinstance(self.table_, dict):
            return softmax(confusion.full_logits(chunk, self.table_, self.log_prior_))
        ballots, posterior = self._among_candidates(chunk)
        return ballots.dense(posterior, np.exp(self.log_prior_))

    def _choose(self, items: Predictions) -> tuple[Ints, Floats]:
        if not isinstance(self.table_, dict):
            return super()._choose(items)
        ballots, posterior = self._among_candidates(items)
        return best_entries(ballots.leaders(posterior, np.exp(self.log_prior_)), self.class_votes_)

    def _among_candidates(self, items: Predictions) -> tuple[Ballots, Floats]:
        ballots = Ballots(items, self.layout_.n_models, few_classes=0)
        return ballots, confusion.sparse_posterior(ballots, self.table_, self.log_prior_)
