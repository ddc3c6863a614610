"""RLF against the poster's literal algorithm, and what anchors lose."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import Row, main, peak_mb, ratio, timed
from latefusion import GRLF, RLF
from latefusion.arrays import Bools, Floats
from latefusion.methods.common.rank_scores import average_precisions, mean_average_precision
from tests.support.literal_rlf import poster_algorithm
from tests.support.simulate import noisy_scores

# Stored scores, how many of their items are solved exactly too, and for how many of their classes.
ANCHOR_CASES = (("scene15_svm3", 1500, 15), ("cifar100_cnn4", 2000, 24), ("cifar10_cnn8", 4658, 2))


def run(data_dir: Path | None, threads: int) -> Iterator[Row]:
    yield _against_the_poster()
    for name, n_items, n_classes in ANCHOR_CASES:
        what = f"RLF with anchors, {name}, {n_items:,} items, {n_classes} classes"
        path = (data_dir or Path()) / "predictions" / f"{name}.npz"
        if path.is_file():
            with np.load(path) as stored:
                items = np.random.default_rng(0).permutation(len(stored["truth"]))[:n_items]
                scores, truth = stored["scores"][items, :, :n_classes], stored["truth"][items]
            yield _against_exact(what, RLF, scores, truth[:, None] == np.arange(n_classes))
        else:
            yield Row(what, "the exact answer", f"not run: no {path.name} in --data-dir", "", None, "", None)
    scores, relevant, views = _simulated(1500, 3, 10)
    what = "GRLF with anchors, simulated, 1,500 items, 10 classes"
    yield _against_exact(what, GRLF, scores, relevant, features=views)


def _simulated(n_items: int, n_models: int, n_classes: int) -> tuple[Floats, Bools, list[Floats]]:
    """Scores, the (n, C) truth, and for each model a view of 64 non-negative features."""
    scores, truth = noisy_scores(n_items, np.linspace(1.0, 2.0, n_models), n_classes, shared=0.3)
    noise = np.random.default_rng(1).standard_normal((n_models, n_items, 64))
    views = np.maximum(3 * np.eye(n_classes, 64)[truth] + noise, 0).astype(np.float32)
    return scores, np.eye(n_classes, dtype=bool)[truth], list(views)


def _against_the_poster() -> Row:
    scores, relevant, _ = _simulated(340, 7, 17)
    scores, relevant, lam = scores[:, :, :4], relevant[:, :4], 0.01  # the default is near this lambda here
    work = partial(RLF(lam=lam).fit_transform, scores)
    fused, our_seconds = timed(work, 3)
    literal, seconds = timed(
        lambda: np.column_stack([poster_algorithm(s.T, lam).mean(axis=1) for s in scores.T])
    )
    ours, theirs = (mean_average_precision(relevant, found) for found in (fused, literal))
    return Row(
        "RLF, simulated, 340 items, 7 models, 4 of 17 classes",
        "the poster's algorithm and schedule",
        ratio(seconds, our_seconds),
        f"MAP {ours:.4f} against {theirs:.4f}",
        peak_mb(work),
        "20x, MAP within 0.005",
        seconds >= 20 * our_seconds and abs(ours - theirs) <= 0.005,
    )


def _against_exact(what: str, method: Any, scores: Floats, relevant: Bools, **graphs: Any) -> Row:
    work = partial(method().fit_transform, scores, **graphs)
    fused, our_seconds = timed(work)
    exact, seconds = timed(lambda: method(anchors=len(scores)).fit_transform(scores, **graphs))
    ours, theirs = (average_precisions(relevant, found) for found in (fused, exact))
    gap = np.abs(ours - theirs).mean()
    answers = f"MAP {ours.mean():.4f} against {theirs.mean():.4f}; a class's AP differs by {gap:.4f}"
    return Row(what, "the exact answer", ratio(seconds, our_seconds), answers, peak_mb(work), "", None)


if __name__ == "__main__":
    main(run)
