"""One model's ordinary defect costs under a point against leaving the model out."""

import numpy as np
import pytest
from scipy.special import softmax
from simulate import noisy_labels, noisy_scores

from latefusion import Auto

pytestmark = pytest.mark.filterwarnings("error")

N_ITEMS = 1200


def without_class(scores, filler):
    return np.where(np.arange(scores.shape[1]) == 1, filler, scores)


def rescaled(chances):
    return chances / chances.sum(axis=1, keepdims=True)


def one_hot(chances):
    return np.eye(chances.shape[1])[chances.argmax(axis=1)]


def logs(chances, lowest):
    return np.log(chances, where=chances > 0, out=np.full_like(chances, lowest))


def near_constant(chances):
    return softmax(
        np.random.default_rng(0).normal(5 * np.eye(chances.shape[1])[0], 0.3, chances.shape), axis=1
    )


# From a model's probabilities to its spoiled scores.
SPOILINGS = {
    "a class at zero": lambda p: without_class(p, 0),
    "a lost column": lambda p: rescaled(without_class(p, 0)),
    "a logit filled with -10,000": lambda p: without_class(np.log(p), -1e4),
    "a logit filled with 0": lambda p: without_class(np.log(p) + 3, 0),
    "two decimals": lambda p: p.round(2),
    "one decimal": lambda p: p.round(1),
    "rounded and rescaled": lambda p: rescaled(p.round(2)),
    "whole per cents": lambda p: (100 * p).round(),
    "minus infinity clipped": lambda p: logs(p.round(2), -1e4),
    "probabilities clipped": lambda p: p.clip(0.01, 0.99),
    "logits clipped": lambda p: np.log(p).clip(-4, -0.2),
    "bare labels": one_hot,
    "bare labels as logits": lambda p: logs(one_hot(p), -1e4),
    "one class": lambda p: np.eye(p.shape[1])[np.zeros(len(p), int)],
    "one class, with noise": near_constant,
    "upside down": lambda p: -np.log(p),
}


def panel(seed):
    """Three to five models of 4 to 20 classes: as logits, as probabilities, or as flat margins."""
    rng = np.random.default_rng(seed)
    strengths = rng.uniform(1.5, 2.6, 3 + seed % 3)
    scores, truth = noisy_scores(N_ITEMS, strengths, (4, 20, 8)[seed % 3], seed, shared=rng.uniform(0, 0.5))
    logits = scores * strengths[:, None]
    return (logits, softmax(logits, axis=2), scores / 4)[seed % 3], softmax(logits[:, 0], axis=1), truth


def accuracy(given, truth):
    return 100 * (Auto().fit_predict(given) == truth).mean()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("spoiling", SPOILINGS)
def test_a_spoiled_model_is_harmless(spoiling, seed):
    given, chances, truth = panel(seed)
    left_out = accuracy(given[:, 1:], truth)
    given[:, 0] = SPOILINGS[spoiling](chances)
    assert accuracy(given, truth) > left_out - 1


@pytest.mark.parametrize("n_classes", [2, 10, 100])
@pytest.mark.parametrize("form", ["labels", "scores"])
def test_as_many_constant_models_as_good_ones_change_nothing(form, n_classes):
    scores, truth = noisy_scores(600, (2, 2.5, 3), n_classes)
    given = softmax(scores, axis=2) if form == "scores" else scores.argmax(axis=2)
    constant = np.zeros_like(given)
    constant[..., 0] = form == "scores"
    model = Auto().fit(spoiled := np.concatenate([given, constant], axis=1))
    assert 100 * (model.predict(spoiled) == truth).mean() > accuracy(given, truth) - 1
    assert model.weights_[3:].sum() < 0.01
    assert model.accuracies_[3:].max() < 1 / n_classes + 0.05


def test_a_constant_voter_with_gaps_is_not_taken_for_a_labelling_rule():
    votes, truth = noisy_labels(3000, (0.75, 0.75, 0.75), 2)
    constant = np.where(np.random.default_rng(1).random((3000, 2)) < 0.7, 0, np.nan)
    assert accuracy(np.c_[votes, constant], truth) > accuracy(votes, truth) - 1


def test_a_voter_that_never_gives_one_class_is_harmless():
    votes, truth = noisy_labels(2000, (0.9, 0.7, 0.7, 0.7), 5)
    votes[votes[:, 0] == 1, 0] = 2
    assert accuracy(votes, truth) > accuracy(votes[:, 1:], truth) - 1


@pytest.mark.parametrize("n_trees", [15, 100])
def test_the_exact_zeros_of_forests_and_neighbours_are_harmless(n_trees):
    given, chances, truth = panel(1)
    given[:, 0] = np.random.default_rng(0).multinomial(n_trees, chances) / n_trees
    assert accuracy(given, truth) > accuracy(given[:, 1:], truth)


def test_every_model_s_logarithms_clipped_give_their_probabilities_answer():
    chances, _, truth = panel(1)
    chances = rescaled((chances * (chances > 0.003)).reshape(-1, 20)).reshape(chances.shape)
    assert accuracy(logs(chances, -1e4), truth) > accuracy(chances, truth) - 0.3
