"""Robust late fusion by rank minimisation."""

from copy import copy
from dataclasses import dataclass, field
from itertools import product
from typing import Any, ClassVar

import numpy as np

from latefusion.arrays import Array, Floats, Ints
from latefusion.errors import InputError, warn_unless_converged
from latefusion.inputs.parsing import parse
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common import tuning
from latefusion.methods.common.option_checks import check_choice, check_count, check_number
from latefusion.methods.common.rank_scores import label_scores, mean_average_precision, tuning_items
from latefusion.methods.common.transductive import TransductiveMethod
from latefusion.methods.table import name_of
from latefusion.progress import progress
from latefusion.solvers.rlf.rank_fusion import NO_GRAPH, FusedOrder, Settings, Weight, fuse_orders
from latefusion.solvers.rlf.rank_minimisation import Smoothing

DEFAULT_LAM = Weight(6.0, relative=True)
TUNING_SLACK = 3  # times `tol`: tuning only compares rankings, which settle before the residual closes
MOST_EXACT_ITEMS = 400
DEFAULT_ANCHORS = 128
MOST_PAIRS = 200_000 * DEFAULT_ANCHORS  # of one class, which bounds the memory
MOST_TOTAL_PAIRS = 25 * MOST_PAIRS  # of all classes, which bounds the time


