"""Counting HCMF's iterations by each stopping rule, and timing the published solvers."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from latefusion.arrays import Floats, Ints
from latefusion.errors import InputError
from latefusion.methods.hcmf import HCMF
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.classifiers.view_scores import stack_scores
from latefusion.pipeline.experiments.published_solvers.baselines import lpboost_whole, rcec_multiplicative
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.store import Location
from latefusion.progress import progress

EPSILONS = (1e-2, 1e-3, 1e-4)  # Dong et al. (2019), section V-C
CODE_TOL = 1e-4  # the authors' code stops when the norm of E changes by less, relatively
MAX_ITER = 1000
# The authors' scripts fit RCEC once, and solve LPBoost once for each nu.
RCEC_BETA = 0.01
NUS = (0.5, 0.6, 0.7, 0.8, 0.9)
MAX_CONSTRAINTS = 150_000  # a larger linear programme takes many minutes for each nu


def measure(output: Location, *, split: Location, scores: Sequence[Location], dataset: str) -> None:
    """The frames `iterations`, a row for each stopping rule, and `seconds`, a row for each solver."""
    train, test = (stack_scores(scores, part) for part in ("out_of_fold", "test"))
    if np.isnan(train).any() or np.isnan(test).any():
        raise InputError(
            f"The published solvers need every view of every item. Take {dataset} out of published_solvers."
        )
    with threadpool_limits(1):
        iterations = pd.DataFrame(iterations_by_rule(one_hot(test), rank=test.shape[2]))
        seconds = dict(seconds_by_solver(train, Split.read(split).labels, test))
    times = pd.DataFrame({"dataset": dataset, "method": seconds.keys(), "seconds": seconds.values()})
    Measurement({"iterations": iterations.assign(dataset=dataset), "seconds": times}).write(output)


def one_hot(scores: Floats) -> Floats:
    """The matrix L (n, mC) of the models' votes."""
    return np.eye(scores.shape[2])[scores.argmax(axis=2)].reshape(len(scores), -1)


def iterations_by_rule(votes: Floats, rank: int) -> list[dict[str, Any]]:
    """The first iteration at which each rule would stop HCMF with its default settings.

    "paper" is Algorithm 1's: |E - previous E|_F < epsilon. "code" is that of the authors' MATLAB release.
    "ours" is the library's. A rule that does not stop within MAX_ITER has no count.
    """
    defaults = HCMF()
    rules = [*(("paper", epsilon) for epsilon in EPSILONS), ("code", CODE_TOL), ("ours", defaults.tol)]
    data = np.linalg.qr(votes, mode="r")  # the iterates' norms depend on L only through L'L
    errors, dual, mu = np.zeros_like(data), np.zeros_like(data), defaults.mu
    stops: dict[tuple[str, float], int] = {}
    for n_iter in range(1, MAX_ITER + 1):
        left, values, right = np.linalg.svd(data - errors + dual / mu, full_matrices=False)
        rest = data - (left[:, :rank] * values[:rank]) @ right[:rank]
        lengths = np.linalg.norm(rest + dual / mu, axis=0)
        previous, errors = errors, (rest + dual / mu) * (1 - 1 / np.maximum(mu * lengths, 1))
        dual, mu = dual + mu * (rest - errors), mu * defaults.rho
        step, residual, size, old_size = map(
            np.linalg.norm, (errors - previous, rest - errors, errors, previous)
        )
        change = {
            "paper": step,
            "code": abs(size - old_size) / old_size if old_size else np.inf,
            "ours": max(step, residual) / np.linalg.norm(data),
        }
        stops = {(rule, tol): n_iter for rule, tol in rules if change[rule] < tol} | stops
        if len(stops) == len(rules):
            break
    return [{"rule": rule, "tol": tol, "iterations": stops.get((rule, tol), np.nan)} for rule, tol in rules]


def seconds_by_solver(train: Floats, labels: Ints, test: Floats) -> Iterator[tuple[str, float]]:
    """Processor seconds of each published solver, for the work that the authors' scripts give it."""
    work: dict[str, Callable[[], object]] = {
        "hcmf": lambda: HCMF(solver="riemannian").fit(test),
        "rcec": lambda: rcec_multiplicative(one_hot(test), RCEC_BETA),
    }
    if len(train) * (train.shape[2] - 1) <= MAX_CONSTRAINTS:
        work["lpboost"] = lambda: [lpboost_whole(train, labels, nu) for nu in NUS]
    for method in progress(work, "Published solvers"):
        start = time.process_time()
        work[method]()
        yield method, time.process_time() - start
