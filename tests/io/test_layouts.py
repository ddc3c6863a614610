"""Each layout is recognised, or the message names the flag that settles it."""

import numpy as np
import pandas as pd
import pytest
from prediction_files import Reading, readings, refusal, write

AGREED = [["cat", "dog"], ["dog", "dog"], ["cat", "cat"]]


@pytest.mark.parametrize(
    "files",
    [
        {"wide": "id,a,b / p,cat,dog / q,dog,dog / r,cat,cat"},
        {"wide": "photo,a,b / p,cat,dog / q,dog,dog / r,cat,cat"},
        {"wide": "ImageId,a,a_conf,b,b_conf / p,cat,.5,dog,.6 / q,dog,.7,dog,.9 / r,cat,1,cat,.8"},
        {"a": "id,label / p,cat / q,dog / r,cat", "b": "Prediction,File / cat,r / dog,q / dog,p"},
        {"a": "id label / p cat / q dog / r cat", "b": "p,dog / q,dog / r,cat"},
        {"a": "id,label,confidence / p,cat,.6 / q,dog,.7 / r,cat,1", "b": "id,y / p,dog / q,dog / r,cat"},
        {"a": "id,cat,dog / p,.6,.4 / q,.1,.9 / r,1,0", "b": "id,dog,cat / r,-1,2 / q,.5,-.5 / p,3,1"},
        {
            "a": "id,cat,dog / p,1.0,0.0 / q,0.0,1.0 / r,1.0,0.0",
            "b": "id,P(dog),P(cat) / p,1,0 / q,.7,.3 / r,0,1",
        },
        {
            "a": "id,pred,size / p,cat,31 / q,dog,45 / r,cat,31",
            "b": "id,text,label / p,hi,dog / q,ho,dog / r,,cat",
        },
        {"a": "ID,CAT,DOG / p,.6,.4 / q,.1,.9 / r,1,0", "b": "id,dog,cat / r,.2,.8 / q,.7,.3 / p,.9,.1"},
        {"long": "item,model,label / p,b,dog / p,a,cat / q,a,dog / r,b,cat / q,b,dog / r,a,cat"},
        {"long": "worker,task,label / a,p,cat / a,q,dog / a,r,cat / b,p,dog / b,q,dog / b,r,cat"},
        {
            "a": "id,model,label / p,a,cat / q,a,dog / r,a,cat",
            "b": "id,model,prob_cat,prob_dog / p,b,.1,.9 / q,b,.2,.8 / r,b,.7,.3",
        },
    ],
)
def test_every_layout_gives_the_same_votes(tmp_path, files):
    read = Reading(write(tmp_path, **files))
    assert (read.ids, read.models, read.votes) == (["p", "q", "r"], ["a", "b"], AGREED)


@pytest.mark.parametrize(
    "files",
    [
        {"wide": "a,b / cat,dog / dog,dog / cat,cat"},
        {"wide": "cat,dog / dog,dog / cat,cat / ,"},
        {"a": "cat / dog / cat", "b": "label / dog / dog / cat"},
        {"a": "cat,dog / .6,.4 / .1,.9 / .8,.2", "b": "dog,cat / .6,.4 / .9,.1 / .3,.7"},
    ],
)
def test_files_without_ids_are_matched_by_order(tmp_path, files):
    read = Reading(write(tmp_path, **files))
    assert (read.ids, read.votes) == (None, AGREED)


def test_a_blank_row_keeps_its_place_where_there_are_no_ids(tmp_path):
    read = Reading(write(tmp_path, wide="a,b,c / x,y,x / ,, / y,y,x"))
    assert read.votes == [["x", "y", "x"], [None] * 3, ["y", "y", "x"]]


def test_labels_with_spaces_are_one_column(tmp_path):
    read = Reading(write(tmp_path, a="class 1 / class 2 / class 1", b="class 2 / class 2 / class 1"))
    assert read.classes == ["class 1", "class 2"]


