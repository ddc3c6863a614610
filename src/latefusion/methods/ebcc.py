"""EBCC, a Bayesian model of voters whose errors are correlated."""

from dataclasses import dataclass, field

from latefusion.arrays import Floats, Ints
from latefusion.errors import InputError, warn_unless_converged
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.common.option_checks import check_count, check_number
from latefusion.solvers.baselines.subtypes import class_probabilities, fit_subtypes

MAX_CELLS = 25_000_000  # of the tables, and of the posterior. The fit holds about six such arrays: 1.2 GB


@dataclass(kw_only=True, eq=False, repr=False)
class EBCC(FusionMethod):
    """Dawid-Skene with several subtypes of each class, so that models may err on the same items.

    Variational Bayes climbs from the vote with random subtypes, and the start with the best bound is kept.
    Scores count only through their best class. Models x classes x classes x subtypes, and items x classes x
    subtypes, may each be at most 25 million.

    Li, Rubinstein and Cohn, "Exploiting worker correlation for label aggregation in crowdsourcing",
    ICML 2019.

    Parameters
    ----------
    n_subtypes : of each class.
    n_starts : how many random starts. The paper uses 40, which takes that much longer.
    random_state : the seed of the starts.
    tol : stop when a round moves less than this much of an average item's probability.
    max_iter : the most rounds of a start.

    Attributes
    ----------
    bound_ : the best start's lower bound on the log-evidence.
    n_iter_ : its rounds.

    Examples
    --------
    >>> EBCC().fit_predict([["a", "a", "b"], ["b", "b", "a"], ["a", "a", "a"]]).tolist()
    ['a', 'b', 'a']
    """

    n_subtypes: int = 10
    n_starts: int = 3
    random_state: int = 0
    tol: float = 1e-4
    max_iter: int = 1000

    takes_sparse_votes = True
    _counts_votes = True

    log_rates_: Floats = field(init=False)
    log_prior_: Floats = field(init=False)
    bound_: float = field(init=False)
    n_iter_: int = field(init=False)

    def check_options(self) -> None:
        for name in ("n_subtypes", "n_starts", "max_iter"):
            check_count(name, getattr(self, name))
        check_count("random_state", self.random_state, at_least=0)
        check_number("tol", self.tol, above=0)

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        cells = max(batch.n_models * batch.n_classes, len(batch)) * batch.n_classes * self.n_subtypes
        if cells > MAX_CELLS:
            raise InputError(
                f"ebcc would need an array of {cells:,} numbers for {len(batch):,} items, {batch.n_models:,} "
                f"models and {batch.n_classes:,} classes, past its limit of {MAX_CELLS:,}. Use auto or bwa."
            )
        fit = fit_subtypes(
            batch, self.n_subtypes, self.n_starts, self.random_state, tol=self.tol, max_iter=self.max_iter
        )
        self.log_rates_, self.log_prior_ = fit.log_rates, fit.log_prior
        self.bound_, self.n_iter_ = fit.bound, fit.n_iter
        warn_unless_converged(fit.converged, "ebcc", self.max_iter)

    def _fuse(self, chunk: Predictions) -> Floats:
        return class_probabilities(chunk, self.log_rates_, self.log_prior_)
