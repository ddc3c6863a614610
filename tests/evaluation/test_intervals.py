import numpy as np
import pytest
from scipy import stats

from latefusion.evaluation.intervals import accuracy_interval
from latefusion.evaluation.repeated_splits import Marks


@pytest.mark.parametrize(("correct", "total"), [(0, 10), (1, 1), (81, 263), (9645, 10000), (10, 10)])
def test_the_interval_is_scipys_wilson_interval(correct, total):
    expected = stats.binomtest(correct, total).proportion_ci(method="wilson")
    assert accuracy_interval(correct, total) == pytest.approx(tuple(expected))


def test_no_items_rule_nothing_out():
    assert accuracy_interval(0, 0) == (0, 1)


@pytest.mark.parametrize(("wins", "losses"), [(1, 0), (5, 0), (7, 7), (30, 52)])
def test_the_paired_test_counts_only_disagreements(wins, losses):
    first = np.repeat([True, False, True, False], [wins, losses, 40, 9])
    second = np.repeat([False, True, True, False], [wins, losses, 40, 9])
    first, second = (Marks([np.arange(len(right))], [right]) for right in (first, second))
    assert first.against(second)["p_value"] == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)
    assert first.against(first)["p_value"] == 1
