"""Signs that the scores of a multilabel task, where each class is a yes or a no, are read wrongly."""

from collections.abc import Iterator

import numpy as np

from latefusion.arrays import Floats
from latefusion.inputs.misreadings.scores import mark_signs
from latefusion.inputs.misreadings.sign import (
    FEWEST_SHARED_ITEMS,
    FEWEST_VOTES,
    SAMPLE_ITEMS,
    Misreading,
    spread_items,
    title,
)
from latefusion.inputs.predictions import Predictions

MOST_MODELS = MOST_CLASSES = 50  # to read for one look


def multilabel_signs(batch: Predictions) -> Iterator[Misreading]:
    if batch.raw_scores is None:
        return
    rows = spread_items(len(batch), SAMPLE_ITEMS)
    scores = batch.raw_scores[:, :MOST_MODELS, :MOST_CLASSES][rows].astype(np.float64)
    scores[~batch[rows].present[:, :MOST_MODELS]] = np.nan
    cast = ~np.isnan(scores)
    yield from mark_signs(batch, scores)
    enough = cast.any(axis=2).sum(axis=0) >= FEWEST_SHARED_ITEMS
    for model in np.flatnonzero(~batch.layout.is_probability[:MOST_MODELS]).tolist():
        # A few items may well have no class at all.
        for answer, crosses, telling in (("yes", np.less, True), ("no", np.greater, enough[model])):
            if telling and not any(crosses(own[:, model], 0).any() for own in (scores, batch.raw_scores)):
                yield Misreading(
                    "one_sided",
                    f"{title(batch, model)} says {answer} to every class: its scores leave the range 0 to 1, "
                    "so they are read as logits, and all have one sign",
                )
    by_item, by_model = _centred(scores, axis=0), _centred(scores, axis=1)
    is_wide = batch.n_models >= max(FEWEST_VOTES, 2 * len(batch)) and len(batch) > 1 and cast.all()
    if is_wide and 2 * np.square(by_item).sum() / (len(batch) - 1) < np.square(by_model).sum() / len(batch):
        yield Misreading(
            "other_axis",
            f"this is read as {len(batch):,} items by {batch.n_models:,} models, but the scores agree along "
            "the axis of the items, and not that of the models",
        )
    if enough.sum() > 1 and _agree_by_chance(by_item[:, enough]):
        yield Misreading("chance_agreement", "the models agree no more often than chance would have it")


def _centred(scores: Floats, axis: int) -> Floats:
    """Less their mean along the axis, and 0 where they are missing."""
    counts = np.maximum((~np.isnan(scores)).sum(axis=axis, keepdims=True), 1)
    return np.nan_to_num(scores - np.nansum(scores, axis=axis, keepdims=True) / counts)


def _agree_by_chance(centred: Floats) -> bool:
    """Whether no two models rise and fall together, by more than they might on shuffled items."""
    by_class = centred.transpose(2, 1, 0)
    varied = np.abs(centred).sum(axis=(0, 2)) > FEWEST_VOTES * np.abs(centred).max(axis=(0, 2))
    pairs = np.triu(np.outer(varied, varied), 1)  # a handful of yeses is nothing to judge by
    products = (by_class @ by_class.transpose(0, 2, 1)).sum(axis=0)
    squares = np.square(centred).sum(axis=0)
    errors = np.sqrt(squares @ squares.T / len(centred))
    return bool(pairs.any() and (products[pairs] < 3 * errors[pairs]).all())
