"""Rules 4 and 5: which columns name the item, and which says who voted."""

from latefusion.inputs.headings import plain
from latefusion.inputs.rules import Ambiguous
from latefusion.io.formats.arrow import Column
from latefusion.io.messages import listed, quoted
from latefusion.io.options import Reading
from latefusion.io.roles.sample import Field, Roles, Sample, joined, names, of_kind, with_fractions, without

NEARLY_ALL = 0.9  # so that a slip in the ids is refused, and does not hide their column
FEWEST_NUMBERED = 10  # in fewer rows, labels may be all different by chance
MOST_READINGS = 4
MOST_PAIRED = 20  # columns, among which an item and a model are sought


def find_keys(sample: Sample, free: list[Field]) -> tuple[list[Field], Field | None]:
    """The columns of the ids, and in a long table that of the model."""
    options = sample.options
    if options.no_id:
        return [], None
    ids, stated = sample.named(options.id_column), sample.named([options.model_column])
    headed = [] if options.layout in ("labels", "binary") else of_kind(free, "model")
    headed = [one for one in headed if not one.has_fractions and one.values and one.name not in options.keep]
    models = stated or [one for one in headed if one.varies] or headed[:1]
    found = [
        (_long_items(sample, ids, model, without(free, models), bool(stated)), model) for model in models
    ]
    found = [(items, model) for items, model in found if items]
    if found[1:]:
        raise Ambiguous(
            f"{sample.path}: each of {listed(model.name for _, model in found)} may say who voted.",
            [{"model_column": model.name} for _, model in found],
        )
    if found:
        return found[0]
    if stated:
        cause = f"{sample.path}: no heading names the item."
        raise Ambiguous(cause, long_readings(sample, free, ids, stated))
    unknown = of_kind(free, None, "item", "content", "prediction", "label")
    if options.layout == "long" and len(ids[:1] + unknown + sample.named(options.label_column)[:1]) > 2:
        return _unheaded_long(sample, unknown, ids)
    return ids or find_ids(sample, free) or (free[:1] if options.layout == "long" else []), None


def find_ids(sample: Sample, free: list[Field]) -> list[Field]:
    """For a table with a row for each item."""
    if len(index := [one for one in sample.index if one in free]) > 1:
        return index
    usable = [one for one in free if one.varies or sample.n_rows == 1 or plain(one.heading) == "id"]
    usable = [one for one in usable if not one.has_fractions or (one.kind == "item" and not one.position)]
    headed = [one for one in of_kind(usable, "item") if not is_vote(sample, one)]
    headed.sort(key=lambda one: (one.repeats, plain(one.heading) != "id"))
    if headed and (2 * headed[0].n_distinct > sample.n_rows or headed[0] is sample.fields[0]):
        return headed[:1]
    alone = sum(one.kind != "index" and bool(one.values or one.heading) for one in sample.fields) == 1
    others = [] if alone else of_kind(usable, None, "content", "model", "group", "note")
    others = [one for one in others if one.n_distinct >= NEARLY_ALL * sample.n_rows and not one.is_nested]
    others = [one for one in others if one.kind != "note" or one is sample.fields[0]]
    words = [one for one in others if not one.is_numeric and not sample.shares_labels(one)]
    numbers = [one for one in others if one.is_numeric and not one.repeats]
    leading = [one for one in numbers if not one.position]
    if leading and _numbers_items(sample, leading[0], bool(words or headed)):
        return leading
    later = [one for one in numbers if one.position and _numbers_items(sample, one, True)]
    return (words or headed or of_kind(usable, "index")[-1:] or later)[:1]


