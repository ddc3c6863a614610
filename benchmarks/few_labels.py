"""What `inspect --truth` and `inspect --next` gain from 50 true labels, on the arena and in simulation."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.special import softmax

from benchmarks.measure import Row, main
from benchmarks.prediction_sets import load_arena
from latefusion import Stacking
from latefusion.arrays import Bools, Ints
from latefusion.cli.inspection import FusedItems, fuse_items
from latefusion.cli.scoring import Exam
from latefusion.cli.terminal import Terminal
from latefusion.evaluation.few_labels import DoubtGroups
from latefusion.evaluation.ratings import corrected_accuracies, hits_by_model
from latefusion.inputs.parsing import parse
from latefusion.inputs.predictions import Predictions
from latefusion.io.reading import Truth
from latefusion.methods.table import METHODS

LABELS = 50
FEWEST_ITEMS, MOST_ITEMS = 200, 2000  # a larger set is sampled
INTERVAL_DRAWS, FIT_DRAWS, FOLD_DRAWS = 200, 5, 1
PICKS = ("random", "--next")


def arena(data_dir: Path | None) -> Iterator[tuple[Predictions, Ints]]:
    """The items that have a true label and a vote."""
    for data in load_arena(data_dir).values():
        items = np.random.default_rng(0).permutation(data.judged)[:MOST_ITEMS]
        if len(items) >= FEWEST_ITEMS:
            yield data.batch()[items], data.truth[items].astype(np.intp)


def simulations() -> Iterator[tuple[Predictions, Ints]]:
    """Five models, weak to nearly perfect, with independent or shared errors."""
    rng = np.random.default_rng(0)
    for strength in (0.5, 1.5, 3.0):
        for shared in (0.0, 0.7):
            truth, noise = rng.integers(4, size=1000), rng.standard_normal((1000, 6, 4))
            scores = np.sqrt(shared) * noise[:, :1] + np.sqrt(1 - shared) * noise[:, 1:]
            yield parse(softmax(scores + strength * np.eye(4)[truth][:, None], axis=2)), truth


def labelled_by(how: str, fused: FusedItems, seed: int) -> Bools:
    labelled, rng = np.zeros(len(fused.labels), bool), np.random.default_rng(seed)
    if how == "--next":
        labelled[DoubtGroups(fused.confidence, fused.doubt.voted, seed).pick(LABELS, labelled)] = True
    else:
        order = rng.permutation(len(labelled))
        if how == "least sure":
            order = order[np.argsort(fused.confidence[order], kind="stable")]
        labelled[order[:LABELS]] = True
    return labelled


def measure_set(batch: Predictions, truth: Ints) -> dict[tuple[str, str], float]:
    """Means over the draws, in per cent, by what is measured and how the items were picked."""
    fused, found = fuse_items(batch, "multiclass"), defaultdict(list)
    right, (hits, votes) = fused.labels == truth, hits_by_model(batch, truth)

    def rating_error(accuracies: np.ndarray) -> float:
        return np.average(np.abs(accuracies - hits / np.maximum(votes, 1)), weights=votes)

    found["rating", "none"].append(rating_error(fused.model.accuracies_))
    for how in (*PICKS, "least sure"):
        for seed in range(INTERVAL_DRAWS if how in PICKS else FOLD_DRAWS):
            labelled = labelled_by(how, fused, seed)
            _, low, high = fused.doubt.accuracy(right[labelled], labelled)
            found["covers", how].append(low <= right.mean() <= high)
            found["width", how].append(high - low)
            if seed >= FIT_DRAWS:
                continue
            known = np.where(labelled, truth, -1)
            ratings = corrected_accuracies(batch, fused.labels, fused.confidence, fused.doubt.doubtful, known)
            own_hits, own_votes = hits_by_model(batch, known)
            counted = np.where(own_votes > 0, own_hits / np.maximum(own_votes, 1), fused.model.accuracies_)
            found["rating", how].append(rating_error(ratings))
            found["counted", how].append(rating_error(counted))
            stacked = Stacking().fit_predict(batch, np.where(labelled, truth, None)) == truth
            found["accuracy", how].append((stacked | labelled).mean())
            found["on the rest", how].append(stacked[~labelled].mean())
            if how in PICKS and seed < FOLD_DRAWS:
                exam = Exam(batch, Truth("", known, 0), "multiclass")
                for outcome in exam.score_methods([METHODS["stacking"]], Terminal(quiet=True))[0]:
                    _, low, high = fused.doubt.accuracy(outcome.right, labelled)
                    found["covers stacking", "both"].append(low <= stacked.mean() <= high)
    return {key: 100 * float(np.mean(values)) for key, values in found.items()}


def rows(source: str, sets: list[dict[tuple[str, str], float]]) -> Iterator[Row]:
    def over_sets(what: str, how: str) -> np.ndarray:
        return np.array([figures[what, how] for figures in sets])

    where = f"{source}, {len(sets)} sets"
    for how in PICKS:
        covers = over_sets("covers", how)
        measured = f"covers in {covers.mean():.1f}% (worst set {covers.min():.1f}%)"
        width = f"{over_sets('width', how).mean():.1f} points wide"
        yield Row(f"auto's interval, {how} picks", where, measured, width, None, "95%", covers.mean() >= 94)
    covers = over_sets("covers stacking", "both").mean()
    yield Row(
        "stacking's interval, both picks", where, f"covers in {covers:.1f}%", "", None, "95%", covers >= 92
    )
    for how in PICKS:
        ours, counted, before = (
            over_sets(*key).mean() for key in (("rating", how), ("counted", how), ("rating", "none"))
        )
        others = f"{before:.1f} without labels, {counted:.1f} by counting"
        yield Row(f"Ratings, {how} picks", where, f"off by {ours:.1f} points", others, None, "", None)
    for how in ("--next", "least sure"):
        for what in ("accuracy", "on the rest"):
            gains = over_sets(what, how) - over_sets(what, "random")
            measured = f"{gains.mean():+.2f} ± {gains.std(ddof=1) / np.sqrt(len(sets)):.2f} points"
            wins = f"{over_sets(what, how).mean():.1f}%; ahead on {(gains > 0).sum()} sets"
            yield Row(f"`fuse --truth`, {what}: {how} against random", where, measured, wins, None, "", None)


def run(data_dir: Path | None, threads: int) -> Iterator[Row]:
    warnings.simplefilter("ignore")
    for source, sets in (("simulated", simulations()), ("arena", arena(data_dir))):
        if measured := [measure_set(*one) for one in sets]:
            yield from rows(source, measured)
        else:
            yield Row(source, "", "not run: --data-dir has no arena/", "", None, "", None)


if __name__ == "__main__":
    main(run)
