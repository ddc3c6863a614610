"""Fitting `auto` to scores."""

from dataclasses import replace
from functools import partial

import numpy as np

from latefusion.arrays import Bools, Floats, Ints
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.solvers.auto.calibration import (
    USUAL_SLOPE,
    accuracy_curve,
    best_power,
    next_sharpness,
    next_slope,
    sharpened,
)
from latefusion.solvers.auto.correlations import ScoreCorrelations, novel_shares
from latefusion.solvers.auto.hedging import (
    IDLE,
    LEAST_SAY,
    BlendFit,
    Hedge,
    precisions,
    standing,
)
from latefusion.solvers.auto.probabilities import as_probabilities
from latefusion.solvers.auto.sampling import even_sample
from latefusion.solvers.auto.score_blend import ScoreBlend, weighted_sum
from latefusion.solvers.auto.score_reading import FEWEST_MISSES, Reading, read_models, standard_logs

# A model's own confidence is worth heeding, but only within this factor of the median model's.
LOUDEST = 1.5
BRASH = 5.0  # a model whose best class leads by this many times the median model's lead gives mere votes
# The rounds climb no single likelihood, so noisy correlations can make them circle. Later steps shrink.
UNDAMPED_ROUNDS = 15
FEW_DISPUTES = 30  # with this many, the answer goes half of the way from the plain mean
# Scores are sharpened if the models claim less than TIMID of the confidence that their agreement shows, or
# their mean less than FLAT. Models below FLAT give margins or the like, which say nothing of classes' sizes.
TIMID, FLAT = 0.9, 0.55
# The bold opinion sets the confidence if it leaves the models' errors less correlated than the first of
# these, and has no say past the second. A hedged fit overstates them, but not past the third.
INDEPENDENT, DEPENDENT, SURELY_DEPENDENT = 0.1, 0.2, 0.5
BOLD_ALONE = Hedge(plain=0, bold_on_scores=1)


def fit_score_blend(batch: Predictions, hedge: Hedge, *, tol: float, max_iter: int) -> BlendFit | None:
    """None if the scores hold nothing but the votes."""
    sample = _sample(batch)
    reading, found = read_models(sample)
    voting = sample.present.any(axis=0)
    if (found["labels"] | found["constant"] | ~voting).all():
        return None
    coarse = found["labels"] | found["rounded"]
    panel = _Panel(sample, reading, voting & ~found["constant"], coarse)
    found["inverted"] = panel.first_weights < 0
    if found["inverted"].any():
        reading = replace(reading, scales=np.copysign(reading.scales, panel.first_weights))
        panel = _Panel(sample, reading, panel.counted, coarse)
    fit, idle = panel.fit(hedge, tol, max_iter)
    if (idle & panel.counted).any():  # they have had a say in what counts as usual
        panel = _Panel(sample, reading, panel.counted & ~idle, coarse)
        fit, _ = panel.fit(hedge, tol, max_iter)
    fit = panel.made_surer(fit, tol, max_iter)
    lowest = np.where(sample.present, sample.votes, sample.n_classes).min(axis=0)
    one_sided = lowest == sample.votes.max(axis=0)
    found["constant"] |= idle & one_sided & (panel.n_votes * (1 - fit.accuracies) >= FEWEST_MISSES)
    return replace(fit, defects={kind: np.flatnonzero(models) for kind, models in found.items()})


