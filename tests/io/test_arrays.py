"""NumPy, Parquet and other binary files."""

import numpy as np
import pandas as pd
import pytest
from numpy.lib import format as npy
from prediction_files import Reading, offered, refusal
from scipy.special import softmax
from simulate import noisy_scores

SCORES, TRUTH = noisy_scores(n=20, strengths=(2, 2, 1))


def save(folder, **arrays):
    for stem, array in arrays.items():
        np.save(folder / stem, array)
    return [folder / f"{stem}.npy" for stem in arrays]


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, np.float16, lambda x: x.astype(">f4")])
def test_scores_in_one_file_or_one_for_each_model(tmp_path, form):
    scores = form(SCORES)
    np.testing.assert_array_equal(Reading(save(tmp_path, all=scores)).scores, scores)
    apart = save(tmp_path, **{name: scores[:, at] for at, name in enumerate("abc")})
    np.testing.assert_array_equal(Reading(apart).scores, scores)


@pytest.mark.parametrize(
    "labels", [[[-1, 1], [1, 1]], [[True, False], [True, True]], [["a", "é"], ["a", "a"]]]
)
def test_labels_of_any_type(tmp_path, labels):
    array = np.array(labels)
    expected = [list(map(str, row)) for row in labels]
    assert Reading(save(tmp_path, all=array)).votes == expected
    assert Reading(save(tmp_path, a=array[:, 0], b=array[:, 1])).votes == expected


def test_binary_scores(tmp_path):
    positive = np.array([[0.2, 0.4], [0.9, np.nan]])
    assert Reading(save(tmp_path, a=positive[:, 0], b=positive[:, 1])).votes == [["0", "0"], ["1", None]]
    assert Reading(save(tmp_path, all=positive)).votes == [["0", "0"], ["1", None]]
    assert "--layout binary" in refusal(save(tmp_path, all=positive - 0.3))


def test_more_models_than_items_may_be_the_models_first(tmp_path):
    paths = save(tmp_path, all=SCORES.swapaxes(0, 1))
    assert [one["layout"] for one in offered(paths)] == ["models-first", "scores"]
    np.testing.assert_array_equal(Reading(paths, layout="models-first").scores, SCORES)


@pytest.mark.parametrize("top", ["# Created by Octave 9.2.0\n", ""])
def test_octaves_text_format_is_refused(tmp_path, top):
    (path := tmp_path / "a.mat").write_text(f"{top}# name: labels\n# type: matrix\n# rows: 2\n 1 2\n 2 2\n")
    assert "save -v7" in refusal([path])


def test_an_npz_with_truth_models_and_missing_votes(tmp_path):
    path = tmp_path / "crowd.npz"
    np.savez(path, labels=[[0, -1], [1, 1], [-1, 0]], truth=[0, 1, -1], models=["u", "v"])
    read = Reading([path], truth=path)
    assert (read.models, read.votes) == (["u", "v"], [["0", None], ["1", "1"], [None, "0"]])
    assert (read.truth.codes.tolist(), read.warnings) == ([0, 1, -1], "")


def test_an_npz_can_name_its_items_and_classes(tmp_path):
    path, ids = tmp_path / "all.npz", [f"i{item}" for item in range(20)]
    np.savez(path, scores=SCORES, truth=TRUTH, ids=ids, classes=list("dcba"))
    read = Reading([path], truth=path)
    assert (read.ids, read.classes) == (ids, list("abcd"))
    np.testing.assert_array_equal(read.scores, SCORES[..., ::-1])
    np.testing.assert_array_equal(read.truth.codes, 3 - TRUTH)


def test_object_arrays_are_never_unpickled(tmp_path, monkeypatch):
    objects = np.array([["a", None]], object)
    np.savez(tmp_path / "both.npz", labels=[[0, 1]], models=objects[0])
    paths = [*save(tmp_path, objects=objects), tmp_path / "both.npz"]
    monkeypatch.setattr("pickle.load", None)
    for path in paths:
        assert "astype(str)" in refusal([path])


@pytest.mark.parametrize(
    ("value", "fault"), [(np.nan, "this score is missing"), (np.inf, "the score is infinite")]
)
def test_a_bad_score_is_located(tmp_path, value, fault):
    scores = SCORES.copy()
    scores[7, 2, 1] = value
    assert f"all.npy, index [7, 2, 1]: {fault}" in refusal(save(tmp_path, all=scores))


def test_a_huge_or_cut_array_is_refused_from_its_header(tmp_path):
    for shape, fault in (((10**10, 5), "limit of"), ((1000, 5), "cut short")):
        with (tmp_path / "big.npy").open("wb") as file:
            npy.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
        assert fault in refusal([tmp_path / "big.npy"])


def test_parquet_keeps_a_range_of_ids_and_typed_labels(tmp_path):
    table = pd.DataFrame({"a": [1.0, np.nan, 0.0], "b": pd.Categorical([1, 1, 0])})
    table.set_axis(pd.RangeIndex(5, 8, name="id")).to_parquet(tmp_path / "votes.parquet")
    read = Reading([tmp_path / "votes.parquet"])
    assert (read.ids, read.votes) == (["5", "6", "7"], [["1", "1"], [None, "1"], ["0", "0"]])


def test_labels_saved_beside_a_models_logits_are_not_fused_unasked(tmp_path):
    paths = [tmp_path / f"{name}.npz" for name in "abc"]
    for at, path in enumerate(paths):
        np.savez(path, logits=SCORES[:, at], labels=TRUTH)
    assert offered(paths) == [{"label_column": ["logits"]}, {"label_column": ["labels"]}]
    np.testing.assert_array_equal(Reading(paths, label_column="logits").scores, SCORES)
    read = Reading(paths, truth=paths[0], truth_column="labels")
    np.testing.assert_array_equal(read.scores, SCORES)
    np.testing.assert_array_equal(read.truth.codes, TRUTH)


def test_probabilities_side_by_side_are_not_binary_models(tmp_path):
    assert "side by side" in refusal(save(tmp_path, all=softmax(SCORES, axis=2).reshape(20, -1)))


def test_positions_in_numbered_classes_mean_the_same_for_every_model(tmp_path):
    np.savez(path := tmp_path / "stars.npz", labels=[[0, 1], [1, 1], [2, 2]], classes=[1, 2, 3])
    assert Reading([path]).votes == [["1", "2"], ["2", "2"], ["3", "3"]]


def test_labels_of_minus_one_and_one_alone_are_two_classes(tmp_path):
    np.savez(path := tmp_path / "signs.npz", labels=[[-1, -1, 1], [1, 1, -1]], truth=[-1, 1])
    read = Reading([path], truth=path)
    assert (read.votes, read.truth.codes.tolist()) == ([["-1", "-1", "1"], ["1", "1", "-1"]], [0, 1])
    assert Reading([path], missing="-1").votes[0] == [None, None, "1"]
