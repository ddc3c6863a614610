"""Rule 8 for each model of the files: what its numbers are."""

from contextlib import suppress

import numpy as np

from latefusion.arrays import Array
from latefusion.inputs.headings import class_in, kind_of, names_margin
from latefusion.inputs.predictions import Layout, row_chunks
from latefusion.inputs.rules import Ambiguous, check_as_fitted, has_fractions, score_type_of
from latefusion.io.options import Reading, ReadOptions
from latefusion.io.roles.source import Scores

JUDGED_CELLS = 1 << 22


def settle_score_types(models: list[Scores], options: ReadOptions, fitted: Layout | None) -> None:
    for scores in models:
        _share_counts(scores, options)
    if options.score_type is not None:  # which is for those that cannot say
        plain = [_are_probabilities(scores, options) for scores in models]
        for scores, is_plain in zip(models, plain, strict=True):
            is_plain &= not all(plain) and (scores.width > 1 or options.score_type in ("percent", "logit"))
            scores.score_type = "probability" if is_plain else options.score_type
    elif fitted is None or fitted.kind == "labels":
        for scores in models:
            scores.score_type = _type_of(scores, options)
    else:
        types = fitted.fitted_types
        for scores in models:
            scores.score_type = types[scores.positions[0]]
            check_as_fitted(judged(scores.rows(slice(1000)), options), scores.score_type, scores.title)


def judged(rows: Array, options: ReadOptions) -> Array:
    """As the shared rules take them: a lone column, if each score stands on its own."""
    return rows.ravel() if rows.shape[1] == 1 or options.task == "multilabel" else rows


def _type_of(scores: Scores, options: ReadOptions) -> str:
    margin = bool(scores.headings) and all(map(names_margin, scores.headings))

    def judge(items: slice) -> str:
        values = judged(np.asarray(scores.rows(items)), options)
        return score_type_of(values, scores.title, named_margin=margin)

    with suppress(Ambiguous):  # a large file is judged in parts, if they agree
        if len(types := set(map(judge, row_chunks(len(scores.stored), scores.width, JUDGED_CELLS)))) == 1:
            return types.pop()
    try:
        return judge(slice(None))
    except Ambiguous as doubt:
        raise Ambiguous(doubt.cause, _file_readings(scores, options) + doubt.readings) from None


def _are_probabilities(scores: Scores, options: ReadOptions) -> bool:
    with suppress(Ambiguous):
        return _type_of(scores, options) == "probability"
    return False


def _file_readings(scores: Scores, options: ReadOptions) -> list[Reading]:
    """Beside those of the numbers themselves: they are labels, or some columns are no classes."""
    top = np.asarray(scores.rows(slice(1000)))
    if scores.width == 1:
        given = top[~np.isnan(top)]
        coarse = 2 * len(np.unique(given)) <= len(given) or 2 * np.count_nonzero(given % 1) < len(given)
        return [{"layout": "labels"}] if coarse and not options.layout else []
    positive = [name for name, column in zip(scores.headings, top.T, strict=False) if not (column < 0).any()]
    readings: list[Reading] = [{"layout": "binary"}] * (not options.layout)
    readings = [{"ignore": positive}] if 0 < 2 * len(positive) < scores.width else readings
    whole = [
        name for name in scores.headings if kind_of(name) in ("score", "prediction") and not class_in(name)
    ]
    return readings + [{"label_column": [name]} for name in whole[:2] if not options.label_column]


def _share_counts(scores: Scores, options: ReadOptions) -> None:
    """Whole numbers with one sum in every row are counts of votes, whose shares are probabilities."""
    whole = scores.width > 1 and not has_fractions(scores.rows(slice(100)))
    if whole and options.task != "multilabel" and not options.score_type:
        rows = np.asarray(scores.rows(slice(None)))
        totals = rows.sum(axis=1, keepdims=True, dtype=np.float64)
        if not (rows < 0).any() and 1 < np.fmin.reduce(totals) == np.fmax.reduce(totals):
            scores.stored, scores.part = rows / totals, ()
