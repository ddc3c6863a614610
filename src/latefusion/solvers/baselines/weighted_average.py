"""BWA: for each class against the rest, a mean of the votes weighted by each model's inferred precision."""

from dataclasses import dataclass

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.errors import warn_unless_converged
from latefusion.inputs.predictions import Predictions
from latefusion.solvers.ballots import Ballots, look_up

# With more, the classes that got no vote on an item are treated as one. Their scores are all near zero.
FEW_CLASSES = 8
# The paper's prior is worth a fixed number of votes. On many items it then counts for nothing, and the model
# nearest to the mean takes the whole weight. So here it is worth at least this share of a model's own votes.
LEAST_PRIOR = 0.1


@dataclass(frozen=True)
class Precisions:
    prior: Floats  # (C,) each class's mean score
    flawless: Floats  # (m + 1,) a model's precision on a class where it never erred; last, a typical model's
    cells: Ints  # the sorted model x (C + 1) + class where it did
    shortfalls: Floats  # and how far below that its precision is there

    def ballots(self, chunk: Predictions) -> Ballots:
        return Ballots(chunk, len(self.flawless) - 1, few_classes=FEW_CLASSES)

    def probabilities(self, ballots: Ballots) -> Floats:
        votes, candidates, cells = _pairs(ballots)
        precisions = self.flawless[ballots.model[votes]] - look_up(self.cells, self.shortfalls, cells)
        backed = candidates == ballots.candidate_of_vote[votes]
        return ballots.shares(_scores(ballots, self.prior, candidates, backed, precisions))


def fit_precisions(
    batch: Predictions, prior_votes: float, *, tol: float, max_iter: int
) -> tuple[Precisions, int]:
    """The precisions, and the rounds run until none moved a score by more than `tol`."""
    ballots = Ballots.for_fit(batch, FEW_CLASSES)
    n_classes, n_votes = ballots.n_classes, ballots.model_votes
    votes, candidates, cells = _pairs(ballots)
    cells, cell_of_pair = np.unique(cells, return_inverse=True)
    backed, repeats = candidates == ballots.candidate_of_vote[votes], ballots.vote_repeats[votes]
    models = cells // (n_classes + 1)

    def errors(scores: Floats) -> Floats:
        return np.bincount(cell_of_pair, repeats * (scores[candidates] - backed) ** 2).astype(np.float64)

    scores = ballots.vote_shares()
    usual_error = errors(scores).sum() / (n_votes.sum() * n_classes)
    worth = np.maximum(prior_votes, LEAST_PRIOR * n_votes)
    prior_errors = np.maximum(4 * worth * usual_error * (1 - 1 / n_classes), 1e-6)
    n_iter, converged = 0, False
    while n_iter < max_iter and not converged:
        n_iter += 1
        precisions = (worth + n_votes)[models] / (prior_errors[models] + errors(scores))
        prior = (ballots.class_sizes(scores) + 1e-9) / ballots.repeats.sum()
        previous, scores = scores, _scores(ballots, prior, candidates, backed, precisions[cell_of_pair])
        converged = bool(np.abs(scores - previous).max() < tol)
    warn_unless_converged(converged, "bwa", max_iter)

    flawless = (worth + n_votes) / prior_errors
    flawless[-1] = precisions[cell_of_pair[backed]] @ repeats[backed] / n_votes.sum()
    return Precisions(prior, flawless, cells, flawless[models] - precisions), n_iter


def _pairs(ballots: Ballots) -> tuple[Ints, Ints, Ints]:
    votes, candidates = ballots.crossed()
    cells = ballots.model[votes] * (ballots.n_classes + 1) + ballots.candidate_class[candidates]
    return votes, candidates, cells


def _scores(ballots: Ballots, prior: Floats, candidates: Ints, backed: Ints, precisions: Floats) -> Floats:
    chances = ballots.chances(prior)
    backing, total = (
        np.bincount(candidates, part, len(chances)) for part in (precisions * backed, precisions)
    )
    return (chances + backing) / (1 + total)
