"""How right `auto`, `stacking` and their rivals are on real predictions.

The published arena credits 15 of the sets in arena/. The others are by:

- llm: Tan et al., 2024 (JudgeBench); Zeng et al., 2024 (LLMBar); Wang et al., 2024 (MMLU-Pro).
- tabular: classifiers fitted on the tables of Kohavi and Becker, Woods et al., and the ELENA project.
- views: linear SVMs on the features of Brbic et al., and of Ding and Dubchak with Damoulas and Girolami.
- weak: Zhang et al., 2021 (WRENCH) and Mazzetto et al., 2021, as packed by An and Dasgupta, 2024.
- zoo: Chen, Zaharia and Zou, 2020 (FrugalML); Kerrigan et al., 2021, with Peterson et al.'s CIFAR-10H.
"""

import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.measure import arguments
from benchmarks.prediction_sets import PredictionSet, load_arena, load_set
from latefusion import BWA, EBCC, Auto, DawidSkene, Greedy, Mean, Stacking
from latefusion.arrays import Floats, Ints

# Sets in predictions/, by their makers.
OTHER_SETS = (
    *("cifar10_cnn8", "cifar100_cnn4"),  # Gupta and Ramdas
    "cifar10_recht30",  # Recht et al.
    "imagenet_val4",  # Idrissi et al.
    *("mfeat_svm6", "scene15_svm3"),  # linear SVMs on views of Duin's digits and Lazebnik et al.'s scenes
    *("crowd_bluebirds", "crowd_dog"),  # Welinder et al.; Zhou et al.
    *(f"ucf101_split{split}_streams5" for split in (1, 2, 3)),  # Shou et al.; Wu et al.
)
RIVALS = {"Dawid-Skene": DawidSkene, "BWA": BWA, "EBCC": EBCC}
MOST_CLASSES = {"EBCC": 30}  # with more it takes many minutes
DRAWS = {50: 20, 200: 5}  # by the number of true labels: the fewer, the more a draw's luck matters
BINS = 15


def shared_accuracy(fused: Floats, truth: Ints) -> float:
    """Per cent, with a tie shared between its classes."""
    tied = fused >= fused.max(axis=1, keepdims=True) - 1e-9
    return 100 * float((tied[np.arange(len(truth)), truth] / tied.sum(axis=1)).mean())


def calibration_error(confidence: Floats, right: Floats) -> float:
    """The mean gap, in points, between confidence and accuracy over bins of equally many items."""
    bins = np.array_split(np.argsort(confidence, kind="stable"), BINS)
    return 100 * sum(abs((confidence[items] - right[items]).sum()) for items in bins) / len(right)


def plain_and_auto(data: PredictionSet) -> dict[str, float]:
    batch, items = data.batch(), data.judged
    truth = data.truth[items]
    labels, confidence = Auto().fit(batch).predict_with_confidence(batch[items])
    return {
        "Plain": shared_accuracy(Mean().fit(batch).transform(batch[items]), truth),
        "Auto": 100 * np.mean(labels == truth),
        "Calibration error": calibration_error(confidence, labels == truth),
        "Overconfidence": 100 * np.mean(confidence - (labels == truth)),
    }


def rivals(data: PredictionSet) -> dict[str, float]:
    batch = data.batch()
    return {
        name: data.accuracy(rival().fit_predict(batch))
        for name, rival in RIVALS.items()
        if batch.n_classes <= MOST_CLASSES.get(name, np.inf)
    }


def with_labels(data: PredictionSet) -> dict[str, float]:
    """Accuracy on the other items, over several draws of the labelled ones."""
    batch, items = data.batch(), data.judged
    found = {}
    for method, count in product((Greedy, Stacking), DRAWS):
        scores = []
        for seed in range(DRAWS[count] if len(items) > max(DRAWS) else 0):
            known, rest = np.split(np.random.default_rng(seed).permutation(items), [count])
            y = np.full(len(batch), np.nan)
            y[known] = data.truth[known]
            scores.append(100 * method().fit(batch, y).score(batch[rest], data.truth[rest]))
        found[f"{method.__name__}, {count}"] = float(np.mean(scores)) if scores else np.nan
    return found


def print_table(table: pd.DataFrame, decimals: int, title: str = "Set") -> None:
    print(f"| {title} | " + " | ".join(table.columns) + " |\n|---" + "|--:" * len(table.columns) + "|")
    for name, values in table.iterrows():
        cells = ("" if np.isnan(value) else f"{value:.{decimals}f}" for value in values)
        print(f"| {name} | " + " | ".join(cells) + " |")
    print(flush=True)


def run(data_dir: Path | None) -> None:
    if not (arena := load_arena(data_dir)):
        print("Not run: --data-dir has no arena/")
        return
    table = pd.DataFrame(
        {name: plain_and_auto(d) | rivals(d) | with_labels(d) for name, d in arena.items()}
    ).T
    means = {"Mean": table.mean(), "Mean of the crowds": table.filter(like="crowd__", axis=0).mean()}
    print_table(pd.concat([table, pd.DataFrame(means).T]), 2)
    others = {name: data for name in OTHER_SETS if (data := load_set(data_dir, name)) is not None}
    print_table(pd.DataFrame({name: plain_and_auto(d) | rivals(d) for name, d in others.items()}).T, 2)


if __name__ == "__main__":
    options = arguments().parse_args()
    with threadpool_limits(options.threads), warnings.catch_warnings(action="ignore"):
        run(options.data_dir)
