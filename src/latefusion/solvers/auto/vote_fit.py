"""Fitting `auto` to bare labels."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from latefusion.arrays import Bools, Floats
from latefusion.inputs.predictions import Predictions
from latefusion.solvers.auto import agreement
from latefusion.solvers.auto.ballots import Ballots
from latefusion.solvers.auto.empirical_bayes import class_shares, shrunk_accuracies, shrunk_confusions
from latefusion.solvers.auto.hedging import (
    IDLE,
    LEAST_SAY,
    PRIOR_VOTES,
    BlendFit,
    Hedge,
    precisions,
    standing,
)
from latefusion.solvers.auto.sampling import even_sample
from latefusion.solvers.auto.temperature import held_out_temperature
from latefusion.solvers.auto.vote_blend import VoteBlend

MOST_ITEMS = 100_000
MOST_CELLS = 1 << 24  # of a dense table of votes
LEAST_LIFT = 0.15  # of a rule's class on the items that it chooses, in standard deviations
FEWEST_VOTES = 20  # with fewer, never voting for a class may be chance


def fit_vote_blend(batch: Predictions, hedge: Hedge, *, tol: float, max_iter: int) -> BlendFit:
    """The answer is a vote if nothing says who is right, and bold if the models err independently."""
    if not batch.is_sparse:
        size = min(MOST_ITEMS, max(MOST_CELLS // batch.n_models, 2000))
        batch = even_sample(Predictions(batch.layout, batch.votes), size)
    crowd = _Crowd(batch)
    if not crowd.can_rank:
        return crowd.fit(1, 0, tol, max_iter)[0]
    tested = crowd.testable_pairs()
    if tested is not None:
        fit, posterior = crowd.fit(0, 1, tol, max_iter)
        if fit.converged and crowd.errs_independently(posterior, tested):
            return replace(fit, blend=_softened(fit.blend, batch, crowd.shares))
    return crowd.fit(hedge.plain, hedge.bold_on_labels, tol, max_iter)[0]


def _softened(blend: VoteBlend, batch: Predictions, shares: Floats) -> VoteBlend:
    """Items that are hard for everyone pass the test of pairs, yet make the evidence too sure."""
    size = max((1 << 20) // (batch.item_width * batch.n_classes), 20)
    ballots = Ballots.for_fit(even_sample(batch, size), few_classes=batch.n_classes)
    kept = shares[ballots.model] > LEAST_SAY
    items, models, votes = ballots.item[kept], ballots.model[kept], ballots.label[kept]
    rest = blend.logits(ballots).reshape(-1, batch.n_classes)[items]
    if blend.evidence.ndim == 3:  # dividing by its share takes out a model's duplicates with it
        rest -= blend.evidence[models, votes] / shares[models, None]
    else:
        rest[np.arange(len(rest)), votes] -= (blend.evidence / shares)[models]
    temperature = held_out_temperature(rest, votes, models, ballots.repeats[items] * shares[models])
    prior = blend.prior ** (1 / temperature)
    return replace(blend, prior=prior / prior.sum(), evidence=blend.evidence / temperature)


class _Crowd:
    """The votes of a fit, and what is known about the models before anyone is trusted."""

    def __init__(self, batch: Predictions) -> None:
        self.ballots = ballots = Ballots.for_fit(batch)
        self.n_items, self.n_votes = ballots.repeats.sum(), ballots.model_votes
        # Sparse (models, classes): how often each model votes for each class.
        places = ballots.model, ballots.label
        self.habits = sparse.csr_array((ballots.vote_repeats, places), (ballots.n_models, batch.n_classes))
        self.one_sided = (np.diff(self.habits.indptr) == 1) & (self.n_votes >= FEWEST_VOTES)
        self.constant = self._constant()
        self.shares = np.where(self.constant, LEAST_SAY, 1.0)
        self.pairs = agreement.measure_agreement(batch, ~self.constant[:-1])
        if self.pairs is not None:
            self.shares[self.pairs.models] = np.maximum(agreement.copy_shares(self.pairs), LEAST_SAY)
        self.informed = self._informed()
        # It takes a third informed opinion to say which of two models erred.
        self.can_rank = round(float(self.shares @ self.informed)) >= 3
        enough_votes = batch.n_models * batch.n_classes**2 <= 2 * self.n_votes.sum()
        self.with_tables = ballots.lists_every_class and self.can_rank and enough_votes

    def fit(self, plain_share: float, bold: float, tol: float, max_iter: int) -> tuple[BlendFit, Floats]:
        ballots = self.ballots
        consensus = plain = ballots.shares(ballots.support @ self.shares)
        errors = self._errors(plain, ballots.hits(plain))
        usual_error = float(self.shares @ errors / (self.shares @ self.n_votes))
        n_iter, converged = 0, False
        while n_iter < max_iter and not converged:
            n_iter += 1
            blend, standings = self._blend(consensus, usual_error, bold)
            posterior = blend.posterior(ballots)
            plain = ballots.shares(ballots.support @ (self.shares * standings))
            previous, consensus = consensus, posterior + plain_share * (plain - posterior)
            converged = ballots.candidate_repeats @ np.abs(consensus - previous) / 2 < tol * self.n_items

        weights = blend.weights.copy()
        weights[-1] = weights @ self.n_votes / self.n_votes.sum()
        blend = replace(blend, weights=weights)
        accuracies = (ballots.hits(posterior) + 1 / ballots.n_classes) / (self.n_votes + 1)
        defects = self._defects(posterior, standings)
        return BlendFit(blend, accuracies[:-1], self._say(blend)[:-1], n_iter, converged, defects), posterior

    def testable_pairs(self) -> Bools | None:
        """The pairs of distinct models on which to test independence, if they can speak for the crowd."""
        pairs = self.pairs
        if pairs is None or (self.one_sided & ~self.constant).any():
            return None
        kept = self.shares[pairs.models] > LEAST_SAY
        tested = np.triu(np.outer(kept, kept) & (pairs.departures > 0) & (pairs.overlap >= FEWEST_VOTES))
        covered = self.n_votes[pairs.models][(tested | tested.T).any(axis=1)].sum()
        is_typical = 2 * covered > self.n_votes[self.shares > LEAST_SAY].sum()
        return tested if is_typical and agreement.degrees_of_freedom(tested) > 0 else None

    def errs_independently(self, posterior: Floats, tested: Bools) -> bool:
        assert self.pairs is not None
        models, n_classes = self.pairs.models, self.ballots.n_classes
        if self.with_tables:
            counts = self._counts(posterior)[models] + 1e-9
            rates = counts / counts.sum(axis=1, keepdims=True)
            roots = (rates * np.sqrt(self.ballots.class_sizes(posterior) / self.n_items)).reshape(
                len(models), -1
            )
            expected = roots @ roots.T
        else:
            right = self.ballots.hits(posterior)[models] / self.n_votes[models]
            expected = np.outer(right, right) + np.outer(1 - right, 1 - right) / (n_classes - 1)
        return agreement.err_independently(self.pairs, expected, tested)

    def _informed(self) -> Bools:
        """The models that vote, but for those that a panel's agreement gives no reason to believe."""
        informed, pairs = (self.n_votes > 0) & ~self.constant, self.pairs
        # Agreement says nothing of a rule, which never varies, or of workers who seldom meet.
        if pairs and pairs.overlap.min() >= FEWEST_VOTES and not self.one_sided[pairs.models].any():
            informed[pairs.models] = agreement.corroborated(pairs)
        return informed

    @cached_property
    def _tie_breaks(self) -> Floats:
        """How evenly each model spreads its votes, or zeros if a tie may go to the class with most votes.

        It may not if that class is merely the favourite of a lopsided model, which has most likely failed:
        if another model clearly favours another class, or if one is nearly constant and another undecided.
        """
        counted = np.flatnonzero((self.n_votes > 0) & ~self.constant)
        habits = self.habits[counted].toarray() / self.n_votes[counted, None]
        evenness, noise = 1 - (habits**2).sum(axis=1), 1 / np.sqrt(self.n_votes[counted])
        for_commonest = habits[:, habits.sum(axis=0).argmax()]
        opposed = (habits.max(axis=1) - for_commonest > 2 * noise).any()
        undecided = (for_commonest < 1 / habits.shape[1] + noise).any()
        breaks = np.zeros(len(self.n_votes))
        if opposed or (undecided and evenness.min() < IDLE * evenness.max()):
            breaks[counted] = evenness
        return breaks

    def _constant(self) -> Bools:
        """The one-sided models that are not labelling rules. A rule says something by choosing its items."""
        ballots, varied = self.ballots, np.diff(self.habits.indptr) > 1
        if not self.one_sided.any() or not varied.any():
            return np.zeros_like(varied)
        # The varied models' share of votes for its class, on its own items and on the rest.
        backing = ballots.support @ varied
        judged = ballots.item_sums(backing) > 0
        backing = ballots.shares(backing + 1e-12) * judged[ballots.candidate_item]
        n_judged, n_own = ballots.repeats @ judged, ballots.presence.T @ (ballots.repeats * judged)
        usual = self.habits @ ballots.class_sizes(backing) / (n_judged * np.maximum(self.n_votes, 1))
        n_rest = np.maximum(n_judged - n_own, 1)
        lift = (ballots.hits(backing) / np.maximum(n_own, 1) - usual) * n_judged / n_rest
        lift /= np.sqrt(np.maximum(usual * (1 - usual), 1e-12))
        at_most = lift + np.sqrt(1 / np.maximum(n_own, 1) + 1 / n_rest)
        return self.one_sided & ((self.n_votes >= 0.99 * self.n_items) | (at_most < LEAST_LIFT))

    def _blend(self, consensus: Floats, usual_error: float, bold: float) -> tuple[VoteBlend, Floats]:
        ballots, n_votes, shares = self.ballots, self.n_votes, self.shares
        hits, sizes = ballots.hits(consensus), ballots.class_sizes(consensus)
        errors = self._errors(consensus, hits)
        # A model's skill is how much nearer it comes to the consensus than its votes would on random items.
        mean_square = ballots.candidate_repeats @ consensus**2 / self.n_items
        by_chance = n_votes * (1 + mean_square) / 2 - self.habits @ sizes / self.n_items
        near, far = (part + PRIOR_VOTES * part.sum() / n_votes.sum() + 1e-9 for part in (errors, by_chance))
        standings = standing(1 - near / far, shares * n_votes)
        weights = shares * standings * precisions(errors, n_votes, usual_error)
        prior = class_shares(sizes)
        if not self.can_rank:
            # Any lead that one model or class got would only feed on itself.
            standings = np.where(self.informed | ~self.informed.any(), 1, standings)
            weights = shares * standings * precisions(shares @ errors, shares @ n_votes, usual_error)
            weights *= 1 + LEAST_SAY * self._tie_breaks
            prior = np.full(len(prior), 1 / len(prior))

        accuracies = shrunk_accuracies(hits, n_votes, shares, ballots.n_classes)
        if self.with_tables:
            counts = self._counts(consensus)
            rates = shrunk_confusions(counts, accuracies, shares)
            # A rule's vote is always the same. Its evidence is how often it fires on each class.
            rules, smoothing = self.one_sided, ballots.n_classes
            fired = counts[rules].sum(axis=1) + smoothing * n_votes[rules, None] / self.n_items
            rates[rules] = (fired / (sizes + smoothing))[:, None]
            evidence = np.log(rates) * shares[:, None, None]
        else:
            evidence = np.log(accuracies / (1 - accuracies) * (ballots.n_classes - 1)) * shares
        return VoteBlend(prior, weights, evidence, bold), standings

    def _errors(self, consensus: Floats, hits: Floats) -> Floats:
        """Half the squared distance between each model's one-hot votes and the consensus."""
        squares = self.ballots.item_sums(consensus**2) * self.ballots.repeats
        return (self.ballots.presence.T @ squares + self.n_votes) / 2 - hits

    def _counts(self, posterior: Floats) -> Floats:
        """(m + 1, C, C) as [model, vote, true class]."""
        ballots, n_classes = self.ballots, self.ballots.n_classes
        weighted = (posterior * ballots.candidate_repeats).reshape(-1, n_classes)
        return (ballots.indicator.T @ weighted).reshape(-1, n_classes, n_classes)

    def _say(self, blend: VoteBlend) -> Floats:
        if self.with_tables:
            leads = blend.evidence.max(axis=2) - blend.evidence.mean(axis=2)
            evidence = (leads * self.habits.toarray()).sum(axis=1)
        else:
            evidence = np.abs(blend.evidence) * self.n_votes
        weighted, evidence = blend.weights * self.n_votes, evidence + 1e-12 * self.n_votes
        return blend.bold * evidence / evidence.sum() + (1 - blend.bold) * weighted / weighted.sum()

    def _defects(self, posterior: Floats, standings: Floats) -> dict[str, Any]:
        ballots = self.ballots
        wrong = self.n_votes - ballots.hits(posterior)
        idle = self.constant | (self.one_sided & (standings < IDLE))
        defects = {"constant": idle & (wrong >= FEWEST_VOTES / 4)}
        if self.with_tables:
            met, cast = self._counts(posterior).sum(axis=1), self.habits.toarray()
            # Doubt that the consensus spreads over all classes is no proof that a class was met.
            due = np.minimum(met, np.outer(self.n_votes, cast.sum(axis=0) / self.n_votes.sum()))
            busy = ~self.one_sided & (2 * self.n_votes >= self.n_items)
            defects["missing class"] = ((cast == 0) & (due >= FEWEST_VOTES)).any(axis=1) & busy
        return {kind: np.flatnonzero(models) for kind, models in defects.items()}
