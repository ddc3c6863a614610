"""The evaluator of a ranking run: the only job of the experiment that reads test labels."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from latefusion.arrays import Array, Floats
from latefusion.methods.common.rank_scores import average_precisions
from latefusion.pipeline.experiments.ranking.splits import RankingSplit
from latefusion.pipeline.fusion.fused_files import REFUSAL, read_runs
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import Measurement, dataset_notes
from latefusion.pipeline.store import Location, read_arrays
from latefusion.solvers.rlf.rank_fusion import Settings, Weight, fuse_order

DEPTHS = (5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)
PICTURED_ITEMS = 80
ORIGINS = {
    "published": "the dataset's own splits",
    "seeded": "our own seeded splits",
    "official": "the official split, with seeded validation items cut from its training part",
}
METRICS = {
    "given": "the dataset's own distance matrices for",
    "chi-square": "chi-square distances computed here from",
    "squared Euclidean": "squared Euclidean distances computed here from the signed features of",
}


def evaluate_run(
    run: dict[str, Any],
    manifest: Manifest,
    split_paths: Sequence[Location],
    ranking_paths: Sequence[Location],
) -> Measurement:
    """`run` has the run's name, title and views. The paths have one file for each repeat."""
    splits = [RankingSplit.read(path) for path in split_paths]
    rankings = [read_arrays(path, "rankings") for path in ranking_paths]
    labels = manifest.label_matrix()
    chosen: list[Any] = [_chosen(ranking, "average_late_fusion").get("views") for ranking in rankings]
    picture = _picture(chosen[0] or run["views"], manifest.classes[0], rankings[0])
    frames = _precisions(manifest, splits, rankings) | picture
    for frame in frames.values():
        frame.insert(0, "run", run["name"])
    frames["runs"] = pd.DataFrame(
        {
            "run": [run["name"]],
            "title": run["title"],
            "dataset": manifest.name,
            "splits": splits[0].origin,
        }
    )
    notes = [_description(run, splits[0], rankings[0]["metrics"]), *dataset_notes(manifest)]
    if chosen[0]:
        sets = "; ".join(dict.fromkeys(map(", ".join, chosen)))
        notes.append(f"{run['title']} fuses the views that each split chose on its validation items: {sets}.")
    if len(manifest.ranking_splits) > len(splits):
        notes.append(
            f"{run['title']} uses {len(splits)} of {len(manifest.ranking_splits)} given splits. "
            "Raise its repeats for the rest."
        )
    if not all(labels[split.test].any(axis=0).all() for split in splits):
        notes.append(
            f"{run['title']}: a class with no test item in a split is left out of that split's mean."
        )
    return Measurement(frames, notes)


def evaluate_added_method(
    run: dict[str, Any], name: str, manifest: Manifest, split_paths: Sequence[Location], path: Location
) -> Measurement:
    """The rows of one method that the suite adds to the poster's. `path` holds all its repeats."""
    (runs,) = read_runs(path)
    if REFUSAL in runs[0]:
        return Measurement({}, [f"{run['title']}: {name} does not apply. {runs[0][REFUSAL]}"])
    rankings = [{"methods": [name], "scores": [one["scores"]], "chosen": [one["chosen"]]} for one in runs]
    frames = _precisions(manifest, [RankingSplit.read(split) for split in split_paths], rankings)
    for frame in frames.values():
        frame.insert(0, "run", run["name"])
    return Measurement(frames)


def _precisions(
    manifest: Manifest, splits: list[RankingSplit], rankings: Sequence[dict[str, Any]]
) -> dict[str, pd.DataFrame]:
    labels = manifest.label_matrix()
    precisions, depths, choices = [], [], []
    for repeat, (split, ranking) in enumerate(zip(splits, rankings, strict=True)):
        relevant = labels[split.test]
        cuts = [*(depth for depth in DEPTHS if depth < len(relevant)), len(relevant)]
        for method, scores, chosen in zip(
            ranking["methods"], ranking["scores"], ranking["chosen"], strict=True
        ):
            key = (repeat, str(method))
            found = zip(manifest.classes, average_precisions(relevant, scores), strict=True)
            precisions += [(*key, label, value) for label, value in found if not np.isnan(value)]
            depths += [(*key, cut, np.nanmean(average_precisions(relevant, scores, cut))) for cut in cuts]
            choices.append((*key, str(chosen)))
    return {
        "ap": pd.DataFrame(precisions, columns=["repeat", "method", "class", "ap"]),
        "depth": pd.DataFrame(depths, columns=["repeat", "method", "depth", "map"]),
        "chosen": pd.DataFrame(choices, columns=["repeat", "method", "chosen"]),
    }


def _description(run: dict[str, Any], split: RankingSplit, metrics: Array) -> str:
    views = pd.Series(run["views"]).groupby(metrics, sort=False).agg(", ".join)
    sources = "; ".join(f"{METRICS[str(metric)]} {names}" for metric, names in views.items())
    sizes = (
        f"{len(split.train):,} training, {len(split.validation):,} validation and {len(split.test):,} test"
    )
    return f"{run['title']}: {ORIGINS[split.origin]} ({sizes} items), and {sources}."


def _chosen(ranking: dict[str, Array], method: str) -> dict[str, Any]:
    return json.loads(ranking["chosen"][ranking["methods"].tolist().index(method)])


def _picture(views: list[str], label: str, ranking: dict[str, Array]) -> dict[str, pd.DataFrame]:
    """RLF on a few test items of the first class's problem, spread evenly down its fused list."""
    methods = ranking["methods"].tolist()
    best_first = np.argsort(-ranking["scores"][methods.index("rlf"), :, 0], kind="stable")
    items = best_first[np.unique(np.linspace(0, len(best_first) - 1, PICTURED_ITEMS).round().astype(int))]
    scores: Floats = ranking["scores"][: len(views), items, 0].T
    lam = Weight(_chosen(ranking, "rlf")["lam"], relative=True)
    fused = fuse_order(scores, Settings(lam, n_anchors=len(items)))
    places = np.argsort(fused.order)
    low_rank = fused.low_rank[np.ix_(places, places)].astype(np.float64)
    rows, columns = np.triu_indices(len(items), 1)
    by_view = pd.DataFrame(scores, columns=views).melt(var_name="view", value_name="score")
    return {
        "pictured_scores": by_view.assign(**{"class": label}),
        "pictured_order": pd.DataFrame(
            {"row": rows, "column": columns, "value": low_rank[rows, columns].round(3)}
        ),
    }
