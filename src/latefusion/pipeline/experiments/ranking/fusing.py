"""RLF, GRLF or any other method on the views' SVM scores. It learns on the validation items, by MAP."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from latefusion.pipeline.experiments.ranking.splits import RankingSplit
from latefusion.pipeline.fusion.estimators import MethodSettings
from latefusion.pipeline.fusion.fused_files import REFUSAL, Run, write_runs
from latefusion.pipeline.fusion.running import UNKNOWN, NotApplicable, Task, try_method
from latefusion.pipeline.store import Location, read_arrays


def fuse(
    output: Location,
    *,
    splits: Sequence[Location],
    baselines: Sequence[Location],
    distances: Mapping[str, Location],
    method: MethodSettings,
) -> None:
    runs: list[Run]
    try:
        tasks = (_task(method, *paths, distances) for paths in zip(splits, baselines, strict=True))
        found = (try_method(method, task) for task in tasks)
        runs = [
            {"scores": fused.scores, "chosen": json.dumps(fused.chosen, default=float)} for fused in found
        ]
    except NotApplicable as reason:
        runs = [{REFUSAL: str(reason)}]
    write_runs(output, [runs])


def _task(
    method: MethodSettings, split: Location, baseline: Location, distances: Mapping[str, Location]
) -> Task:
    parts = RankingSplit.read(split)
    relevant, arrays = parts.validation_labels, read_arrays(baseline, "rankings")
    single = relevant.sum(axis=1) == 1
    if method["needs_truth"] and not single.all():
        raise NotApplicable("It learns from one true label an item, and these items have several or none.")
    graphs: list[dict[str, list[np.ndarray]]] = [{}, {}]
    for view in arrays["fused_views"] if distances else ():
        matrix = read_arrays(distances[str(view)], "distances")["values"]
        for graph, items in zip(graphs, (parts.validation, parts.test), strict=True):
            graph.setdefault("distances", []).append(matrix[np.ix_(items, items)])
    test = arrays["scores"][: len(arrays["fused_views"])].swapaxes(0, 1)  # those views come first
    labels = np.where(single, relevant.argmax(axis=1), UNKNOWN)
    task = Task(arrays["validation"], labels, test, graphs[0], graphs[1], groups=parts.validation_groups)
    return replace(task, metric="map", relevant=relevant)
