"""New predictions, matched to the models and classes of a fit."""

from dataclasses import replace

import numpy as np

from latefusion.arrays import Array, Ints
from latefusion.errors import InputError, model_title, warn
from latefusion.inputs import labels
from latefusion.inputs.input_warnings import FEWEST_VOTES
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions
from latefusion.inputs.sparse_votes import SparsePredictions


def conformed(batch: Predictions, layout: Layout) -> Predictions:
    """`batch` in the fitted order. Labels that the fit never saw, and a crowd's new workers, come last.

    A fitted model that is absent has no votes.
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
    # In a crowd, most workers are absent from any batch.
    if len(absent) and not (is_crowd and (fill < 0.5 or 2 * len(absent) > layout.n_models)):
        lacking = labels.preview(np.array(layout.model_names)[absent])
        warn(f"These predictions lack {lacking}, which the fit had. Their votes count as missing.")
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
    strays = places[layout.is_probability[places] & ~batch.layout.is_probability]
    if len(strays):
        raise InputError(
            f"{model_title(int(strays[0]), layout.model_names)} gave probabilities at the fit, but "
            "these scores are not probabilities. Pass the same kind of score, or refit."
        )
    changed = batch.layout.is_probability
    if batch.layout.kind == "binary" and batch.raw_scores is not None:  # read as margins, and stored halved
        changed = changed | (np.abs(batch.raw_scores[:100, :, 1] - 0.25) <= 0.25).all(axis=0)
    changed = changed & ~layout.is_probability[places] & (batch.votes[:100] != NO_VOTE).any(axis=0)
    if len(batch) >= FEWEST_VOTES and changed.any():
        warn(
            f"{model_title(int(places[changed][0]), layout.model_names)} gave logits or margins at the fit, "
            "so its scores are read as such, but they look like probabilities. Pass the same kind, or refit."
        )
