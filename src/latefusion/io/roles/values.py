"""Rules 6, 7 and 12: which columns are predictions, and in which layout."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np

from latefusion.arrays import Array
from latefusion.errors import InputError
from latefusion.inputs.headings import UNFUSED, class_in, kind_of, names_margin, plain
from latefusion.inputs.rules import SLACK, Ambiguous, are_counts, may_be_transposed, sums_to_one
from latefusion.inputs.scores import probability_groups
from latefusion.io.formats.cells import spelling_key
from latefusion.io.messages import listed, quoted
from latefusion.io.options import Reading
from latefusion.io.roles.keys import MOST_READINGS, check_repeats, find_keys, is_vote, long_readings
from latefusion.io.roles.sample import Field, Roles, Sample, matrix, names, of_kind, with_fractions, without
from latefusion.io.roles.source import Context

DESCRIPTIVE = ("item", "content", "model")  # unless the column holds predictions: a model may be `image`
MOST_CLASSES_TRIED = 200  # as the one column that keeps the others from summing to one
LOWEST_CONFIDENCE = 0.25  # a column that goes lower is more likely the score of one class
FLAGS = {"0", "1", "-1", "True", "False"}
LIST_ENTRY = re.compile(r"(.*\D)\.\d+")
GRADES: list[Reading] = [{"task": "ordinal"}, {"layout": "labels"}]


def prediction_roles(sample: Sample, context: Context) -> Roles:
    options = sample.options
    stated = sample.named(options.label_column)
    ranked = None if options.layout == "labels" else _ranked(stated or sample.free)
    free = without(sample.free, ranked.values + ranked.ranks if ranked else ())
    ids, model = find_keys(sample, free)
    rest = without(free, ids, [model])
    _find_index(sample, ids, rest)
    check_repeats(sample, ids, model, stated + rest)
    chooser = _Chooser(sample, context, ids, model)
    roles = ranked or (chooser.layout_of(stated) if stated else chooser.choose(rest))
    unsettled = not (model or stated or options.layout or options.no_id or options.id_column)
    if unsettled and roles.layout == "labels" and all(one.is_numeric for one in ids):
        _check_not_long(sample, roles.values, context.several_files)
    unnamed = not (of_kind(ids, "item", "content") or context.several_files or context.fitted)
    if unsettled and unnamed and roles.layout in ("labels", "binary"):
        check_not_transposed(sample.path, sample.n_rows, len(roles.values), roles.layout)
    sample.check_names([*ids, *roles.values])
    left_out = without(rest, roles.values)
    truths = sample.named([options.truth_column]) or of_kind(left_out + sample.named(options.ignore), "truth")
    truths += [one for one in of_kind(left_out + sample.named(options.ignore), "label") if one.varies]
    shown = [] if stated else [one for one in left_out if one.values and one.kind != "index"]
    return replace(roles, ids=ids, model=model, truth=next(iter(truths), None), left_out=shown)


def _find_index(sample: Sample, ids: list[Field], rest: list[Field]) -> None:
    """Row numbers before the ids are an index, whatever their heading. timm's `index` is a class."""
    answered = any(one.is_answer for one in rest)
    for one in rest:
        if one.kind is None and ids and not one.position and one.counts_rows:
            one.kind = "index" if sample.n_rows > 3 or not sample.shares_labels(one) else None
        elif one.heading == "index" and one.position and not (one.counts_rows or answered):
            one.kind = "prediction" if one.repeats else None


