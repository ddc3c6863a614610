import numpy as np
import pytest

from latefusion.errors import InputError
from latefusion.pipeline.classifiers.splits import make_split
from latefusion.pipeline.manifest import Manifest


def manifest(labels, parts=None):
    n = len(labels)
    classes = [f"class {index}" for index in range(max(labels) + 1)]
    ids = list(map(str, range(n)))
    return Manifest("own", "none", "", classes, ids, [""] * n, [[y] for y in labels], parts or ["pool"] * n)


def split(found, repeat=0, seed=0, n_folds=5):
    return make_split(found, repeat=repeat, train_share=0.5, n_folds=n_folds, seed=seed)


@pytest.mark.parametrize("seed", range(5))
def test_a_random_split_halves_each_class_and_spreads_it_over_the_folds(seed):
    labels = np.random.default_rng(seed).permutation(np.repeat([0, 1, 2], [20, 34, 80]))
    found = split(manifest(labels.tolist()), seed=seed)
    assert sorted([*found.train, *found.test]) == list(range(len(labels)))
    assert np.bincount(found.labels).tolist() == [10, 17, 40]
    assert (found.labels == labels[found.train]).all()
    for label in range(3):
        assert np.ptp(np.bincount(found.folds[found.labels == label], minlength=5)) <= 1


def test_splits_repeat_with_the_seed_and_differ_between_repeats():
    found = manifest([0, 1] * 30)
    assert (split(found).train == split(found).train).all()
    assert (split(found).train != split(found, repeat=1).train).any()


def test_an_official_split_is_kept_and_pretraining_items_are_on_neither_side():
    found = split(manifest([0, 1] * 10, ["train"] * 12 + ["test"] * 4 + ["pretrain"] * 4))
    assert found.train.tolist() == list(range(12))
    assert found.test.tolist() == list(range(12, 16))


def test_a_class_too_small_for_the_folds_is_named():
    with pytest.raises(InputError, match=r"'class 1' has 2 training items, too few for 5 folds.*svm.folds"):
        split(manifest([0] * 20 + [1] * 4))
