"""The search for signs, and their cures in the words of Python."""

from collections.abc import Collection, Iterator, Mapping

from latefusion.errors import InputError, warn
from latefusion.inputs.misreadings.agreement import agreement_signs
from latefusion.inputs.misreadings.labels import label_signs
from latefusion.inputs.misreadings.multilabel import multilabel_signs
from latefusion.inputs.misreadings.odd_models import lower_is_better_signs, odd_model_signs
from latefusion.inputs.misreadings.scores import binary_signs, score_signs
from latefusion.inputs.misreadings.sign import (
    SAMPLE_ITEMS,
    Misreading,
    spread_items,
)
from latefusion.inputs.predictions import Predictions

LONG_COLUMNS = ("task", "worker", "label")  # the defaults of `from_long`
_FROM_LONG = "from_long(frame, item=..., model=..., label=...)"
_NEGATE = "If lower is better, as with losses, distances, costs or ranks, negate the scores."
PYTHON_CURES = {
    "long_table": f"If each row is one vote, pass {_FROM_LONG}. If not, spell the models' labels alike.",
    "distinct_labels": "Leave out ids and free text, and give each model one column of labels.",
    "single_votes": "Give each item one row, with all the models' votes on it.",
    "chance_agreement": "Check that all the models list the items in one order, and spell the classes alike.",
    "minus_one": "If -1 stands for no vote, pass missing=-1. If it is a class, name them all with classes=.",
    "no_vote": "If it stands for no vote, name it with missing=. If not, name every class with classes=.",
    "counts": (
        "If the columns are classes, pass them as scores (items, models, classes): counts[:, None, :] for "
        "one table of counts. If they are labels, name every class with classes=."
    ),
    "other_axis": "Put items on the first axis, models on the second and classes last, as with np.swapaxes.",
    "grouped_sums": "Pass scores as (items, models, classes), or one positive-class column for each model.",
    "no_sum": 'If an item may have several classes, pass task="multilabel". If not, make rows sum to one.',
    "mixed_columns": "Leave out the columns that are not a class's score.",
    "one_sided": "Turn per cents or logarithms into probabilities, or subtract the model's threshold.",
    "overshoot": "If they are meant as probabilities, clip them to that range.",
    "lower_is_better": _NEGATE,
    "agree_on_lowest": _NEGATE,
    "amounts": (
        'If they are grades, pass task="ordinal". If they are ranks or per cents for one class, scale them '
        "to between 0 and 1. If they are classes, name them all with classes=."
    ),
    "mark_among_scores": "If a number stands for no vote, name it with missing=.",
    "inverted": "Check the order of its classes. If lower is better, negate its scores.",
    "other_classes": "Check that it numbers the classes, or orders their columns, as the others do.",
    "odd_model": "Check that it lists the items and the classes in their order, or leave it out.",
    "rankings": "If these are ranked guesses, keep each model's first, or give each class its own score.",
    "tags": (
        "If an item may have several tags, give each tag a column of 0 and 1, as pandas' "
        'Series.str.get_dummies does, and pass task="multilabel". If not, name every class with classes=.'
    ),
}
# Naming every class confirms that the labels are meant as they stand.
ANSWERED_BY_CLASSES = (
    "long_table", "counts", "minus_one", "no_vote", "distinct_labels", "tags", "amounts", "rankings"
)  # fmt: skip
# Judges of differing strictness seldom give the very same grade, but agree on which end of the scale is far.
USUAL_AMONG_GRADES = (
    "counts", "minus_one", "distinct_labels", "chance_agreement", "amounts", "agree_on_lowest"
)  # fmt: skip
LONG_TABLE_CURES = dict.fromkeys(
    ("distinct_labels", "single_votes", "chance_agreement", "other_axis"),
    "Check that item=, model= and label= name the right columns.",
) | {
    "no_vote": "If it stands for no vote, name it with missing=.",
    "tags": "If an item may have several tags, fuse each tag apart, as votes of 0 and 1.",
}


def check_reading(
    batch: Predictions,
    cures: Mapping[str, str] = {},
    place: str = "",
    *,
    answered: Collection[str] = (),
    kept: Collection[str] = (),
    multilabel: bool = False,
) -> str | None:
    """Refuse a reading that is surely wrong. Warn of one that may be, and return its sign.

    `cures` replace those for Python, by sign. `answered` are signs that the user has already explained,
    and `kept` are models that the user vouches for.
    """
    if "chance_agreement" in answered:  # what excuses all the models excuses one
        answered = (*answered, "odd_model", "other_classes")
    for sign, fact, certain in multilabel_signs(batch) if multilabel else find_misreadings(batch, kept):
        opening = f"{place}: {fact}" if place else fact[0].upper() + fact[1:]
        message = f"{opening}. {cures.get(sign, PYTHON_CURES[sign])}"
        if sign not in answered:
            if certain:
                raise InputError(message)
            warn(message)
            return sign
    return None


def find_misreadings(batch: Predictions, kept: Collection[str] = ()) -> Iterator[Misreading]:
    """Signs, as they are asked for. A mistake often shows several, and the first names it best."""
    if not len(batch) or not batch.n_classes:
        return
    if not batch.is_sparse and set(LONG_COLUMNS) <= set(batch.layout.model_names or ()):
        yield Misreading("long_table", f"the columns {', '.join(LONG_COLUMNS)} are not models", certain=True)
        return
    rows = spread_items(len(batch), SAMPLE_ITEMS)
    sample = batch[rows] if batch.is_sparse else Predictions(batch.layout, batch.votes[rows])
    signs = {"labels": label_signs, "binary": binary_signs, "scores": score_signs}[batch.layout.kind]
    found = next(signs(batch, sample), None) or next(agreement_signs(batch, sample), None)
    if not (found and found.certain):
        yield from lower_is_better_signs(batch)
    if found:
        yield found
    yield from odd_model_signs(batch, kept)
