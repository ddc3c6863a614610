"""New predictions, matched to the models and classes of a fit."""

from dataclasses import replace

import numpy as np

from latefusion.arrays import Array, Ints
from latefusion.errors import InputError, model_title
from latefusion.inputs import labels
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions
from latefusion.inputs.rules import FEWEST_ITEMS
from latefusion.inputs.sparse_votes import SparsePredictions


def conformed(batch: Predictions, layout: Layout) -> Predictions:
    """`batch` in the fitted order. Labels that the fit never saw, and a crowd's new workers, come last.

    Only in a crowd may a fitted model be absent.
    """
    names = batch.layout.model_names
    same = names is None or names == layout.model_names
    fill = 1.0 if same else batch.model_votes().sum() / max(len(batch) * batch.n_models, 1)
    is_crowd = layout.kind == "labels" and (batch.is_sparse or fill < 0.5)
    places = model_places(names, batch.n_models, layout, is_crowd=is_crowd)
    positions = labels.locate(batch.layout.classes, layout.classes)
    strangers = batch.layout.classes[positions == NO_VOTE]
    if layout.kind != "labels":
        _check_scores(batch, layout, places, strangers)
    absent = np.setdiff1d(np.arange(layout.n_models), places)
    if len(absent) and not is_crowd:
        raise InputError(
            f"These predictions lack {labels.preview(np.array(layout.model_names)[absent])}, which the fit "
            "had. To go on without a model, give it None or NaN for every item."
        )
    if layout.even_is_no_vote and batch.has_scores:
        batch = replace(batch, votes=np.where(batch.undecided(), NO_VOTE, batch.votes))
    if len(strangers):
        alike = layout.classes.dtype.kind == strangers.dtype.kind
        classes = np.concatenate([layout.classes, strangers], dtype=None if alike else object)
        layout, positions = replace(layout, classes=classes), labels.locate(batch.layout.classes, classes)
    if newcomers := tuple(names[at] for at in np.flatnonzero(places >= layout.n_models) if names):
        known = (*(layout.model_names or ()), *newcomers)
        layout = replace(layout, model_names=known, is_probability=np.zeros(len(known), bool))
    if is_crowd and not batch.is_sparse:
        batch = SparsePredictions.of(*batch.cast_votes(), len(batch), batch.layout)
    return batch.moved(layout, models=places, classes=positions)


def with_classes(batch: Predictions, classes: Array) -> Predictions:
    """Bare labels, renumbered for another list of classes. Votes for other classes become missing."""
    layout = replace(batch.layout, kind="labels", classes=classes)
    return batch.moved(layout, classes=labels.locate(batch.layout.classes, classes))


def model_places(
    names: tuple[str, ...] | None, count: int, layout: Layout, *, is_crowd: bool = False
) -> Ints:
    """Each new model's position among the fitted ones: by name if both have names.

    A crowd may have new workers, who are placed after the fitted ones.
    """
    fitted = layout.model_names
    if names is None or fitted is None or names == fitted or (not is_crowd and _by_position(names, fitted)):
        if count != layout.n_models:
            raise InputError(
                f"The fit had {layout.n_models} models, but these predictions have {count}. "
                "Items go on the first axis, even a single one, and models on the second."
            )
        return np.arange(count)
    position = {name: at for at, name in enumerate(fitted)}
    if len(position) < len(fitted) or len(set(names)) < len(names):
        raise InputError("Two models have the same name, so they cannot be matched. Rename one of them.")
    strangers = [name for name in names if name not in position]
    if strangers and not is_crowd:
        raise InputError(
            f"The fit had the models {labels.preview(np.array(fitted), 12)}, but not "
            f"{labels.preview(np.array(strangers))}. Name them alike, leave them out, or fit again. To count "
            "new workers as typical ones, pass their labels through from_long."
        )
    position |= {name: len(fitted) + at for at, name in enumerate(strangers)}
    return np.array([position[name] for name in names], np.intp)


def _by_position(names: tuple[str, ...], fitted: tuple[str, ...]) -> bool:
    """Whether one side has only the names that a frame gives by default, and the other has its own."""
    defaults = [tuple(f"{stem}{at}" for at in range(len(names))) for stem in ("", "column_")]
    return (names in defaults or fitted in defaults) and set(names).isdisjoint(fitted)


def _check_scores(batch: Predictions, layout: Layout, places: Ints, strangers: Array) -> None:
    if not batch.has_scores:
        raise InputError("The model was fitted on scores, but these are bare labels. Pass scores, or refit.")
    if len(strangers) or batch.n_classes != layout.n_classes:
        raise InputError(
            f"The fit had scores for {labels.preview(layout.classes)}, but these are for "
            f"{labels.preview(batch.layout.classes)}. Pass scores for the same classes."
        )
    # A few logits may sum to one by chance.
    plain = batch.model_votes() >= np.where(batch.layout.is_probability, FEWEST_ITEMS, 1)
    for model in places[plain & (layout.is_probability[places] != batch.layout.is_probability)]:
        then, now = ("probabilities", "logits or margins")[:: 1 if layout.is_probability[model] else -1]
        raise InputError(
            f"{model_title(int(model), layout.model_names)} gave {then} at the fit, but these are {now}. "
            "Pass the same kind of score, or fit again."
        )
