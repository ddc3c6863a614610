"""`auto`: a weighted mean of the models, hedged with the sum of their evidence. docs/auto.md has the model.

What depends on the kind of prediction is in a panel: `VotePanel` for labels, and `ScorePanel` for scores.
They have the same calls, which the first describes. An opinion has a probability for each item and class.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from latefusion.arrays import Floats
from latefusion.inputs.predictions import Predictions
from latefusion.solvers.auto.panel import LEAST_SAY, PRIOR_VOTES, Round, power_for
from latefusion.solvers.auto.scores import ScorePanel, holds_scores
from latefusion.solvers.auto.votes import VotePanel

TOL, MAX_ITER = 5e-4, 300
PLAIN_SHARE = 1 / 4  # of the consensus. It keeps the fit from running away with its own mistakes
BOLDEST = 0.95  # the evidence's share of the answer where errors prove independent
ENOUGH_SKILL = 1 / 2  # of the mean skill, for full standing

Panel = VotePanel | ScorePanel


@dataclass(frozen=True)
class Fit:
    blend: Any  # its `probabilities(chunk)` is the answer
    answer: Floats  # on the panel's items
    accuracies: Floats  # (m,)
    weights: Floats  # (m,) summing to one
    shares: Floats  # the panel's: less than 1 for a copy
    n_iter: int
    converged: bool


def fit_consensus(batch: Predictions, *, tol: float = TOL, max_iter: int = MAX_ITER) -> Fit:
    """The evidence alone if the models' errors prove independent, and else the hedge."""
    panel = ScorePanel(batch) if holds_scores(batch) else VotePanel(batch)
    if isinstance(panel, VotePanel) and not panel.can_rank:
        return _finished(panel, panel.vote(), 1, True)
    alone = _settle(panel, 1, 0, tol, max_iter)
    dependence = panel.dependence(alone.blend, alone.answer)
    if dependence == 0 and alone.converged:
        return replace(alone, blend=replace(alone.blend, bold=BOLDEST))
    hedged = _settle(panel, panel.bold_share, PLAIN_SHARE, tol, max_iter)

    # A mean is right more often than it claims, and the more so the less its models' errors are shared.
    chosen = panel.chosen(hedged.answer)
    least = (1 - dependence) * np.vdot(chosen, alone.answer)
    if np.vdot(chosen, hedged.answer) >= least:
        return hedged
    sureness = power_for(lambda power: np.vdot(chosen, panel.raised(hedged.answer, power)), least)
    answer = panel.raised(hedged.answer, sureness)
    blend = replace(hedged.blend, sureness=sureness)
    return replace(hedged, blend=blend, answer=answer, accuracies=panel.accuracies(answer))


def _settle(panel: Panel, bold_share: float, plain_share: float, tol: float, max_iter: int) -> Fit:
    """Rate the models against a consensus, and move the consensus to their answer, until it stays."""
    consensus, last, n_iter, converged = panel.start, None, 0, False
    while last is None or (n_iter < max_iter and not converged):
        n_iter += 1
        standings, precisions = _rate(panel, consensus)
        last = panel.next_round(consensus, standings, precisions, bold_share, last)
        step = last.answer - consensus
        if plain_share:
            step += plain_share * (panel.plain(last.blend, standings) - last.answer)
            # The rounds climb no single likelihood, and may circle. So late steps shrink.
            step *= min(1, PRIOR_VOTES / n_iter)
        consensus = consensus + step
        converged = bool(np.sum(panel.repeats * np.abs(step)) / 2 < tol * panel.n_items)
    return _finished(panel, last, n_iter, converged)


def _rate(panel: Panel, consensus: Floats) -> tuple[Floats, Floats]:
    """Each model's standing, from almost 0 for one that knows nothing up to 1, and its precision."""
    counted = panel.shares * panel.n_votes

    def per_vote(sums: Floats) -> Floats:
        usual = panel.shares @ sums / counted.sum()
        return (sums + PRIOR_VOTES * usual) / (panel.n_votes + PRIOR_VOTES) + 1e-9

    errors, errors_by_chance = map(per_vote, panel.errors(consensus))
    skills = 1 - errors / errors_by_chance
    enough = ENOUGH_SKILL * np.average(skills, weights=counted)
    return np.clip(skills / enough, LEAST_SAY, 1) if enough > 0 else np.ones(len(skills)), 1 / errors


def _finished(panel: Panel, last: Round, n_iter: int, converged: bool) -> Fit:
    says, accuracies = panel.says(last.blend), panel.accuracies(last.answer)
    return Fit(last.blend, last.answer, accuracies, says / says.sum(), panel.shares, n_iter, converged)
