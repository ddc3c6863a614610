"""HCMF's Gram form against the paper's solver, at the shapes of four of the paper's datasets."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.measure import Row, main, peak_mb, ratio, timed
from latefusion import HCMF
from latefusion.pipeline.experiments.scaling.measure import correlated_scores

# Items, models, classes, and a single model's accuracy, which is near that on the dataset.
SHAPES = {
    "CIFAR-10": (10_000, 14, 10, 0.92),
    "Oxford-IIIT Pet": (3674, 8, 37, 0.88),
    "UCF-101": (3783, 5, 101, 0.80),
    "CIFAR-100": (10_000, 12, 100, 0.70),
}
SPEED_UP, AGREEMENT = 40, 0.999


def run(data_dir: Path | None, threads: int) -> Iterator[Row]:
    """With one thread for each solver, then with `threads`."""
    for count, (name, (n, m, n_classes, accuracy)) in product(sorted({1, threads}), SHAPES.items()):
        scores = correlated_scores(n, m, n_classes, accuracy, seed=0)
        fuse = partial(HCMF().fit_predict, scores)
        with threadpool_limits(count):
            labels, seconds = timed(fuse, repeats=5)
            expected, baseline = timed(
                partial(HCMF(solver="riemannian").fit_predict, scores), repeats=5 if seconds < 0.04 else 1
            )
        equal = float((labels == expected).mean())
        yield Row(
            what=f"HCMF fit and predict, simulated scores shaped like {name} ({n:,} x {m} x {n_classes})",
            against=f"warm-started LRGeomCG, same stopping rule, threads: {count}",
            measured=ratio(baseline, seconds),
            answers=f"{equal:.2%} of labels equal",
            peak_mb=peak_mb(fuse),
            target=f"{SPEED_UP}x; {AGREEMENT:.1%} equal",
            met=baseline >= SPEED_UP * seconds and equal >= AGREEMENT,
        )


if __name__ == "__main__":
    main(run)
