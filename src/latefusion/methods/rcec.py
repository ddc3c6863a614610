"""Robust convex ensemble clustering, used to fuse classifiers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from latefusion.arrays import Floats, Ints
from latefusion.errors import InputError, warn, warn_unless_converged
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common import tuning
from latefusion.methods.common.option_checks import check_choice, check_count, check_number
from latefusion.methods.common.post_strategies import POST_STRATEGIES, post_process
from latefusion.methods.common.transductive import TransductiveMethod
from latefusion.solvers.baselines.soft_rank import recover_path

MAX_CELLS = 100_000_000  # distinct vote patterns x models x classes; the solver holds a few such arrays


@dataclass(kw_only=True, eq=False, repr=False)
class RCEC(TransductiveMethod):
    """Recover the one-hot votes L (n, mC) under a soft rank penalty, then fuse the recovered blocks.

        minimise over X >= 0:  |L - X|_F^2 + lam tr (X'X + gamma I)^(1/2) + beta sum_j |X[:, j]|_2

    It needs no true labels, and answers only for the items it was fitted on.

    Gao et al., "A robust convex formulation for ensemble clustering", IJCAI 2016.

    Parameters
    ----------
    beta : the weight of the columns' lengths, or a grid of them for `tune` on labelled items.
    lam, gamma : the weight of the rank penalty, and how much it is smoothed.
    post : "ave", "vote" or "gate", as in HCMF. It can be changed without a new fit.
    tol, max_iter : stop once X is provably within `tol` |L|_F of the optimum, or after this many steps.

    Examples
    --------
    >>> RCEC().fit_predict([["cat", "cat", "dog"], ["dog", None, "dog"]]).tolist()
    ['cat', 'dog']
    """

    beta: float | Sequence[float] = 0.01
    lam: float = 0.1
    gamma: float = 0.01
    post: str = "gate"
    tol: float = 1e-5
    max_iter: int = 1000

    _counts_votes = True

    recovered_: Floats = field(init=False)  # (patterns, m, C): items with the same votes share one row of X
    item_patterns_: Ints = field(init=False)  # (n,) each item's row of recovered_
    n_iter_: int = field(init=False)

    def _search(self, batch: Predictions, truth: Ints, validation: tuning.Validation) -> dict[str, Any]:
        """The `beta` of the grid that does best when each fold is fused alone."""
        betas = tuning.as_grid("beta", self.beta)

        def answer_fold(_: Ints, held_out: Ints) -> Iterator[tuning.Answer]:
            fold = batch[held_out]
            for recovered, patterns, _n_iter in self._solve(fold, betas):
                yield self._answer(self._post_process(recovered, patterns, fold), fold)

        answers = tuning.out_of_fold(validation.splits(batch, truth), answer_fold)
        return {"beta": tuning.search(betas, answers, truth, validation.metric)}

    def recover(self, predictions: Any) -> Floats:
        """The recovered matrix X of the fitted items, as (n, m, C)."""
        self._read(predictions)
        return self.recovered_[self.item_patterns_]

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        betas = tuning.as_grid("beta", self.beta)
        if len(betas) > 1:
            raise InputError(
                "rcec fits without true labels, so it cannot choose beta from a grid. Give one number, or "
                "choose first: model.set_params(**model.tune(training_predictions, y))."
            )
        ((self.recovered_, self.item_patterns_, self.n_iter_),) = self._solve(batch, betas)
        erased = (self.class_votes_ > 0) & ~self.recovered_.any(axis=(0, 1))
        if erased.any():
            warn(
                f"beta={betas[0]:g} erased every vote for {erased.sum()} of {batch.n_classes} classes. It "
                "drops a model's class that has up to (beta / 2)^2 votes: lower it, or fuse more items."
            )

    def _fuse(self, chunk: Predictions) -> Floats:
        return self._post_process(self.recovered_, self.item_patterns_, chunk)

    def _post_process(self, recovered: Floats, patterns: Ints, batch: Predictions) -> Floats:
        return np.concatenate(
            [post_process(recovered[patterns[rows]], part, self.post) for rows, part in batch.chunks()]
        )

    def check_options(self) -> None:
        check_number("lam", self.lam, at_least=0)
        check_number("gamma", self.gamma, above=0)
        check_choice("post", self.post, POST_STRATEGIES)
        check_number("tol", self.tol, above=0)
        check_count("max_iter", self.max_iter)
        tuning.as_grid("beta", self.beta, at_least=0)

    def _solve(self, batch: Predictions, betas: list[float]) -> Iterator[tuple[Floats, Ints, int]]:
        """For each beta: X's distinct rows, each item's row among them, and the number of steps."""
        votes, patterns, counts = np.unique(batch.votes, axis=0, return_inverse=True, return_counts=True)
        shape = (len(votes), batch.n_models, batch.n_classes)
        if np.prod(shape) > MAX_CELLS:
            raise InputError(
                f"rcec would hold {shape[0]:,} vote patterns x {shape[1]:,} models x {shape[2]:,} classes, "
                f"over its limit of {MAX_CELLS:,} numbers. Fuse fewer items at a time, or use auto or hcmf."
            )
        # k equal rows enter every term of the objective as one row sqrt(k) times as long.
        weights = np.sqrt(counts)
        target = sparse.diags_array(weights) @ Predictions(batch.layout, votes).indicator()
        options = {"lam": self.lam, "gamma": self.gamma, "tol": self.tol}
        for recovery in recover_path(target, betas, max_iter=self.max_iter, **options):
            cure = "Raise max_iter or gamma, or lower lam."
            warn_unless_converged(recovery.converged, "rcec", self.max_iter, cure)
            recovered = np.zeros(target.shape)
            recovered[:, recovery.columns] = recovery.values
            recovered /= weights[:, None]
            yield recovered.reshape(shape), patterns.ravel(), recovery.n_iter
