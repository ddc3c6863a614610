"""What each of `auto`'s constants is worth: the arena and some simulations, with one of them switched off."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from benchmarks.arena import calibration_error
from benchmarks.measure import arguments
from benchmarks.prediction_sets import NO_VOTE, PredictionSet, load_arena
from benchmarks.robustness import ADDITIONS, simulate
from latefusion import Auto
from latefusion.solvers.auto import consensus, mending, pairs, panel, score_blend, scores, votes

MODULES = consensus, mending, pairs, panel, score_blend, scores, votes
# Each constant of the model, and the value at which it does least. The others only limit time and memory.
SWITCHED_OFF: dict[str, Any] = {
    "PLAIN_SHARE": 0,
    "ENOUGH_SKILL": 1e-3,
    "BOLDEST": 1,
    "PRIOR_VOTES": 1,
    "STANDARD_ERRORS": 0,
    "LEAST_SAY": 0.3,
    "BOLD_ON_LABELS": 0,
    "PRIOR_SAY": 1e-3,
    "CROWD": np.inf,
    "LOPSIDED": 0,
    "LEAST_WORTH": 1e-3,
    "RARE": 1e9,
    "UNTESTED": 1,
    "DEPENDENT": 1,
    "LEAST_KAPPA": 0,
    "MOST_SUPPORT": -1e9,
    "BOLD_ON_SCORES": 0,
    "FLOOR": 1e-30,
    "NEAR_COPIES": (1 - 1e-9, 1),
    "LOUDEST": 1e9,
    "BARE": 1,
    "TIMID": 0,
    "SURER": 1,
    "STEEPNESS": 1,
    "FARTHEST_AHEAD": 1e9,
    "INDEPENDENT": 0,
}


def simulations() -> Iterator[tuple[str, PredictionSet]]:
    """What the arena lacks: bad company, spoiled models, rare classes, and errors that are independent."""
    rng = np.random.default_rng(0)
    for name, setting in {
        "independent": (5, 4, 0.0),
        "three models": (20, 3, 0.0),
        "shared errors": (5, 6, 0.3),
        "rare classes": (20, 4, 0.5, 0.95),
        "rare classes, independent": (20, 4, 0.0, 0.95),
    }.items():
        logits, truth = simulate(rng, *setting)
        yield f"{name}, scores", PredictionSet(logits, truth)
        yield f"{name}, labels", PredictionSet(logits.argmax(axis=2), truth)

    logits, truth = simulate(rng, 5, 4, 0.3)
    labels, chances = logits.argmax(axis=2), softmax(2 * logits, axis=2)
    for case, extra in ADDITIONS.items():
        for form, given in (("scores", logits), ("labels", labels)):
            yield f"{case}, {form}", PredictionSet(np.concatenate([given, extra(rng, given)], axis=1), truth)
    constant = np.where(rng.random((len(truth), 4)) < 0.7, 0, NO_VOTE)
    yield "constant voters", PredictionSet(np.c_[labels, constant], truth)
    for case, spoiled in (("bare labels", np.eye(5)[labels[:, :1]]), ("rounded", chances[:, :1].round(1))):
        yield case, PredictionSet(np.concatenate([spoiled, logits[:, 1:] / 4], axis=1), truth)
    logits, positives = simulate(rng, 2, 3, 0.0, 0.96)
    yield "rare positives", PredictionSet(1.5 * logits + np.log([0.96, 0.04]), positives)
    logits, classes = simulate(rng, 30, 4, 0.6)
    sure = softmax(6 * (logits + 1.5 * np.eye(30)[classes][:, None]), axis=2)
    sure[:, 0] = np.eye(30)[sure[:, 0].argmax(axis=1)]
    yield "bare labels among sure models", PredictionSet(sure, classes)
    guesses = rng.integers(5, size=(len(truth), 60))
    knows = rng.random(guesses.shape) < np.where(rng.random((len(truth), 1)) < 0.5, 0.1, 0.2)
    yield "many weak voters", PredictionSet(np.where(knows, truth[:, None], guesses), truth)
    leads, sides = np.array([0.6, 0.9, 1.2])[:, None], rng.integers(2, size=2000)
    evidence = rng.standard_normal((len(sides), 3, 2)) + leads * np.eye(2)[sides][:, None]
    yield "three weak binary models", PredictionSet(leads * evidence, sides)


def measure(sets: dict[str, PredictionSet], changes: dict[str, Any]) -> pd.DataFrame:
    found = {}
    with ExitStack() as patches:
        for name, value in changes.items():
            for module in (module for module in MODULES if hasattr(module, name)):
                patches.enter_context(patch.object(module, name, value))
        for name, data in sets.items():
            batch, items = data.batch(), data.judged
            model, truth = Auto().fit(batch), data.truth[items]
            labels, confidence = model.predict_with_confidence(batch[items])
            right, chances = labels == truth, model.predict_proba(batch[items])[np.arange(len(items)), truth]
            found[name] = {"accuracy": 100 * right.mean(), "error": calibration_error(confidence, right)}
            found[name]["log loss"] = -np.log(chances + 1e-30).mean()
    return pd.DataFrame(found).T


def run(data_dir: Path | None) -> None:
    arena = load_arena(data_dir)
    sets = arena | dict(simulations())
    whole = measure(sets, {})
    accuracy, error, _ = whole.loc[list(arena)].mean()
    print(f"On {len(arena)} sets, the accuracy is {accuracy:.2f} and the calibration error {error:.2f}.\n")
    print(
        "| Switched off | Accuracy | Calibration error | Largest loss | Largest rise in error | In log loss |"
    )
    print("|---|--:|--:|---|---|---|")
    for name, value in SWITCHED_OFF.items():
        change = measure(sets, {name: value}) - whole
        means = (f"{mean:+.2f}" for mean in change.loc[list(arena)].mean()[:2])
        worst = (f"{harm.max():.2f} on {harm.idxmax()}" for _, harm in (change * [-1, 1, 1]).items())
        print("| " + " | ".join([f"`{name}`", *means, *worst]) + " |", flush=True)


if __name__ == "__main__":
    options = arguments().parse_args()
    with threadpool_limits(options.threads), warnings.catch_warnings(action="ignore"):
        run(options.data_dir)
