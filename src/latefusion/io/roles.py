"""Which layout a table has, and what each of its columns is for."""

from collections.abc import Callable
from dataclasses import dataclass

from latefusion.errors import InputError
from latefusion.io import words
from latefusion.io.columns import Profile, find_column, split_id
from latefusion.io.context import Context
from latefusion.io.messages import listed, quoted, warn
from latefusion.io.table import Table


@dataclass
class Roles:
    layout: str  # one of LAYOUTS
    id: Profile | None
    values: list[Profile]  # the labels or scores
    model: Profile | None = None  # in a long table, who voted
    beside: Profile | None = None  # a label beside the scores, which should be their best class
    truth: Profile | None = None  # left out


def truth_roles(table: Table, columns: list[Profile], context: Context) -> Roles:
    stated = context.options.truth_column
    chosen = [] if stated is None else [find_column(table, columns, stated)]
    id_column, rest = split_id(table, [column for column in columns if column not in chosen], context.options)
    if stated is not None and id_column is None and len(rest) == 1 and not context.options.no_id:
        id_column = split_id(table, columns, context.options)[0]
    rest = [column for column in rest if not words.names_note(column.heading)]
    whole = [column for column in rest if not column.has_fractions]
    chosen = chosen or _named(whole, words.names_truth) or _named(whole, words.names_label) or rest
    if len(chosen) != 1:
        among = f" among {listed(column.name for column in chosen)}" if chosen else ""
        raise InputError(f"{table.path}: cannot tell the column of true labels{among}. Pass --truth-column.")
    voters = _named(rest, words.names_model)
    return Roles("labels", id_column, chosen, model=voters[0] if voters else None)


def prediction_roles(table: Table, columns: list[Profile], context: Context) -> Roles:
    options = context.options
    stated = [column for column in columns if column.name == options.truth_column]
    id_column, rest = split_id(table, [column for column in columns if column not in stated], options)
    doubtful = [column for column in rest if not column.has_fractions and column.name not in options.keep]
    notes, voters = _named(doubtful, words.names_note), _named(doubtful, words.names_model)
    rest = _without(rest, notes + voters)
    truths = _named(doubtful, words.names_truth)
    if len(truths) == 1 and _is_one_hot(rest) and words.plain(truths[0].heading) == "true":
        truths = []
    # Beside other models' labels, a column called "label" is the right answer.
    answers = _named(doubtful, words.names_label)
    rivals = _without(rest, truths + answers)
    if _named(rivals, words.names_prediction) or (rivals and not _hold_scores(rivals, context)):
        truths += answers
    rest = _without(rest, truths)
    truth = next(iter(stated + truths), None)
    if not rest and truth is None:
        raise InputError(f"{table.path} has no column of predictions. Add labels or scores beside the ids.")

    if options.layout == "long" or (
        voters and id_column and options.layout is None and _is_long(rest, voters)
    ):
        roles = _long_roles(table, id_column, voters, rest)
    else:  # a column called "model" that is not constant is a model's labels
        varied = [column for column in voters if len(column.distinct) > 1 or not rest]
        if varied and id_column and not id_column.is_unique:
            raise InputError(
                f"{table.path}: a table with a row per item and model needs one column of labels. "
                "Leave the others out with --ignore, or save each model's scores in a file of its own."
            )
        rest = sorted(rest + varied, key=lambda column: column.position)
        roles = _wide_roles(table, id_column, rest, context)
    roles.truth = truth
    for column in truths:
        context.left_out_truth(table.path, f"column {quoted(column.name)}", column.name)
    unused = _without(rest + notes, [*roles.values, roles.beside, roles.model])
    if unused:
        warn(
            f"{table.path}: left out {listed(column.name for column in unused)}, taken for neither labels "
            "nor class scores. --ignore confirms that; --keep or --layout overrules it."
        )
    return roles


def _is_long(rest: list[Profile], voters: list[Profile]) -> bool:
    """Not where a column called "model" or "annotator" holds labels, as its neighbour does."""
    labels = [column for column in rest if not column.has_fractions]
    if len(labels) != 1 or len(rest) > 2 or (len(rest) == 2 and len(voters[0].distinct) == 1):
        return False
    return words.names_answer(labels[0].heading) or not voters[0].distinct & labels[0].distinct