class _Chooser:
    def __init__(self, sample: Sample, context: Context, ids: list[Field], model: Field | None) -> None:
        self.sample, self.context, self.options, self.fitted = sample, context, sample.options, context.fitted
        self.ids, self.model, self.is_long = ids, model, model is not None
        self.one_model = self.is_long or context.several_files
        fitted_labels = self.fitted is not None and self.fitted.kind == "labels"
        self.graded = self.options.task == "ordinal" or self.options.layout == "labels" or fitted_labels

    def choose(self, rest: list[Field]) -> Roles:
        """Among the columns that no flag names."""
        if self.options.task == "multilabel":
            return Roles("scores", flag_columns(self.sample, rest))
        rest = self._one_list(rest)
        if self.options.layout not in ("labels", "binary") and (classes := self._probabilities(rest)):
            return self._class_scores(classes, rest)
        usable = [one for one in rest if not self._is_reserved(one)]
        if not any(one.values for one in usable):
            usable = [one for one in rest if one.is_nested] or usable
        if self.options.layout in ("scores", "binary"):
            numbers = [one for one in usable if one.is_numeric or one.has_fractions]
            scores = [one for one in numbers if one.has_fractions or not one.is_answer]
            return self.layout_of(scores or numbers)
        sureness = [one for one in of_kind(usable, "confidence") if one.name not in self.options.keep]
        usable = without(usable, sureness) or usable
        fractions = [one for one in usable if one.has_fractions and not self.graded]
        labels = without(usable, fractions)
        logits = [one for one in fractions if names_margin(one.heading) or one.name in self.options.keep]
        if self.one_model and sum(names_margin(one.heading) for one in logits) > 1:
            fractions = logits
        if fractions and not self._are_confidences(fractions, labels):
            return self._scores(fractions, labels, rest)
        scored = with_fractions(of_kind(labels, "score"))
        return self.layout_of(self._models(without(labels, scored) if self._worded(labels) else labels))

    def layout_of(self, values: list[Field]) -> Roles:
        """Rule 8, as far as it decides the layout."""
        options, path = self.options, self.sample.path
        if options.task == "multilabel":
            return Roles("scores", values)
        if options.layout in ("labels", "scores", "binary"):
            return Roles(options.layout, values)
        filled = [one for one in values if one.values]
        if not filled or not all(one.is_numeric or one.has_fractions for one in filled):
            return Roles("labels", values)
        rows = matrix(filled)
        fractional = with_fractions(filled)
        if len(filled) > 1 and sums_to_one(rows) and (fractional or self.one_model):
            return Roles("scores", filled)
        if self.graded or not (fractional or self._are_whole_scores(filled)):
            return Roles("labels", values)
        headings = {class_in(one.heading) or one.heading for one in filled}
        classes = options.classes or (self.fitted.classes if self.fitted else ())
        if len(filled) == 1 or self.one_model or headings == set(map(str, classes)):
            return Roles("scores", filled)
        return Roles(layout_of_columns(path, rows, self.context, coarse=_are_coarse(filled)), values)

    def _one_list(self, rest: list[Field]) -> list[Field]:
        """A list of scores, which is the columns NAME.0, NAME.1 and so on, has no other scores beside it."""
        lists: dict[str, list[Field]] = defaultdict(list)
        for one in rest:
            if (one.is_numeric or one.has_fractions) and (entry := LIST_ENTRY.fullmatch(one.heading)):
                lists[entry[1]].append(one)
        found = {name: own for name, own in lists.items() if own[1:] and with_fractions(own)}
        if not found:
            return rest
        chosen = [own for name, own in found.items() if len(found) == 1 or kind_of(name) == "score"]
        if len(found) > 1 and not (self.one_model and chosen):
            raise InputError(
                f"{self.sample.path} has lists of scores in {listed(found)}. Give each model a file."
            )
        best = set(min(chosen, key=lambda own: not sums_to_one(matrix(own))))
        return [one for one in rest if not one.has_fractions or one in best]

    def _probabilities(self, rest: list[Field]) -> list[Field]:
        """The columns that sum to one. They are classes whatever their headings, and no others are."""
        numbers = [one for one in rest if one.has_fractions or (one.is_numeric and one.values <= {"0", "1"})]
        reserved = (*UNFUSED, "prediction", "label")
        fractions = with_fractions(numbers)
        strays = fractions if self.one_model and len(fractions) < MOST_CLASSES_TRIED else []
        strays = [one for one in strays if np.mean(np.abs(one.numbers) > SLACK) > 0.5]  # and not a rare class
        for group in (
            [one for one in numbers if one.has_fractions or one.kind not in reserved],
            [one for one in numbers if one.kind not in (*reserved, "confidence")],
            fractions,
            [one for one in numbers if class_in(one.heading) and not names_margin(one.heading)],
            *(without(fractions, [one]) for one in strays),
        ):
            if len(group) > 1 and with_fractions(group) and sums_to_one(matrix(group)):
                kept = self.sample.named(self.options.keep)
                return sorted({*group, *kept}, key=lambda one: one.position)
        return []

    def _is_reserved(self, one: Field) -> bool:
        if one.name in self.options.keep:
            return False
        if one.has_fractions and one.kind != "summary":  # a time or a count is never negative
            return one.kind in UNFUSED and not (one.numbers < 0).any()
        describes = one.kind in DESCRIPTIVE and not is_vote(self.sample, one)
        return one.kind in UNFUSED or one.is_nested or describes

    def _worded(self, labels: list[Field]) -> bool:
        return any(one.is_answer or (one.values and not one.is_numeric) for one in labels)

    def _are_confidences(self, fractions: list[Field], labels: list[Field]) -> bool:
        """Whether each fraction says how sure a label is. Beside true labels it would be the prediction."""
        labels = [one for one in labels if one.values]
        headed = of_kind(fractions, "score") == fractions
        if len(fractions) > len(labels) or not (headed and self._worded(labels)):
            return False
        if len(fractions) > 1:
            return not all(one.is_answer for one in labels)
        may_be_truth = all(one.kind == "label" and len(one.values) <= 2 for one in labels)
        return not may_be_truth or not (fractions[0].numbers < 0.5).any()

    def _scores(self, fractions: list[Field], labels: list[Field], rest: list[Field]) -> Roles:
        """Fractions are the predictions, unless there are columns beside them that may be models too."""
        rivals = [one for one in labels if one.values and not _goes_with(one, fractions)]
        rivals = [one for one in rivals if one.is_numeric or one.is_answer or (one.varies and one.repeats)]
        kept = [one for one in rivals if one.name in self.options.keep]
        if self.options.score_type:
            kept += [one for one in rivals if one.is_numeric and not (one.values <= FLAGS or one.is_answer)]
        if of_kind(fractions, "score", "confidence") == fractions[:1]:  # it may be for the class in `name`
            never_low = not (fractions[0].numbers < LOWEST_CONFIDENCE).any()
            described = of_kind(rest, "item", "content", *("note", "group") * never_low)
            described = [one for one in described if one.varies and not one.is_numeric]
            rivals += [one for one in without(described, labels) if 2 * one.n_distinct <= self.sample.n_rows]
        if rivals := without(rivals, kept):
            numeric = all(one.is_numeric and not one.is_answer for one in rivals)
            each = [one for one in labels if one.is_answer] + [one for one in rivals if not one.is_answer]
            each = each[:MOST_READINGS] if self.one_model else []
            readings: list[Reading] = [{"label_column": [one.name]} for one in each]
            readings += [{"label_column": names(rivals)}] * (not each) + [{"ignore": names(rivals)}]
            distinct = self.sample.n_combinations(rivals) == self.sample.n_rows
            readings += [{"id_column": names(rivals)}] * (distinct and not self.options.id_column)
            readings += [{"keep": names(rivals)}, *GRADES * _are_coarse(fractions)] * numeric
            raise Ambiguous(
                f"{self.sample.path} has labels in {listed(names(rivals))}, and fractions in "
                f"{listed(names(fractions))}. Either may be the predictions.",
                readings,
            )
        empty = [one for one in labels if not one.values and not one.is_answer]
        roles = self.layout_of(sorted({*fractions, *kept, *empty}, key=lambda one: one.position))
        return self._class_scores(roles.values, rest) if roles.layout == "scores" else roles

    def _class_scores(self, values: list[Field], rest: list[Field]) -> Roles:
        """A label beside numbered scores must not call their best column something else."""
        numbers = [class_in(one.heading) or one.heading for one in values]
        if len(values) > 1 and all(map(str.isdigit, numbers)) and not self.options.classes:
            for label in (one for one in without(rest, values) if one.is_answer and not one.has_fractions):
                pairs = _best_columns(values, label)
                called = dict(sorted(pairs))
                one_to_one = len(pairs) == len(called) == len(set(called.values())) > 1
                if one_to_one and any(spelling_key(text) != numbers[at] for at, text in called.items()):
                    readings: list[Reading] = [{"label_column": [label.name]}, {"ignore": [label.name]}]
                    raise Ambiguous(
                        f"{self.sample.path}: the scores are numbered {listed(numbers)}, but column "
                        f"{quoted(label.name)} calls them {listed(called.values())}.",
                        [{"classes": list(called.values())}] * (len(called) == len(values)) + readings,
                    )
        return Roles("scores", values)

    def _models(self, labels: list[Field]) -> list[Field]:
        """A column headed `label` is the truth beside models' labels, and the prediction beside others."""
        if len(labels) < 2:
            return labels
        headed = [one for one in of_kind(labels, "label") if one.name not in self.options.keep]
        answers = of_kind(labels, "prediction") or headed
        unheaded = without(labels, answers, headed)
        others = [one for one in unheaded if one.varies and one.repeats]
        if self.one_model and len(answers) == 1:
            if answers[0].kind == "label" and (rivals := self._rivals(answers[0], others)):
                return self._only_vote([*rivals, *answers])
            if self.is_long or not any(one.values & answers[0].values for one in unheaded):
                return answers
        if self.is_long:
            return self._only_vote([one for one in answers if one.repeats] or others or labels)
        headed = [one for one in headed if "." not in one.heading]  # not the fields of one record
        return without(labels, headed) or self._only_vote(headed)

    def _rivals(self, label: Field, others: list[Field]) -> list[Field]:
        """What else may be the votes, if `label` never varies or, like a truth, only with the item."""
        if not (label.varies and self.is_long):
            return [] if label.varies else others
        n_items = self.sample.n_combinations(self.ids)
        free = [one for one in [label, *others] if self.sample.n_combinations([*self.ids, one]) > n_items]
        return [] if label in free else [one for one in free if one.values & label.values]

    def _only_vote(self, candidates: list[Field]) -> list[Field]:
        if not candidates[1:]:
            return candidates
        readings: list[Reading] = [{"label_column": [one.name]} for one in candidates[: 2 * MOST_READINGS]]
        if self.model and not self.options.model_column:
            readings.append({"ignore": [self.model.name]})
        if all(one.values <= FLAGS for one in candidates):  # a form's button for each class
            readings.append({"label_column": names(candidates), "layout": "scores"})
        cause = f"{self.sample.path}: each of {listed(names(candidates))} may hold the votes."
        raise Ambiguous(cause, readings)

    def _are_whole_scores(self, values: list[Field]) -> bool:
        """Whole numbers are labels, unless a flag or a fit says otherwise. Two shapes are asked about."""
        beyond_flags = any(not one.values <= FLAGS and one.kind != "label" for one in values)
        if (self.options.score_type and beyond_flags) or (self.fitted and self.fitted.kind == "binary"):
            return True
        if self.options.label_column or self.fitted:
            return False
        check_not_counts(self.sample.path, rows := matrix(values))
        if beyond_flags and of_kind(values, "score", "confidence") == values and not self.options.classes:
            raise Ambiguous(
                f"{self.sample.path}: {listed(names(values))} is headed as scores, but holds whole numbers.",
                [*GRADES, {"score_type": "percent" if np.nanmin(rows) >= 0 else "logit"}],
            )
        return False


