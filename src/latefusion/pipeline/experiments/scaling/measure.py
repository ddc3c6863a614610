"""Timing both solvers on simulated scores."""

import time
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from latefusion.arrays import Floats
from latefusion.methods.hcmf import HCMF, SOLVERS
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.provenance import processor
from latefusion.pipeline.store import Location
from latefusion.progress import progress

# One size varies at a time, while the others keep their second value.
SIZES = {
    "small": {"items": (500, 1000, 2000, 4000, 8000), "models": (4, 8, 16, 32), "classes": (5, 10, 20, 40)},
    "full": {
        "items": (2000, 4000, 8000, 16_000, 32_000, 64_000),
        "models": (4, 8, 16, 32, 64),
        "classes": (10, 20, 40, 80, 160),
    },
}
ACCURACY = 0.85
SHARED_NOISE = 0.6  # the share of the noise's variance that all models have in common
ACCURACY_SPREAD = 0.04
REPEAT_SECONDS = 0.1  # a quicker fit is repeated, since one timing is mostly noise


def correlated_scores(items: int, models: int, classes: int, accuracy: float, seed: int) -> Floats:
    """Logits (n, m, C) of models that are right about `accuracy` of the time, and often err together."""
    rng = np.random.default_rng(seed)
    scores = rng.standard_normal((items, models, classes), np.float32) * (1 - SHARED_NOISE) ** 0.5
    scores += rng.standard_normal((items, 1, classes), np.float32) * SHARED_NOISE**0.5
    # The true class is raised by the lead that a rival has over it on the wanted share of items.
    leads = scores[:, 0, 1:].max(axis=1) - scores[:, 0, 0]
    strengths = np.quantile(leads, accuracy + np.linspace(-ACCURACY_SPREAD, ACCURACY_SPREAD, models))
    scores[np.arange(items), :, rng.integers(classes, size=items)] += strengths
    return scores


def measure(output: Location, *, size: str, seed: int) -> None:
    """The frame `seconds`: processor time of a fit and its labels, on one thread."""
    fixed = {name: values[1] for name, values in SIZES[size].items()}
    shapes = [(name, fixed | {name: value}) for name, values in SIZES[size].items() for value in values]
    rows = []
    with threadpool_limits(1):
        for varied, shape in progress(shapes, "Shapes"):
            scores = correlated_scores(**shape, accuracy=ACCURACY, seed=seed)
            rows += [{"varied": varied, **shape, **_cost(scores, solver)} for solver in SOLVERS]
    Measurement({"seconds": pd.DataFrame(rows).assign(threads=1, processor=processor())}).write(output)


def _cost(scores: Floats, solver: str) -> dict[str, Any]:
    model = HCMF(solver=solver)
    seconds: list[float] = []
    while sum(seconds) < REPEAT_SECONDS and len(seconds) < 5:
        start = time.process_time()
        model.fit_predict(scores)
        seconds.append(time.process_time() - start)
    return {"solver": solver, "seconds": min(seconds), "iterations": model.n_iter_}
