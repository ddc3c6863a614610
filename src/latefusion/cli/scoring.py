"""One method's answers on the labelled items, without ever showing it the label that it is scored on."""

import time
import warnings
from dataclasses import dataclass, replace

import numpy as np

from latefusion.arrays import Bools, Ints
from latefusion.cli.deadline import check_pace, time_limit
from latefusion.cli.methods import fit_supervised
from latefusion.errors import FusionWarning, InputError
from latefusion.evaluation.folds import stratified_folds
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.io.messages import warn
from latefusion.methods.table import Method

FOLDS = 5


@dataclass(frozen=True)
class Outcome:
    name: str
    right: Bools  # for each labelled item
    seconds: float | None
    cross_validated: bool = False


def score_method(method: Method, batch: Predictions, truth: Ints, seconds: float) -> Outcome:
    """Raises `InputError` if the method refuses, and `TooSlow` if it needs over `seconds`."""
    numbered = replace(batch, layout=replace(batch.layout, classes=np.arange(batch.n_classes)))
    method.build()  # its imports are not timed

    def trial(size: int) -> None:
        items = np.linspace(0, len(batch) - 1, size).astype(np.intp)
        _answers(method, numbered[items], truth[items])

    with warnings.catch_warnings(record=True) as caught, time_limit(seconds):
        check_pace(trial, len(batch), seconds)
        caught.clear()
        start = time.perf_counter()
        answers = _answers(method, numbered, truth)
        taken = time.perf_counter() - start
    for warning in caught:
        if not (warning.category is FusionWarning and "no vote at all" in str(warning.message)):
            warn(f"{method.name}: {warning.message}")
    return Outcome(method.name, answers == truth[truth != NO_VOTE], taken, method.needs_truth)


def best_single_model(batch: Predictions, truth: Ints) -> Outcome:
    """A missing vote is a wrong answer."""
    labelled = truth != NO_VOTE
    hits = [np.count_nonzero((votes == truth) & labelled) for votes in batch.votes.T]
    best = int(np.argmax(hits))
    names = batch.layout.model_names or ()
    return Outcome(f"model:{names[best]}", (batch.votes[:, best] == truth)[labelled], None)


def _answers(method: Method, batch: Predictions, truth: Ints) -> Ints:
    labelled = np.flatnonzero(truth != NO_VOTE)
    if not method.needs_truth:
        return method.build().fit_predict(batch)[labelled]
    if len(labelled) < 2 * FOLDS:
        raise InputError(f"needs at least {2 * FOLDS} true labels to be cross-validated")
    folds = stratified_folds(truth[labelled], FOLDS, np.random.default_rng(0))
    answers = np.empty(len(labelled), np.intp)
    for fold in range(FOLDS):
        model = fit_supervised(method.build(), batch, truth, labelled[folds != fold])
        answers[folds == fold] = model.predict(batch[labelled[folds == fold]])
    return answers
