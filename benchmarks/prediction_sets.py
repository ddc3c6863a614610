"""The real prediction sets, and crowd-kit's view of them."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from latefusion.arrays import Array, Ints

NO_VOTE = -1


@dataclass(frozen=True)
class PredictionSet:
    predictions: Array  # scores (n, m, C), or labels (n, m) with NO_VOTE
    truth: Ints

    @property
    def votes(self) -> Ints:
        return self.predictions.argmax(axis=2) if self.predictions.ndim == 3 else self.predictions

    def long_table(self) -> pd.DataFrame:
        votes = self.votes
        items, models = np.nonzero(votes != NO_VOTE)
        return pd.DataFrame({"task": items, "worker": models, "label": votes[items, models]})

    def accuracy(self, labels: Any) -> float:
        return 100 * float(np.mean(np.asarray(labels) == self.truth))


def load_set(data_dir: Path | None, name: str) -> PredictionSet | None:
    path = None if data_dir is None else data_dir / "predictions" / f"{name}.npz"
    if path is None or not path.is_file():
        return None
    with np.load(path) as stored:
        return PredictionSet(stored["scores" if "scores" in stored else "labels"], stored["truth"])


def absent(name: str) -> str:
    return f"not run: --data-dir has no predictions/{name}.npz"


def crowd_kit() -> Any:
    """Its aggregators' module, or None if it is not installed."""
    try:
        return import_module("crowdkit.aggregation")
    except ImportError:
        return None