class _Panel:
    """The scores of a fit, and what is known about the `counted` models before anyone is trusted."""

    def __init__(self, sample: Predictions, reading: Reading, counted: Bools, coarse: Bools) -> None:
        self.sample, self.reading, self.counted = sample, reading, counted
        self.present, self.n_votes = sample.present, sample.present.sum(axis=0)
        self.chances = chances = reading.probabilities(sample)
        self.logs, self.spreads = standard_logs(chances)
        self.correlations = ScoreCorrelations(self.logs, self.present)
        self.first_weights = self.correlations.first_weights(counted)
        self.votes = chances.argmax(axis=2).T
        self.totals = np.ones(len(sample)) @ chances
        self.squares = np.einsum("mic,mic->m", chances, chances)

        n_votes = np.maximum(self.n_votes, 1)
        second, best = np.partition(chances, -2, axis=2)[..., -2:].sum(axis=1).T
        leads = _relative((best - second) / n_votes, counted)
        loudness = _relative(np.sqrt(np.maximum(self.squares / n_votes - 1 / sample.n_classes, 0)), counted)
        # A model that is always sure would turn the consensus into its own votes, and then look perfect.
        brash = counted & (coarse | (leads > BRASH))
        self.heard = ~brash if 2 * brash.sum() < counted.sum() else np.ones_like(brash)
        self.volumes = np.clip(loudness, 1 / LOUDEST, LOUDEST) / loudness
        self.volumes[~self.heard] = 1 / leads[~self.heard]
        self.volumes[~counted] = LEAST_SAY / np.maximum(loudness[~counted], 1)

        self.is_timid, self.is_flat = self._timidity(best)

    def _timidity(self, best: Floats) -> tuple[bool, bool]:
        """Whether the scores need sharpening, and are flat. `best` sums each model's top chances."""
        own, n_classes = self.counted & self.heard, self.sample.n_classes
        mean = np.tensordot(self.volumes * own, self.chances, 1)
        leads = mean.max(axis=1) - mean.mean(axis=1)
        agreed = ((self.votes == mean.argmax(axis=1)[:, None]) & self.present)[:, own].sum()
        # Confidence over agreement, both beyond chance: of the models one by one, and of their mean.
        agreed = max(agreed - self.n_votes[own].sum() / n_classes, 1e-9)
        claim = (self.volumes * own) @ (best - self.n_votes / n_classes) / agreed
        return bool(claim < TIMID or leads.sum() / agreed < FLAT), bool(claim < FLAT)

    def fit(self, hedge: Hedge, tol: float, max_iter: int) -> tuple[BlendFit, Bools]:
        """The fit, and the models that it found to know next to nothing."""
        present, (n_models, n_items, n_classes) = self.present, self.chances.shape
        first_weights = np.abs(self.first_weights) * self.heard * present
        first_weights *= 1.5 * USUAL_SLOPE / (first_weights.sum(axis=1, keepdims=True) + 1e-30)
        consensus = as_probabilities(weighted_sum(first_weights, self.logs))
        slopes, bias, sharpness = np.full(n_models, USUAL_SLOPE), np.zeros(n_classes), 1.0
        bold_share = self._bold_share(hedge.bold_on_scores, consensus)
        n_iter, converged = 0, False
        while n_iter < max_iter and not converged:
            n_iter += 1
            slopes = np.array(list(map(partial(next_slope, consensus), self.logs, slopes)))
            standings, weights = self._weights(consensus)
            strengths = np.interp(self._accuracies(consensus, self.votes), *accuracy_curve(n_classes)) + 1e-3
            shared = self.correlations.of_errors(consensus)
            shares = novel_shares(shared, strengths, self.heard & self.counted)
            blend = ScoreBlend(
                self.reading, weights, sharpness, self.spreads, slopes * standings * self.heard, bias,
                strengths, shared, shares, bold_share,
            )  # fmt: skip

            evidence = blend.evidence(self.logs, present)
            bold = as_probabilities(evidence + bias)
            cautious = blend.mean(self.chances, present, weights * self.heard)
            plain = blend.mean(self.chances, present, self.volumes * standings * self.heard)
            sizes = cautious.sum(axis=0)
            if self.is_timid:
                sharpness = next_sharpness(bold, cautious, sharpness)
                cautious, plain = sharpened(cautious, sharpness), sharpened(plain, sharpness)
            # Adding up logarithms counts the classes' sizes many times over, so the mean sets them.
            # Sharpening would shrink a rare positive class, whose size only flat scores do not know.
            if n_classes > 2 or self.is_flat:
                sizes = cautious.sum(axis=0)
            bias = bias + np.log((sizes + 1) / (bold.sum(axis=0) + 1))
            posterior = cautious + bold_share * (as_probabilities(evidence + bias) - cautious)
            step = posterior + hedge.plain * (plain - posterior) - consensus
            step *= min(1, UNDAMPED_ROUNDS / n_iter)
            consensus += step
            converged = np.abs(step).sum() / 2 < tol * max(n_items, FEW_DISPUTES)

        shares = novel_shares(shared, strengths, self.counted)
        # Only the items on which the models differ tell them apart. With few, stay near the plain mean.
        disputed = np.count_nonzero(self.sample.unanimous() == NO_VOTE)
        proof = disputed**2 / (disputed**2 + FEW_DISPUTES**2)
        weights = weights**proof * (self.volumes * standings) ** (1 - proof)
        blend = replace(
            blend, weights=weights, sharpness=sharpness, slopes=slopes * standings, bias=bias, shares=shares,
            bold=proof * blend.bold,
        )  # fmt: skip
        accuracies = self._accuracies(posterior, self.sample.votes)
        return BlendFit(blend, accuracies, self._say(blend), n_iter, converged), standings < IDLE

    def made_surer(self, fit: BlendFit, tol: float, max_iter: int) -> BlendFit:
        """Where errors are independent, a mean is right more often than it claims. No label changes."""
        if self.is_flat or self.counted.sum() < 3 or _dependence(fit) > SURELY_DEPENDENT:
            return fit
        bold, _ = self.fit(BOLD_ALONE, tol, max_iter)
        trust = np.interp(_dependence(bold), [INDEPENDENT, DEPENDENT], [1, 0])
        if not (trust and bold.converged):
            return fit
        answer, target = (own.blend.probabilities(self.sample) for own in (fit, bold))
        sureness = best_power(answer + trust * (target - answer), answer)
        accuracies = self._accuracies(sharpened(answer, sureness), self.sample.votes)
        return replace(fit, blend=replace(fit.blend, sureness=sureness), accuracies=accuracies)

    def _bold_share(self, usual: float, consensus: Floats) -> float:
        """A mean of flat scores follows the loudest model, which may be the weakest.

        Its one use is then to keep unequal classes at their sizes, so it gives way as far as they are even.
        """
        sizes = consensus.mean(axis=0)
        evenness = (1 / (sizes @ sizes) - 1) / (len(sizes) - 1)
        return float(usual + (1 - usual) * evenness) if self.is_flat else usual

    def _accuracies(self, consensus: Floats, votes: Ints) -> Floats:
        hits = (np.take_along_axis(consensus, votes, axis=1) * self.present).sum(axis=0)
        return (hits + 1 / consensus.shape[1]) / (self.n_votes + 1)

    def _weights(self, consensus: Floats) -> tuple[Floats, Floats]:
        """Each model's standing, by its squared correlation with the consensus, and its weight."""
        n_votes, volumes = np.maximum(self.n_votes, 1), self.volumes
        products = self.chances.reshape(len(n_votes), -1) @ consensus.ravel()
        squares = np.einsum("ic,ic->i", consensus, consensus) @ self.present
        totals = self.present.T @ consensus
        covariances = products - (totals * self.totals).sum(axis=1) / n_votes
        variances = squares - (totals**2).sum(axis=1) / n_votes
        variances *= self.squares - (self.totals**2).sum(axis=1) / n_votes
        skills = np.minimum(np.maximum(covariances, 0) ** 2 / np.maximum(variances, 1e-24), 1) * self.counted
        standings = standing(skills, self.n_votes * self.counted)
        # Half the squared distance to the consensus, once a model's volume is set. Rows sum to one.
        level = self.n_votes / consensus.shape[1]
        errors = (
            volumes**2 * (self.squares - level) / 2 - volumes * (products - level) + (squares - level) / 2
        )
        usual_error = standings @ errors / (standings @ n_votes)
        weights = volumes * standings * precisions(errors, self.n_votes, usual_error)
        # A bare vote is as loud when it is a guess, so it counts only as far as its skill goes.
        weights[~self.heard] *= np.minimum(skills / (skills[self.heard].max() + 1e-12), 1)[~self.heard]
        return standings, weights

    def _say(self, blend: ScoreBlend) -> Floats:
        in_mean = (self.present / blend.copies(self.present)).sum(axis=0) * blend.weights / self.volumes
        in_evidence = (blend.item_shares(self.present) * self.present).sum(axis=0) * (blend.slopes + 1e-12)
        return blend.bold * in_evidence / in_evidence.sum() + (1 - blend.bold) * in_mean / in_mean.sum()


def _dependence(fit: BlendFit) -> float:
    """The mean correlation of two models' errors, by their say."""
    pairs = np.triu(np.outer(fit.weights, fit.weights), 1)
    return float(np.average(fit.blend.correlations, weights=pairs))


def _sample(batch: Predictions) -> Predictions:
    """Items with a vote. 400,000 scores are ample, but wide items get 1,000 if 64 MB will hold them."""
    cells = batch.n_models * batch.n_classes
    size = max(400_000 // cells, min(1000, (1 << 23) // cells), 20)
    sample = even_sample(batch, size * len(batch) // int(np.count_nonzero(batch.item_votes())))
    return sample[sample.present.any(axis=1)]


def _relative(sizes: Floats, counted: Bools) -> Floats:
    """Each model's size over the median one's."""
    logs = np.log(np.maximum(sizes, 1e-12))
    return np.exp(logs - np.median(logs[counted]))
