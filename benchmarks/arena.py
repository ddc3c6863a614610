"""How right `auto`, `stacking` and their rivals are on real predictions."""

import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.measure import Row, arguments, print_rows
from benchmarks.prediction_sets import NO_VOTE, PredictionSet, load_arena, load_set
from latefusion import BWA, EBCC, Auto, DawidSkene, Greedy, Mean, Stacking
from latefusion.arrays import Floats, Ints
from latefusion.methods.common.decision import uphold_unanimity
from latefusion.solvers.auto.consensus import fit_consensus
from latefusion.solvers.auto.hedging import Hedge

# What the first release's `auto` scored on the sets that it was designed on.
OLDER_SETS = {
    "cifar10_cnn8": 96.45,
    "cifar100_cnn4": 81.33,
    "cifar10_recht30": 97.12,
    "imagenet_val4": 79.91,
    "mfeat_svm6": 98.20,
    "scene15_svm3": 75.79,
    "crowd_bluebirds": 88.89,
    "crowd_dog": 84.14,
}
RIVALS = {"Dawid-Skene": DawidSkene, "BWA": BWA, "EBCC": EBCC}
MOST_CLASSES = {"EBCC": 30}  # with more it takes many minutes
LABEL_TARGETS = {50: 83.5, 200: 84.8}
DRAWS = {50: 20, 200: 5}  # the fewer the labels, the more a draw's luck matters
BINS = 15
HEDGES = [Hedge(plain, bold, bold) for plain, bold in product((0, 1 / 4, 1 / 2), (0, 1 / 3, 1 / 2, 2 / 3, 1))]


def shared_accuracy(fused: Floats, truth: Ints) -> float:
    """Per cent, with a tie shared between its classes."""
    tied = fused >= fused.max(axis=1, keepdims=True) - 1e-9
    return 100 * float((tied[np.arange(len(truth)), truth] / tied.sum(axis=1)).mean())


def calibration_error(confidence: Floats, right: Floats) -> float:
    """The mean gap, in points, between confidence and accuracy over bins of equally many items."""
    bins = np.array_split(np.argsort(confidence, kind="stable"), BINS)
    return 100 * sum(abs((confidence[items] - right[items]).sum()) for items in bins) / len(right)


def without_labels(data: PredictionSet) -> dict[str, float]:
    batch, items = data.batch(), data.judged
    truth, auto = data.truth[items], Auto().fit(batch)
    labels, confidence = auto.predict_with_confidence(batch[items])
    found = {"Plain": shared_accuracy(Mean().fit(batch).transform(batch[items]), truth)}
    for name, rival in RIVALS.items():
        runs = batch.n_classes <= MOST_CLASSES.get(name, np.inf)
        found[name] = data.accuracy(rival().fit_predict(batch)) if runs else np.nan
    n_votes = (data.votes[items] != NO_VOTE).sum(axis=0)
    hits = (data.votes[items] == truth[:, None]).sum()
    return found | {
        "Auto": 100 * np.mean(labels == truth),
        "Calibration error": calibration_error(confidence, labels == truth),
        "Error of `accuracies_`": 100 * (auto.accuracies_ @ n_votes - hits) / n_votes.sum(),
    }


def with_labels(data: PredictionSet) -> dict[str, float]:
    """Accuracy on the other items, over several draws of the labelled ones."""
    batch, items = data.batch(), data.judged
    found = {}
    for method, count in product((Greedy, Stacking), LABEL_TARGETS):
        scores = []
        for seed in range(DRAWS[count] if len(items) > max(LABEL_TARGETS) else 0):
            known, rest = np.split(np.random.default_rng(seed).permutation(items), [count])
            y = np.full(len(batch), np.nan)
            y[known] = data.truth[known]
            scores.append(100 * method().fit(batch, y).score(batch[rest], data.truth[rest]))
        found[f"{method.__name__}, {count}"] = float(np.mean(scores)) if scores else np.nan
    return found