def test_liblinear_output_with_and_without_probabilities(tmp_path):
    paths = write(
        tmp_path,
        a="labels 3 1 2 / 3 0.7 0.2 0.1 / 2 0.1 1e-05 0.89999 / 1 0.2 0.5 0.3",
        b="labels 1 2 3 / 1 0.6 0.2 0.2 / 2 0.1 0.8 0.1 / 1 0.5 0.3 0.2",
        c="3 / 2 / 2",
    )
    read = Reading(paths)
    assert read.votes == [["3", "1", "3"], ["2", "2", "2"], ["1", "1", "2"]]
    assert read.scores[0].tolist() == [[0.2, 0.1, 0.7], [0.6, 0.2, 0.2], [0, 0, 1]]
    assert read.warnings == ""


def test_what_numpy_savetxt_and_pandas_write_without_names(tmp_path):
    scores = np.array([[0.2, 0.5, 0.3], [0.7, 0.1, 0.2]])
    np.savetxt(tmp_path / "a.txt", scores)
    np.savetxt(tmp_path / "b.txt", scores.argmax(axis=1))
    pd.DataFrame(scores).to_csv(tmp_path / "c.csv", index=False)
    read = Reading(sorted(tmp_path.iterdir()))
    assert read.votes == [["1"] * 3, ["0"] * 3]
    assert Reading(sorted(tmp_path.iterdir()), classes=("x", "y", "z")).votes == [["y"] * 3, ["x"] * 3]


@pytest.mark.parametrize(
    ("table", "asked", "options", "votes"),
    [
        ("id,a,b / p,-2.5,.4 / q,.9,-3.5", "--layout binary", {"layout": "binary"}, [["0", "1"], ["1", "0"]]),
        ("id,a,b / p,-.2,.4 / q,.9,-.3", "--layout scores", {"layout": "scores"}, [["b"], ["a"]]),
        ("id,a,b / p,.5,.5 / q,1.5,.5", "--layout labels", {"layout": "labels"}, [[".5"] * 2, ["1.5", ".5"]]),
        ("0,1,2 / 1,1,0 / 1,1,1", "--header", {"header": True}, [["1", "1", "0"], ["1", "1", "1"]]),
        ("1,2 / 2,1 / 3,3", "--id-column 1", {"id_column": "1"}, [["2"], ["1"], ["3"]]),
        ("1,2 / 2,1 / 3,3", "--no-id", {"no_id": True}, [["1", "2"], ["2", "1"], ["3", "3"]]),
        ("id,who,said / p,a,x / p,b,y", "--layout long", {"layout": "long"}, [["x", "y"]]),
        ("id,score / p,1 / q,5", "--layout labels", {"layout": "labels"}, [["1"], ["5"]]),
        ("id,label,prob / p,0,.7 / q,1,.2", "--ignore", {"ignore": ("label",)}, [["1"], ["0"]]),
        ("id,a,b / p,Cat,cat / q,dog,dog", "--case ignore", {"case": "ignore"}, [["cat"] * 2, ["dog"] * 2]),
        ("id,a,b / p,A,a / q,b,b", "--case keep", {"case": "keep"}, [["A", "a"], ["b", "b"]]),
    ],
)
def test_an_ambiguity_names_the_flag_that_settles_it(tmp_path, table, asked, options, votes):
    paths = write(tmp_path, table=table)
    said = refusal(paths)
    assert "table.csv" in said
    assert asked in said
    assert Reading(paths, **options).votes == votes


@pytest.mark.parametrize("name", ["truth", "y_true", "Ground Truth", "gold", "label", "target", "trueLabel"])
def test_a_column_like_the_truth_is_left_out_aloud(tmp_path, name):
    paths = write(tmp_path, table=f"id,{name},a,b / p,x,x,y / q,y,y,y")
    read = Reading(paths)
    assert read.models == ["a", "b"]
    assert (f"left out {name!r}" in read.said, read.warnings) == (True, "")
    assert Reading(paths, keep=(name,)).models == [name, "a", "b"]


