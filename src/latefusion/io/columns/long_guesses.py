"""Rating each way to pick a long table's item, model and label, by their names and by how values recur."""

from itertools import product
from typing import NamedTuple

from latefusion.io.columns.column_names import (
    names_answer,
    names_content,
    names_id,
    names_model,
    names_note,
    names_truth,
)
from latefusion.io.columns.context import Context
from latefusion.io.columns.profiles import FEWEST_ROWS, Profile, without
from latefusion.io.columns.recurrence import Recurrence
from latefusion.io.columns.roles import Stated
from latefusion.io.columns.score_columns import class_columns, flag_columns, sum_to_one

MOST_CANDIDATES = 24
NAME_POINTS = 1.5  # for a column that is named for its role; one that is named for another loses twice this
USUAL_UNEVENNESS = 0.7  # in ten public crowds, items stay under 0.6 and workers are over 1
LARGEST_LEAD = 0.4  # in agreement; more is no better a sign, since an item's own text agrees perfectly


class Guess(NamedTuple):
    points: float
    ids: list[Profile]
    model: Profile
    values: list[Profile]


def rank_guesses(stated: Stated, rows: Recurrence, context: Context) -> list[Guess]:
    """Best first."""
    keep = context.options.keep
    free = [
        c
        for c in stated.free
        if c.name in keep or c.has_fractions or not (names_truth(c.heading) or names_note(c.heading))
    ]
    values = stated.values or _score_columns(stated.free, context)
    free = varied_columns(without(free, values), rows)
    whole = [column for column in free if not column.has_fractions]
    choices = product(
        [stated.ids] if stated.ids else [[column] for column in whole],
        stated.model or whole,
        [values] if values else [[column] for column in free],
    )
    options = [
        (ids, model, labels)
        for ids, model, labels in choices
        if len({*ids, model, *labels}) == len(ids) + 1 + len(labels)
    ]
    if len(options) == 1:
        return [Guess(0, *options[0])]
    guesses = [Guess(_points(*option, rows), *option) for option in options]
    return sorted(guesses, key=lambda guess: -guess.points)


def _score_columns(columns: list[Profile], context: Context) -> list[Profile]:
    """The columns of one model's class scores, if the table has such."""
    if context.options.task == "multilabel":
        return flag_columns(
            [c for c in columns if not (names_id(c.heading) or names_model(c.heading))], context.options.keep
        )
    fractions = [column for column in columns if column.has_fractions]
    scores = class_columns(fractions, context.options.keep, one_model=True) if len(fractions) > 1 else []
    return scores if scores and (sum_to_one(scores) or len(columns) - len(fractions) <= 2) else []


def varied_columns(columns: list[Profile], rows: Recurrence) -> list[Profile]:
    """An export has dozens of columns, but few of them vary."""
    columns = [column for column in columns if column.filled]
    if len(columns) > 4:
        columns = [c for c in columns[: 8 * MOST_CANDIDATES] if rows.count(c) > 1 or names_model(c.heading)]
    half = MOST_CANDIDATES // 2
    return columns if len(columns) <= MOST_CANDIDATES else columns[:half] + columns[-half:]


def _points(ids: list[Profile], model: Profile, values: list[Profile], rows: Recurrence) -> float:
    """Votes on one item agree more than chance would have it, and more than votes by one model.

    Items also get about as many votes each, where a few of a crowd's workers cast most of them.
    """
    within_items = rows.agreement(values[0], *ids)
    lead = min(within_items - rows.agreement(values[0], model), LARGEST_LEAD)
    by_chance = rows.n_rows >= FEWEST_ROWS and within_items <= rows.agreement(values[0]) + 0.02
    lead -= min(max(rows.unevenness(*ids) - USUAL_UNEVENNESS, 0), 1) / 2
    models_id = names_id(ids[0].heading) and lead < -0.05 and not names_model(model.heading)
    return form_points(ids, model, values, rows) + 2 * lead - by_chance - NAME_POINTS * models_id


def form_points(ids: list[Profile], model: Profile, values: list[Profile], rows: Recurrence) -> float:
    """What the names and the repeats say, whether or not the models agree."""
    label, item_name = values[0], ids[0].heading
    names = [
        names_id(item_name),
        names_model(model.heading),
        names_answer(label.heading),
        -2 * (names_model(item_name) or names_answer(item_name)),
        -2 * names_answer(model.heading),
        -2 * (names_model(label.heading) or names_id(label.heading)),
    ]
    faults = [
        2 * (rows.distinct_share(*ids) == 1),  # a row's own number
        2 * (rows.distinct_share(model) == 1),
        2 * (1 - rows.distinct_share(*ids, model)),  # repeated votes
        rows.determines(ids, model),
        rows.determines([model], ids[0]),
        3 * rows.determines(ids, label),  # the item's text, or its truth
        rows.determines([model], label),
        2 * (rows.distinct_share(label) > 0.5 and rows.n_rows >= FEWEST_ROWS),
        NAME_POINTS * (label.has_fractions and "conf" in label.heading.lower()),
        names_content(label.heading),
        1.25 * (label.has_fractions and len(values) == 1),  # a confidence, if there is a label too
        0.1 * (rows.count(*ids) < rows.count(model)),
    ]
    return NAME_POINTS * sum(names) - sum(faults)
