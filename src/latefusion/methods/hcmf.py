"""Hard-rank constrained matrix factorisation."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypedDict

import numpy as np

from latefusion.arrays import Bools, Floats, Ints
from latefusion.errors import InputError, warn, warn_unless_converged
from latefusion.inputs import labels
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.methods.common.counting import CountingMethod
from latefusion.methods.common.option_checks import check_choice, check_count, check_number
from latefusion.methods.common.post_strategies import POST_STRATEGIES, post_process
from latefusion.solvers.hcmf.alm import LOSSES, Schedule
from latefusion.solvers.hcmf.cooccurrence import indicator
from latefusion.solvers.hcmf.hard_rank import recovery_matrix

SOLVERS = ("gram", "riemannian")
# A fit with fewer items a class is small, and then a column with fewer votes is not trusted.
AMPLE_ITEMS = 15
# Nor, in a fit of any size, are the columns of a class with fewer items.
RARE_ITEMS = 3
# Rows times columns times rank: one iteration at this limit takes some seconds.
MAX_WORK = 1.1e11
# From this much on, a small fit leaves out the classes with no trusted column: it would crawl, to no use.
SLOW_WORK = 5e7
# Each factor of A has mC times rank doubles, unused columns included: 800 MB at this limit.
MAX_FACTOR_CELLS = 100_000_000
# The Riemannian solver holds six (n, mC) arrays of doubles: 14 GB at this limit.
MAX_RIEMANNIAN_CELLS = 300_000_000
# Past this rank for each model, adding m rows of A is quicker than multiplying by its factors.
TABLE_RANK = 10


class Recovery(TypedDict):
    left: Floats  # (mC, p); an item's recovered row is its row of L times left @ right
    right: Floats  # (p, mC)
    trusted: Bools  # (m, C): elsewhere a plain vote stands in for the row of A
    n_iter: int


@dataclass(kw_only=True, eq=False, repr=False)
class HCMF(CountingMethod):
    """Fuse by recovering a matrix of fixed rank from the models' one-hot votes. Needs no true labels.

    L (n, mC) holds the votes of m models on n items of C classes. The fit solves

        min |L - X|_{2,1}  subject to  rank X = `rank` (by default C)

    and keeps the matrix A with X = L A, so it labels new items too, even one at a time.

    Dong, Yan, Tan, Yang and Tsang, "Late Fusion via Subspace Search With Consistency Preservation",
    IEEE Transactions on Image Processing, 2019.

    Parameters
    ----------
    rank : the rank of X. None is the number of classes.
    loss : "l21", the sum of the columns' lengths, or "l2", the smooth loss.
    mu, rho, tol, max_iter : the solver's first penalty, its growth, the relative tolerance, the most steps.
    post : how X becomes scores: "ave", "vote" or "gate". It can be changed without a new fit.
    solver : "gram" works on counts of votes; "riemannian" is the paper's LRGeomCG, and far slower.
    balance : give all columns of L one length for the fit. Use it when the classes differ much in size.

    Examples
    --------
    >>> votes = [["cat", "cat", "dog"], ["dog", "dog", "dog"], ["cat", "cat", "cat"]] * 20
    >>> HCMF().fit(votes).predict([["dog", "dog", None]]).tolist()
    ['dog']
    """

    rank: int | None = None
    loss: str = "l21"
    mu: float = 1.0
    rho: float = 1.05
    tol: float = 1e-4
    max_iter: int = 200
    post: str = "gate"
    solver: str = "gram"
    balance: bool = False

    _last_table: tuple[Recovery | None, Floats] = field(init=False, default=(None, np.empty(0)))

    @cached_property
    def recovery_(self) -> Recovery:
        """What the fit learned. After `partial_fit` or `merge`, it is solved on first use."""
        self._check_fitted()
        return self._solve()

    @property
    def n_iter_(self) -> int:
        return self.recovery_["n_iter"]

    def recover(self, predictions: Any) -> Floats:
        """The recovered matrix L A, as (n, m, C). No vote stands in for rare columns here.

        A fit on few items of very many classes leaves out the rarest classes, whose entries are then zero.
        """
        return self._recover(self._read(predictions)[0])

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        self._count_afresh(batch)
        self.recovery_ = self._solve()

    def _fuse(self, chunk: Predictions) -> Floats:
        trusted = self.recovery_["trusted"]
        doubted = ~trusted[np.arange(chunk.n_models), chunk.votes] & chunk.present
        if not doubted.any():
            return post_process(self._recover(chunk), chunk, self.post)
        recovered = self._recover(replace(chunk, votes=np.where(doubted, NO_VOTE, chunk.votes)))
        # Models that always agree give each vote 1 / m of its class in every block.
        tally = replace(chunk, votes=np.where(doubted, chunk.votes, NO_VOTE)).tally()
        recovered += tally[:, None, :] / chunk.n_models
        return post_process(recovered, chunk, self.post)

    def _recover(self, batch: Predictions) -> Floats:
        left, right = self.recovery_["left"], self.recovery_["right"]
        if len(right) > TABLE_RANK * batch.n_models and len(left) ** 2 <= MAX_FACTOR_CELLS:
            rows = batch.indicator() @ self._table()
        else:
            rows = (batch.indicator() @ left) @ right
        return rows.reshape(len(batch), batch.n_models, batch.n_classes)

    def _table(self) -> Floats:
        """A itself, kept for as long as the solution that it came from."""
        source, table = self._last_table
        if source is not self.recovery_:
            table = self.recovery_["left"] @ self.recovery_["right"]
            self._last_table = self.recovery_, table
        return table

    def _keeps_votes(self) -> bool:
        return self.solver == "riemannian"

    def _forget_solution(self) -> None:
        self.__dict__.pop("recovery_", None)

    def check_options(self) -> None:
        if self.rank is not None:
            check_count("rank", self.rank)
        check_choice("loss", self.loss, LOSSES)
        check_number("mu", self.mu, above=0)
        check_number("rho", self.rho, at_least=1)
        check_number("tol", self.tol, at_least=0)
        check_count("max_iter", self.max_iter)
        check_choice("post", self.post, POST_STRATEGIES)
        check_choice("solver", self.solver, SOLVERS)
        if not isinstance(self.balance, bool | np.bool_):
            raise InputError(f"balance must be True or False, not {self.balance!r}.")

    def _solve(self) -> Recovery:
        self.check_options()
        places, columns = self._in_force()
        if not len(columns):
            raise InputError("Every vote is missing, so there is nothing to fuse.")
        n_models, n_classes = self.layout_.n_models, self.layout_.n_classes
        column_votes = np.zeros(n_models * n_classes, np.int64)
        column_votes[columns] = self.counts_.diagonal()[places]
        trusted = self._trusted(column_votes.reshape(n_models, n_classes))
        rank, solved = n_classes if self.rank is None else int(self.rank), np.ones(len(columns), bool)
        rows = min(self.n_items_, len(columns))
        if self.rank is None and self._is_small() and rows * len(columns) * min(rank, rows) >= SLOW_WORK:
            learned = trusted.sum(axis=0) > 0
            rank, solved = int(learned.sum()), learned[columns % n_classes]
        if not rank:
            nothing = np.zeros((len(column_votes), 0))
            return Recovery(left=nothing, right=nothing.T, trusted=trusted, n_iter=0)
        used, places, columns = columns, places[solved], columns[solved]
        rows = min(self.n_items_, len(columns))
        kept = min(rank, rows)
        if rows * len(columns) * kept > MAX_WORK or n_models * n_classes * kept > MAX_FACTOR_CELLS:
            raise InputError(
                f"{n_models:,} models of {n_classes:,} classes are too many for HCMF. Its limit is about "
                "10 models of 1,000 classes. Use auto or vote, or fewer models."
            )
        counts = self.counts_ if len(places) == len(self.counts_) else self.counts_[np.ix_(places, places)]
        (left, right), n_iter, converged = recovery_matrix(
            counts,
            rank=rank,
            loss=self.loss,
            schedule=Schedule(float(self.mu), float(self.rho), float(self.tol), int(self.max_iter)),
            balance=self.balance,
            indicator=self._indicator(used)[:, solved] if self._keeps_votes() else None,
        )
        warn_unless_converged(converged, "HCMF", n_iter, "Raise max_iter, rho or tol.")
        whole_left = np.zeros((n_models * n_classes, len(right)))
        whole_right = np.zeros(whole_left.shape[::-1])
        whole_left[columns], whole_right[:, columns] = left, right
        return Recovery(left=whole_left, right=whole_right, trusted=trusted, n_iter=n_iter)

    def _indicator(self, columns: Ints) -> Any:
        if self.votes_ is None:
            raise InputError("The solver has changed since the fit, which kept no votes. Call fit again.")
        if len(self.votes_) * len(columns) > MAX_RIEMANNIAN_CELLS:
            raise InputError(
                f"The Riemannian solver cannot hold {len(self.votes_):,} items by {len(columns):,} columns. "
                'Use solver="gram", which gives the same answer.'
            )
        return indicator(self.votes_[:, self._readings()], self.layout_.n_classes, columns)

    def _is_small(self) -> bool:
        return self.n_items_ < AMPLE_ITEMS * int(np.count_nonzero(self.class_votes_))

    def _trusted(self, column_votes: Ints) -> Bools:
        """(m, C): the columns with enough votes to learn from. Warns of any that are used but doubted."""
        voted = self.class_votes_ > 0
        if self._is_small():
            thin = voted
            fact = f"{self.n_items_:,} items of {voted.sum():,} classes, fewer than {AMPLE_ITEMS} a class"
        else:
            thin = voted & (self.class_votes_ * float(self.n_items_) < RARE_ITEMS * self.class_votes_.sum())
            fact = f"fewer than {RARE_ITEMS} items of {labels.preview(self.classes_[thin])}"
        if thin.any():
            warn(
                f"HCMF was fitted on {fact}. A plain vote stands in where it saw too little. "
                "Fit on more items; they need no true labels."
            )
        return column_votes >= np.where(thin, AMPLE_ITEMS, 1)