def _long_roles(table: Table, id_column: Profile | None, voters: list[Profile], rest: list[Profile]) -> Roles:
    model = next(iter(voters + rest), None)
    labels = _without(rest, [model])
    labels = _named(labels, words.names_answer) or [c for c in labels if not c.has_fractions] or labels
    if id_column is None or len(labels) != 1:
        raise InputError(
            f"{table.path}: a long table needs three columns: item, model and label. "
            "Name them so, or leave the others out with --ignore."
        )
    return Roles("long", id_column, labels, model=model)


def _wide_roles(table: Table, id_column: Profile | None, rest: list[Profile], context: Context) -> Roles:
    layout = context.options.layout
    answers = [c for c in _named(rest, words.names_answer) if not c.has_fractions]
    numbers = [column for column in _without(rest, answers) if column.is_numeric]
    if layout == "labels" or not numbers or not (layout or _hold_scores(numbers, context)):
        if layout in ("scores", "binary") and rest:
            numbers, answers = _without(rest, answers) or rest, []
        else:
            return Roles("labels", id_column, rest)
    texts = _without(rest, numbers)
    marked = [column for column in numbers if words.class_in(column.heading)]
    if layout is None and (labels := _labels_with_confidence(table, texts, numbers)):
        return Roles("labels", id_column, labels)
    if len(marked) > 1 and layout != "binary":
        numbers = [column for column in numbers if column in marked or column.name in context.options.keep]
    elif len(numbers) > 2:  # a summary such as "confidence" beside the classes
        classes = [c for c in numbers if c.name in context.options.keep or not words.names_score(c.heading)]
        numbers = classes if len(classes) == len(numbers) - 1 else numbers
    if layout is None:
        names = [column.heading for column in numbers]
        layout = context.score_layout(table.path, names, lambda: _sum_to_one(numbers))
    return Roles(layout, id_column, numbers, beside=answers[0] if answers and layout == "scores" else None)


def _labels_with_confidence(table: Table, texts: list[Profile], numbers: list[Profile]) -> list[Profile]:
    """The label columns, if the numbers only say how sure those are."""
    fractions = [column for column in numbers if column.has_fractions or words.names_score(column.heading)]
    labels = sorted(texts + _without(numbers, fractions), key=lambda column: column.position)
    owners = {column.heading for column in labels}
    if labels and all(words.class_in(column.heading) in owners for column in fractions):
        return labels
    if len(fractions) != 1 or not (texts or (labels and words.names_score(fractions[0].heading))):
        return []
    label, score = labels[0], fractions[0]
    if words.names_label(label.heading) and len(label.distinct) <= 2 and "conf" not in score.heading.lower():
        raise InputError(
            f"{table.path}: column {quoted(label.name)} could be the prediction, or the truth beside the "
            f"score {quoted(score.name)}. Name the one not to fuse with --ignore."
        )
    return labels


def _hold_scores(columns: list[Profile], context: Context) -> bool:
    numbers = [column for column in columns if column.is_numeric]
    return context.options.layout != "labels" and (
        context.options.layout in ("scores", "binary")
        or any(column.has_fractions for column in numbers)
        or (bool(numbers) and all(words.names_score(c.heading) or words.class_in(c.heading) for c in numbers))
        or (context.several_files and _is_one_hot(columns))
    )


def _is_one_hot(columns: list[Profile]) -> bool:
    """As a decision tree's probabilities are."""
    return len(columns) > 1 and _sum_to_one(columns) and not any(c.has_fractions for c in columns)


def _sum_to_one(columns: list[Profile]) -> bool:
    rows = [row for row in zip(*(column.cells for column in columns), strict=True) if all(row)]
    try:
        numbers = [[float(cell.replace(",", ".")) for cell in row] for row in rows]
    except ValueError:
        return False
    return bool(rows) and all(min(row) >= 0 and not abs(sum(row) - 1) > 0.02 for row in numbers)


def _named(columns: list[Profile], test: Callable[[str], bool]) -> list[Profile]:
    return [column for column in columns if test(column.heading)]


def _without(columns: list[Profile], others: list[Profile] | list[Profile | None]) -> list[Profile]:
    dropped = set(others)
    return [column for column in columns if column not in dropped]
