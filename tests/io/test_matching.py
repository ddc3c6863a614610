"""Rows are matched by id, and scores by class."""

import numpy as np
import pytest
from prediction_files import Reading, refusal, write, write_scores
from scipy.special import expit

from latefusion.io import messages

TWO = "id,label / p,cat / q,dog"


@pytest.mark.parametrize("seed", range(5))
def test_shuffled_rows_and_columns_are_put_back(tmp_path, seed):
    rng = np.random.default_rng(seed)
    scores, classes = rng.standard_normal((30, 3, 4)), np.array(["a", "b", "c", "d"])
    ids = np.array([f"{item:03d}" for item in range(30)])
    paths = []
    for model in range(3):
        rows, columns = rng.permutation(30)[: 30 - 2 * model], rng.permutation(4)
        own = scores[rows][:, [model]][..., columns]
        paths += write_scores(tmp_path, own, classes[columns], ids[rows].tolist(), f"m{model}")
        scores[np.setdiff1d(np.arange(30), rows), model] = np.nan
    read = Reading(paths[::-1])
    np.testing.assert_array_equal(read.scores[np.argsort(read.ids), ::-1], scores)
    assert "m2.csv lacks 4;" in read.warnings
    assert "m1.csv lacks 2. Those count as missing votes" in read.warnings


def test_labels_stay_as_typed(tmp_path):
    labels = ["NA", "1.0", "True", "007", "7", "1.10", "1.1", "1e3", "-1"]
    rows = " / ".join(f"{at},{label},{label}" for at, label in enumerate(labels))
    paths = write(tmp_path, table=f"id,a,b / {rows}")
    read = Reading(paths, layout="labels", keep=("NA", "-1"))
    assert [first for first, _ in read.votes] == labels
    assert Reading(paths, layout="labels", missing=("NA", "-1")).votes[0] == [None, None]


def test_whole_numbers_that_pandas_wrote_as_floats_match(tmp_path):
    paths = write(tmp_path, a="id,label / 1.0,1.0 / 2.0, / 3.0,10.0", b="id,label / 3,10 / 2,2 / 1,1")
    read = Reading(paths)
    assert read.votes == [["1", "1"], [None, "2"], ["10", "10"]]
    assert read.classes == Reading(paths[::-1]).classes == ["1", "2", "10"]
    assert read.warnings == ""


def test_accents_match_however_they_are_stored(tmp_path):
    read = Reading(write(tmp_path, a="id,label / é,café / q,x", b="id,label / q,x / e\u0301,cafe\u0301"))
    assert (read.ids, read.votes) == (["é", "q"], [["café", "café"], ["x", "x"]])


def test_a_class_that_a_model_lacks_never_gets_its_vote(tmp_path):
    read = Reading(write(tmp_path, a="id,x,y,z / p,.2,.3,.5", b="id,z,y / p,.4,.6", c="id,y,z / p,-3.5,-1.5"))
    assert read.scores[0].tolist() == [[0.2, 0.3, 0.5], [0, 0.6, 0.4], [-3.5, -3.5, -1.5]]
    assert "b.csv has no scores for 'x'" in read.warnings


def test_one_score_is_the_positive_class(tmp_path):
    read = Reading(write(tmp_path, a="id,score / p,.2 / q,.9", b="id,margin / p,-2.5 / q,1"))
    assert (read.batch.layout.kind, read.classes) == ("binary", ["0", "1"])
    np.testing.assert_allclose(read.batch.probabilities()[..., 1], [[0.2, expit(-2.5)], [0.9, expit(1)]])


@pytest.mark.parametrize(
    ("heading", "other", "options", "votes"),
    [
        ("prob_cat", TWO, {}, ["cat", "dog"]),
        ("prob_dog", TWO, {}, ["dog", "cat"]),
        ("prob", TWO, {"classes": ("dog", "cat")}, ["cat", "dog"]),
        ("prob", "id,label / p,True / q,False", {}, ["True", "False"]),
        ("prob", "id,label / p,+1 / q,-1", {}, ["+1", "-1"]),
        ("prob_0", "id,prob_1 / p,.1 / q,.8", {}, ["0", "1"]),
    ],
)
def test_one_score_takes_its_classes_from_the_other_files(tmp_path, heading, other, options, votes):
    read = Reading(write(tmp_path, a=f"id,{heading} / p,.9 / q,.2", b=other), **options)
    assert [first for first, _ in read.votes] == votes


