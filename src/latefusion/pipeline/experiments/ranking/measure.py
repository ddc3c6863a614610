"""The evaluator of a ranking run: the only job of the experiment that reads test labels."""

import json
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from latefusion.arrays import Array, Floats
from latefusion.methods.common.rank_scores import average_precisions
from latefusion.pipeline.experiments.ranking.splits import RankingSplit
from latefusion.pipeline.fusion.fused_files import REFUSAL, Run, read_runs
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import Measurement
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


def measure(
    output: Location,
    *,
    manifest: Location,
    splits: Sequence[Location],
    baselines: Sequence[Location],
    fused: Mapping[str, Location],
    name: str,
    title: str,
) -> None:
    """The rows of the `fused` methods. With each split's `baselines`, theirs too, and the picture."""
    listed, parts = Manifest.read(manifest), list(map(RankingSplit.read, splits))
    rankings = [read_arrays(path, "rankings") for path in baselines]
    runs: dict[str, list[Run]] = {}
    for ranking in rankings:
        for at, method in enumerate(ranking["methods"].tolist()):
            runs.setdefault(method, []).append({name: ranking[name][at] for name in ("scores", "chosen")})
    notes = list(_notes(title, listed, parts, rankings)) if rankings else []
    refusals = {}
    for method, path in fused.items():
        (runs[method],) = read_runs(path)
        if REFUSAL in runs[method][0]:
            refusals[method] = f"does not apply to the ranking of {title}. {runs.pop(method)[0][REFUSAL]}"
    frames = _precisions(listed, parts, runs)
    if rankings:
        frames["runs"] = pd.DataFrame([{"title": title, "dataset": listed.name, "splits": parts[0].origin}])
    if rankings and "rlf" in runs:
        frames |= _picture(listed.classes[0], rankings[0], runs["rlf"][0])
    for frame in frames.values():
        frame.insert(0, "run", name)
    Measurement(frames, notes, refusals).write(output)


def _precisions(
    manifest: Manifest, splits: list[RankingSplit], runs: dict[str, list[Run]]
) -> dict[str, pd.DataFrame]:
    labels = manifest.label_matrix()
    precisions, depths, choices = [], [], []
    for repeat, split in enumerate(splits):
        relevant = labels[split.test]
        cuts = [*(depth for depth in DEPTHS if depth < len(relevant)), len(relevant)]
        for method, own in runs.items():
            key, scores = (repeat, method), own[repeat]["scores"]
            found = zip(manifest.classes, average_precisions(relevant, scores), strict=True)
            precisions += [(*key, label, value) for label, value in found if not np.isnan(value)]
            depths += [(*key, cut, np.nanmean(average_precisions(relevant, scores, cut))) for cut in cuts]
            choices.append((*key, str(own[repeat]["chosen"])))
    return {
        "ap": pd.DataFrame(precisions, columns=["repeat", "method", "class", "ap"]),
        "depth": pd.DataFrame(depths, columns=["repeat", "method", "depth", "map"]),
        "chosen": pd.DataFrame(choices, columns=["repeat", "method", "chosen"]),
    }


def _notes(
    title: str, manifest: Manifest, splits: list[RankingSplit], rankings: list[dict[str, Array]]
) -> Iterator[str]:
    first, ranking = splits[0], rankings[0]
    views = pd.Series(ranking["views"]).groupby(ranking["metrics"], sort=False).agg(", ".join)
    sources = "; ".join(f"{METRICS[str(metric)]} {names}" for metric, names in views.items())
    sizes = (
        f"{len(first.train):,} training, {len(first.validation):,} validation and {len(first.test):,} test"
    )
    whole = ", which keep groups whole" * (bool(manifest.grouped_by) and first.origin != "published")
    yield f"{title}: {ORIGINS[first.origin]}{whole} ({sizes} items), and {sources}."
    if len(ranking["fused_views"]) < len(ranking["views"]):
        sets = "; ".join(dict.fromkeys(", ".join(one["fused_views"]) for one in rankings))
        yield f"{title} fuses the views that each split chose on its validation items: {sets}."
    if (given := len(manifest.ranking_splits)) > len(splits):
        yield f"{title} uses {len(splits)} of {given} given splits. Raise its repeats for the rest."
    labels = manifest.label_matrix()
    if not all(labels[split.test].any(axis=0).all() for split in splits):
        yield f"{title}: a class with no test item in a split is left out of that split's mean."


def _picture(label: str, ranking: dict[str, Array], rlf: Run) -> dict[str, pd.DataFrame]:
    """RLF on a few test items of the first class's problem, spread evenly down its fused list."""
    views = ranking["fused_views"].tolist()
    best_first = np.argsort(-rlf["scores"][:, 0], kind="stable")
    items = best_first[np.unique(np.linspace(0, len(best_first) - 1, PICTURED_ITEMS).round().astype(int))]
    scores: Floats = ranking["scores"][: len(views), items, 0].T
    lam = Weight(json.loads(str(rlf["chosen"]))["lam"], relative=True)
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
