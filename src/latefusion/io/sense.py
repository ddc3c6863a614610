"""The check of a reading for sense, with its cures in the words of the command line."""

from latefusion.inputs.misreadings import check_reading
from latefusion.inputs.predictions import Predictions
from latefusion.io.columns.source import Source
from latefusion.io.messages import name_files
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
    "counts": "If the columns are classes, pass --layout scores. If they are models, --layout labels.",
    "other_axis": (
        "Put the items in rows (the first axis), the models on the second axis, and the classes last."
    ),
    "grouped_sums": (
        "Save each model's class scores in a file of its own, or name one positive-class column for each "
        "model with --label-column."
    ),
    "no_sum": (
        "If an item may have several classes, pass --task multilabel. If not, make each row sum to one."
    ),
}


def check_sense(batch: Predictions, sources: list[Source], options: ReadOptions) -> None:
    """A sign is passed over if the user has already answered it with a flag."""
    if options.task == "multilabel":
        return
    answered = set()
    if options.layout == "labels" or options.label_column or options.task == "ordinal":
        answered |= {"long_table", "counts"}
    if options.classes or options.task == "ordinal":
        answered |= {"minus_one", "distinct_labels"}
    if options.classes:
        answered.add("no_vote")
    if options.task == "ordinal":  # judges of differing strictness seldom give the very same grade
        answered.add("chance_agreement")
    cures = CURES | ({"other_axis": CURES["single_votes"]} if batch.is_sparse else {})
    check_reading(batch, cures, name_files([source.path for source in sources]), answered=answered)