@pytest.mark.parametrize(
    ("table", "parts"),
    [
        ("id,label / p,cat /  / q,dog / p,dog", ["line 5: duplicate id 'p'", "line 2", "Keep one row"]),
        ("id,label / 1,cat / 2,dog", ["shares no ids", "'1', '2'", "'p', 'q'", "--id-column"]),
        ("id,label / P,cat / q,dog", ["line 2: id 'P' differs only by case or leading zeros"]),
        ("id,cat,dog / p,.5,.4 / q,-inf,1", ["line 3, column 'cat': the score is infinite", "Clip"]),
        ("id,cat,dog / p,.5,.4 / ,, / q,.3,", ["line 4, column 'dog': this score is missing", "Fill it"]),
        ("id,cat,dog / p,.5,.4 / q,.3,#DIV/0!", ["line 3, column 'dog': this score is missing"]),
        ("id,cat,dog / p,.5,.4 / q,.3,####", ["line 3, column 'dog': '####' is not a plain number"]),
        ("id;cat;dog / p;.5;1,234 / q;.3;.1", ["line 2, column 'dog': '1,234' has a comma"]),
        ("id,label / p,0 / q,1", ["('0', '1') are none of those", "'cat', 'dog'", "--classes"]),
        ("id,fox,owl / p,.1,.9 / q,.2,.8", ["are none of those", "--classes"]),
        ("id,label / p,cat / q,Dog", ["line 3, column 'label': 'Dog' differs only by case", "--case"]),
        ("id,prob / p,.1 / q,.9", ["--classes NEGATIVE,POSITIVE"]),
        ("label / cat / dog / cat", ["has none", "Give both a column of ids"]),
    ],
)
def test_a_mismatch_names_the_file_the_place_and_the_cure(tmp_path, table, parts):
    said = refusal(write(tmp_path, a=TWO, b=table))
    assert [part for part in ["b.csv", *parts] if part not in said] == []


def test_unnamed_columns_are_never_guessed_to_start_at_one(tmp_path):
    paths = write(tmp_path, a=".1,.2,.7 / .8,.1,.1", b="3 / 1")
    assert "--classes" in refusal(paths)
    assert Reading(paths, classes=("1", "2", "3")).votes == [["3", "3"], ["1", "1"]]


def test_a_file_cannot_vote_twice(tmp_path):
    (path,) = write(tmp_path, a=TWO)
    (tmp_path / "link.csv").symlink_to(path)
    assert "given twice" in refusal([path, tmp_path / "link.csv"])


def test_folders_or_the_user_tell_equal_names_apart(tmp_path):
    paths = []
    for folder in ("run1", "run2"):
        (tmp_path / folder).mkdir()
        paths += write(tmp_path / folder, preds=TWO)
    assert Reading(paths).models == ["run1/preds", "run2/preds"]
    assert Reading([f"old={paths[0]}", f"new={paths[1]}"]).models == ["old", "new"]


def test_the_truth_is_matched_by_id(tmp_path):
    *paths, truth = write(tmp_path, a=TWO + " / r,cat", b=TWO, key="id,label / s,cat / q,owl / p,dog")
    read = Reading(paths, truth=truth)
    assert (read.truth.codes.tolist(), read.truth.n_unpredicted) == ([1, 2, -1], 1)
    assert "no model has the class 'owl'" in read.warnings


@pytest.mark.parametrize("limit", ["items", "columns", "classes", "votes (items x models)", "models"])
def test_a_limit_is_stated_when_it_is_passed(tmp_path, monkeypatch, limit):
    monkeypatch.setitem(messages.LIMITS, limit, 2)
    assert f"limit of 2 {limit}" in refusal(write(tmp_path, table="id,a,b,c / p,x,y,x / q,y,z,z / r,z,z,z"))