@pytest.mark.parametrize(
    "files",
    [
        {"a": "id,label / p,x / q,x", "b": "id,label / p,y / q,x", "truth": "id,label / p,y / q,y"},
        {"a": "id,label / p,x / q,x", "b": "id,label / p,y / q,x", "key": "id,actual / p,y / q,y"},
        {"a": "id,label,pred / p,y,x / q,y,x", "b": "id,y_true,y_pred / p,y,y / q,y,x"},
        {"a": "id,label,x,y / p,y,.9,.1 / q,y,.8,.2", "b": "id,label / p,y / q,x"},
        {"a": "id,label,model / p,y,x / q,x,x", "b": "id,label / p,y / q,x"},
        {"long": "item,model,label / p,a,x / q,a,x / p,b,y / q,b,x / p,gold,y / q,gold,y"},
    ],
)
def test_the_truth_is_not_fused_wherever_it_hides(tmp_path, files):
    read = Reading(write(tmp_path, **files))
    assert (read.models, read.votes) == (["a", "b"], [["x", "y"], ["x", "x"]])
    assert "left out" in read.said or "leaving out" in read.said


def test_a_predicted_label_beside_scores_is_not_a_model(tmp_path):
    table = "id,pred,prob_cat,prob_dog,confidence / p,cat,.6,.4,.6 / q,dog,.1,.9,.9"
    read = Reading(write(tmp_path, a=table, b=table))
    assert (read.classes, read.scores[:, 0].tolist()) == (["cat", "dog"], [[0.6, 0.4], [0.1, 0.9]])
    assert "truth" not in read.warnings


@pytest.mark.parametrize("names", ["image,text,audio", "p1,p2,p3", "model,annotator,judge"])
@pytest.mark.parametrize("labels", ["xy", "12"])
def test_models_may_have_the_names_of_other_things(tmp_path, names, labels):
    rows = "1,x,x,y / 2,y,y,y / 3,x,y,x / 4,x,x,x".translate(str.maketrans("xy", labels))
    read = Reading(write(tmp_path, table=f"id,{names} / {rows}"))
    assert (read.models, read.warnings) == (names.split(","), "")


def test_score_columns_may_have_the_names_of_other_things(tmp_path):
    table = "id,key,gold,date,class / p,.1,.2,.3,.4 / q,.7,.1,.1,.1"
    assert Reading(write(tmp_path, a=table, b=table)).classes == ["class", "date", "gold", "key"]


def test_a_model_that_votes_again_counts_once_for_its_most_frequent_label(tmp_path):
    read = Reading(write(tmp_path, long="item,model,label / p,a,x / p,a,x / p,b,x / p,b,y /  / p,a,y"))
    assert read.votes == [["x", "y"]]
    assert "In 2 cases, a model voted on an item more than once" in read.warnings


def test_a_long_table_can_carry_its_truth(tmp_path):
    (path,) = write(tmp_path, long="item,model,label,gold / p,a,x,y / p,b,y,y / q,a,y,x")
    read = Reading([path], truth=path)
    assert (read.votes, read.truth.codes.tolist()) == ([["x", "y"], ["y", None]], [1, 0])


@pytest.mark.parametrize("heading", ["index", "name", "species"])
def test_the_confidence_in_a_class_is_not_taken_for_a_binary_score(tmp_path, heading):
    classes = "3737" if heading == "index" else "uvuv"
    table = " / ".join(
        [f"file,{heading},prob", *(f"f{at}.jpg,{k},.{at + 5}" for at, k in enumerate(classes))]
    )
    assert readings(write(tmp_path, a=table, b=table))[0].votes == [[k, k] for k in classes]


def test_a_title_above_bare_labels_does_not_shift_them(tmp_path):
    assert Reading(write(tmp_path, a='Spring round / "" / 2 / 0 / 2')).votes == [["2"], ["0"], ["2"]]


def test_a_misspelt_column_gets_the_nearest_name(tmp_path):
    paths = write(tmp_path, table="photo,resnet,vit / p,x,y / q,y,y")
    assert "Did you mean 'resnet'" in refusal(paths, ignore=("resnt",))
    assert "Did you mean 'photo'" in refusal(paths, id_column="foto")
