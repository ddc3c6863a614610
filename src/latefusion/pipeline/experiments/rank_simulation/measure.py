"""Fusing simulated models that share one true order, from which each departs by a few gross errors."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import rankdata

from latefusion.arrays import Floats, Ints
from latefusion.methods.common.rank_scores import mean_average_precision
from latefusion.methods.grlf import GRLF
from latefusion.methods.rlf import RLF
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.store import Location
from latefusion.progress import progress


class Size(NamedTuple):
    draws: int
    items: int  # for the test, and as many again for choosing lam and gamma
    classes: int
    errors: Sequence[float]  # shares of each model's scores that are gross errors
    purities: Sequence[float]  # shares of an item's neighbours that are of its class. The first is chance


SIZES = {
    "small": Size(3, 60, 4, (0.1, 0.3), (0.25, 0.8)),
    "full": Size(6, 200, 10, (0, 0.05, 0.1, 0.2, 0.3), (0.1, 0.2, 0.4, 0.8)),
}
MODELS = 7  # as on the poster's Flowers 17
CLASS_LEAD = 3.0  # of a class's own items in the true score, whose noise has deviation 1
MODEL_NOISE = 0.3
SCALES = np.geomspace(0.1, 10, MODELS)[:, None]
CLUSTER_GAP = 8.0
LAMS = (4, 16)
GAMMAS = (1, 3, 10)  # for the lam that RLF chose


def simulated_scores(labels: Ints, error: float, rng: np.random.Generator) -> Floats:
    """Margins (n, m, C). A gross error mirrors an item's place in one model's list: the first comes last."""
    relevant = np.eye(labels.max() + 1)[labels]
    true_scores = CLASS_LEAD * (relevant - 0.5) + rng.standard_normal(relevant.shape)
    scores = true_scores[:, None] + MODEL_NOISE * rng.standard_normal(
        (len(labels), MODELS, relevant.shape[1])
    )
    mirrored = np.take_along_axis(
        np.sort(scores, axis=0)[::-1], scores.argsort(axis=0).argsort(axis=0), axis=0
    )
    return np.where(rng.random(scores.shape) < error, mirrored, scores)


def simulated_views(labels: Ints, purity: float, rng: np.random.Generator) -> list[Floats]:
    """Each model's features: a cluster for each class, with some items put in a cluster at random."""
    n_classes = labels.max() + 1
    # Two neighbours share a class if both were placed by it, and otherwise by chance.
    placed = np.sqrt((purity * n_classes - 1) / (n_classes - 1))
    shape = (MODELS, len(labels))
    clusters = np.where(rng.random(shape) < placed, labels, rng.integers(n_classes, size=shape))
    return list(CLUSTER_GAP * np.eye(n_classes)[clusters] + rng.standard_normal((*shape, n_classes)))


def measure(output: Location, *, size: str, seed: int) -> None:
    """The frame `map`: each method's mean average precision, in per cent, on each draw."""
    shape = SIZES[size]
    labels = np.arange(shape.items) % shape.classes
    relevant = np.eye(shape.classes, dtype=bool)[labels]
    rows: list[dict[str, Any]] = []
    for error, draw in progress(list(product(shape.errors, range(shape.draws))), "Draws"):
        rng = np.random.default_rng([seed, draw])
        for method, purity, ranking in _rankings(labels, error, shape.purities, rng):
            precision = 100 * mean_average_precision(relevant, ranking)
            rows.append({"method": method, "error": error, "purity": purity, "draw": draw, "map": precision})
    Measurement({"map": pd.DataFrame(rows).assign(items=shape.items, classes=shape.classes)}).write(output)


def _rankings(
    labels: Ints, error: float, purities: Sequence[float], rng: np.random.Generator
) -> Iterator[tuple[str, float, Floats]]:
    """Each method's scores of the test items, with the purity of its graphs, which is 0 if it has none."""
    validation, test = (simulated_scores(labels, error, rng) for _ in range(2))
    yield "single", 0, test[:, 0]
    yield "average_late_fusion", 0, expit(test).mean(axis=1)
    yield "average_rescaled", 0, expit(SCALES * test).mean(axis=1)  # the methods below read only orders
    yield "mean_rank", 0, rankdata(test, axis=0).mean(axis=1)
    lam = RLF(lam=LAMS, scale="relative").tune(validation, labels)["lam"]
    yield "rlf", 0, RLF(lam=lam, scale="relative").fit_transform(test)
    for purity in purities:
        model = GRLF(lam=lam, gamma=GAMMAS, scale="relative")
        model.set_params(**model.tune(validation, labels, features=simulated_views(labels, purity, rng)))
        yield "grlf", purity, model.fit_transform(test, features=simulated_views(labels, purity, rng))