def spare_ids(sample: Sample, roles: Roles) -> dict[tuple[str, ...], Column]:
    """Where the rows have only their order or their numbers: the unread columns that tell them apart."""
    if sample.options.id_column or sample.options.no_id or not all(one.counts_rows for one in roles.ids):
        return {}
    unread = without(sample.free, roles.ids, roles.values, roles.ranks, [roles.model])
    unread = [one for one in unread[:MOST_PAIRED] if one.varies and not one.has_fractions]
    keys = [[one] for one in of_kind(unread, "item", "group")]
    if sample.n_rows >= FEWEST_NUMBERED:
        keys = [[one] for one in of_kind(unread, "item", "group", None, "content", "note")]
        keys.append(of_kind(unread, "item", "group", None))
    keys = [key for key in keys if key and sample.n_combinations(key) == sample.n_rows]
    return {tuple(names(key)): joined([one.cells for one in key]) for key in keys}


def is_vote(sample: Sample, one: Field) -> bool:
    """Whether a column with a heading such as `image` or `judge` holds a model's labels all the same."""
    is_key = plain(one.heading).rpartition("_")[2] == "id"
    return not is_key and (one.repeats or not one.is_numeric) and sample.shares_labels(one)


def long_readings(sample: Sample, free: list[Field], ids: list[Field], models: list[Field]) -> list[Reading]:
    """Each way to see an item that repeats, a model, and a vote for each pair of them."""
    stated = sample.named(sample.options.label_column)
    keys = without(free, of_kind(free, "note", "truth", "prediction", "label"), with_fractions(free))
    keys = sorted(keys[:MOST_PAIRED], key=lambda one: (one.kind != "item", -one.n_distinct))
    readings: list[Reading] = []
    for items in [ids] if ids else [[one] for one in keys if one.repeats]:
        for model in models or [one for one in without(keys, items) if one.varies]:
            paired = sample.n_combinations([*items, model]) >= NEARLY_ALL * sample.n_rows
            if paired and (stated or without(free, items, [model])):
                reading: Reading = {} if sample.options.id_column else {"id_column": names(items)}
                readings.append(reading | {"model_column": model.name})
    return readings[:MOST_READINGS]


def check_repeats(sample: Sample, ids: list[Field], model: Field | None, rest: list[Field]) -> None:
    """Ask where ids that often repeat are told apart by another column, which may be part of the item."""
    keys = [*ids, *filter(None, [model])]
    if not ids or sample.n_rows - sample.n_combinations(keys) < max(2, sample.n_rows / 4):
        return
    if sample.options.id_column if model else sample.options.layout == "long":
        return
    parts = [one for one in rest[:MOST_PAIRED] if one.repeats and not one.has_fractions]
    parts = [one for one in parts if one.kind not in ("note", "prediction", "truth")] if rest[1:] else []
    parts = [one for one in parts if sample.n_combinations([*keys, one]) == sample.n_rows]
    own = [] if sample.options.id_column else names(ids)
    readings: list[Reading] = [{"id_column": [*own, one.name]} for one in parts if one.kind != "label"]
    if model and readings:
        readings.append({"id_column": own})
    elif not model:
        long = long_readings(sample, rest, ids, []) if rest[1:] else [{"layout": "long"}]
        readings = readings + long if len(rest) > 2 else long + readings
    if any(one.kind == "label" for one in parts) and any(one.has_fractions for one in rest):
        raise Ambiguous(f"{sample.path} has a row for each item and class. Give each class a column.")
    if readings:
        raise Ambiguous(
            f"{sample.path}: the ids in {listed(names(ids))} repeat. The rows may be votes on one item, or "
            "another column may be part of the id.",
            readings[: 2 * MOST_READINGS],
        )


