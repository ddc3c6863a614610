"""What each column is for, in a table that has one row for each item."""

from latefusion.errors import InputError
from latefusion.io.columns.column_names import (
    class_in,
    names_answer,
    names_content,
    names_label,
    names_note,
    names_prediction,
    names_score,
    names_truth,
)
from latefusion.io.columns.context import Context
from latefusion.io.columns.id_columns import split_id
from latefusion.io.columns.profiles import Profile, named, shares_labels, without
from latefusion.io.columns.roles import Roles, Stated
from latefusion.io.columns.score_columns import (
    check_flag_columns,
    class_columns,
    flag_columns,
    is_one_hot,
    sum_to_one,
    without_summary,
)
from latefusion.io.formats.cell_text import spelling_key
from latefusion.io.formats.table import Table
from latefusion.io.messages import listed, quoted


def wide_roles(table: Table, stated: Stated, voters: list[Profile], context: Context) -> Roles:
    """`voters` are the columns that name a model, and hold none's labels."""
    options = context.options
    ids, rest = split_id(table, stated, context)
    voters = without(voters, ids)  # with a row for each user, users are the items
    if options.task == "multilabel":
        return _multilabel_roles(table, ids, stated.values, rest, context)
    doubtful = [
        c for c in rest if not (c.has_fractions and options.task != "ordinal") and c.name not in options.keep
    ]
    if stated.values:
        roles = _stated_roles(table, ids, stated.values, context)
        roles.truths = named(doubtful, names_truth)
        return roles
    notes = named(doubtful, names_note)
    notes += [column for column in named(doubtful, names_content) if not shares_labels(column, rest)]
    rest = without(rest, notes + voters)
    notes += _bystanders(rest, context)
    truths = _truths(without(rest, notes), without(doubtful, notes + voters), context)
    rest = without(rest, notes + truths)
    if not rest and not stated.truth + truths:
        raise InputError(f"{table.path} has no column of predictions. Add labels or scores beside the ids.")
    roles = _value_roles(table, ids, rest, context)
    if voters and ids and not options.layout and roles.layout == "labels" and len(roles.values) == 1:
        roles.model = voters[0]
    notes += [column for column in voters if len(column.distinct) > 1]
    roles.truths, roles.unused = truths, without(rest + notes, [*roles.values, roles.beside, roles.model])
    return roles


def _stated_roles(table: Table, ids: list[Profile], values: list[Profile], context: Context) -> Roles:
    layout = context.options.layout
    if layout is None and any(c.has_fractions for c in values) and not _are_grades(values, context):
        names = [column.heading for column in values]
        layout = context.score_layout(table.path, names, lambda: sum_to_one(values))
    return Roles(layout or "labels", ids, values)


def _multilabel_roles(
    table: Table, ids: list[Profile], stated: list[Profile], rest: list[Profile], context: Context
) -> Roles:
    flags = stated or flag_columns(rest, context.options.keep)
    check_flag_columns(table.path, flags)
    return Roles("scores", ids, flags, unused=[] if stated else without(rest, flags))


def _are_grades(columns: list[Profile], context: Context) -> bool:
    """A grade may be a fraction. Only probabilities of the grades are scores."""
    if context.options.task != "ordinal":
        return False
    fractions = [column for column in columns if column.has_fractions]
    return len(fractions) < 2 or not sum_to_one(
        class_columns([c for c in columns if c.is_numeric], (), one_model=True)
    )


def _truths(columns: list[Profile], doubtful: list[Profile], context: Context) -> list[Profile]:
    if is_one_hot(columns) and context.several_files:  # scores for classes such as "true" and "false"
        return []
    truths, answers = named(doubtful, names_truth), named(doubtful, names_label)
    rivals = without(columns, truths + answers)
    # Beside other models' labels, a column called "label" is the right answer.
    if named(rivals, names_prediction) or (rivals and not _hold_scores(rivals, context)):
        return truths + answers
    return truths


