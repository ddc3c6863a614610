import numpy as np
import pytest
from scipy import stats

from latefusion.evaluation.repeated_splits import Marks, sign_flip_p_value

ITEMS = np.arange(200)
FIRST, SECOND = ITEMS >= 8, (ITEMS < 8) | (ITEMS >= 30)  # 22 items for the first, 8 for the second


def test_one_split_gives_wilsons_interval_and_mcnemars_test():
    marks = Marks([ITEMS], [FIRST])
    low, high = stats.binomtest(192, 200).proportion_ci(method="wilson")
    assert [marks.summary()[key] for key in ("accuracy", "low", "high")] == pytest.approx(
        [96, 100 * low, 100 * high]
    )
    expected = {"difference": 7, "p_value": 2 * stats.binom.cdf(8, 30, 0.5)}
    found = marks.against(Marks([ITEMS], [SECOND]))
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    wald = stats.norm.interval(0.95, 7, 100 * stats.sem(FIRST.astype(int) - SECOND))
    assert (found["difference_low"], found["difference_high"]) == pytest.approx(wald, abs=0.2)


@pytest.mark.parametrize("seed", range(5))
def test_the_sign_flip_test_equals_trying_every_flip(seed):
    gains = np.random.default_rng(seed).integers(-2, 4, 11)
    expected = stats.permutation_test([gains], np.sum, permutation_type="samples").pvalue
    assert sign_flip_p_value(gains) == pytest.approx(expected)


def test_meeting_the_same_items_again_adds_no_evidence():
    once, thrice = (
        Marks([ITEMS] * count, [FIRST] * count).against(Marks([ITEMS] * count, [SECOND] * count))
        for count in (1, 3)
    )
    assert once == pytest.approx(thrice)