def with_families_left_out(sets: dict[str, PredictionSet], table: pd.DataFrame) -> pd.DataFrame:
    """Each family's accuracy under the `Hedge` that is best on the other families."""

    def accuracy(data: PredictionSet, hedge: Hedge) -> float:
        batch = data.batch()
        items = batch[data.judged]
        fused = fit_consensus(batch, hedge=hedge).blend.probabilities(items)
        return shared_accuracy(uphold_unanimity(fused, items.unanimous()), data.truth[data.judged])

    grid = pd.DataFrame([[accuracy(data, hedge) for hedge in HEDGES] for data in sets.values()], list(sets))
    families, found = grid.index.str.partition("__").get_level_values(0), {}
    for family in families.unique():
        own, best = families == family, int(grid[families != family].mean().argmax())
        found[family] = {
            "Sets": own.sum(),
            "Plain share": HEDGES[best].plain,
            "Bold share": HEDGES[best].bold_on_labels,
            "Left out": grid[own][best].mean(),
            **table.loc[own, ["Auto", "Plain"]].mean(),
        }
    return tabulate(found)


def arena_rows(table: pd.DataFrame, left_out: pd.DataFrame) -> Iterator[Row]:
    means, sets = table.mean(), f"on {len(table)} sets"
    rivals = ", ".join(f"{name} {means[name]:.2f}%" for name in ("Plain", *RIVALS))
    auto, error = means["Auto"], means["Calibration error"]
    behind = table.index[table["Auto"] < table["Plain"] - 2 - 1e-9]
    yield Row(f"Auto's mean accuracy {sets}", rivals, f"{auto:.2f}%", "", None, "80.2", auto >= 80.2)
    fair = np.average(left_out["Left out"], weights=left_out["Sets"])
    yield Row(
        "The same, each family left out of the choice of shares", "", f"{fair:.2f}%", "", None, "", None
    )
    what = "Sets where Auto is over two points behind"
    yield Row(what, "Plain", str(len(behind)), ", ".join(behind), None, "at most 3", len(behind) <= 3)
    yield Row(f"Auto's mean calibration error {sets}", "", f"{error:.2f}", "", None, "under 9.5", error < 9.5)
    for count, target in LABEL_TARGETS.items():
        own = table[f"Stacking, {count}"].dropna()
        what = f"Stacking's mean accuracy with {count} true labels, on {len(own)} sets"
        against = f"Greedy {means[f'Greedy, {count}']:.2f}%, Auto {table.loc[own.index, 'Auto'].mean():.2f}%"
        yield Row(what, against, f"{own.mean():.2f}%", "", None, str(target), own.mean() >= target)


def older_rows(table: pd.DataFrame) -> Iterator[Row]:
    for name, auto in table["Auto"].items():
        before = OLDER_SETS[str(name)]
        measured, met = f"{auto:.2f}% against {before:.2f}%", auto >= before - 0.5 - 1e-9
        yield Row(f"Auto's accuracy on {name}", "the first release", measured, "", None, "within 0.5", met)


def tabulate(found: dict[str, dict[str, float]]) -> pd.DataFrame:
    return pd.DataFrame(list(found.values()), index=list(found))


def print_table(table: pd.DataFrame, decimals: int, title: str = "Set") -> None:
    print(f"| {title} | " + " | ".join(table.columns) + " |\n|---" + "|--:" * len(table.columns) + "|")
    for name, values in table.iterrows():
        cells = ("" if np.isnan(value) else f"{value:.{decimals}f}" for value in values)
        print(f"| {name} | " + " | ".join(cells) + " |")
    print(flush=True)


def run(data_dir: Path | None) -> list[Row]:
    arena = load_arena(data_dir)
    older = {name: data for name in OLDER_SETS if (data := load_set(data_dir, name)) is not None}
    if not arena or not older:
        return [Row("The arena", "", "not run: --data-dir lacks arena/ or predictions/", "", None, "", None)]
    table = tabulate({name: without_labels(data) | with_labels(data) for name, data in arena.items()})
    print_table(pd.concat([table, table.mean().to_frame("Mean").T]), 1)
    print_table(left_out := with_families_left_out(arena, table), 2, "Family")
    print_table(on_older := tabulate({name: without_labels(data) for name, data in older.items()}), 2)
    return [*arena_rows(table, left_out), *older_rows(on_older)]


if __name__ == "__main__":
    options = arguments().parse_args()
    with threadpool_limits(options.threads), warnings.catch_warnings(action="ignore"):
        print_rows(run(options.data_dir))
