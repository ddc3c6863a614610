"""A suite's other methods in the ranking experiment: each fuses the views' SVM scores, as RLF does."""

import json
from collections.abc import Sequence

import numpy as np

from latefusion.methods.common.rank_scores import mean_average_precision
from latefusion.pipeline.experiments.ranking.splits import RankingSplit
from latefusion.pipeline.fusion.fused_files import REFUSAL, Run
from latefusion.pipeline.fusion.running import UNKNOWN, NotApplicable, Task, run_added_method
from latefusion.pipeline.planning.method_settings import MethodSettings
from latefusion.pipeline.store import Location, read_arrays


def rank_repeats(
    settings: MethodSettings, splits: Sequence[Location], rankings: Sequence[Location], *, threads: int
) -> list[Run]:
    """The method learns on the validation items, where a grid is searched for the best MAP."""
    try:
        tasks = [_task(settings, *paths) for paths in zip(splits, rankings, strict=True)]
        runs = [run_added_method(settings, task, threads=threads) for task in tasks]
    except NotApplicable as reason:
        return [{REFUSAL: str(reason)}]
    return [{"scores": fused.scores, "chosen": json.dumps(fused.chosen, default=float)} for fused in runs]


def _task(settings: MethodSettings, split: Location, ranking: Location) -> Task:
    relevant = RankingSplit.read(split).validation_labels
    arrays = read_arrays(ranking, "rankings", ["validation", "scores"])
    validation = arrays["validation"]
    test = arrays["scores"][: validation.shape[1]].swapaxes(0, 1)  # the views come first
    single = relevant.sum(axis=1) == 1
    if settings["needs_truth"] and not single.all():
        raise NotApplicable("It learns from one true label an item, and these items have several or none.")
    return Task(
        validation,
        np.where(single, relevant.argmax(axis=1), UNKNOWN),
        test,
        merit=lambda scores, rows: mean_average_precision(relevant[rows], scores),
    )
