"""HCMF on the first split's scores: with fewer items at a time, and over the paper's grid of settings."""

import itertools
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from latefusion.arrays import Ints
from latefusion.errors import FusionWarning
from latefusion.evaluation.repeated_splits import Marks
from latefusion.inputs.parsing import parse
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common.decision import best_classes
from latefusion.methods.common.post_strategies import post_process
from latefusion.methods.hcmf import HCMF
from latefusion.methods.vote import MajorityVote
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.classifiers.view_scores import stack_scores
from latefusion.pipeline.fusion.evaluator import marks_of
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.store import Location
from latefusion.progress import progress

# Dong et al. (2019), section V-C.
GRID = {"mu": (0.1, 1.0, 5.0), "rho": (1.01, 1.05, 1.1), "tol": (1e-2, 1e-3, 1e-4)}
MAX_ITER = 2000  # so that the slowest schedule of the grid ends by its tolerance
MAX_PARTS = 128
LEAST_ITEMS_A_CLASS = 2


def measure(
    output: Location, *, manifest: Location, split: Location, scores: Sequence[Location], seed: int
) -> None:
    listed, parts = Manifest.read(manifest), Split.read(split)
    truth, batch = listed.single_labels()[parts.test], parse(stack_scores(scores, "test"))
    items = pd.DataFrame(by_items(batch, truth, seed, parts.test_groups))
    settings = pd.DataFrame(by_settings(batch, truth, parts.test_groups))
    for frame in (items, settings):
        frame.insert(0, "dataset", listed.name)
    Measurement({"items": items, "settings": settings}).write(output)


def by_items(
    batch: Predictions, truth: Ints, seed: int, groups: Ints | None = None
) -> Iterator[dict[str, Any]]:
    """The items are dealt into 1, 2, 4, ... parts, each fused alone, so every size scores the same items.

    A row's difference is from the same method fitted on all the items at once.
    """
    order = np.random.default_rng(seed).permutation(len(batch))
    most = np.clip(len(batch) // (LEAST_ITEMS_A_CLASS * batch.n_classes), 1, MAX_PARTS)
    whole: dict[str, Marks] = {}
    for n_parts in progress([2**power for power in range(int(most).bit_length())], "Sizes"):
        parts = [_fuse_part(batch[part]) for part in np.array_split(order, n_parts)]
        for method in parts[0]:
            labels = np.concatenate([part[method] for part in parts])[np.argsort(order)]
            marks = marks_of(labels, truth, groups)
            size = {"items": len(batch) // n_parts, "items_a_class": len(batch) / n_parts / batch.n_classes}
            yield {"method": method, **size, **_summary(marks, whole.setdefault(method, marks))}


def by_settings(batch: Predictions, truth: Ints, groups: Ints | None = None) -> Iterator[dict[str, Any]]:
    """A row's difference is from the default settings. Nothing is chosen from these rows."""
    default = marks_of(HCMF().fit_predict(batch), truth, groups)
    for values in progress(list(itertools.product(*GRID.values())), "Settings"):
        settings: dict[str, Any] = dict(zip(GRID, values, strict=True))
        model = HCMF(max_iter=MAX_ITER, **settings)
        marks = marks_of(model.fit_predict(batch), truth, groups)
        yield {**settings, "iterations": model.n_iter_, **_summary(marks, default)}


def _fuse_part(part: Predictions) -> dict[str, Ints]:
    with warnings.catch_warnings(action="ignore", category=FusionWarning):  # small fits are the point
        model = HCMF().fit(part)
    published = [post_process(model.recover(chunk), chunk, model.post) for _, chunk in part.chunks()]
    return {
        "hcmf_published": best_classes(np.concatenate(published), model.class_votes_),
        "hcmf": model.predict(part),
        "vote": MajorityVote().fit_predict(part),
    }


def _summary(marks: Marks, reference: Marks) -> dict[str, float]:
    summary = marks.summary()
    return {**{name: summary[name] for name in ("accuracy", "low", "high")}, **marks.against(reference)}
