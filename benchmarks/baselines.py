"""LPBoost, RCEC and FWOT at CIFAR-100's shape, and against their published solvers on smaller problems."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import Row, main, peak_mb, ratio, timed
from latefusion import FWOT, RCEC, LPBoost
from latefusion.arrays import Array
from latefusion.inputs.parsing import parse
from latefusion.methods.common.decision import best_classes
from latefusion.methods.common.post_strategies import post_process
from latefusion.methods.rcec import PAPER_BETAS
from latefusion.pipeline.experiments.published_baselines import lpboost_whole, rcec_multiplicative
from tests.support import published_solvers
from tests.support.simulate import noisy_scores

SPEED_UP = 10
LIMIT_SECONDS = 600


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


def full_size_row(model: Any, scores: Array, truth: Array) -> Row:
    """Tune and fit once. Memory is traced in that same run, which can only add to the time."""
    chosen: dict[str, float] = {}

    def work() -> None:
        chosen.update(model.tune(scores, truth))
        model.set_params(**chosen).fit_predict(scores, truth)

    megabytes, seconds = timed(lambda: peak_mb(work))
    return Row(
        f"{type(model).__name__}, tuned on the paper's grid: 10,000 items, 12 models, 100 classes",
        "",
        f"{seconds:.3g} s",
        ", ".join(f"chose {name} = {value:g}" for name, value in chosen.items()),
        megabytes,
        f"under {LIMIT_SECONDS // 60} minutes",
        seconds < LIMIT_SECONDS,
    )


def run(data_dir: Path | None, threads: int) -> Iterator[Row]:
    yield lpboost_row()
    yield rcec_row()
    scores, truth = simulated(10_000, 100)
    for model in (LPBoost(), RCEC(beta=PAPER_BETAS), FWOT()):
        yield full_size_row(model, scores, truth)


if __name__ == "__main__":
    main(run)
