"""`auto` on bare labels. A vote's evidence comes from its model's confusion matrix, as in Dawid and Skene."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # loads scipy.sparse on first use, which a fit on scores never makes

from latefusion.arrays import Bools, Floats
from latefusion.inputs.predictions import Predictions
from latefusion.score_rows import softmax
from latefusion.solvers.auto.pairs import Pairs
from latefusion.solvers.auto.panel import LEAST_SAY, PRIOR_VOTES, STANDARD_ERRORS, Round
from latefusion.solvers.ballots import Ballots
from latefusion.solvers.sampling import even_sample

MOST_ITEMS, MOST_CELLS = 100_000, 1 << 24  # of a dense table. More are sampled
BOLD_ON_LABELS = 1 / 5
CROWD = 20  # this many models can tell easy items from hard ones
LOPSIDED = 0.1  # a model that varies less than this share of the most varied one has in effect one class
# The dependence that is assumed where errors cannot be tested, and where they fail the test.
UNTESTED, DEPENDENT = 0.08, 0.25
LEAST_WORTH = 2.5  # votes in each cell of a confusion matrix's prior
PRIOR_SAY = 0.2  # the prior's weight in the cautious opinion, against a typical vote's
RARE = 6  # a class is rare if the largest is this many times its size


@dataclass(frozen=True)
class VoteBlend:
    """The fitted model. Arrays over the models have one last entry, for a model that the fit never saw."""

    prior: Floats  # (C,)
    weights: Floats  # (m + 1,) in the cautious opinion, where the prior has a weight of one
    # (m + 1, C, K x C) log-likelihoods as [model, vote, kind of item and true class], or (m + 1,) log-odds.
    evidence: Floats
    bold: float  # the evidence's share of the answer
    kinds: Any = 1.0  # (K, C) each kind's share of each class's items
    sureness: float = 1.0  # the power to which the answer is raised

    def probabilities(self, chunk: Predictions) -> Floats:
        ballots = Ballots(chunk, len(self.weights) - 1)
        return ballots.dense(self.opinions(ballots)[0], self.prior)

    def leaders(self, chunk: Predictions) -> Any:
        """Sparse (n, C): the probabilities of the classes that may win."""
        ballots = Ballots(chunk, len(self.weights) - 1)
        return ballots.leaders(self.opinions(ballots)[0], self.prior)

    def opinions(self, ballots: Ballots) -> tuple[Floats, Floats]:
        """The answer, and the bold opinion before its kinds are summed."""
        chances = ballots.chances(self.prior)
        if self.evidence.ndim == 3:
            logits = ballots.indicator @ self.evidence.reshape(-1, self.evidence.shape[2])
            beliefs = softmax(logits + np.log(self.kinds * self.prior).ravel())
            answer = np.einsum("ikc->ic", beliefs.reshape(len(beliefs), -1, ballots.n_classes)).ravel()
        else:
            answer = beliefs = ballots.softmax(ballots.support @ self.evidence + np.log(chances))
        if self.bold < 1:
            cautious = ballots.shares(chances + ballots.support @ self.weights)
            answer = cautious + self.bold * (answer - cautious)
        return ballots.raised(answer, self.sureness), beliefs


class VotePanel:
    """The items of a fit.

    `start` is a first consensus, and `shares` each model's part in it: less than 1 for a copy. `repeats` is
    how many items each entry of an opinion stands for.
    """

    def __init__(self, batch: Predictions) -> None:
        if not batch.is_sparse:
            size = min(MOST_ITEMS, max(MOST_CELLS // batch.n_models, 2000))
            batch = even_sample(Predictions(batch.layout, batch.votes), size)
        self.ballots = ballots = Ballots.for_fit(batch)
        self.raised, self.repeats, self.bold_share = ballots.raised, ballots.candidate_repeats, BOLD_ON_LABELS
        self.n_items, self.n_votes = float(ballots.repeats.sum()), ballots.model_votes
        # Sparse (models, classes): how often each model votes for each class.
        places = ballots.model, ballots.label
        self.habits = scipy.sparse.csr_array(
            (ballots.vote_repeats, places), (ballots.n_models, batch.n_classes)
        )
        seasoned = self.n_votes > PRIOR_VOTES
        variety = 1 - (self.habits**2).sum(axis=1) / np.maximum(self.n_votes, 1) ** 2
        self.rules = seasoned & (np.diff(self.habits.indptr) == 1)
        constant = self._constant(seasoned & (variety < LOPSIDED * variety.max(where=seasoned, initial=0)))

        self.pairs = Pairs(batch, ~constant[:-1])
        self.shares, informed = np.where(constant, LEAST_SAY, 1.0), (self.n_votes > 0) & ~constant
        self.shares[self.pairs.models] = self.pairs.shares
        # Agreement says nothing of a rule, which never varies, or of workers who seldom meet.
        if self.pairs.all_meet and not self.rules[self.pairs.models].any():
            informed[self.pairs.models] = self.pairs.informed
        # It takes a third informed opinion to say which of two models erred.
        self.can_rank = batch.n_classes > 1 and round(self.shares[informed].sum()) >= 3
        self.informed: Bools = informed | ~informed.any()
        self.start = ballots.shares(ballots.support @ self.shares)

        cells, n_votes = batch.n_models * batch.n_classes**2, self.n_votes.sum()
        self.with_tables = ballots.lists_every_class and cells <= 2 * n_votes
        self.is_crowd = self.with_tables and self.shares @ informed >= CROWD and 2 * cells <= n_votes

    def _constant(self, lopsided: Bools) -> Bools:
        """The busy, lopsided models that tell nothing of the others' votes, as a rule's choice would."""
        ballots, suspects = self.ballots, lopsided & (self.n_votes >= LOPSIDED * self.n_items)
        constant = np.zeros_like(suspects)
        for model in np.flatnonzero(suspects):
            favourite = ballots.candidate_class == self.habits[[model]].argmax()
            backing = ballots.support @ ~lopsided
            judged = ballots.repeats * (ballots.item_sums(backing) > 0)
            theirs = ballots.item_sums(ballots.shares(backing + 1e-12) * favourite)
            own = ballots.item_sums(ballots.support[:, [model]].toarray()[:, 0] * favourite)
            moments = np.cov(own, theirs, aweights=judged, ddof=0)
            least_correlation = max(LOPSIDED, STANDARD_ERRORS / np.sqrt(judged.sum()))
            constant[model] = moments[0, 1] <= least_correlation * np.sqrt(moments.diagonal().prod()) + 1e-12
        return constant

    def vote(self) -> Round:
        """The answer where nothing says who is right. Any lead that a model got would only feed on itself."""
        weights = np.where(self.informed, self.shares, LEAST_SAY * self.shares)
        prior = np.full(self.ballots.n_classes, 1 / self.ballots.n_classes)
        return self._round(prior, weights, np.zeros(len(weights)), 0, 1.0)

    def errors(self, consensus: Floats) -> tuple[Floats, Floats]:
        """Each model's sum of squared distances to the consensus, and the same were its votes shuffled."""
        ballots = self.ballots
        squares = ballots.item_sums(consensus**2) * ballots.repeats
        by_chance = self.n_votes * (1 + squares.sum() / self.n_items) / 2
        by_chance -= self.habits @ ballots.class_sizes(consensus) / self.n_items
        return (ballots.presence.T @ squares + self.n_votes) / 2 - ballots.hits(consensus), by_chance

    def next_round(
        self, consensus: Floats, standings: Floats, precisions: Floats, bold: float, last: Round | None
    ) -> Round:
        """Both opinions fitted to the consensus, with `bold` as the bold one's share of the answer."""
        ballots, n_classes, shares = self.ballots, self.ballots.n_classes, self.shares
        # Rules for one class always agree, so their precision would only feed on itself.
        standings = np.where(self.rules, 1, standings)
        precisions = np.where(self.rules, np.average(precisions, weights=shares * self.n_votes), precisions)
        weights = shares * standings * precisions
        if not self.with_tables:
            accuracies = self._shrunk_accuracies(ballots.hits(consensus))
            evidence = shares * np.log(accuracies / (1 - accuracies) * (n_classes - 1))
            return self._round(_class_shares(ballots.class_sizes(consensus)), weights, evidence, bold, 1.0)

        beliefs = consensus.reshape(-1, n_classes)
        if self.is_crowd and bold < 1:  # at first an item is easy as far as the vote is sure, and else hard
            beliefs = last.beliefs if last else np.c_[beliefs**2, beliefs * (1 - beliefs)]
        beliefs = beliefs * ballots.repeats[:, None]
        sizes = np.einsum("ic->c", beliefs).reshape(-1, n_classes)
        counts = (ballots.indicator.T @ beliefs).reshape(-1, n_classes, sizes.size)
        evidence = shares[:, None, None] * np.log(self._rates(counts, sizes))
        kinds = (sizes + 1) / (sizes + 1).sum(axis=0)
        return self._round(_class_shares(sizes.sum(axis=0)), weights, evidence, bold, kinds)

    def _round(self, prior: Floats, weights: Floats, evidence: Floats, bold: float, kinds: Any) -> Round:
        weights[-1] = np.average(weights, weights=self.n_votes)
        weights /= PRIOR_SAY * weights[-1]
        blend = VoteBlend(prior, weights, evidence, bold, kinds)
        answer, beliefs = blend.opinions(self.ballots)
        return Round(blend, answer, beliefs)

    def plain(self, blend: VoteBlend, standings: Floats) -> Floats:
        """The mean in which all models of full standing count alike."""
        return self.ballots.shares(self.ballots.support @ (self.shares * np.where(self.rules, 1, standings)))

    def says(self, blend: VoteBlend) -> Floats:
        """(m,): each model's weight, summed over its votes."""
        return (blend.weights * self.n_votes)[:-1]

    def _rates(self, counts: Floats, sizes: Floats) -> Floats:
        """P(vote | kind and class), drawn towards one accuracy a model with evenly spread errors."""
        n_kinds, n_classes = sizes.shape
        right = np.tile(np.eye(n_classes), n_kinds)
        accuracies = self._shrunk_accuracies(np.einsum("jvc,vc->j", counts, right))[:, None, None]
        even = np.where(right, accuracies, (1 - accuracies) / (n_classes - 1))
        # Left free, a rare class would turn into the errors that models share on a much larger one.
        met = np.einsum("jvkc->jc", counts.reshape(-1, n_classes, n_kinds, n_classes))
        rarity = np.tile(np.maximum(met.max(axis=1, keepdims=True) - RARE * met, 0), n_kinds)
        rates = _shrunk(counts, even, self.shares * ~self.rules, rarity[:, None])
        # A rule's vote is always the same. Its evidence is how often it fires on each class.
        fired = counts[self.rules].sum(axis=1) + self.n_votes[self.rules, None] / self.n_items
        rates[self.rules] = (fired / (sizes.ravel() + 1))[:, None]
        return rates

    def _shrunk_accuracies(self, hits: Floats) -> Floats:
        mean = (self.shares @ hits + 1 + 1 / self.ballots.n_classes) / (self.shares @ self.n_votes + 2)
        counts = np.stack([hits, self.n_votes - hits], axis=1)[..., None]
        return _shrunk(counts, np.array([[mean], [1 - mean]]), self.shares)[:, 0, 0]

    def dependence(self, blend: VoteBlend, answer: Floats) -> float:
        """How far the models share their errors, given the bold opinion alone. 0 is proven independence."""
        models, n_classes = self.pairs.models, self.ballots.n_classes
        if (self.rules[models]).any():
            return DEPENDENT
        if self.with_tables:
            beliefs = (answer * self.repeats).reshape(-1, n_classes)
            counts = (self.ballots.indicator.T @ beliefs).reshape(-1, n_classes, n_classes)[models] + 1e-9
            roots = counts / counts.sum(axis=1, keepdims=True) * np.sqrt(beliefs.sum(axis=0) / self.n_items)
            expected = np.tensordot(roots, roots, ((1, 2), (1, 2)))
        else:
            right = self.accuracies(answer)[models]
            expected = np.outer(right, right) + np.outer(1 - right, 1 - right) / (n_classes - 1)
        independent = self.pairs.agree_as(expected)
        return UNTESTED if independent is None else 0 if independent else DEPENDENT

    def accuracies(self, opinion: Floats) -> Floats:
        return ((self.ballots.hits(opinion) + 1 / self.ballots.n_classes) / (self.n_votes + 1))[:-1]

    def chosen(self, opinion: Floats) -> Floats:
        """Weights that average an opinion over each item's best class."""
        is_best = opinion == self.ballots.tops(opinion)
        return self.ballots.shares(1.0 * is_best) * self.repeats / self.n_items


def _class_shares(sizes: Floats) -> Floats:
    return _shrunk(sizes[None, :, None], np.full((len(sizes), 1), 1 / len(sizes)), np.ones(1)).ravel()


def _shrunk(counts: Floats, expected: Floats, shares: Floats, more: Any = 0) -> Floats:
    """Columns of counts as distributions, drawn towards `expected` as far as their spread allows.

    Were the true ones Dirichlet about `expected`, worth k counts, then the chi-square beyond chance would on
    average be 1 / (k + 1) of the most that it can be.
    """
    totals, freedom = np.einsum("jvc->jc", counts), counts.shape[1] - 1
    chi_squares = np.einsum("jvc,jvc->jc", counts, counts / expected) / np.maximum(totals, 1e-12) - totals
    excess = shares @ (chi_squares - freedom * np.minimum(totals, 1)).sum(axis=1)
    most = freedom * shares @ np.maximum(totals - 1, 0).sum(axis=1)
    worth = max(most / max(excess, 1) - 1, LEAST_WORTH * counts.shape[1])
    counts = counts + (worth + more) * expected
    return counts / np.einsum("jvc->jc", counts)[:, None]