@dataclass(kw_only=True, eq=False, repr=False)
class RLF(TransductiveMethod):
    """Robust late fusion (Ye, Liu, Jhuo and Chang, CVPR 2012): one consensus ranking for each class.

    Model i's scores become the matrix T_i[j, k] = sign(s_j - s_k). RLF finds the skew-symmetric T that
    minimises |T|_* + lam sum_i |T_i - T|_1, and scores each item by the mean of its row of T.

    `transform` gives those scores (n, C), between about -1 and 1. They rank the items within a class,
    so the data may be multi-label. `predict` and `predict_proba` first read each rank off the class's
    pooled probabilities, since ranks alone forget how common a class is.

    Parameters
    ----------
    lam : the weight of the errors, or a grid of them for `tune`. None is 6 on the relative scale.
    scale : "absolute" takes `lam` as the paper does. "relative" takes it in multiples of the value
        below which T is zero, so that it carries over to other numbers of items and models.
    anchors : the number of columns of T, each standing for a run of items with like mean ranks. None is
        one for each item, which is exact, up to 400 items, and 128 beyond.
    mu, rho : the solver's first penalty (None: set from the data), and its growth at each step.
    tol, max_iter : the relative residual to stop at, and the most steps for one class.

    Examples
    --------
    >>> RLF().fit_transform([[0.9, 0.7], [0.2, 0.1], [0.6, 0.4]])[:, 1].argsort().tolist()
    [1, 2, 0]
    """

    lam: Any = None
    scale: str = "absolute"
    anchors: int | None = None
    mu: float | None = None
    rho: float = Settings.rho
    tol: float = Settings.tol
    max_iter: int = Settings.max_iter

    _tunable: ClassVar[dict[str, dict[str, float]]] = {"lam": {"above": 0}}  # with each one's bounds

    ranking_: Floats = field(init=False)
    fused_: Floats = field(init=False)  # the ranks, read off the probabilities
    n_iter_: int = field(init=False)

    def check_options(self) -> None:
        self._grids()
        check_choice("scale", self.scale, ("absolute", "relative"))
        if self.anchors is not None:
            check_count("anchors", self.anchors, at_least=2)
        if self.mu is not None:
            check_number("mu", self.mu, above=0)
        check_number("rho", self.rho, at_least=1)
        check_number("tol", self.tol, above=0)
        check_count("max_iter", self.max_iter)

    def tune(
        self,
        predictions: Any,
        y: Any,
        *,
        groups: Any = None,
        folds: Any = None,
        metric: tuning.Merit | None = None,
        **views: Any,
    ) -> dict[str, Any]:
        """The grids' values that rank validation items best, for `set_params`. The model is not changed.

        `y` is labels (n,), where None leaves an item out, or a 0/1 matrix (n, C). The highest mean average
        precision wins, unless labels come with a `metric`. No label enters a fit, so the items are fused
        together, whatever their `groups` and `folds`.
        """
        grids = {name: grid for name, grid in self._grids().items() if np.ndim(getattr(self, name))}
        if not grids:
            return {}
        whole = self._checked(self._orders(predictions), None)[0]
        items, relevant = tuning_items(whole, y, missing=self.missing)
        batch, trial = whole[items], copy(self)
        trial.layout_, trial.class_votes_ = batch.layout, batch.class_votes()
        trial.tol = TUNING_SLACK * self.tol
        candidates = [dict(zip(grids, values, strict=True)) for values in product(*grids.values())]
        settings = [trial.set_params(**options)._settings(batch) for options in candidates]
        rankings = self._rank(batch, settings, self._graph(len(whole), views, items))
        answers = (
            trial._answer(label_scores(ranking, batch), batch)._replace(scores=ranking)
            for ranking, _ in rankings.values()
        )
        candidates = [candidates[position] for position in rankings]
        if metric and np.ndim(y) == 1:
            return tuning.search(candidates, answers, relevant.argmax(axis=1), metric)
        return tuning.search(candidates, answers, relevant, _precision)

    def transform(self, predictions: Any) -> Floats:
        """Fused ranking scores (n, C)."""
        self._read(predictions)
        return self.ranking_.copy()

    def fit_transform(self, predictions: Any, y: Any = None, **fit_options: Any) -> Floats:
        """`fit`, then `transform`. Only the order of each model's scores counts, so any scale will do."""
        return super().fit_transform(self._orders(predictions), y, **fit_options)

    def _orders(self, predictions: Any) -> Predictions:
        return parse(
            predictions, classes=self.classes, missing=self.missing, score_type=self.score_type, check=False
        )

    def _grids(self) -> dict[str, list[float]]:
        return {
            name: tuning.as_grid(name, getattr(self, name), **bounds)
            for name, bounds in self._tunable.items()
            if getattr(self, name) is not None
        }

    def _gamma(self) -> Weight:
        return NO_GRAPH

    def _graph(self, n_items: int, views: dict[str, Any], items: Any = None) -> Smoothing | None:
        if views:
            raise InputError(f"rlf does not take {' or '.join(views)}. Leave it out, or use grlf.")
        return None

    def _fit(self, batch: Predictions, truth: Ints | None, **views: Any) -> None:
        ((self.ranking_, self.n_iter_),) = self._rank(
            batch, [self._settings(batch)], self._graph(len(batch), views)
        ).values()
        self.fused_ = label_scores(self.ranking_, batch)

    def _fuse(self, chunk: Predictions) -> Floats:
        return self.fused_.copy()

    def _settings(self, batch: Predictions) -> Settings:
        for name in self._tunable:
            if np.ndim(getattr(self, name)):
                raise InputError(
                    f"{name} is a grid. Choose from it on validation items first: "
                    "model.set_params(**model.tune(scores, y))."
                )
        lam = DEFAULT_LAM if self.lam is None else Weight(float(self.lam), self.scale == "relative")
        anchors = self._anchors(len(batch), batch.n_classes)
        return Settings(lam, anchors, self._gamma(), self.mu, self.rho, self.tol, self.max_iter)

    def _anchors(self, n_items: int, n_classes: int) -> int:
        anchors = min(n_items, self.anchors or (n_items if n_items <= MOST_EXACT_ITEMS else DEFAULT_ANCHORS))
        room = min(MOST_PAIRS, MOST_TOTAL_PAIRS // n_classes) // n_items
        if anchors > room:
            fewer = f", or set anchors={room} or fewer" if room >= 32 else ""
            raise InputError(
                f"{name_of(type(self))} would compare {n_items:,} items with {anchors:,} anchors for "
                f"each of {n_classes:,} classes. Its limit is {MOST_PAIRS:,} pairs a class and "
                f"{MOST_TOTAL_PAIRS:,} in all. Use auto or asf, which have no limit{fewer}."
            )
        return anchors

    def _rank(
        self, batch: Predictions, candidates: list[Settings], graph: Smoothing | None
    ) -> dict[int, tuple[Floats, int]]:
        """By position, each candidate's fused scores (n, C) and the most iterations that a class took.

        A candidate that gives an all-zero answer is left out, and it is an error if all do.
        """
        assert batch.raw_scores is not None
        rankings = {position: np.empty((len(batch), batch.n_classes)) for position in range(len(candidates))}
        binary = batch.layout.kind == "binary"
        n_iters, converged = [0] * len(candidates), True
        for column in progress([1] if binary else range(batch.n_classes), f"{type(self).__name__} classes"):
            scores, positions = batch.raw_scores[:, :, column].astype(np.float64), list(rankings)
            orders = fuse_orders(scores, [candidates[position] for position in positions], graph)
            for position, fused in zip(positions, orders, strict=True):
                rankings[position][:, column] = fused.scores
                if binary:
                    rankings[position][:, 0] = -fused.scores
                n_iters[position] = max(n_iters[position], fused.n_iter)
                converged &= fused.converged
                if fused.vanished and self.lam is not None and np.isfinite(fused.unit):
                    del rankings[position]
                    if not rankings:
                        raise InputError(
                            self._zero_answer(candidates[position], fused, batch.layout.classes[column])
                        )
        warn_unless_converged(converged, name_of(type(self)), self.max_iter, "Raise max_iter or rho.")
        return {position: (ranking, n_iters[position]) for position, ranking in rankings.items()}

    def _zero_answer(self, settings: Settings, fused: FusedOrder, label: Any) -> str:
        unit = 1.0 if settings.lam.relative else fused.unit
        advised = max(DEFAULT_LAM.value * unit, 2 * settings.lam.value)
        smoothing = ", or lower gamma" if settings.gamma.value and fused.n_iter else ""
        return (
            f"lam={settings.lam.value:g} gives an all-zero answer for class {label}. Raise lam to about "
            f"{advised:.2g}, or leave it at None, which scales with the data{smoothing}."
        )


def _precision(relevant: Array, labels: Array, probabilities: Any, ranking: Any) -> float:
    return mean_average_precision(relevant, ranking)