def _long_items(
    sample: Sample, ids: list[Field], model: Field, free: list[Field], stated: bool
) -> list[Field]:
    """The item's columns, if `model` makes the table long."""
    if ids:
        is_long = stated or sample.n_combinations(ids) < sample.n_rows or _votes_once(sample, model, free)
        return ids if is_long else []
    if len(index := without(sample.index, [model])) > 1:
        return index
    keys = [one for one in free if one.values and not (one.has_fractions or one.is_nested)]
    headed = of_kind(keys, "item", "group", "content")
    pairs = {one: sample.n_combinations([one, model]) for one in keys[: 5 * MOST_PAIRED] if one.repeats}
    if model.varies:
        single = [one for one in headed if not one.repeats and not one.counts_rows]
        repeated = [one for one in headed if one in pairs and (2 * pairs[one] > sample.n_rows or not single)]
        if headed[1:]:  # a column that only follows the model is no item
            repeated = [one for one in repeated if pairs[one] > min(model.n_distinct, sample.n_rows - 1)]
        if repeated and not (is_vote(sample, model) and not model.is_numeric):
            best = [one for one in repeated if pairs[one] == max(map(pairs.__getitem__, repeated))]
            if len({one.n_distinct for one in best}) == 1:
                return (of_kind(best, "item") or best)[:1]
            raise Ambiguous(
                f"{sample.path}: each of {listed(names(best))} may name the item.",
                [{"id_column": [one.name]} for one in best[:MOST_READINGS]],
            )
        unheaded = [one for one in of_kind(pairs, None, "index") if pairs[one] >= NEARLY_ALL * sample.n_rows]
        if unheaded and model.repeats and not (headed and is_vote(sample, model)):
            rest = without(free, unheaded, of_kind(free, "index", "note", "truth"))
            if len(unheaded) == 1 and not headed and (len(rest) <= 1 or any(one.is_answer for one in rest)):
                return unheaded
            readings = long_readings(sample, free, [], [model])
            readings += [{"id_column": [one.name]} for one in headed[:1]] or [{"ignore": [model.name]}]
            raise Ambiguous(f"{sample.path}: {quoted(model.name)} says who voted, but not on what.", readings)
    found = find_ids(sample, [one for one in free if not one.counts_rows]) or find_ids(sample, free)
    return found if stated or _votes_once(sample, model, without(free, found)) else []


def _votes_once(sample: Sample, model: Field, rest: list[Field]) -> bool:
    """Where no item repeats, whether the column still says who voted, and is not one of many models."""
    labels = [one for one in of_kind(rest, None) if not one.has_fractions and sample.shares_labels(one)]
    is_model = is_vote(sample, model) and (model.varies or not model.is_numeric)
    return (model.repeats or sample.n_rows == 1) and not is_model and len(labels) < 2


def _unheaded_long(sample: Sample, rest: list[Field], ids: list[Field]) -> tuple[list[Field], Field]:
    """Three columns are the item, the model and the label, in that order unless the votes rule it out."""
    item, model, *others = ids + rest
    plausible = item in ids or item.kind == "item" or item.n_distinct >= model.n_distinct
    paired = sample.n_combinations([item, model]) >= NEARLY_ALL * sample.n_rows
    if plausible and paired and len(ids) < 2 and len(others) < 2 and not model.is_answer:
        return [item], model
    cause = f"{sample.path}: name the item's and the model's columns with --id-column and --model-column."
    raise Ambiguous(cause, long_readings(sample, rest, ids, []))


def _numbers_items(sample: Sample, one: Field, or_else_no: bool) -> bool:
    """Whether distinct whole numbers are ids. They could be labels, if there are many classes."""
    rivals = [other for other in sample.fields if other.is_numeric and not other.has_fractions]
    rivals = without(rivals, [one])
    many = sample.n_rows >= FEWEST_NUMBERED
    if many and (one.counts_rows or all(2 * other.n_distinct <= one.n_distinct for other in rivals)):
        return True
    if one.position or or_else_no or sample.n_rows == 1:
        return False
    if not rivals or (sample.n_rows > 2 and not sample.shares_labels(one) and one.counts_rows):
        return True
    if sample.has_header and sample.shares_labels(one) and not one.counts_rows:
        return False
    raise Ambiguous(
        f"{sample.path}: the numbers in column {quoted(one.name)} may be ids, or a model's labels.",
        [{"id_column": [one.name]}, {"no_id": True}],
    )
