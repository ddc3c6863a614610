from dataclasses import replace

import numpy as np
import pytest

from latefusion.errors import InputError
from latefusion.pipeline.classifiers.splits import Split, make_split
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.store import write_arrays, write_record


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


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("one_class_a_group", [True, False])
def test_no_group_is_divided_by_a_split_or_a_fold(seed, one_class_a_group):
    rng = np.random.default_rng(seed)
    groups = rng.integers(0, 40, 400)
    labels = groups % 3 if one_class_a_group else rng.integers(0, 3, 400)
    found = split(replace(manifest(labels.tolist()), groups=list(map(str, groups))), seed=seed)
    assert sorted([*found.train, *found.test]) == list(range(400))
    assert not set(groups[found.train]) & set(groups[found.test])
    assert len(set(zip(groups[found.train], found.folds, strict=True))) == len(set(groups[found.train]))
    assert np.abs(np.bincount(found.labels) / np.bincount(labels) - 0.5).max() < 0.15
    assert len(set(found.test_groups)) == len(set(groups[found.test]))


def test_six_speakers_give_three_to_each_side_and_a_fold_to_each_of_training():
    speakers = replace(manifest([0, 1] * 30), groups=np.repeat(list("abcdef"), 10).tolist())
    splits = [split(speakers, repeat=repeat) for repeat in range(4)]
    assert all(np.bincount(found.folds).tolist() == [10, 10, 10] for found in splits)
    assert len({tuple(found.train) for found in splits}) > 1
    with pytest.raises(InputError, match=r"fewer than two groups.*one speaker.*groups is false"):
        split(replace(speakers, groups=["a"] * 30 + ["b"] * 30, grouped_by="speaker"))


def test_a_copy_of_an_official_test_item_is_not_trained_on():
    copies = replace(manifest([0, 1] * 10, ["train"] * 16 + ["test"] * 4), groups=[*map(str, range(19)), "1"])
    assert split(copies).train.tolist() == [0, *range(2, 16)]
    assert split(copies).test.tolist() == [16, 17, 18, 19]
    assert "(copies: 1); a copy of a test item is not trained on" in copies.how_split()


def test_a_split_and_a_manifest_that_a_release_stored_open(tmp_path):
    write_arrays(tmp_path / "old", "split", train=[0, 1], test=[2], labels=[0, 1], folds=[1, 0], n_classes=2)
    found = Split.read(tmp_path / "old")
    assert (found.folds.tolist(), found.n_classes, found.train_groups) == ([1, 0], 2, None)
    items = {"ids": ["a"], "paths": ["a.jpg"], "labels": [[0]], "parts": ["pool"], "classes": ["cat"]}
    write_record(tmp_path / "older", "manifest", name="own", media="image", root="/photos", **items)
    assert Manifest.read(tmp_path / "older").how_split() == "The items are split at random, class by class."
