"""Which layout a table has, and what each of its columns is for."""

from collections.abc import Callable
from dataclasses import dataclass

from latefusion.errors import InputError
from latefusion.io.columns.column_names import (
    class_in,
    names_answer,
    names_content,
    names_label,
    names_model,
    names_note,
    names_prediction,
    names_score,
    names_truth,
)
from latefusion.io.columns.context import Context
from latefusion.io.columns.profiles import Profile, find_column, shares_labels, split_id
from latefusion.io.columns.score_columns import class_columns, is_one_hot, sum_to_one, without_summary
from latefusion.io.formats.cell_text import (
    spelling_key,
)
from latefusion.io.formats.table import Table
from latefusion.io.messages import listed, quoted, warn

FEWEST_LONG_ROWS = 12


@dataclass
class Roles:
    layout: str  # one of LAYOUTS
    id: Profile | None
    values: list[Profile]  # the labels or scores
    model: Profile | None = None  # in a long table, who voted
    beside: Profile | None = None  # a label beside the scores, which should be their best class
    truth: Profile | None = None  # left out


def truth_roles(table: Table, columns: list[Profile], context: Context) -> Roles:
    options = context.options
    chosen = [] if options.truth_column is None else [find_column(table, columns, options.truth_column)]
    id_column, rest = split_id(table, columns, options)
    if id_column in chosen:
        id_column, rest = split_id(table, _without(columns, chosen), options)
    rest = _without(rest, _named(rest, names_note) + _named(rest, names_content))
    whole = [column for column in rest if not column.has_fractions]
    chosen = chosen or _named(whole, names_truth) or _named(whole, names_label) or rest
    if len(chosen) != 1:
        among = f" among {listed(column.name for column in chosen)}" if chosen else ""
        raise InputError(f"{table.path}: cannot tell the column of true labels{among}. Pass --truth-column.")
    voters = _named(rest, names_model) + rest * (options.layout == "long" and len(rest) > 1)
    return Roles("labels", id_column, chosen, model=next(iter(voters), None))


def prediction_roles(table: Table, columns: list[Profile], context: Context) -> Roles:
    options = context.options
    stated = [column for column in columns if column.name == options.truth_column]
    id_column, rest = split_id(table, _without(columns, stated), options)
    doubtful = [column for column in rest if not column.has_fractions and column.name not in options.keep]
    notes = _named(doubtful, names_note)
    notes += [column for column in _named(doubtful, names_content) if not shares_labels(column, rest)]
    # With one row an item, a column called "model" or "annotator" may hold labels like any other.
    once_each = id_column is None or len(id_column.distinct) == len(id_column.filled)
    voters = [c for c in _named(doubtful, names_model) if not (once_each and shares_labels(c, rest))]
    rest = _without(rest, notes + voters)
    notes += _bystanders(rest, context)
    truths = _truths(_without(rest, notes), context)
    rest = _without(rest, notes + truths)
    if not rest and not stated + truths:
        raise InputError(f"{table.path} has no column of predictions. Add labels or scores beside the ids.")

    if options.layout == "long" or (voters and id_column and not options.layout and _is_long(rest, voters)):
        roles = _long_roles(table, id_column, voters, rest)
    elif voters and not once_each:
        raise InputError(
            f"{table.path}: a table with a row per item and model needs one column of labels. "
            "Leave the others out with --ignore, or save each model's scores in a file of its own."
        )
    else:
        notes += [column for column in voters if len(column.distinct) > 1]
        roles = _wide_roles(table, id_column, rest, context)
        if roles.layout == "labels" and not options.layout:
            _check_not_long(table, rest)
    roles.truth = next(iter(stated + truths), None)
    for column in truths:
        context.left_out_truth(table.path, f"column {quoted(column.name)}", column.name)
    if unused := _without(rest + notes, [*roles.values, roles.beside, roles.model]):
        warn(
            f"{table.path}: left out {listed(column.name for column in unused)}, taken for neither labels "
            "nor class scores. --ignore confirms that; --keep or --layout overrules it."
            + ("" if id_column or options.no_id else " Rows go by their order; --id-column names the ids.")
        )
    return roles


