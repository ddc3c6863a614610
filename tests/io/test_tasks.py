"""Multi-label and ordinal files, crowds, and answers in the input's own columns."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from prediction_files import Reading, refusal, write

from latefusion import MajorityVote
from latefusion.errors import FusionWarning
from latefusion.io.output import multilabel_batches, probability_batches, write_table
from latefusion.io.reading import read_files

TAGS = {"a": "id,sun,date,text / p,.9,.8,hi / q,.1,.2,ho", "b": "id,date,sun / q,FALSE,0 / p,TRUE,0"}


def test_multilabel_tables(tmp_path):
    *paths, truth = write(tmp_path, **TAGS, key="id,sun,date / q,0, / p,1,1")
    read = Reading(paths, truth=truth, task="multilabel")
    assert read.classes == ["date", "sun"]
    assert read.scores.tolist() == [[[0.8, 0.9], [1, 0]], [[0.2, 0.1], [0, 0]]]
    assert read.batch.present.all() and read.batch.layout.is_probability.all()
    assert read.truth.codes.tolist() == [[1, 1], [-1, 0]]
    long = write(tmp_path, long="item,worker,sun,date / p,a,1,1 / p,b,0,1 / q,a,0,0 / q,b,0,0")
    assert Reading(long, task="multilabel").scores.tolist() == [[[1, 1], [1, 0]], [[0, 0], [0, 0]]]


@pytest.mark.parametrize(
    ("truth", "codes"),
    [
        ([[1, 0, -1], [0, 0, 1]], [[-1, 0, 1], [1, 0, 0]]),
        ([[1, -1, -1], [-1, -1, 1]], [[0, 0, 1], [1, 0, 0]]),
    ],
)
def test_multilabel_arrays(tmp_path, truth, codes):
    scores, path = np.random.default_rng(0).random((2, 4, 3)), tmp_path / "all.npz"
    np.savez(path, scores=scores, truth=truth, classes=list("cba"))
    read = Reading([path], truth=path, task="multilabel")
    assert (read.truth.codes.tolist(), read.warnings) == (codes, "")
    np.testing.assert_array_equal(read.scores, scores[..., ::-1])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"b": "id,tags / p,sun date / q,sun"}, "a column for each class"),
        ({"b": "id,sun,moon / p,1,0 / q,0,0"}, "has no scores for 'moon'"),
        ({"key": "id,sun,moon / p,1,0 / q,0,0"}, "needs a column for each of the classes 'date', 'sun'"),
        ({"b": "id,sun,date / p,1,? / q,0,0"}, "line 2, column 'date': this score is missing"),
        ({"key": "id,sun,date / p,1,0 / q,0,.5"}, "line 3: multi-label truth is 0 or 1"),
    ],
)
def test_multilabel_faults(tmp_path, files, message):
    *paths, truth = write(tmp_path, **(TAGS | {"key": TAGS["b"]} | files))
    assert message in refusal(paths, truth, task="multilabel")


@pytest.mark.parametrize(
    "files",
    [
        {"wide": "id;a_score;b_score / p;10;2,50 / q;2;9 / r;2.5;9.0"},
        {"a": "id,score / p,10 / q,2 / r,2.5", "b": "id,score,confidence / p,2.5,.7 / q,9,.6 / r,9,.9"},
        {"long": "item,judge,score / p,a,10 / p,b,2.5 / q,a,2 / q,b,9 / r,a,2.5 / r,b,9"},
    ],
)
def test_grades_are_ordered_by_value(tmp_path, files):
    *paths, truth = write(tmp_path, **files, key="id,grade / p,9.0 / q,3.25 / r,2")
    read = Reading(paths, truth=truth, task="ordinal")
    assert (read.classes, read.votes) == (["2", "2.5", "9", "10"], [["10", "2.5"], ["2", "9"], ["2.5", "9"]])
    assert (read.truth.codes.tolist(), read.truth.other_classes) == ([2, 4, 0], ("3.25",))


def test_grades_that_are_words_need_their_order(tmp_path):
    paths = write(tmp_path, a="id,a,b / p,low,high / q,mid,low")
    assert "line 2, column 'a': the grade 'low' is not a number" in refusal(paths, task="ordinal")
    assert Reading(paths, task="ordinal", classes=("low", "mid", "high")).batch.votes.tolist() == [
        [0, 2],
        [1, 0],
    ]


def test_true_labels_may_go_by_row_number(tmp_path):
    *paths, truth = write(tmp_path, wide="a,b / x,x / y,y / x,y", key="id,label / 2,y / 1, / 0,z")
    read = Reading(paths, truth=truth)
    assert (read.truth.codes.tolist(), read.truth.other_classes) == ([2, -1, 1], ("z",))
    assert Reading(paths, *write(tmp_path, key="id,label / 2, / 0,")).truth.n_labelled == 0
    assert "has none" in refusal(paths, *write(tmp_path, key="id,label / 1,x / 2,y"))


@pytest.mark.parametrize(
    ("table", "options", "written"),
    [
        ("ID,target / p,.2 / q,.9", {}, "ID,target / p,0.75 / q,0.125"),
        ("id,prob_no / p,.2 / q,.9", {"classes": ("no", "yes")}, "id,prob_no / p,0.25 / q,0.875"),
        (
            'img,"P(b, c)",P(a),loss / p,.2,.8,3.5 / q,.9,.1,2.5',
            {},
            'img,"P(b, c)",P(a) / p,0.75,0.25 / q,0.125,0.875',
        ),
        ("PassengerId,Survived / 7,0 / 9,1", {}, "PassengerId,0,1 / 7,0.25,0.75 / 9,0.875,0.125"),
        (".2,.8 / .9,.1", {}, "id,0,1 / 0,0.25,0.75 / 1,0.875,0.125"),
        ("u,v,p / a,1,.2 / a,2,.9", {"id_column": ("u", "v")}, "u,v,p / a,1,0.75 / a,2,0.125"),
    ],
)
def test_probabilities_are_written_in_the_inputs_columns(tmp_path, table, options, written):
    loaded = Reading(write(tmp_path, a=table, b=table), **options).loaded
    write_table(
        str(tmp_path / "out.csv"), probability_batches(loaded, np.array([[0.25, 0.75], [0.875, 0.125]]))
    )
    assert (tmp_path / "out.csv").read_text().splitlines() == written.split(" / ")


def test_a_multilabel_answer_has_the_inputs_columns(tmp_path):
    loaded = Reading(write(tmp_path, **TAGS), task="multilabel").loaded
    write_table(
        str(tmp_path / "out.csv"), multilabel_batches(loaded, np.array([[True, False], [False, False]]))
    )
    assert (tmp_path / "out.csv").read_text() == "id,sun,date\np,0,1\nq,0,0\n"


def test_a_crowd_costs_memory_only_for_its_votes(tmp_path):
    rng, item = np.random.default_rng(0), np.repeat(np.arange(10_000), 3)
    votes = {"item": item, "worker": rng.permutation(30_000) // 3, "label": item % 2_000}
    pd.DataFrame(votes).drop_duplicates(["item", "worker"]).to_csv(tmp_path / "a.csv", index=False)
    tracemalloc.start()
    try:
        batch = read_files([str(tmp_path / "a.csv")]).predictions
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert batch.unanimous().tolist() == (np.arange(10_000) % 2_000).tolist()
    assert peak < 20e6  # items x workers would take 200 MB


@pytest.mark.parametrize(
    "table",
    [
        "item,worker,label / r,new,y / r,b,y / r,a,x / s,new,x",
        "id,new,b,a,c,d / r,y,y,x,, / s,x,,,,",
    ],
)
def test_a_saved_model_takes_workers_that_it_never_saw(tmp_path, table):
    old, new = write(tmp_path, old="item,worker,label / p,a,x / p,b,x / q,a,y / q,c,y / q,d,x", new=table)
    model = MajorityVote().fit(read_files([str(old)]).predictions)
    with pytest.warns(FusionWarning) as caught:
        labels = model.predict(read_files([str(new)], fitted=model.layout_).predictions)
    assert labels.tolist() == ["y", "x"]
    (newcomers,) = [str(warning.message) for warning in caught if "never saw" in str(warning.message)]
    assert "the votes of 'new'" in newcomers


def test_multilabel_per_cents_are_asked_about(tmp_path):
    paths = write(tmp_path, a="id,sun,rain / p,90.5,2.5 / q,1,70", b="id,sun,rain / p,0.8,0.1 / q,0.1,0.6")
    assert "--score-type percent" in refusal(paths, task="multilabel")
    read = Reading(paths, task="multilabel", score_type="percent")
    np.testing.assert_allclose(read.scores[0], [[0.025, 0.905], [0.1, 0.8]])


@pytest.mark.parametrize("options", [{"task": "multilabel"}, {"layout": "binary"}], ids=["tags", "models"])
def test_a_number_for_no_vote_may_stand_beside_scores_that_do_not_depend_on_it(tmp_path, options):
    table, array = *write(tmp_path, a="id,one,two / p,-1,0.75 / q,0.25,0.5"), tmp_path / "a.npy"
    np.save(array, [[-1, 0.75], [0.25, 0.5]])
    for path in (table, array):
        read = Reading([path], missing=("-1",), **options)
        scores = read.batch.raw_scores[:, 0] if "task" in options else read.batch.raw_scores[..., 1]
        np.testing.assert_array_equal(scores, [[np.nan, 0.75], [0.25, 0.5]])
        assert read.batch.layout.is_probability.all() and read.batch.present[0, -1]
