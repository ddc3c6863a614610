"""What spoiled models, random ones, copies and unbalanced classes cost `auto`."""

from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn.metrics import log_loss

from benchmarks.arena import shared_accuracy
from benchmarks.measure import Row, main
from benchmarks.prediction_sets import absent, load_set
from latefusion import Auto, Mean
from latefusion.arrays import Array, Ints

N_ITEMS = 3000
# Every combination of a number of classes, a number of models, and a share of noise common to all models.
SETTINGS = list(product((2, 5, 20), (3, 6), (0.0, 0.3)))
FORMS = ("labels", "scores")


def simulate(
    rng: np.random.Generator, n_classes: int, n_models: int, shared: float, largest: float | None = None
) -> tuple[Array, Ints]:
    """Scores whose true class leads by 1.2 to 2.6 deviations, the worst model first, and the truth."""
    shares = (
        None if largest is None else np.r_[largest, np.full(n_classes - 1, (1 - largest) / (n_classes - 1))]
    )
    truth = rng.choice(n_classes, N_ITEMS, p=shares)
    noise = rng.standard_normal((N_ITEMS, n_models + 1, n_classes))
    leads = np.linspace(1.2, 2.6, n_models)[:, None] * np.eye(n_classes)[truth][:, None]
    return leads + np.sqrt(1 - shared) * noise[:, 1:] + np.sqrt(shared) * noise[:, :1], truth


def random_models(rng: np.random.Generator, given: Array) -> Array:
    return (
        rng.standard_normal(given.shape)
        if given.ndim == 3
        else rng.integers(given.max() + 1, size=given.shape)
    )


def exact_copies(rng: np.random.Generator, given: Array) -> Array:
    return given[:, :1].repeat(5, axis=1)


def near_copies(rng: np.random.Generator, given: Array) -> Array:
    """Scores get noise of a fifth of their own; 5% of labels are redrawn."""
    copies = exact_copies(rng, given)
    if given.ndim == 3:
        return copies + 0.2 * rng.standard_normal(copies.shape)
    return np.where(rng.random(copies.shape) < 0.05, random_models(rng, copies), copies)


ADDITIONS: dict[str, Callable[[np.random.Generator, Array], Array]] = {
    "As many random models as good ones": random_models,
    "Five copies of the worst model": exact_copies,
    "Five near copies of the worst model": near_copies,
}


def accuracy(estimator: type, given: Array, truth: Ints) -> float:
    return shared_accuracy(estimator().fit_transform(given), truth)


def simulated_rows() -> Iterator[Row]:
    runs = []
    for (seed, setting), form in product(enumerate(SETTINGS), FORMS):
        rng = np.random.default_rng(seed)
        for largest in (None, 0.7, 0.95):
            scores, truth = simulate(rng, *setting, largest)
            given = scores if form == "scores" else scores.argmax(axis=2)
            auto, mean = accuracy(Auto, given, truth), accuracy(Mean, given, truth)
            if largest is not None:
                runs.append(("70% or 95% of items in one class, against the mean", form, mean - auto, np.nan))
                continue
            for case, extra in ADDITIONS.items():
                more = np.concatenate([given, extra(rng, given)], axis=1)
                runs.append(
                    (case, form, auto - accuracy(Auto, more, truth), mean - accuracy(Mean, more, truth))
                )
    table = pd.DataFrame(runs, columns=["case", "form", "auto", "mean"])
    for (case, form), own in table.groupby(["case", "form"], sort=False):
        worst = own["auto"].max()
        measured = f"loses {worst:.2f} points at worst, {own['auto'].mean():.2f} on average"
        plain = "" if own["mean"].isna().all() else f"the mean loses {own['mean'].mean():.1f} on average"
        yield Row(f"Auto on {form}: {case}", plain, measured, "", None, "under 1", worst < 1)


def without_class(chances: Array) -> Array:
    return chances * (np.arange(chances.shape[-1]) != 3)


def clipped_logs(chances: Array) -> Array:
    rounded = chances.round(2)
    return np.log(rounded, where=rounded > 0, out=np.full_like(rounded, -1e4))


# Each case's set, whether its models join the others or replace the first, and their scores, from the first
# model's probabilities (n, 1, C).
SPOILINGS: dict[str, tuple[str, bool, Callable[[Array], Array]]] = {
    "lacks one class's column": (
        "cifar10_cnn8",
        False,
        lambda p: without_class(p) / (without_class(p).sum(2, keepdims=True) + 1e-30),
    ),
    "and a second one always say class 0": (
        "cifar100_cnn4",
        True,
        lambda p: np.eye(100)[np.zeros((len(p), 2), int)],
    ),
    "gives bare labels": ("cifar100_cnn4", False, lambda p: np.eye(100)[p.argmax(axis=2)]),
    "is rounded to two decimals": ("cifar100_cnn4", False, lambda p: p.round(2)),
    "gives logarithms, with minus infinity as -10,000": ("scene15_svm3", False, clipped_logs),
}


def spoiled_rows(data_dir: Path | None) -> Iterator[Row]:
    for case, (name, joins, spoil) in SPOILINGS.items():
        what, against, target = f"Auto on {name}: a model {case}", "leaving it out", "loses under 1"
        if (data := load_set(data_dir, name)) is None:
            yield Row(what, against, absent(name), "", None, target, None)
            continue
        # Margins are too flat to round to zero, so they are sharpened first.
        chances = softmax(data.predictions.astype(float) * (4 if "svm" in name else 1), axis=2)
        sound = chances if joins else chances[:, 1:]
        spoiled = accuracy(Auto, np.concatenate([spoil(chances[:, :1]), sound], axis=1), data.truth)
        left_out = accuracy(Auto, sound, data.truth)
        yield Row(
            what, against, f"{spoiled:.2f}% against {left_out:.2f}%", "", None, target, spoiled > left_out - 1
        )


def rare_class_row(shared: float, positives: float = 0.037, n_items: int = 20_000) -> Row:
    rng, leads = np.random.default_rng(0), np.array([1.2, 1.5, 1.8])
    truth, noise = rng.random(n_items) < positives, rng.standard_normal((n_items, 4))
    seen = leads * truth[:, None] + np.sqrt(shared) * noise[:, :1] + np.sqrt(1 - shared) * noise[:, 1:]
    given = expit(leads * seen - leads**2 / 2 + np.log(positives / (1 - positives)))
    ours, plain = (log_loss(truth, model.fit(given).predict_proba(given)) for model in (Auto(), Mean()))
    what = f"Auto's log loss: 3 calibrated models, {positives:.1%} positives, {shared:.0%} shared noise"
    return Row(
        what, "the mean", f"{ours:.3f} against {plain:.3f}", "", None, "within 10%", ours < 1.1 * plain
    )


def run(data_dir: Path | None, threads: int) -> Iterator[Row]:
    yield from spoiled_rows(data_dir)
    yield from map(rare_class_row, (0.0, 0.5))
    yield from simulated_rows()


if __name__ == "__main__":
    main(run)
