"""BWA, the Bayesian weighted average of votes."""

from dataclasses import dataclass, field
from typing import Any

from latefusion.arrays import Floats, Ints
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.common.decision import best_entries
from latefusion.methods.common.option_checks import check_count, check_number
from latefusion.solvers.baselines.weighted_average import Precisions, fit_precisions


@dataclass(kw_only=True, eq=False, repr=False)
class BWA(FusionMethod):
    """A weighted vote in which each model's weight on each class is the inverse of its squared error.

    The errors are measured against the weighted vote itself, starting from the plain one. Scores count only
    through their best class. Time and memory follow the number of votes.

    Li, Rubinstein and Cohn, "Truth inference at scale: a Bayesian model for adjudicating highly redundant
    crowd annotations", WWW 2019.

    Parameters
    ----------
    prior_votes : how many votes the prior on a model's precision is worth. Unlike in the paper, it is never
        worth less than a tenth of the model's own votes, or one model could take all the weight.
    tol : stop when a round moves no score by more than this.
    max_iter : the most rounds.

    Attributes
    ----------
    n_iter_ : the rounds run.

    Examples
    --------
    >>> BWA().fit_predict([["a", "a", "b"], ["b", "b", "a"], ["a", None, "b"]]).tolist()
    ['a', 'b', 'a']
    """

    prior_votes: float = 15
    tol: float = 1e-3
    max_iter: int = 500

    takes_sparse_votes = True
    _counts_votes = True

    precisions_: dict[str, Any] = field(init=False)
    n_iter_: int = field(init=False)

    def check_options(self) -> None:
        check_number("prior_votes", self.prior_votes, above=0)
        check_number("tol", self.tol, above=0)
        check_count("max_iter", self.max_iter)

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        fit, self.n_iter_ = fit_precisions(batch, self.prior_votes, tol=self.tol, max_iter=self.max_iter)
        self.precisions_ = vars(fit)

    def _fuse(self, chunk: Predictions) -> Floats:
        fit = Precisions(**self.precisions_)
        ballots = fit.ballots(chunk)
        return ballots.dense(fit.probabilities(ballots), fit.prior)

    def _choose(self, items: Predictions) -> tuple[Ints, Floats]:
        fit = Precisions(**self.precisions_)
        ballots = fit.ballots(items)
        return best_entries(ballots.leaders(fit.probabilities(ballots), fit.prior), self.class_votes_)
