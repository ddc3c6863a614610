"""Feature weighting via optimal thresholding: a reconstruction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.errors import InputError, warn_unless_converged
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common import tuning
from latefusion.methods.common.base import FusionMethod
from latefusion.progress import progress
from latefusion.score_rows import shares, softmax
from latefusion.solvers.baselines.thresholding import solve

SLOPES = np.array([0.5, 0.6, 0.7, 0.8, 0.9])
N_THRESHOLDS = 10
# Relative duality gaps. Cross-validation only compares accuracies, and needs less.
FIT_TOLERANCE = 1e-7
TUNING_TOLERANCE = 1e-3
MAX_CELLS = 200_000_000  # soft labels held for one class


@dataclass(kw_only=True, eq=False, repr=False)
class FWOT(FusionMethod):
    """For each class against the rest, a weighted sum of soft labels tanh(a (f - b)) of the scores f.

    Each model's slopes a (0.5 to 0.9) and thresholds b (ten, evenly spaced over its training scores) are
    learned with the weights, under a squared hinge loss. Every class's margin is scaled to one, so fused
    scores (n, C) all estimate 2 P(class) - 1 and can be compared. A missing score counts as its training
    mean. Fit on predictions for items that the models were not trained on.

    Reconstructed without the authors' solver, after Xu et al., "Feature weighting via optimal thresholding
    for video analysis", ICCV 2013.

    Parameters
    ----------
    C : the cost of the loss. Given several, `fit` chooses by five-fold cross-validation.

    Attributes
    ----------
    C_ : the cost that was used.

    Examples
    --------
    >>> model = FWOT(C=100).fit([[0.9, 0.4], [0.2, 0.7], [0.8, 0.6], [0.1, 0.3]], [1, 0, 1, 0])
    >>> model.predict([[0.85, 0.2]]).tolist()
    [1]
    """

    C: float | Sequence[float] = (1e-4, 1e-2, 1.0, 1e2, 1e4)

    # One entry for each soft label in use, sorted by class. Most candidates get no weight.
    term_classes_: Ints = field(init=False)
    term_models_: Ints = field(init=False)
    slopes_: Floats = field(init=False)
    thresholds_: Floats = field(init=False)
    weights_: Floats = field(init=False)
    mean_scores_: Floats = field(init=False)  # (m, C)
    C_: float = field(init=False)
    n_iter_: int = field(init=False)  # the most that any class took

    def check_options(self) -> None:
        tuning.as_grid("C", self.C, above=0)

    def _search(self, batch: Predictions, truth: Ints, validation: tuning.Validation) -> dict[str, Any]:
        grid = tuning.as_grid("C", self.C)
        splits = validation.splits(batch, truth) if len(grid) > 1 else []
        if not splits:
            return {"C": grid[0]}
        # Classes are the outer loop, because one class's soft labels serve every fold and cost.
        fused = np.empty((len(grid), len(batch), batch.n_classes))
        for label, signed, _, _ in _soft_labels(batch, truth):
            fused[..., label] = _held_out_margins(signed, splits, grid) * np.where(truth == label, 1, -1)
        taught = np.unique(truth)
        answers = (self._answer(_with_untaught(own[:, taught], taught, batch), batch) for own in fused)
        return {"C": tuning.search(grid, answers, truth, validation.metric)}

    def _fit(self, batch: Predictions, truth: Ints | None, **chosen: Any) -> None:
        assert truth is not None
        self.C_ = chosen["C"]
        everyone, slopes = np.ones(len(batch), bool), _slopes(batch)
        self.mean_scores_ = np.zeros((batch.n_models, batch.n_classes))
        terms, self.n_iter_, all_converged = [], 0, True
        for label, signed, thresholds, mean in _soft_labels(batch, truth):
            weights: Floats = np.zeros(signed.shape[:2])
            # Solving for lower costs first is quicker than starting cold at a high one.
            for cost in self.C_ / 100.0 ** np.arange(np.log10(self.C_) // 2 + 1, 0, -1):
                weights, _, _ = solve(signed, everyone, cost, weights, TUNING_TOLERANCE)
            weights, n_iter, converged = solve(signed, everyone, self.C_, weights, FIT_TOLERANCE)
            self.n_iter_, all_converged = max(self.n_iter_, n_iter), all_converged and converged
            models, candidates = np.nonzero(weights)
            threshold, slope = np.divmod(candidates, len(SLOPES))
            classes = np.full(len(models), label)
            shapes = slopes[models, slope], thresholds[models, threshold]
            terms.append((classes, models, *shapes, weights[models, candidates]))
            self.mean_scores_[:, label] = mean
        self.term_classes_, self.term_models_, self.slopes_, self.thresholds_, self.weights_ = (
            np.concatenate(column) for column in zip(*terms, strict=True)
        )
        warn_unless_converged(all_converged, "fwot", self.n_iter_, f"Use a lower C than {self.C_:g}.")

    def _fuse(self, chunk: Predictions) -> Floats:
        scores = np.where(chunk.present[..., None], chunk.scores(), self.mean_scores_)
        labels = np.tanh(self.slopes_ * (scores[:, self.term_models_, self.term_classes_] - self.thresholds_))
        classes, starts = np.unique(self.term_classes_, return_index=True)
        return _with_untaught(np.add.reduceat(labels * self.weights_, starts, axis=1), classes, chunk)

    def _to_probabilities(self, fused: Floats) -> Floats:
        # The small second term keeps the order of classes that all score below -1.
        return shares(np.maximum(fused + 1, 0) + 1e-6 * softmax(fused))


def _with_untaught(learned: Floats, classes: Ints, items: Predictions) -> Floats:
    """(n, C) from the scores of `classes`. A class without a training item comes last."""
    fused = np.repeat(learned.min(axis=1, keepdims=True, initial=-1) - 1, items.n_classes, axis=1)
    fused[:, classes] = learned
    return fused


def _held_out_margins(signed: Floats, folds: tuning.Splits, grid: list[float]) -> Floats:
    """(costs, n): each item's margin under the weights learned without its fold."""
    margins = np.empty((len(grid), signed.shape[2]))
    for train, held_out in folds:
        used = np.bincount(train, minlength=signed.shape[2]) > 0
        weights: Floats = np.zeros(signed.shape[:2])  # another fold's weights would have seen these labels
        for index, cost in enumerate(grid):
            weights, _, _ = solve(signed, used, cost, weights, TUNING_TOLERANCE)
            margins[index, held_out] = (weights[weights != 0] @ signed[weights != 0])[held_out]
    return margins


