"""Signs that some models are read wrongly: upside down, with their classes in another order, or out of step.

Each is first sought in the usual sample. What shows there must also show among ten times as many items.
"""

from collections.abc import Collection, Iterator

import numpy as np

from latefusion.arrays import Array, Bools, Floats, Ints
from latefusion.inputs.misreadings.scores import are_per_cents
from latefusion.inputs.misreadings.sign import (
    FEWEST_ROWS,
    FEWEST_SHARED_ITEMS,
    FEWEST_VOTES,
    SAMPLE_ITEMS,
    Misreading,
    spread_items,
    title,
)
from latefusion.inputs.predictions import NO_VOTE, Predictions

MOST_MODELS = 30  # among more, a few guessers are to be expected, and do no harm
MOST_SCORES = 500_000  # to read for one look
CLEAR_AGREEMENT = 0.3  # Cohen's kappa
FEWEST_OF_A_CLASS = 6


def lower_is_better_signs(batch: Predictions) -> Iterator[Misreading]:
    """Models agree on the best class more than on the worst."""
    scores = batch.raw_scores
    if scores is None or batch.layout.kind == "binary" or len(batch) < FEWEST_ROWS:
        return
    if _most(losses := _are_losses(batch[:FEWEST_VOTES])):
        fact = (
            f"the scores of {title(batch, *np.flatnonzero(losses))} are -log(p) or 1 - p of probabilities p"
        )
        yield Misreading("lower_is_better", f"the highest score is read as the best, but {fact}")
    if _most(losses) or _most(batch.layout.is_probability) or batch.n_classes < 3 or batch.n_models < 2:
        return
    # Where classes lie in a row, as grades do, the worst is as plain as the best. So more is asked of scores
    # that can be negative, which losses, distances and ranks cannot.
    signed = (scores[:FEWEST_VOTES, :MOST_MODELS] < 0).any(axis=(0, 2))
    factor = np.where(signed | batch.layout.is_probability[:MOST_MODELS], 2, 1.25)
    for count in (SAMPLE_ITEMS, 10 * SAMPLE_ITEMS):
        rows = spread_items(len(batch), min(count, max(100, MOST_SCORES // scores[0, :MOST_MODELS].size)))
        votes = batch.votes[rows, :MOST_MODELS]
        highest, error = (own.sum(axis=1) / (len(own) - 1) for own in _kappas(votes, batch.n_classes)[:2])
        needed = factor * np.maximum(highest, 0) + 2 * error
        if not _most(needed < 1):
            return
        lowest = _kappas(_lowest(scores[rows, :MOST_MODELS], votes), batch.n_classes)[0].sum(axis=1)
        if not _most((lowest := lowest / (len(lowest) - 1)) > needed):
            return
    who = "most models" if batch.n_models > MOST_MODELS else title(batch, *np.flatnonzero(lowest > highest))
    yield Misreading(
        "agree_on_lowest",
        f"the highest score is read as the best, but the scores of {who} agree with the others' far more on "
        "which class is lowest",
    )


def odd_model_signs(batch: Predictions, kept: Collection[str]) -> Iterator[Misreading]:
    """A few models that part from the rest, who clearly agree. The user vouches for those `kept`.

    A voter who guesses, or who opposes the rest, is usual among people and judges. Scores that do are not.
    """
    if not batch.has_scores and batch.n_classes < 3:
        return
    if batch.is_sparse or not 3 <= batch.n_models <= MOST_MODELS or len(batch) < FEWEST_SHARED_ITEMS:
        return
    for count in (SAMPLE_ITEMS, 10 * SAMPLE_ITEMS):
        rows = spread_items(len(batch), count)
        votes = batch.votes[rows]
        kappas, errors, chances = _kappas(votes, batch.n_classes)
        centre = int(kappas.sum(axis=1).argmax())
        allies = kappas[centre] > CLEAR_AGREEMENT
        group = allies | (np.arange(batch.n_models) == centre)
        cast = np.count_nonzero(votes != NO_VOTE, axis=0)
        if not (_most(group) and _most(busy := 2 * cast > len(votes))):
            return
        # Another order leaves a model's votes as varied as the others'. A rule's, a constant model's and
        # those of a column of ids are not, and labels that no other model uses have a warning of their own.
        own, typical = chances.diagonal(), chances.diagonal()[group].mean()
        judged = busy & (1 - own > 0.7 * (1 - typical)) & (3 * own > typical) & (chances[centre] > 0)
        judged &= [name not in kept for name in batch.layout.model_names or [""] * batch.n_models]
        usual, kappa, error = kappas[centre, allies].mean(), kappas[:, group].mean(axis=1), errors[centre]
        apart = batch.has_scores & judged & ~group & (kappa < np.minimum(3 * error, usual / 4))
        if count > SAMPLE_ITEMS:
            apart &= kappa + 3 * error < 0.8 * usual
        swaps = _swaps(votes, centre, judged, batch.n_classes)
        if not (swaps or apart.any()):
            return
    strays = np.flatnonzero(apart).tolist()
    inverted = [
        model for model in sorted({*swaps, *strays}) if _turned_kappa(batch, rows, model, centre) > usual / 2
    ]
    if found := [model for model in swaps if model not in inverted]:
        theirs, given = (str(batch.layout.classes[at]) for at in swaps[found[0]])
        fact = f"{title(batch, *found)} says {given!r} where the others say {theirs!r}"
        yield Misreading("other_classes", fact)
    if found := [model for model in strays if model not in inverted]:
        fact = f"the other models agree, but {title(batch, *found)} agrees with them no more than by chance"
        yield Misreading("odd_model", fact)
    if inverted:
        yield Misreading("inverted", f"the scores of {title(batch, *inverted)} fall where the others' rise")


def _turned_kappa(batch: Predictions, rows: Ints | slice, model: int, other: int) -> float:
    """How well a model's lowest scores agree with another's votes."""
    if batch.raw_scores is None:
        return 0
    turned = _lowest(batch.raw_scores[rows, model], batch.votes[rows, model])
    return _kappas(np.column_stack([turned, batch.votes[rows, other]]), batch.n_classes)[0][0, 1]


def _are_losses(head: Predictions) -> Bools:
    """(m,): whether a model's scores give probabilities back."""
    scores, voted = head.scores(), head.present
    possible = (
        (scores.min(axis=(0, 2)) > -1e-3) & ~head.layout.is_probability & (voted.sum(axis=0) >= FEWEST_ROWS)
    )
    if not possible.any():
        return possible
    sums = np.array([np.exp(-np.abs(scores)).sum(axis=2), (1 - scores).sum(axis=2)])
    possible &= (scores % 1 > 0).any(axis=(0, 2))  # whole numbers such as 0 and 100 may fit by chance
    possible &= ~are_per_cents(scores, voted)
    return possible & ((np.abs(sums - 1) < 0.02) | ~voted).all(axis=1).any(axis=0)


def _swaps(votes: Ints, centre: int, judged: Bools, n_classes: int) -> dict[int, tuple[int, int]]:
    """For each model that has one: a class that most models give, and the class that it gives instead."""
    hits = votes == votes[:, centre, None]
    settled = (2 * hits.sum(axis=1) > votes.shape[1]) & (votes[:, centre] != NO_VOTE)
    votes, hits = votes[settled], hits[settled]
    consensus = votes[:, centre].astype(np.intp)
    sizes = np.bincount(consensus, minlength=n_classes)
    frequent = np.flatnonzero(sizes >= FEWEST_OF_A_CLASS)
    recalls = (consensus == frequent[:, None]).astype(np.float32) @ hits / sizes[frequent, None]
    found: dict[int, tuple[int, int]] = {}
    for at, model in np.argwhere((recalls < 0.25) & judged):
        if model not in found:
            theirs, own = frequent[at], votes[:, model]
            instead = np.bincount(own[consensus == theirs] + 1)
            given = instead.argmax() - 1
            # A model that merely mistakes one class for another still gives the other where it is due.
            meant = consensus[own == given]
            if (
                given != NO_VOTE
                and instead.max() >= max(FEWEST_OF_A_CLASS, 0.6 * max(sizes[theirs], len(meant)))
                and 4 * np.count_nonzero(meant == given) <= sizes[given]
                and 2 * np.count_nonzero(own == theirs) >= sizes[given]
            ):
                found[model] = int(theirs), int(given)
    return found


def _kappas(votes: Ints, n_classes: int) -> tuple[Floats, Floats, Floats]:
    """(m, m): Cohen's kappa of each two models, its standard error under chance, and that chance."""
    by_model = np.ascontiguousarray(votes.T)
    n_models, present = len(by_model), (by_model != NO_VOTE).astype(np.float32)
    bins = by_model + (np.arange(n_models) * (n_classes + 1) + 1)[:, None]
    counts = np.bincount(bins.ravel(), minlength=n_models * (n_classes + 1)).reshape(n_models, -1)[:, 1:]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    chances, shared = shares @ shares.T, present @ present.T
    alike = (by_model[:, None] == by_model).view(np.uint8).sum(axis=2, dtype=np.uint16)
    alike = alike - (1 - present) @ (1 - present).T
    room = shared * (1 - chances) + 1
    kappas, errors = (alike - shared * chances) / room, np.sqrt(room * chances + 1) / room
    np.fill_diagonal(kappas, 0)
    np.fill_diagonal(errors, 0)
    return kappas, errors, chances


def _lowest(scores: Array, votes: Ints) -> Ints:
    return np.where(votes == NO_VOTE, NO_VOTE, scores.argmin(axis=-1)).astype(votes.dtype)


def _most(models: Bools) -> bool:
    return bool(models.mean() > 0.5)
