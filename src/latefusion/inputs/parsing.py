"""Turning what a caller passes into `Predictions`, or into a message that says what is wrong.

`containers` needs pandas, which the command line does without, so it is imported only on use.
"""

from collections.abc import Collection, Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from latefusion.arrays import Array
from latefusion.errors import InputError, model_title, warn
from latefusion.inputs import labels, rules
from latefusion.inputs.matching import conformed, model_places, with_classes
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions
from latefusion.inputs.scores import probability_groups, read_scores

if TYPE_CHECKING:
    from latefusion.inputs.containers import Unpacked


def parse(
    data: Any,
    *,
    classes: Any = None,
    missing: Any = None,
    score_type: str | None = None,
    graded: bool = False,
    check: bool = True,
) -> Predictions:
    """Labels (n, m), scores (n, m, C), or one positive-class score per binary model (n, m).

    Several models' probabilities side by side, (n, mC), are scores too. If `graded`, an (n, m) array holds
    labels even with fractions. Without `check`, numbers that the rules leave open are logits or labels.
    """
    marks = labels.marks_of(missing)
    rules.check_score_type(score_type)
    if isinstance(data, Predictions) and (data.has_scores or classes is None):
        return data if data.has_scores else _over_classes(_voted(data, marks, None, graded), None)
    from latefusion.inputs.containers import check_classes, holds_scores, unpack

    known = None if classes is None else check_classes(classes, marks)
    if isinstance(data, Predictions):
        return _over_classes(_voted(data, marks, known, graded), known)
    found = unpack(data)
    array, names = found.array, found.model_names
    if not len(array):
        raise InputError("The predictions have no items.")
    if check and known is None:
        check_items_come_first(found)
    if array.ndim == 3:
        scores, named = scores_by_class(found, known, marks)
        batch = read_scores(scores, named, names, [score_type] * array.shape[1], ask=False)
    elif not graded and (score_type or holds_scores(array, marks) or _are_sure_probabilities(array)):
        batch = _from_columns(scores_by_class(found, None, marks)[0], known, names, score_type, ask=check)
    else:
        plain_cells = array.dtype == object and all(isinstance(cell, Hashable) for cell in array[0])
        if plain_cells and known is None and not graded:
            for model in (at for at, own in enumerate(array[:1000].T) if holds_scores(own, marks)):
                raise InputError(
                    f"{model_title(model, names)} gives scores, and another gives text. Pass one form for "
                    "all, with any ids as the index. If they are all labels, name them with classes=."
                )
        batch = _over_classes(_voted(_from_labels(array, names), marks, known, graded), known)
        if check and known is None and not graded:
            _check_labels(batch)
    layout = replace(batch.layout, missing=marks)
    return replace(batch, layout=layout, items=found.items, frame_index=found.frame_index)


def parse_like(
    data: Any, layout: Layout, *, missing: Any = None, score_type: str | None = None, graded: bool = False
) -> Predictions:
    """New items, read as the fitted ones were. What the fit never saw extends the layout: see `conformed`."""
    marks = (*layout.missing, *labels.marks_of(missing))
    if isinstance(data, Predictions):
        if data.layout is layout:
            return data
        return conformed(data if data.has_scores else _voted(data, marks, layout.classes, graded), layout)
    from latefusion.inputs.containers import holds_scores, unpack

    found = unpack(data, layout)
    array, names = found.array, found.model_names
    if not len(array):
        return Predictions.example(layout)[:0]
    if array.ndim == 2 and layout.kind == "scores" and _is_side_by_side(array, layout):
        array, names = _side_by_side(array, layout.n_classes, names)
        found = found._replace(array=array)
    if array.ndim == 3 and array.shape[2] != layout.n_classes:
        raise InputError(f"The fit had {layout.n_classes} classes, but these scores have {array.shape[2]}.")
    if array.ndim == 3 or layout.kind == "binary":
        scores = scores_by_class(found, layout.classes, marks)[0]
        types = fitted_types(scores, names, layout, score_type)
        batch = read_scores(scores, layout.classes, names, types, ask=False)
    elif not graded and holds_scores(array, marks):
        raise InputError("These are binary scores, but the fit was not. Pass the form that was fitted.")
    else:
        batch = _voted(_from_labels(array, names), marks, layout.classes, graded)
    return conformed(replace(batch, items=found.items, frame_index=found.frame_index), layout)


def check_items_come_first(found: "Unpacked") -> None:
    n_items, n_models = found.array.shape[:2]
    is_short = n_items < rules.FEWEST_ITEMS  # with more rows, it may well be a large crowd's few items
    if found.model_names is None and is_short and rules.may_be_transposed(n_items, n_models):
        raise InputError(
            f"This array may hold {n_models} models' answers on {n_items} items, or the reverse. If the "
            "models come first, pass np.swapaxes(predictions, 0, 1). If not, confirm it with classes=."
        )


def scores_by_class(
    found: "Unpacked", classes: Array | None, marks: Collection[Any]
) -> tuple[Array, Array | None]:
    """Named score columns are the classes. Classes named otherwise stand for the columns in order."""
    from latefusion.inputs.containers import as_numbers

    scores, columns = as_numbers(found.array, marks), found.score_columns
    if scores is None:
        raise InputError("Scores must be real numbers. For labels, pass an array of (items, models).")
    if classes is None or columns is None:
        return scores, columns if classes is None else classes
    order = labels.locate(classes.astype(str), columns.astype(str))
    by_name = len(order) == len(columns) and NO_VOTE not in order
    return (scores[..., order] if by_name else scores), classes


