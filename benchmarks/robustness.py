"""Simulations: what random models, copies and unbalanced classes cost `auto`."""

from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd

from latefusion import Auto, MajorityVote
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
    return 100 * float((estimator().fit_predict(given) == truth).mean())


def losses() -> pd.DataFrame:
    """One line a run: the points that `auto` and a vote lose, and the most that `auto` may."""
    runs = []
    for (seed, setting), form in product(enumerate(SETTINGS), FORMS):
        rng = np.random.default_rng(seed)
        for largest in (None, 0.7, 0.95):
            scores, truth = simulate(rng, *setting, largest)
            given = scores if form == "scores" else scores.argmax(axis=2)
            auto, vote = accuracy(Auto, given, truth), accuracy(MajorityVote, given, truth)
            if largest is not None:
                runs.append(
                    ("70% or 95% of items in one class, against a vote", form, vote - auto, np.nan, 0.5)
                )
                continue
            for case, extra in ADDITIONS.items():
                more = np.concatenate([given, extra(rng, given)], axis=1)
                after = accuracy(Auto, more, truth), accuracy(MajorityVote, more, truth)
                runs.append((case, form, auto - after[0], vote - after[1], 1.0))
    return pd.DataFrame(runs, columns=["case", "form", "auto", "vote", "limit"])
