import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from simulate import noisy_labels, noisy_scores

from latefusion import Greedy, Mean


@pytest.mark.parametrize("seed", range(3))
def test_the_picks_are_those_of_the_literal_search(seed):
    scores, truth = noisy_scores(200, (0.5, 1, 1.2, 1.5), seed=seed)
    chances = softmax(scores, axis=2)

    def merit(picks):
        mean = chances[:, picks].mean(axis=1)
        return (mean.argmax(axis=1) == truth).sum(), -((mean - np.eye(4)[truth]) ** 2).sum().round(6)

    rounds = [[]]
    for _ in range(8):
        rounds.append(max(([*rounds[-1], model] for model in range(4)), key=merit))
    best = rounds[-1]
    assert_allclose(
        Greedy(n_rounds=8).fit(scores, truth).weights_, np.bincount(best, minlength=4) / len(best)
    )


def test_it_finds_the_expert_whom_the_mean_drowns():
    votes, truth = noisy_labels(1000, (0.95, 0.3, 0.3, 0.3, 0.3))
    assert Greedy().fit(votes[:200], truth[:200]).score(votes[200:], truth[200:]) > 0.93
    assert Mean().fit(votes).score(votes, truth) < 0.8


@pytest.mark.parametrize("seed", range(3))
def test_a_missing_vote_counts_as_even_odds_in_the_search(seed):
    scores, truth = noisy_scores(120, (0.5, 1, 1.2, 1.5), seed=seed)
    chances = softmax(scores, axis=2)
    absent = np.random.default_rng(seed).random((120, 4, 1)) < 0.4
    with_gaps, filled = np.where(absent, np.nan, chances), np.where(absent, 0.25 + 1e-13 * chances, chances)
    assert_allclose(*(Greedy().fit(own, truth).weights_ for own in (with_gaps, filled)))
