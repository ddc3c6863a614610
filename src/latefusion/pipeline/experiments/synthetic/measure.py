"""Simulated classifiers, each method's accuracy on them, and the matrices of Figures 2 and 3."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from latefusion.arrays import Floats, Ints
from latefusion.errors import FusionWarning
from latefusion.inputs.parsing import parse
from latefusion.methods.hcmf import HCMF
from latefusion.methods.rcec import RCEC
from latefusion.pipeline.fusion.estimators import MethodSettings
from latefusion.pipeline.fusion.running import NotApplicable, Task, try_method
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.store import Location

N_CLASSES = 20
CLASSES = np.arange(N_CLASSES)
TEST_ITEMS = 500  # as many again are drawn for methods to learn from
RCEC_BETA = 1.0  # the authors' value for their synthetic figures
# The paper's lambda of 0.1 hardly changes the input, so Figure 2 also shows RCEC with a penalty that does.
STRONG_RCEC: dict[str, Any] = {"lam": 8.0, "gamma": 0.1, "beta": 0.01}
# Figures 2 and 3.
FIGURE_ITEMS, FIGURE_MODELS = 250, 15
EIGENVALUE_NOISE, N_EIGENVALUES = 0.3, 50
RECOVERY_NOISES = (0.1, 0.3, 0.5, 0.7, 0.9)


@dataclass(frozen=True)
class Case:
    noises: tuple[float, ...]  # one a model
    minor_classes: int | None = None  # if set, half the items are of one class and the rest of this many


CASES = {
    "good_and_bad": Case((0.2,) * 3 + (0.4,) * 3),
    "balanced": Case((0.3,) * 6),
    "unbalanced_paper": Case((0.3,) * 6, minor_classes=5),
    "unbalanced_hard": Case((0.3,) * 6, minor_classes=N_CLASSES - 1),
    "mostly_poor": Case((0.2,) + (0.8,) * 5),
}


def measure(
    output: Location, *, methods: Mapping[str, MethodSettings], with_figures: bool, draws: int, seed: int
) -> None:
    """The frame `accuracy` has a row per case, draw and method. The figures have one each."""
    frames, notes, rows = {}, {}, []
    problems = {
        (name, draw): _problem(case, np.random.default_rng([seed, index, draw, 1]))
        for index, (name, case) in enumerate(CASES.items())
        for draw in range(draws)
    }
    if with_figures:
        rng = np.random.default_rng(seed)
        # These fits are small, but they show the recovered matrix itself, where no vote stands in.
        with warnings.catch_warnings(action="ignore", category=FusionWarning):
            frames = {"eigenvalues": _eigenvalues(rng), "recovery": _recovery(rng)}
        for key, (task, truth) in problems.items():
            rows.append((*key, "best_single", 100 * (task.test.votes == truth[:, None]).mean(axis=0).max()))
    for name, settings in methods.items():
        try:
            rows += [(*key, *row) for key in problems for row in _rows(name, settings, *problems[key])]
        except NotApplicable as reason:
            notes[name] = f"does not apply to the synthetic cases. {reason}"
    accuracy = pd.DataFrame(rows, columns=["case", "draw", "method", "accuracy"])
    Measurement({"accuracy": accuracy, **frames}, method_notes=notes).write(output)


def contaminate(truth: Ints, noises: Sequence[float], rng: np.random.Generator) -> Ints:
    """(n, m) labels. Each model's share `noise` is redrawn from all the classes, the true one included."""
    votes = np.repeat(truth[:, None], len(noises), axis=1)
    for model, noise in enumerate(noises):
        rows = rng.choice(len(truth), int(np.ceil(round(noise * len(truth), 6))), replace=False)
        votes[rows, model] = rng.integers(N_CLASSES, size=len(rows))
    return votes


def draw_case(case: Case, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The models' labels (n, m), and the truth."""
    if case.minor_classes is None:
        truth = rng.integers(N_CLASSES, size=TEST_ITEMS)
    else:
        truth = 1 + rng.integers(case.minor_classes, size=TEST_ITEMS)
        truth[rng.choice(TEST_ITEMS, TEST_ITEMS // 2, replace=False)] = 0
    return contaminate(truth, case.noises, rng), truth


def eigenvalue_shares(matrix: Floats) -> Floats:
    """The leading eigenvalues of the rows' covariance, each as a share of the sum of all."""
    rows = matrix.reshape(len(matrix), -1)
    eigenvalues = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False) ** 2
    return eigenvalues[:N_EIGENVALUES] / eigenvalues.sum()


def _problem(case: Case, rng: np.random.Generator) -> tuple[Task, Ints]:
    (training, labels), (votes, truth) = draw_case(case, rng), draw_case(case, rng)
    train, test = (parse(items, classes=CLASSES, check=False) for items in (training, votes))
    return Task(train, labels, test, labels_only=True), truth


def _rows(name: str, settings: MethodSettings, task: Task, truth: Ints) -> Iterator[tuple[str, float]]:
    """Table II also shows HCMF with the post strategies that are not its own."""
    fused = try_method(settings, replace(task, every_post=name == "hcmf"))
    others = {f"{name}_{post}": labels for post, labels in fused.labels_by_post.items() if post != "gate"}
    for row, labels in (others | {name: fused.labels}).items():
        yield row, 100 * float((labels == truth).mean())


def _eigenvalues(rng: np.random.Generator) -> pd.DataFrame:
    truth = rng.integers(N_CLASSES, size=FIGURE_ITEMS)
    clean, votes = (contaminate(truth, [noise] * FIGURE_MODELS, rng) for noise in (0, EIGENVALUE_NOISE))
    matrices = {
        "truth": np.eye(N_CLASSES)[clean],
        "noisy": np.eye(N_CLASSES)[votes],
        "rcec": RCEC(beta=RCEC_BETA, classes=CLASSES).fit(votes).recover(votes),
        "rcec_strong": RCEC(**STRONG_RCEC, classes=CLASSES).fit(votes).recover(votes),
        "hcmf": HCMF(classes=CLASSES).fit(votes).recover(votes),
    }
    return pd.DataFrame(
        {"matrix": name, "index": index, "ratio": share}
        for name, matrix in matrices.items()
        for index, share in enumerate(eigenvalue_shares(matrix), 1)
    )


def _recovery(rng: np.random.Generator) -> pd.DataFrame:
    """A row per noise level and item. `noisy` and `recovered` hold the models' labels, joined by spaces."""
    truth = np.sort(rng.integers(N_CLASSES, size=FIGURE_ITEMS))
    frames = []
    for noise in RECOVERY_NOISES:
        votes = contaminate(truth, [noise] * FIGURE_MODELS, rng)
        recovered = HCMF(classes=CLASSES).fit(votes).recover(votes).argmax(axis=2)
        pictures = {"noisy": votes, "recovered": recovered}
        joined = {name: [" ".join(map(str, row)) for row in picture] for name, picture in pictures.items()}
        frames.append(pd.DataFrame({"noise": noise, "truth": truth, **joined}))
    return pd.concat(frames, ignore_index=True)
