"""Models that look like a slip: copied, constant, inverted, with classes swapped, or near chance."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import bdtr

from latefusion.arrays import Floats, Ints
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.solvers.agreement import measure_agreement

MOST_VOTES = 2_000_000  # past it, evenly spaced items stand for all
MOST_MODELS = 3_000  # past it, the busiest are compared
FEWEST_SHARED_ITEMS = 20
ALWAYS_DUPLICATE = 0.99
NEVER_DUPLICATE_BELOW = 0.9
# Independent models disagree about as often as the two together err, and real CNNs over half as often.
DUPLICATE_SHARE_OF_ERRORS = 0.25
FALSE_ALARMS = 0.05  # expected among all the pairs, if each were a typical pair
FEWEST_VOTES = 20  # to say anything of a model, or of a class that it lacks
FEWEST_SWAPPED = 5  # votes, each way
WEAK_GAIN = 0.1  # of the way from a guesser's hits to no miss
SURE_DEVIATIONS = 3


@dataclass(frozen=True)
class Pairs:
    first: Ints
    second: Ints
    agreement: Floats  # on the items that both labelled
    n_left_out: int  # models with enough votes that were not compared

    def __len__(self) -> int:
        return len(self.first)


def near_duplicates(batch: Predictions, accuracies: Floats) -> Pairs:
    """Pairs that agree far more than their accuracies explain, the closest first."""
    n_votes = batch.model_votes()
    eligible = np.flatnonzero(n_votes >= FEWEST_SHARED_ITEMS)
    models = np.sort(eligible[np.argsort(-n_votes[eligible], kind="stable")[:MOST_MODELS]])
    counts = measure_agreement(batch[:: sample_step(batch)], models)
    first, second = np.nonzero(np.triu(counts.shared >= FEWEST_SHARED_ITEMS, k=1))
    shared, alike = counts.shared[first, second], counts.alike[first, second]
    agreement = alike / shared
    # Among a crowd's many pairs, some agree on their few items by luck, or because both always say one thing.
    typical = min(alike.sum() / max(shared.sum(), 1), NEVER_DUPLICATE_BELOW)
    usual = np.clip(counts.chance[first, second], typical, 1)
    beyond_luck = bdtr(shared - alike, shared.astype(int), 1 - usual) * len(shared) < FALSE_ALARMS
    first, second = models[first], models[second]
    errors = 2 - accuracies[first] - accuracies[second]
    close = (agreement >= ALWAYS_DUPLICATE) | (1 - agreement < DUPLICATE_SHARE_OF_ERRORS * errors)
    found = np.flatnonzero(close & beyond_luck & (agreement >= NEVER_DUPLICATE_BELOW))
    found = found[np.argsort(-agreement[found], kind="stable")]
    return Pairs(first[found], second[found], agreement[found], len(eligible) - len(models))


def sample_step(batch: Predictions) -> int:
    """One item in this many stands for all."""
    return 1 + int(batch.class_votes().sum()) // MOST_VOTES


@dataclass(frozen=True)
class Oddity:
    model: int
    kind: str  # "constant", "inverted", "swapped", "weak" or "lacking"
    classes: tuple[int, ...] = ()  # the one that it always or never says, or the two that it swaps


def odd_models(batch: Predictions, answer: Ints) -> list[Oddity]:
    """At most one a model, the busiest first. `answer` is an item's true or fused class, or NO_VOTE."""
    step = sample_step(batch)
    (items, models, votes), answer = batch[::step].cast_votes(), answer[::step]
    judged = (answer[items] != NO_VOTE) & (answer[items] < batch.n_classes)
    cells = answer[items][judged].astype(np.int64) * batch.n_classes + votes[judged]
    tables = sparse.csr_array(
        (np.ones(len(cells), np.int64), (models[judged], cells)), shape=(batch.n_models, batch.n_classes**2)
    )
    class_shares = np.bincount(cells // batch.n_classes, minlength=batch.n_classes) / max(len(cells), 1)
    n_votes, found = tables.sum(axis=1), []
    for model in np.argsort(-n_votes, kind="stable")[: np.count_nonzero(n_votes >= FEWEST_VOTES)].tolist():
        own = slice(*tables.indptr[model : model + 2])
        due, said = np.divmod(tables.indices[own], batch.n_classes)
        signs = _signs(due, said, tables.data[own], class_shares)
        if sign := next(signs, None):
            found.append(Oddity(model, *sign))
    return found


def _signs(
    due: Ints, said: Ints, counts: Ints, class_shares: Floats
) -> Iterator[tuple[str, tuple[int, ...]]]:
    """From one model's count of each pair of a due class and the class that it said. The plainest first."""
    n_classes, total, hit = max(due.max(), said.max()) + 1, counts.sum(), due == said
    n_due, n_said = (np.bincount(side, counts, n_classes) for side in (due, said))
    hits = np.bincount(due[hit], counts[hit], n_classes)
    if np.count_nonzero(n_said) == 1:
        # A rule that names one class, and knows when to abstain, is as it should be.
        if hits.sum() / total < (1 + class_shares[said[0]]) / 2:
            yield "constant", (int(said[0]),)
        return
    if np.count_nonzero(n_due) == 1:
        return
    by_chance = n_due @ n_said / total
    gain = hits.sum() - by_chance
    if gain < -SURE_DEVIATIONS * np.sqrt(by_chance * (1 - by_chance / total)):
        yield "inverted", ()
    mostly = ~hit & (counts >= FEWEST_SWAPPED) & (3 * counts > 2 * n_due[due])
    slips = set(zip(due[mostly].tolist(), said[mostly].tolist(), strict=True))
    yield from (("swapped", pair) for pair in sorted(slips) if pair[::-1] in slips)
    if gain < WEAK_GAIN * (total - by_chance):
        yield "weak", ()
    yield from (("lacking", (int(at),)) for at in np.flatnonzero((n_said == 0) & (n_due >= FEWEST_VOTES)))
