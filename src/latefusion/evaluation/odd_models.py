"""Models that look like a slip: constant, inverted, with two classes swapped, or no better than chance."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from latefusion.arrays import Floats, Ints
from latefusion.evaluation.agreement import sample_step
from latefusion.inputs.predictions import NO_VOTE, Predictions

FEWEST_VOTES = 20  # to say anything of a model, or of a class that it lacks
FEWEST_SWAPPED = 5  # votes, each way
WEAK_GAIN = 0.1  # of the way from a guesser's hits to no miss
SURE_DEVIATIONS = 3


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
