"""The real prediction sets, and crowd-kit's view of them."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from latefusion.arrays import Array, Ints
from latefusion.inputs.parsing import parse
from latefusion.inputs.predictions import Predictions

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
        return 100 * float(np.mean((np.asarray(labels) == self.truth)[self.judged]))

    @property
    def judged(self) -> Ints:
        """The items that have a true label and a vote."""
        return np.flatnonzero((self.truth != NO_VOTE) & (self.votes != NO_VOTE).any(axis=1))

    def batch(self) -> Predictions:
        given = self.predictions
        n_classes = given.shape[2] if given.ndim == 3 else max(given.max(), self.truth.max()) + 1
        missing = NO_VOTE if given.ndim == 2 else None
        return parse(given, classes=np.arange(n_classes), missing=missing, check=False)


def load_set(data_dir: Path | None, name: str) -> PredictionSet | None:
    path = None if data_dir is None else data_dir / "predictions" / f"{name}.npz"
    return _read(path) if path is not None and path.is_file() else None


def load_arena(data_dir: Path | None) -> dict[str, PredictionSet]:
    """The sets with one true class an item. A name is the family, two underscores and the set."""
    paths = sorted((data_dir / "arena").glob("*.npz")) if data_dir else []
    return {path.stem: data for path in paths if (data := _read(path)).truth.ndim == 1}


def _read(path: Path) -> PredictionSet:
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
