"""The multilabel and ordinal tasks against the plain answers: `python -m benchmarks.tasks DATA_DIR`."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, f1_score

from latefusion import fuse
from latefusion.api import make_estimator
from latefusion.arrays import Array

JUDGES = {  # each judge's bias and noise, in grades
    "Five equal judges": (0, 1.2),
    "Some lenient, some harsh": ([-0.8, -0.3, 0, 0.4, 0.9], 1),
    "Unequal noise": (0, [0.5, 0.7, 1, 1.5, 2]),
}


def graded_sets(arena: Path) -> Iterator[tuple[str, Array, Array]]:
    rng = np.random.default_rng(0)
    for name, (bias, noise) in JUDGES.items():
        truth = rng.integers(1, 6, 10_000)
        yield (
            name,
            np.rint(truth[:, None] + bias + noise * rng.normal(size=(len(truth), 5))).clip(1, 5),
            truth,
        )
    stored = np.load(arena / "crowd__adult.npz")
    yield "crowd__adult", np.where(stored["labels"] < 0, np.nan, stored["labels"]), stored["truth"]


def ordinal(arena: Path) -> Iterator[dict[str, object]]:
    for name, grades, truth in graded_sets(arena):
        known = truth >= 0
        answers = {
            "rounded mean": np.rint(np.nanmean(grades[known], axis=1)),
            "median": np.nanmedian(grades[known], axis=1),
            "auto, as classes": fuse(grades)[known],
            "auto, as grades": fuse(grades, task="ordinal")[known],
        }
        yield {"set": name} | {way: np.abs(answer - truth[known]).mean() for way, answer in answers.items()}


def multilabel(arena: Path) -> Iterator[dict[str, object]]:
    for path in sorted(arena.glob("multilabel__*.npz")):
        stored = np.load(path)
        scores, truth = stored["scores"].astype(np.float64), stored["truth"]
        for method in ("mean", "auto", "vote", "rlf"):
            chances = make_estimator(method, "multilabel").fit(scores).predict_proba(scores)
            yield {
                "set": path.stem,
                "method": method,
                "MAP": average_precision_score(truth, chances),
                "macro F1": f1_score(truth, chances > 0.5, average="macro"),
                "micro F1": f1_score(truth, chances > 0.5, average="micro"),
                "cells right": np.mean((chances > 0.5) == truth),
            }


if __name__ == "__main__":
    for rows in (ordinal, multilabel):
        print(pd.DataFrame(rows(Path(sys.argv[1]) / "arena")).to_string(index=False, float_format="%.4f"))
