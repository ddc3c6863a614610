"""The item, model and label of a table that has a row for each item and model.

The best guess is used only if no other comes near it. Otherwise it is offered to the user as a command.
"""

from itertools import product

from latefusion.errors import InputError
from latefusion.io.columns.column_names import (
    names_answer,
    names_id,
    names_index,
    names_label,
    names_model,
    names_note,
    names_truth,
)
from latefusion.io.columns.context import Context
from latefusion.io.columns.long_guesses import Guess, form_points, rank_guesses, varied_columns
from latefusion.io.columns.profiles import FEWEST_ROWS, Profile, agrees_with, named, shares_labels, without
from latefusion.io.columns.recurrence import Recurrence
from latefusion.io.columns.roles import Roles, Stated, unclear
from latefusion.io.columns.score_columns import check_flag_columns

MOST_GRADES = 21  # more distinct fractions than this are scores
CLEAR_LEAD = 1.0  # in points
NEAR_TIE = 0.4


def voter_columns(columns: list[Profile], rows: Recurrence, context: Context) -> list[Profile]:
    """Those named for who voted. With a row for each item, a "model" may hold labels like any other."""
    voters = [
        c for c in named(columns, names_model) if not c.has_fractions and c.name not in context.options.keep
    ]
    keys = [column for column in named(columns, names_id) if voters and not column.has_fractions]
    repeated = [column for column in keys if rows.distinct_share(column) < 1]

    def pairs_with_an_id(voter: Profile) -> bool:
        if len(repeated) == len(keys) > 0:
            return True
        return rows.n_rows >= FEWEST_ROWS and any(rows.is_key_pair(key, voter) for key in repeated)

    others = without(columns, keys + named(columns, names_note))
    voters = [column for column in voters if not agrees_with(column, others)]
    return [column for column in voters if not shares_labels(column, others) or pairs_with_an_id(column)]


def has_row_per_vote(stated: Stated, voters: list[Profile], rows: Recurrence) -> bool:
    """Whether a column that is named for who voted varies within something that could be the item."""
    varied = [voter for voter in voters if rows.count(voter) > 1]
    if not varied or stated.ids:
        return bool(varied) and rows.distinct_share(*stated.ids) < 1
    others = varied_columns(without(stated.free, voters), rows)
    keys = [column for column in others if not column.has_fractions and not names_answer(column.heading)]
    leading = named(stated.free[:1], names_id)
    keys = [c for c in keys if len(others) > 1 and (c in leading or not agrees_with(c, others))]
    if rows.n_rows < FEWEST_ROWS or (leading and rows.distinct_share(*leading) == 1):
        # Here any two columns may pair up by chance, so one that could be a model's is no item.
        keys = [c for c in keys if names_id(c.heading) or not shares_labels(c, without(others, leading))]
    return any(
        rows.is_key_pair(key, voter)
        or (not rows.determines([key], voter) and not shares_labels(key, others) and rows.count(key) > 1)
        for key, voter in product(keys, varied)
    )


def long_roles(path: str, stated: Stated, rows: Recurrence, context: Context) -> Roles:
    guesses = rank_guesses(stated, rows, context)
    if guesses and context.options.task == "multilabel":
        check_flag_columns(path, guesses[0].values)
    if not guesses:
        ids = stated.ids or stated.free[:1]
        values = stated.values or without(stated.free, ids)
        if not stated.model and len(values) == 1 and ids and rows.distinct_share(*ids) < 1:
            return Roles("labels", ids, values, repeats=True)
        raise InputError(
            f"{path}: a long table needs a column each for the item, the model and the label. Name them with "
            "--id-column, --model-column and --label-column."
        )
    best, certain = _choose(guesses, stated, rows, context)
    whole_key = best.ids if stated.ids else _whole_key(best, stated, rows)
    roles = as_roles(best._replace(ids=whole_key), context)
    if not certain or whole_key != best.ids:
        doubt = f"its columns' roles are unclear. It seems to have {roles.describe()}."
        raise unclear(path, doubt, roles, context)
    rest = without(stated.free, [*best.ids, best.model, *best.values])
    whole = [column for column in rest if not column.has_fractions and column.filled]
    roles.truths = named(whole, names_truth) + [
        c for c in named(whole, names_label) if rows.determines(best.ids, c)
    ]
    if not stated.values:
        roles.unused = [
            c
            for c in without(rest, roles.truths)
            if c.filled and not names_index(c.heading) and not names_id(c.heading)
        ]
    return roles


