"""The check of a reading for sense, with its cures in the words of the command line."""

import numpy as np

from latefusion.inputs.misreadings.check import USUAL_AMONG_GRADES, check_reading
from latefusion.inputs.misreadings.sign import FEWEST_SHARED_ITEMS
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.io.columns.source import Source
from latefusion.io.matching.truth import Truth
from latefusion.io.messages import name_files, warn
from latefusion.io.options import ReadOptions

NAME_THE_COLUMNS = "name the columns with --id-column, --model-column and --label-column"
CURES = {
    "long_table": (
        f"If each row is one vote, pass --layout long or {NAME_THE_COLUMNS}. If not, --layout labels."
    ),
    "distinct_labels": (
        "Name the labels with --label-column, or the character between cells with --delimiter."
    ),
    "single_votes": f"If the items were misjudged, {NAME_THE_COLUMNS}.",
    "chance_agreement": f"Check that the ids and classes mean the same in every file, or {NAME_THE_COLUMNS}.",
    "minus_one": (
        "If -1 stands for no vote, pass --missing=-1. If it is a class, name them all with --classes."
    ),
    "no_vote": "If it stands for no vote, name it with --missing. If not, name every class with --classes.",
    "amounts": (
        "If they are grades, pass --task ordinal. If they are ranks or per cents for one class, scale them "
        "to between 0 and 1. If they are classes, name them all with --classes."
    ),
    "mark_among_scores": "If a number stands for no vote, name it with --missing.",
    "counts": (
        "If the columns are classes, pass --layout scores, with 0 in any empty cell. If they are models, "
        "--layout labels."
    ),
    "rankings": (
        "If these are ranked guesses, fuse each model's first, in a column named with --label-column, or "
        "give each class a column of scores. If not, name every class with --classes."
    ),
    "other_axis": (
        "Put the items in rows (the first axis), the models on the second axis, and the classes last."
    ),
    "grouped_sums": (
        "Save each model's class scores in a file of its own, or name one positive-class column for each "
        "model with --label-column."
    ),
    "mixed_columns": "If one is not a class's score, name the column to fuse with --label-column.",
    "no_sum": (
        "If an item may have several classes, pass --task multilabel. If not, make each row sum to one, or "
        "name the columns to fuse with --label-column."
    ),
    "odd_model": (
        "Check that its rows and classes are in the others' order. If they are, leave it out with "
        "--ignore, or confirm it with --keep."
    ),
    "tags": (
        "If an item may have several tags, give each model a file with a column of 0 and 1 for each tag, and "
        "pass --task multilabel. If not, name every class with --classes."
    ),
}


def check_sense(batch: Predictions, sources: list[Source], options: ReadOptions) -> None:
    """A sign is passed over if the user has already answered it with a flag."""
    answered = set(USUAL_AMONG_GRADES if options.task == "ordinal" else ())
    if options.layout == "labels" or options.label_column or options.task == "ordinal":
        answered |= {"long_table", "counts"}
    if options.classes:
        answered |= {"minus_one", "distinct_labels", "no_vote", "tags", "amounts", "rankings"}
    cures = CURES | ({"other_axis": CURES["single_votes"]} if batch.is_sparse else {})
    place = name_files([source.path for source in sources])
    multilabel = options.task == "multilabel"
    check_reading(batch, cures, place, answered=answered, kept=options.keep, multilabel=multilabel)


def check_in_step(batch: Predictions, truth: Truth) -> None:
    """True labels that were matched by order may be in another, and nothing else would show it."""
    known = np.flatnonzero((truth.codes != NO_VOTE) & (truth.codes < batch.n_classes))[:10_000]
    item, _, voted = batch[known].cast_votes()
    if (n_items := len(np.unique(item))) < FEWEST_SHARED_ITEMS:
        return
    true = truth.codes[known][item]
    votes, trues = (np.bincount(own, minlength=batch.n_classes) / len(own) for own in (voted, true))
    chance = votes @ trues
    excess = np.mean(voted == true) - chance
    if abs(excess) < min(2 * np.sqrt(chance * (1 - chance) / n_items), 0.15 * (1 - chance)):
        warn(
            f"{truth.path}: its labels agree with the predictions no more than chance would have it. Check "
            "that its rows are in their order, or give both a column of ids."
        )
