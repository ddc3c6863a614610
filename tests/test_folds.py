import numpy as np
import pytest

from latefusion.folds import draw_folds, fold_splits


@pytest.mark.parametrize("seed", range(25))
def test_groups_stay_whole_and_no_fold_is_empty(seed):
    rng = np.random.default_rng(seed)
    n, n_folds = rng.integers(2, 80), rng.integers(2, 7)
    groups, labels = rng.integers(rng.integers(1, 30), size=n), rng.integers(rng.integers(1, 40), size=n)
    folds = draw_folds(labels, n_folds, rng, groups.astype(str))
    assert set(folds) == set(range(min(n_folds, len(set(groups)))))
    for train, held_out in fold_splits(folds):
        assert not set(groups[train]) & set(groups[held_out])
        assert len(train) + len(held_out) == n


def test_groups_of_each_class_are_spread_evenly_and_by_the_seed():
    groups = np.arange(30).repeat(4)
    folds = [draw_folds(groups % 3, 5, np.random.default_rng(seed), groups) for seed in (0, 0, 1)]
    assert set(np.bincount(3 * folds[0] + groups % 3)) == {8}
    assert folds[0].tolist() == folds[1].tolist() != folds[2].tolist()
