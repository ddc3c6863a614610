import numpy as np
import pytest
from scipy import stats

from latefusion.evaluation.few_labels import DoubtGroups

N = 2000
CONFIDENCE = np.random.default_rng(0).beta(4, 1, N)
RIGHT = np.random.default_rng(1).random(N) < CONFIDENCE**2  # so the confidence is far too high
ALL, NONE = np.ones(N, bool), np.zeros(N, bool)


def marked(items):
    return np.isin(np.arange(N), items)


def picks(how, seed):
    if how == "next":
        return marked(DoubtGroups(CONFIDENCE, ALL, seed).pick(50, NONE))
    return marked(np.random.default_rng(seed).choice(N, 50, replace=False))


@pytest.mark.parametrize("how", ["random", "next"])
def test_the_estimate_is_unbiased_and_its_interval_covers(how):
    groups, draws = DoubtGroups(CONFIDENCE, ALL), [picks(how, seed) for seed in range(300)]
    estimate, low, high = np.array([groups.accuracy(RIGHT[labelled], labelled) for labelled in draws]).T
    assert estimate.mean() == pytest.approx(RIGHT.mean(), abs=0.01)
    assert 0.93 <= ((low <= RIGHT.mean()) & (RIGHT.mean() <= high)).mean() <= 0.99
    plain_count = np.mean([RIGHT[labelled].mean() for labelled in draws])
    assert (plain_count < RIGHT.mean() - 0.05) == (how == "next")
    assert all(groups.fair_within_groups(labelled) for labelled in draws[:30])


def test_equally_sure_items_give_wilsons_interval():
    labelled = np.arange(100_000) < 50
    found = DoubtGroups(np.ones(100_000), np.ones(100_000, bool)).accuracy(np.arange(50) < 41, labelled)
    assert found == pytest.approx((0.82, *stats.binomtest(41, 50).proportion_ci(method="wilson")), abs=1e-4)


def test_picks_favour_doubt_and_skip_items_without_votes_or_with_labels():
    voted, labelled = np.arange(N) % 2 == 0, np.arange(N) % 3 == 0
    groups = DoubtGroups(CONFIDENCE, voted)
    items = groups.pick(100, labelled)
    assert len(set(items)) == 100 and voted[items].all() and not labelled[items].any()
    assert 35 < groups.doubtful[items].sum() < 62
    assert groups.doubtful.sum() == N / 8


def test_picks_that_are_not_random_are_noticed():
    groups = DoubtGroups(CONFIDENCE, ALL)
    assert groups.is_plain_sample(picks("random", 0)) and groups.is_plain_sample(ALL)
    assert not groups.is_plain_sample(marked(groups.pick(50, NONE)))
    for extreme in (np.argsort(CONFIDENCE)[:50], np.argsort(CONFIDENCE)[-50:]):
        assert not groups.fair_within_groups(marked(extreme)) and not groups.is_plain_sample(marked(extreme))
