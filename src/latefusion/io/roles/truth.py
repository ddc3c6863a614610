"""Which columns of a table hold the true labels."""

from latefusion.errors import InputError, unknown_name
from latefusion.inputs.rules import Ambiguous
from latefusion.io.messages import listed
from latefusion.io.roles.keys import MOST_READINGS, find_ids
from latefusion.io.roles.sample import Field, Roles, Sample, names, of_kind, without
from latefusion.io.roles.source import Source
from latefusion.io.roles.values import FLAGS, flag_columns


def truth_roles(sample: Sample, predictions: Source, *, same_file: bool) -> Roles:
    """`predictions` is the first file of them, whose headings a training set is likely to share."""
    options = sample.options
    stated = sample.named([options.truth_column or (predictions.truth_name if same_file else None)])
    if not stated and options.truth_column:
        raise InputError(
            f"{sample.path}: {unknown_name('column', options.truth_column, names(sample.fields))}"
        )
    if not stated and same_file:
        raise InputError(f"{sample.path} has no column headed as true labels. Name it with --truth-column.")
    # --ignore keeps a column of true labels from being fused, but not from being the truth.
    free = without(sample.free, stated) + of_kind(sample.named(options.ignore), "truth", "label")
    ids = sample.named(predictions.id_names if same_file else options.id_column)
    ids = [] if options.no_id else ids or _headed(free, predictions.id_headings) or find_ids(sample, free)
    rest = without(free, ids)
    if options.task == "multilabel":
        return Roles("scores", sample.named(options.label_column) or flag_columns(sample, rest), ids)
    whole = [one for one in rest if not one.has_fractions or options.task == "ordinal"]
    chosen = (
        stated or of_kind(whole, "truth") or sample.named(options.label_column) or of_kind(whole, "label")
    )
    twins = _headed(rest, predictions.value_headings) if len(predictions.models) == 1 else []
    if not chosen and twins[1:] and all(one.values <= FLAGS for one in twins):
        return Roles("scores", twins, ids)
    chosen = chosen or (twins if len(twins) == 1 else [])
    if not chosen:
        chosen = of_kind(rest, None, "prediction", "score") or without(rest, of_kind(rest, "index"))
        classes = {text for model in predictions.models for text in model.spellings}
        chosen = [one for one in chosen if _holds_classes(one, classes)] or chosen
    if len(chosen) != 1:
        raise Ambiguous(
            f"{sample.path}: any of {listed(names(chosen or sample.fields))} may be the true labels.",
            [{"truth_column": one.name} for one in chosen if not one.has_fractions][: 2 * MOST_READINGS],
        )
    return Roles("labels", chosen, ids)


def _headed(fields: list[Field], headings: tuple[str, ...]) -> list[Field]:
    """The column of each heading. None of them, if one is lacking."""
    by_heading = {one.heading.casefold(): one for one in fields if one.heading}
    wanted = [heading.casefold() for heading in headings]
    return [by_heading[heading] for heading in wanted] if set(wanted) <= by_heading.keys() else []


def _holds_classes(one: Field, classes: set[str]) -> bool:
    """Numbers, or just two words such as yes and no, may as well be a feature's."""
    named_in_full = {f"{one.heading}_{text}" for text in one.values} <= classes
    return bool(one.values) and (named_in_full or (not one.is_numeric and len(one.values & classes) > 2))