def _goes_with(label: Field, scores: list[Field]) -> bool:
    """Whether a label beside fractions is their best class or the truth, so that they are the predictions."""
    if not scores[1:]:
        return scores[0].kind == "prediction" and label.kind == "label" and len(label.values) <= 2
    if label.kind == "prediction" and label.varies:
        pairs = _best_columns(scores, label)
        return len(pairs) == len(dict(pairs))
    # An embedding or a box is a list too, and a column headed `probability` is not one class's.
    entry = LIST_ENTRY.fullmatch(scores[0].heading)
    whole = all(one.kind == "score" and not class_in(one.heading) for one in scores)
    return label.is_answer and (kind_of(entry[1]) is not None if entry else not whole)


def _best_columns(scores: list[Field], label: Field) -> set[tuple[int, str]]:
    """Each pair of a row's highest column and its label."""
    rows = matrix(scores)
    scored = np.flatnonzero(~np.isnan(rows).any(axis=1))
    labels = label.cells[: len(rows)].to_pylist()
    return {(int(rows[at].argmax()), labels[at]) for at in scored}


def layout_of_columns(path: str, rows: Array, context: Context, *, coarse: bool = False) -> str:
    """For one file's columns of scores that do not sum to one. `coarse` ones may be grades."""
    are_chances = np.nanmin(rows) >= -SLACK and np.nanmax(rows) <= 1 + SLACK
    if are_chances and probability_groups(rows):
        raise InputError(
            f"{path} holds several models' probabilities side by side. Give each model a file. In a "
            "table, you may instead name one column of each with --label-column."
        )
    if context.fitted or context.options.score_type or are_chances:
        return "scores" if context.fitted and context.fitted.n_models == 1 else "binary"
    raise Ambiguous(
        f"{path}: its {rows.shape[1]} columns of numbers may each be a binary model, be one model's "
        "classes, or hold grades.",
        [{"layout": "binary"}, {"layout": "scores"}, *GRADES * coarse],
    )