def _truths(columns: list[Profile], context: Context) -> list[Profile]:
    if is_one_hot(columns) and context.several_files:  # scores for classes such as "true" and "false"
        return []
    doubtful = [c for c in columns if not c.has_fractions and c.name not in context.options.keep]
    truths, answers = _named(doubtful, names_truth), _named(doubtful, names_label)
    rivals = _without(columns, truths + answers)
    # Beside other models' labels, a column called "label" is the right answer.
    if _named(rivals, names_prediction) or (rivals and not _hold_scores(rivals, context)):
        return truths + answers
    return truths


def _bystanders(columns: list[Profile], context: Context) -> list[Profile]:
    """In one model's file of labels, the columns that hold something else."""
    answers = _named(columns, names_answer)
    others = [c for c in _without(columns, answers) if not names_truth(c.heading)]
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


def _is_long(rest: list[Profile], voters: list[Profile]) -> bool:
    """One column of labels, with at most a confidence beside it, where one model's scores would not be."""
    labels = [column for column in rest if not column.has_fractions]
    return len(labels) == 1 and (len(rest) == 1 or (len(rest) == 2 and len(voters[0].distinct) > 1))


def _check_not_long(table: Table, columns: list[Profile]) -> None:
    """Numbered items and voters overlap numbered classes. But two models would repeat a pair of labels."""
    if len(columns) != 3:
        return
    first, second, last = columns
    pairs = [pair for pair in zip(first.cells, second.cells, strict=True) if all(pair)]
    many = max(len(first.distinct), len(second.distinct)) > 2 * len(last.distinct) > 0
    if many and len(set(pairs)) == len(pairs) >= FEWEST_LONG_ROWS and not first.is_unique:
        raise InputError(
            f"{table.path}: columns {listed(column.name for column in columns)} look like item, model and "
            f"label. If so, pass --layout long, with --id-column {second.name} if the model comes first. If "
            "they are three models, pass --layout labels."
        )


def _long_roles(table: Table, id_column: Profile | None, voters: list[Profile], rest: list[Profile]) -> Roles:
    model = next(iter(voters + rest), None)
    labels = _without(rest, [model])
    labels = _named(labels, names_answer) or [c for c in labels if not c.has_fractions] or labels
    if id_column is None or len(labels) != 1:
        raise InputError(
            f"{table.path}: a long table needs three columns: item, model and label. "
            "Name them so, or leave the others out with --ignore."
        )
    return Roles("long", id_column, labels, model=model)


def _wide_roles(table: Table, id_column: Profile | None, rest: list[Profile], context: Context) -> Roles:
    layout = context.options.layout
    answers = [c for c in _named(rest, names_answer) if not c.has_fractions]
    numbers = [column for column in _without(rest, answers) if column.is_numeric]
    if layout == "labels" or not numbers or not (layout or _hold_scores(numbers, context)):
        if layout in ("scores", "binary") and rest:
            numbers, answers = _without(rest, answers) or rest, []
        else:
            return Roles("labels", id_column, rest)
    texts = _without(rest, numbers)
    if layout is None and (labels := _labels_with_confidence(table, texts, numbers)):
        return Roles("labels", id_column, labels)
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
    return Roles(layout, id_column, numbers, beside=answers[0] if answers and layout == "scores" else None)


def _labels_with_confidence(table: Table, texts: list[Profile], numbers: list[Profile]) -> list[Profile]:
    """The label columns, if the numbers only say how sure those are."""
    fractions = [column for column in numbers if column.has_fractions or names_score(column.heading)]
    labels = sorted(texts + _without(numbers, fractions), key=lambda column: column.position)
    owners = {column.heading for column in labels}
    if labels and fractions and all(class_in(column.heading) in owners for column in fractions):
        return labels
    if len(fractions) != 1 or not (texts or (labels and names_score(fractions[0].heading))):
        return []
    label, score = labels[0], fractions[0]
    if names_label(label.heading) and len(label.distinct) <= 2 and "conf" not in score.heading.lower():
        raise InputError(
            f"{table.path}: column {quoted(label.name)} could be the prediction, or the truth beside the "
            f"score {quoted(score.name)}. Name the one not to fuse with --ignore."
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
    return (
        any(column.has_fractions for column in numbers)
        or (bool(numbers) and all(names_score(column.heading) for column in numbers))
        or (context.several_files and is_one_hot(columns))
    )


def _named(columns: list[Profile], test: Callable[[str], bool]) -> list[Profile]:
    return [column for column in columns if test(column.heading)]


def _without(columns: list[Profile], others: list[Profile] | list[Profile | None]) -> list[Profile]:
    dropped = set(others)
    return [column for column in columns if column not in dropped]