def _slopes(batch: Predictions) -> Floats:
    """(m, slopes). Scores that span less than one are stretched to that span, or tanh would not see them."""
    spans = np.max([np.ptp(chunk.scores(), axis=2).max(axis=0) for _, chunk in batch.chunks()], axis=0)
    return SLOPES / np.where(spans > 0, np.minimum(spans, 1), 1)[:, None]


def _soft_labels(batch: Predictions, truth: Ints) -> Iterator[tuple[int, Floats, Floats, Floats]]:
    """Each class in `truth`, its y tanh(a (f - b)) as (m, thresholds x slopes, n), thresholds and means.

    The soft labels are overwritten for the next class.
    """
    assert batch.raw_scores is not None
    shape = (batch.n_models, N_THRESHOLDS, len(SLOPES), len(batch))
    if np.prod(shape) > MAX_CELLS:
        most = MAX_CELLS // np.prod(shape[:3])
        raise InputError(
            f"fwot takes at most {most:,} training items with {batch.n_models:,} models, not {len(batch):,}. "
            "Fit it on a sample, or use weighting or lpboost."
        )
    signed, present, slopes = np.empty(shape), batch.present.T, _slopes(batch)[:, None, :, None]
    for label in progress(np.unique(truth), "FWOT classes"):
        scores = np.where(present, batch.raw_scores[:, :, label].T.astype(np.float64), 0)
        mean = scores.sum(axis=1) / np.maximum(present.sum(axis=1), 1)
        scores = np.ascontiguousarray(np.where(present, scores, mean[:, None]))
        thresholds = np.linspace(scores.min(axis=1), scores.max(axis=1), N_THRESHOLDS, axis=1)
        offsets = (scores[:, None] - thresholds[..., None]) * np.where(truth == label, 1.0, -1.0)
        np.tanh(np.multiply(offsets[:, :, None], slopes, out=signed), out=signed)  # tanh is odd
        yield label, signed.reshape(batch.n_models, -1, len(batch)), thresholds, mean