def check_not_transposed(path: str, n_rows: int, n_columns: int, layout: str) -> None:
    if may_be_transposed(n_rows, n_columns):
        raise Ambiguous(
            f"{path} has {n_columns:,} columns and only {n_rows} rows, so a row may be a model, or an item.",
            [{"layout": "models-first"}, {"layout": layout}],
        )


def check_not_counts(path: str, rows: Array) -> None:
    if len(rows) > 2 and are_counts(rows):
        ranks = bool((np.diff(np.sort(rows)) == 1).all())
        raise Ambiguous(
            f"{path}: every row sums to {rows[0].sum():g}, so its numbers may be counts of votes for each "
            "class, or models' labels.",
            [{"layout": "scores"}, {"layout": "labels"}]
            + [{"layout": "scores", "score_type": "loss"}] * ranks,
        )


def flag_columns(sample: Sample, rest: list[Field]) -> list[Field]:
    """With several labels an item: the columns of scores, or of 0 and 1. A class may be called `date`."""
    flags = [one for one in rest if one.has_fractions or (one.values and one.values <= FLAGS)]
    flags += [one for one in of_kind(rest, None) if one.is_numeric and sample.options.score_type]
    flags = [one for one in flags if one.kind not in ("summary", "index") and plain(one.heading) != "fold"]
    flags = [one for one in flags if not (one.has_fractions and one.kind == "note") or one.numbers.max() <= 1]
    chosen = {*flags, *(one for one in rest if one.name in sample.options.keep)}
    if not chosen:
        raise InputError(
            f"{sample.path}: --task multilabel needs a column for each class, of scores or 0 and 1."
        )
    return sorted(chosen, key=lambda one: one.position)


