"""The `paper` suite from the SVMs onwards, one repeat, on simulated features of each dataset's true shape.

Times are processor seconds on one thread. A method that works class by class, or fold by fold, is stopped
after `--seconds`, and the rest is scaled from its pace. `--seconds inf` runs everything to its end.
"""

import argparse
import logging
import time
import tracemalloc
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from threadpoolctl import threadpool_limits

from latefusion import progress
from latefusion.arrays import Floats, Ints
from latefusion.methods.building import build_method
from latefusion.pipeline.classifiers.svm import score_view
from latefusion.pipeline.fusion.features import concatenation, joint_bayesian, mkl

CONFIG = yaml.safe_load((Path(__file__).parents[1] / "config.yaml").read_text(encoding="utf-8"))
LATENT_WIDTH = 64
SHARED_NOISE = 0.6
SVM_CLASSES = 3  # of a shortened SVM job, whose last class stands for all the others
TABLE_V_VIEWS = 11


@dataclass(frozen=True)
class Shape:
    n_train: int
    n_test: int
    n_classes: int
    widths: tuple[int, ...]
    separation: float  # of the classes, set so that a view is about as accurate as in the paper


PHOTOGRAPHS = (4096, 4096, 4096, 4096, 1024, 2048, 2048, 2048)
SHAPES = {
    "ucf101": Shape(9537, 3783, 101, (512, 1024, 2048, 4096, 512), 3.6),
    "cifar10": Shape(50_000, 10_000, 10, (*[64] * 10, 256, 132, 192, 1024), 3.1),
    "cifar100": Shape(50_000, 10_000, 100, (*[64] * 11, 256), 3.3),
    "pets": Shape(3675, 3674, 37, PHOTOGRAPHS, 3.7),
    "voc2007": Shape(3148, 3147, 20, PHOTOGRAPHS, 3.2),
    "flowers17": Shape(680, 680, 17, PHOTOGRAPHS, 3.8),
    "pascal_sentence": Shape(500, 500, 20, PHOTOGRAPHS, 2.5),
    "wikipedia": Shape(1433, 1433, 10, PHOTOGRAPHS, 1.5),
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # allocated at the peak, beyond the inputs
    part: str = "whole"

    def times(self, factor: float, part: str) -> "Cost":
        return Cost(self.seconds * factor, self.megabytes, part)


class Enough(BaseException):
    """Carries the scaled seconds of a loop that was stopped, and the part of it that ran."""


class Stopwatch(logging.Handler):
    """Reads the progress of a loop over classes or folds, and stops the loop once its pace is known."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.seconds, self.start, self.after_first = seconds, time.process_time(), 0.0

    def emit(self, record: Any) -> None:
        name, done, *total = record.args
        if not name.endswith(("classes", "folds")):
            return
        taken = time.process_time() - self.start
        if done == 1:
            self.after_first = taken
        elif taken > self.seconds:
            left = (taken - self.after_first) / (done - 1) * (total[0] - done)
            raise Enough(taken + left, f"{done} of {total[0]} {name.split()[-1]}")


def measure(work: Callable[[], Any], seconds: float) -> Cost:
    stopwatch = Stopwatch(seconds)
    progress.log.addHandler(stopwatch)
    tracemalloc.start()
    try:
        work()
        return Cost(time.process_time() - stopwatch.start, tracemalloc.get_traced_memory()[1] / 1e6)
    except Enough as stopped:
        return Cost(stopped.args[0], tracemalloc.get_traced_memory()[1] / 1e6, stopped.args[1])
    finally:
        tracemalloc.stop()
        progress.log.removeHandler(stopwatch)


def simulate(shape: Shape) -> tuple[list[Floats], Floats, Ints]:
    """Each view's non-negative features, the scores (n, m, C) that its SVM might give, and the labels."""
    rng = np.random.default_rng(0)
    noise = partial(rng.standard_normal, dtype=np.float32)
    labels = np.arange(shape.n_train + shape.n_test) % shape.n_classes
    centres = noise((shape.n_classes, LATENT_WIDTH))
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    common = shape.separation * centres[labels] + SHARED_NOISE**0.5 * noise((len(labels), LATENT_WIDTH))
    views, scores = [], []
    for width in shape.widths:
        latent = common + (1 - SHARED_NOISE) ** 0.5 * noise(common.shape)
        view = latent @ (noise((LATENT_WIDTH, width)) / LATENT_WIDTH**0.5)
        view += rng.random(view.shape, np.float32)
        views.append(np.maximum(view, 0, out=view))
        scores.append(latent @ centres.T * (2 / shape.separation) - 1.5)
    return views, np.stack(scores, axis=1), labels


def jobs(name: str, methods: list[str], seconds: float) -> Iterator[tuple[str, Cost]]:
    shape = SHAPES[name]
    views, scores, labels = simulate(shape)
    cut, n_classes = shape.n_train, shape.n_classes
    train, test, labels = [view[:cut] for view in views], [view[cut:] for view in views], labels[:cut]
    folds = np.arange(cut) // n_classes % CONFIG["svm"]["folds"]

    for width, count in Counter(shape.widths).items() if "svm" in methods else ():
        view, kept = shape.widths.index(width), n_classes if np.isinf(seconds) else SVM_CLASSES
        work = partial(score_view, train[view], np.minimum(labels, kept - 1), folds, test[view], kept)
        part = f"{kept} of {n_classes} classes, 1 of {count} views"
        yield f"SVMs of width {width}", measure(work, np.inf).times(count * n_classes / kept, part)

    for method in methods:
        settings = CONFIG["methods"].get(method, {})
        if method == "mkl":
            yield method, measure(partial(mkl.fuse_features, train, labels, test, n_classes), seconds)
        elif method in ("joint_bayesian", "pooling_layer"):
            fuse = (joint_bayesian if method == "joint_bayesian" else concatenation).fuse_features
            work = partial(fuse, train[:TABLE_V_VIEWS], labels, test[:TABLE_V_VIEWS], n_classes)
            yield from [(method, measure(work, seconds))] if name == "cifar10" else []
        elif method != "svm":
            model: Any = build_method(settings.get("method", method), **settings.get("options", {}))
            graphs = [{"features": part} if model.needs_graphs else {} for part in (train, test)]
            grids = {key: grid for key, grid in model.get_params().items() if isinstance(grid, list | tuple)}
            if grids:
                yield (
                    f"{method}, tuning",
                    measure(partial(model.tune, scores[:cut], labels, **graphs[0]), seconds),
                )
                model.set_params(**{key: grid[len(grid) // 2] for key, grid in grids.items()})
            yield method, measure(partial(fit_and_label, model, scores, labels, graphs[1]), seconds)


def fit_and_label(model: Any, scores: Floats, labels: Ints, graphs: dict[str, Any]) -> Any:
    train, test = np.split(scores, [len(labels)])
    return model.fit(train, labels).predict(test) if model.needs_truth else model.fit_predict(test, **graphs)


def main() -> None:
    everything = ["svm", *CONFIG["suites"]["paper"]["methods"], "joint_bayesian", "pooling_layer"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--methods", nargs="+", choices=everything, default=everything)
    parser.add_argument("--seconds", type=float, default=2, help="after which a loop is stopped and scaled")
    options = parser.parse_args()
    progress.PROGRESS_SECONDS, progress.log.propagate = 0, False
    print("| Dataset | Job | Seconds | MB beyond its inputs | Run |\n|---|---|--:|--:|---|")
    with threadpool_limits(1):
        for name in options.datasets:
            total = 0.0
            for job, cost in jobs(name, options.methods, options.seconds):
                total += cost.seconds
                print(
                    f"| {name} | {job} | {cost.seconds:,.1f} | {cost.megabytes:,.0f} | {cost.part} |",
                    flush=True,
                )
            print(f"| {name} | all | {total:,.0f} | | |", flush=True)


if __name__ == "__main__":
    main()