def as_roles(guess: Guess, context: Context) -> Roles:
    options, (first, *others) = context.options, guess.values
    graded = options.task == "ordinal" or options.layout == "labels"
    if first.has_fractions and options.layout == "long" and len(first.distinct) <= MOST_GRADES:
        graded = graded or not all(
            cell.startswith(("0", ".", "1.0")) or cell == "1" for cell in first.distinct
        )
    scored = others or options.layout in ("scores", "binary") or (first.has_fractions and not graded)
    return Roles("scores" if scored else "labels", guess.ids, guess.values, guess.model)


def _choose(guesses: list[Guess], stated: Stated, rows: Recurrence, context: Context) -> tuple[Guess, bool]:
    """The best guess, and whether it is beyond doubt."""
    best = guesses[0]
    if context.options.layout == "long" and (usual := _in_usual_order(guesses, stated, rows)):
        swapped = next((g for g in guesses if g.ids == [usual.model] and g.values == usual.values), usual)
        return (usual, True) if swapped.points <= usual.points + NEAR_TIE else (swapped, False)

    def differs(guess: Guess) -> bool:
        """Two columns that group the rows alike, as an item's id and its address do, are as good."""
        pairs = zip(_columns(guess), _columns(best), strict=True)
        return (
            any(not rows.count(a) == rows.count(a, b) == rows.count(b) for a, b in pairs)
            or guess.values != best.values
        )

    rival = next(filter(differs, guesses[1:]), None)
    passes_over_an_id = (
        not stated.ids
        and not names_id(best.ids[0].heading)
        and any(names_id(c.heading) and c is not best.model for c in stated.free)
    )
    return best, (rival is None or best.points - rival.points >= CLEAR_LEAD) and not passes_over_an_id


def _in_usual_order(guesses: list[Guess], stated: Stated, rows: Recurrence) -> Guess | None:
    """Of just three columns: item, model and label from the left, unless names or repeats deny it."""
    if len({column for guess in guesses for column in _columns(guess)}) > 3:
        return None
    forms = [form_points(guess.ids, guess.model, guess.values, rows) for guess in guesses]
    for guess, form in zip(guesses, forms, strict=True):
        item, model, label = (column.position for column in _columns(guess))
        if (stated.ids or item < model) and model < label and form >= max(forms) - NEAR_TIE:
            return guess
    return None


def _columns(guess: Guess) -> tuple[Profile, Profile, Profile]:
    return guess.ids[0], guess.model, guess.values[0]


def _whole_key(guess: Guess, stated: Stated, rows: Recurrence) -> list[Profile]:
    """Votes seem to repeat if the item takes several columns, such as a question and its turn."""
    key, label = list(guess.ids), guess.values[0]
    spare = without(stated.free, [*key, guess.model, *guess.values])
    while rows.n_rows >= FEWEST_ROWS and rows.distinct_share(*key, guess.model) < 0.95:
        parts = [
            column
            for column in varied_columns(without(spare, key), rows)
            if not column.has_fractions
            and not names_truth(column.heading)
            and rows.count(*key, guess.model, column) > 1.2 * rows.count(*key, guess.model)
            and rows.distinct_share(*key, column) <= 0.75
        ]
        if not parts:
            return guess.ids
        key.append(max(parts, key=lambda column: rows.agreement(label, *key, column)))
    gain = rows.agreement(label, *key) - rows.agreement(label, *guess.ids)
    return key if gain > 0.08 else guess.ids