def _ranked(fields: list[Field]) -> Roles | None:
    """Labels paired with scores: by their numbers, as label_0 and prob_0 are, or else side by side."""
    series: dict[str, dict[str, Field]] = defaultdict(dict)
    for one in fields:
        if numbered := re.fullmatch(r"(.*?)(\d+)(\D*)", one.heading):
            series[f"{numbered[1]} {numbered[3]}"][numbered[2]] = one
    kinds = {stem: kind_of(plain(stem).rpartition("_")[2]) for stem in series}
    labels = [series[stem] for stem in series if kinds[stem] in ("label", "prediction", "index")]
    labels.sort(key=lambda own: all(one.is_numeric for one in own.values()))  # names before numbers
    scored = [series[stem] for stem in series if kinds[stem] in ("score", "confidence")]
    if labels and len(scored) == 1 and labels[0].keys() == scored[0].keys():
        ranks, scores = [labels[0][number] for number in scored[0]], list(scored[0].values())
    else:
        pairs = [pair for pair in pairwise(fields) if pair[1].has_fractions and not pair[0].has_fractions]
        ranks, scores = [label for label, _ in pairs], [score for _, score in pairs]
        alike = len({one.kind in ("score", "confidence") for one in scores}) == 1
        every = len(pairs) == sum(one.has_fractions for one in fields)
        if not (alike and every) or (np.diff(matrix(scores)) > 0).any():
            return None
    if len(ranks) < 2 or with_fractions(ranks):
        return None
    for row in zip(*(one.cells[:100].to_pylist() for one in ranks), strict=True):
        given = list(filter(None, row))
        if len(set(given)) < len(given):  # models, each with its confidence, agree now and then
            return None
    return Roles("ranked", scores, ranks=ranks)


def _are_coarse(fields: list[Field]) -> bool:
    """Whether the numbers go in steps, as half stars do."""
    return all(2 * one.n_distinct <= max(len(one.cells), 20) and one.n_distinct <= 101 for one in fields)


def _check_not_long(sample: Sample, labels: list[Field], several_files: bool) -> None:
    """Models use much the same classes. An item, a worker and a label do not."""
    sizes = [one.n_distinct for one in labels]
    if len(labels) != 3 or min(sizes) < 2 or sample.n_rows < 4:
        return
    unlike = max(sizes) > 2 * min(sizes) or not sample.shares_labels(labels[0])
    if unlike and (readings := long_readings(sample, labels, [], [])):
        together = [{"id_column": [*readings[0]["id_column"], readings[0]["model_column"]]}] * several_files
        raise Ambiguous(
            f"{sample.path} may have a row for each vote, or a column for each of three models.",
            [*together, *readings, {"layout": "labels"}],
        )
