"""How often each metric's 95% interval holds the true value, and its paired test cries wolf."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.special import softmax

from benchmarks.measure import Row, main
from latefusion.evaluation.metrics import METRICS, Answers

DRAWS = 400
POPULATION = 100_000
CASES = {  # the classes' sizes, the items in a draw, and the models' strength
    "4 classes, 50 items": ([0.25] * 4, 50, 2.0),
    "10 classes, 500 items": ([0.1] * 10, 500, 3.0),
    "4% positives, 500 items": ([0.96, 0.04], 500, 1.5),
}


def twin_models(sizes: list[float], strength: float, rng: np.random.Generator) -> list[Answers]:
    """Two calibrated models that are equally good, and share half of their noise."""
    truth = rng.choice(len(sizes), POPULATION, p=sizes)
    shared, *own = rng.standard_normal((3, POPULATION, len(sizes))) / np.sqrt(2)
    signal = strength * np.eye(len(sizes))[truth]
    both = [softmax(strength * (signal + shared + noise) + np.log(sizes), axis=1) for noise in own]
    return [Answers(truth, probabilities.argmax(axis=1), probabilities) for probabilities in both]


def run(data_dir: Path | None, threads: int) -> Iterator[Row]:
    for case, (sizes, n_items, strength) in CASES.items():
        rng = np.random.default_rng(0)
        models = twin_models(sizes, strength, rng)
        draws = [
            [Answers(model.truth[items], model.labels[items], model.ranking[items]) for model in models]
            for items in rng.integers(POPULATION, size=(DRAWS, n_items))
        ]
        for name, metric in METRICS.items():
            true_value = metric.measure(models[:1]).summary()[name]
            covered = alarms = 0
            for pair in draws:
                first, second = (metric.measure([answers]) for answers in pair)
                covered += first.summary()["low"] <= true_value <= first.summary()["high"]
                alarms += first.against(second)["p_value"] < 0.05
            yield Row(
                f"{name}: {case}",
                f"{POPULATION:,} items",
                f"covers in {covered / DRAWS:.1%} of {DRAWS} draws",
                f"p < 0.05 between equal models in {alarms / DRAWS:.1%}",
                None,
                "95% and 5%, within 3 points",
                covered / DRAWS >= 0.92 and alarms / DRAWS <= 0.08,
            )


if __name__ == "__main__":
    main(run)
