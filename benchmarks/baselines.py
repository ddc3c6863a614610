"""LPBoost and RCEC against their published solvers."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import Row, main, peak_mb, ratio, timed
from latefusion import RCEC, LPBoost
from latefusion.arrays import Array
from latefusion.inputs.parsing import parse
from latefusion.methods.common.decision import best_classes
from latefusion.methods.common.post_strategies import post_process
from latefusion.pipeline.experiments.published_solvers.baselines import lpboost_whole, rcec_multiplicative
from tests.support import published_solvers
from tests.support.simulate import noisy_scores

SPEED_UP = 10


def simulated(n_items: int, n_classes: int) -> tuple[Array, Array]:
    """Twelve correlated models which, at 100 classes, are each right on about 70 to 85 % of the items."""
    scores, truth = noisy_scores(n_items, np.linspace(3.1, 3.6, 12), n_classes, shared=0.7)
    return scores.astype(np.float32), truth


def speed_up_row(
    what: str, against: str, seconds: float, work: Callable[[], Any], answers: str, same: bool
) -> Row:
    _, ours = timed(work, repeats=3)
    met = same and seconds >= SPEED_UP * ours
    return Row(what, against, ratio(seconds, ours), answers, peak_mb(work), f"{SPEED_UP}x", met)


def lpboost_row() -> Row:
    scores, truth = simulated(1000, 100)
    (_, optimum), seconds = timed(lambda: lpboost_whole(scores, truth, 0.5))
    fit = partial(LPBoost(nu=0.5).fit, scores, truth)
    gap = abs(published_solvers.soft_margin(scores, truth, fit().weights_, 0.5) / optimum - 1)
    return speed_up_row(
        "LPBoost, one nu: 1,000 items, 12 models, 100 classes",
        "one LP with every constraint, HiGHS",
        seconds,
        fit,
        f"objectives differ by {gap:.0e}, relatively",
        gap < 1e-7,
    )


def rcec_row() -> Row:
    scores, _ = simulated(2000, 20)
    batch = parse(scores)
    target = published_solvers.one_hot(batch.votes, batch.n_classes)
    (literal, n_iter), seconds = timed(lambda: rcec_multiplicative(target, 0.01))
    expected = best_classes(post_process(literal.reshape(scores.shape), batch, "gate"), batch.class_votes())
    model = RCEC(beta=0.01)
    equal = (model.fit_predict(scores) == expected).mean()
    ours, theirs = (
        published_solvers.rcec_objective(target, matrix.reshape(target.shape), 0.01)
        for matrix in (model.recover(scores), literal)
    )
    return speed_up_row(
        "RCEC, one beta: 2,000 items, 12 models, 20 classes",
        f"the multiplicative update, to its authors' stopping rule ({n_iter} steps)",
        seconds,
        partial(model.fit, scores),
        f"{equal:.2%} of labels equal; objective {ours:.5f} against {theirs:.5f}",
        equal >= 0.999 and ours <= theirs * (1 + 1e-7),
    )


def run(data_dir: Path | None, threads: int) -> Iterator[Row]:
    yield lpboost_row()
    yield rcec_row()


if __name__ == "__main__":
    main(run)