def _bystanders(columns: list[Profile], context: Context) -> list[Profile]:
    """In one model's file of labels, the columns that hold something else."""
    answers = named(columns, names_answer)
    others = [c for c in without(columns, answers) if not names_truth(c.heading)]
    if (
        not context.several_files
        or len(answers) != 1
        or context.options.layout
        or _hold_scores(others, context)
    ):
        return []
    if any(column.name in context.options.keep or shares_labels(column, columns) for column in others):
        return []
    return others


def _value_roles(table: Table, ids: list[Profile], rest: list[Profile], context: Context) -> Roles:
    layout = context.options.layout
    if layout is None and _are_grades(rest, context):
        grades = [c for c in rest if not (c.has_fractions and "conf" in c.heading.lower())]
        return Roles("labels", ids, grades)
    answers = [c for c in named(rest, names_answer) if not c.has_fractions]
    numbers = [column for column in without(rest, answers) if column.is_numeric]
    if layout == "labels" or not numbers or not (layout or _hold_scores(numbers, context)):
        if layout in ("scores", "binary") and rest:
            numbers, answers = without(rest, answers) or rest, []
        else:
            return Roles("labels", ids, rest)
    texts = without(rest, numbers)
    if layout is None and (labels := _labels_with_confidence(table, texts, numbers)):
        return Roles("labels", ids, labels)
    if layout is None and not any(column.has_fractions for column in numbers):
        _check_whole_scores(table, numbers)
    keep = context.options.keep
    if layout == "binary":
        numbers = without_summary(numbers, keep)
    else:
        numbers = class_columns(numbers, keep, one_model=context.several_files or layout == "scores")
    if layout is None:
        names = [column.heading for column in numbers]
        layout = context.score_layout(table.path, names, lambda: sum_to_one(numbers))
    return Roles(layout, ids, numbers, beside=answers[0] if answers and layout == "scores" else None)


def _labels_with_confidence(table: Table, texts: list[Profile], numbers: list[Profile]) -> list[Profile]:
    """The label columns, if the numbers only say how sure those are."""
    fractions = [column for column in numbers if column.has_fractions or names_score(column.heading)]
    labels = sorted(texts + without(numbers, fractions), key=lambda column: column.position)
    owners = {column.heading for column in labels}
    if labels and fractions and all(class_in(column.heading) in owners for column in fractions):
        return labels
    in_turns = len(labels) == len(fractions) > 1 and all(
        score.position == label.position + 1 and shares_labels(label, labels)
        for label, score in zip(labels, fractions, strict=True)
    )
    if in_turns and not sum_to_one(numbers):
        return labels
    if len(fractions) != 1 or not (texts or (labels and names_score(fractions[0].heading))):
        return []
    label, score = labels[0], fractions[0]
    if names_label(label.heading) and len(label.distinct) <= 2 and "conf" not in score.heading.lower():
        raise InputError(
            f"{table.path}: column {quoted(label.name)} could be the prediction, or the truth beside the "
            f"score {quoted(score.name)}. Name the one to fuse with --label-column, or the other with "
            "--ignore."
        )
    return labels


def _check_whole_scores(table: Table, numbers: list[Profile]) -> None:
    """Whole numbers in a column called "score" may be ratings."""
    if not {spelling_key(cell) for column in numbers for cell in column.distinct} <= {"0", "1"}:
        raise InputError(
            f"{table.path}: the whole numbers in {listed(column.name for column in numbers)} could be labels "
            "or scores. Pass --layout labels, --layout scores or --layout binary."
        )


def _hold_scores(columns: list[Profile], context: Context) -> bool:
    if context.options.layout is not None:
        return context.options.layout in ("scores", "binary")
    numbers = [column for column in columns if column.is_numeric]
    return not _are_grades(columns, context) and (
        any(column.has_fractions for column in numbers)
        or (bool(numbers) and all(names_score(column.heading) for column in numbers))
        or (context.several_files and is_one_hot(columns))
    )