def fitted_types(
    scores: Array, names: tuple[str, ...] | None, layout: Layout, score_type: str | None
) -> list[str | None]:
    """Each model's kind of score at the fit, since a few new items may not show it."""
    if score_type or layout.kind == "labels":
        return [score_type] * scores.shape[1]
    fitted = layout.fitted_types
    types: list[str | None] = [fitted[at] for at in model_places(names, scores.shape[1], layout)]
    for model, kind in enumerate(types if layout.score_types else ()):
        rules.check_as_fitted(scores[:, model], str(kind), model_title(model, names))
    return types


def _from_labels(array: Array, names: tuple[str, ...] | None) -> Predictions:
    from latefusion.inputs.containers import factorize

    votes, found = factorize(array)
    return Predictions(Layout("labels", found, np.zeros(array.shape[1], bool), names), votes, is_raw=True)


def _voted(batch: Predictions, marks: Collection[Any], known: Array | None, graded: bool) -> Predictions:
    """Bare labels, less those that stand for no vote."""
    found = batch.layout.classes
    blank = (
        labels.no_votes(found, marks, known, graded=graded) if batch.is_raw else labels.marked(found, marks)
    )
    if blank.any():
        return with_classes(batch, labels.union([found[~blank]]) if batch.is_raw else found[~blank])
    return replace(batch, is_raw=False) if batch.is_raw else batch


def _over_classes(batch: Predictions, known: Array | None) -> Predictions:
    found = batch.layout.classes
    if known is None and not len(found):
        raise InputError("Every vote is missing, so there is nothing to fuse.")
    if known is None or (known.dtype == found.dtype and np.array_equal(known, found)):
        return batch
    if len(strangers := found[labels.locate(found, known) == NO_VOTE]):
        raise InputError(
            f"The predictions hold labels that classes does not name: {labels.preview(strangers)}. Add them "
            "to classes, or name the value that stands for no vote with missing=."
        )
    return with_classes(batch, known)


def _check_labels(batch: Predictions) -> None:
    """Refuse counts by class, ranks, a column that is no model, and classes spelt in two ways."""
    classes, names, head = batch.layout.classes, batch.layout.model_names, batch[:1000]
    if len(head) < rules.FEWEST_ITEMS or head.n_models < 2:
        return
    if classes.dtype.kind in "iuf" and head.present.all():
        counts = classes[head.votes].astype(np.float64)
        if rules.are_counts(counts):
            raise InputError(
                f"Every row sums to {counts[0].sum():g}. If the columns are classes, pass counts[:, None, :] "
                "as one model's scores. If they are labels, name every class with classes=."
            )
    if rules.are_ranks(batch.votes, classes):
        raise InputError(
            "Each model gives each of a run of numbers once. If those are ranks, divide them by the number "
            "of items. If they are labels, name every class with classes=."
        )
    used = [set(np.unique(votes[votes != NO_VOTE]).tolist()) for votes in head.votes.T]
    regular = [
        at for at, cast in enumerate(head.model_votes()) if len(used[at]) > 1 and 2 * cast >= len(head)
    ]
    if (largest := rules.far_more_classes([used[at] for at in regular])) is not None:
        raise InputError(
            f"{model_title(regular[largest], names)} has far more different values than all the others. "
            "Leave it out, or if it is a model, name every class with classes=."
        )
    varied = [at for at, cast in enumerate(head.model_votes()) if 1 < len(used[at]) <= cast / 5]
    for model in (varied[at] for at in rules.unlinked([used[at] for at in varied])):
        if not np.isin(batch.votes[:, model], batch.votes[:, varied[0]]).any():
            raise InputError(
                f"{model_title(model, names)} has the labels "
                f"{labels.preview(classes[sorted(used[model])], 3)}, and shares none with the others. Spell "
                "the classes alike, or name every one with classes=."
            )


def _from_columns(
    columns: Array, known: Array | None, names: tuple[str, ...] | None, score_type: str | None, *, ask: bool
) -> Predictions:
    width = probability_groups(columns) if score_type in (None, "probability") else None
    if width and (known is None or len(known) == width):
        columns, names = _side_by_side(columns, width, names)
        if columns.shape[1] == 1:
            warn(
                "Each row sums to one, so this is read as one model's probabilities, with nothing to "
                "fuse them with. Pass a mapping of models, or np.stack(arrays, axis=1)."
            )
    return read_scores(columns, known, names, [score_type] * columns.shape[1], ask=ask)


def _are_sure_probabilities(array: Array) -> bool:
    """Several decision trees' probabilities side by side, which are all 0 or 1."""
    if array.dtype.kind != "f" or len(array) < rules.FEWEST_ITEMS or not array[0].sum() > 1:
        return False
    return not np.ptp(array.sum(axis=1)) and probability_groups(array) is not None


def _is_side_by_side(array: Array, layout: Layout) -> bool:
    if array.dtype.kind != "f" or array.shape[1] != layout.n_models * layout.n_classes:
        return False
    return layout.n_classes > 1 and rules.sums_to_one(array.reshape(len(array), layout.n_models, -1))


def _side_by_side(
    array: Array, width: int, names: tuple[str, ...] | None
) -> tuple[Array, tuple[str, ...] | None]:
    groups = [names[at : at + width] for at in range(0, len(names), width)] if names else []
    if len(set(groups)) > len(set(map(frozenset, groups))):
        raise InputError("The models' columns are in different orders. Pass a list of their frames.")
    return array.reshape(len(array), -1, width), tuple(map("+".join, groups)) or None
