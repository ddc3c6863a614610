"""Tables as other tools export them are read right, or refused with a command that reads them right."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from command_line import EXAMPLES, run
from prediction_files import Reading, offered, readings, refusal, write
from simulate import noisy_labels

from latefusion.cli import main

CLASSES = np.array(["ash", "elm", "oak"])


def crowd(seed=0, n_items=40, n_workers=9, each=4):
    """A row for each vote, with what an export puts beside it."""
    rng = np.random.default_rng(seed)
    item = np.repeat(np.arange(n_items), each)
    worker = np.concatenate([rng.permutation(n_workers)[:each] for _ in range(n_items)])
    truth = rng.integers(3, size=n_items)[item]
    label = np.where(rng.random(len(item)) < 0.7, truth, rng.integers(3, size=len(item)))
    votes = pd.DataFrame({"item": item, "worker": worker, "code": label, "label": CLASSES[label]})
    return votes.assign(
        row=range(1, len(item) + 1),
        task=[f"t{number}" for number in item],
        who=[f"W{number}" for number in worker],
        truth=CLASSES[truth],
        text=[f"What tree, if any,\nis on photo {number}?" for number in item],
        seconds=rng.integers(3, 60, len(item)),
        sure=rng.random(len(item)).round(3),
        clock=[f"2024-03-01T10:{at // 60:02}:{at % 60:02}" for at in range(len(item))],
        status=np.where(rng.random(len(item)) < 0.9, "Approved", "Submitted"),
        rate=[f"{90 + number}%" for number in worker],
        why=[f"Looks like one, see leaf {at}." for at in range(len(item))],
        same="Name the tree",
        empty="",
    )


# Each export's columns, as heading:source. A * marks the item, model and label, in any order.
EXPORTS = {
    "crowd-kit": "task:task* worker:who* label:label*",
    "row numbers": "id:row task:task* worker:who* label:label*",
    "row numbers, all numbers": "id:row task:item* worker:worker* label:code*",
    "times": "item:item* worker:worker* label:code* took:seconds",
    "text as the item": "id:row text:text* annotator:who* label:label*",
    "MTurk": "HITId:task* HITTypeId:same Title:same AssignmentId:row WorkerId:who* AssignmentStatus:status "
    "SubmitTime:clock WorkTimeInSeconds:seconds LifetimeApprovalRate:rate Input.text:text Answer.tree:label* "
    "Approve:empty",
    "Toloka": "INPUT-image:task* OUTPUT-result:label* GOLDEN-result:truth HINT-text:empty "
    "ASSIGNMENT-assignment_id:row ASSIGNMENT-worker_id:who* ASSIGNMENT-status:status",
    "Label Studio": "annotation_id:row annotator:worker* created_at:clock id:item* lead_time:sure "
    "sentiment:label* text:text updated_at:clock",
    "Appen": (
        "_unit_id:item* _created_at:clock _id:row _trust:sure _worker_id:worker* species:label* body:text"
    ),
    "judge's log": "question_id:task* judge:who* reasoning:why verdict:label* confidence:sure tokens:seconds",
    "judge's log with its truth": "id:task* judge:who* label:truth prediction:label*",
    "judge's log with the text": "id:task* response:text judge:who* label:truth verdict:label*",
    "no familiar name": "wer:who* was:label* bild:task*",
    "no familiar name, all numbers": "n:row who:worker* doc:item* said:code*",
}


@pytest.mark.parametrize(("seed", "form"), [(0, "csv"), (1, "jsonl")])
@pytest.mark.parametrize("export", EXPORTS)
def test_a_long_export_is_read_or_the_suggested_flags_read_it(tmp_path, export, seed, form):
    votes = crowd(seed).sort_values("worker" if seed else "item")
    sources = dict(pair.split(":") for pair in EXPORTS[export].split())
    table = pd.DataFrame({name: votes[source.rstrip("*")] for name, source in sources.items()})
    path = tmp_path / f"export.{form}"
    table.to_csv(path, index=False) if form == "csv" else table.to_json(path, orient="records", lines=True)
    marked = {source[:-1] for source in sources.values() if source.endswith("*")}
    (item,), (model,), (label,) = (
        marked & set(own) for own in (("task", "item", "text"), ("who", "worker"), ("label", "code"))
    )
    cast = set(votes[[item, model, label]].astype(str).itertuples(index=False, name=None))
    assert cast in [read.cast for read in readings([path])]


@pytest.mark.parametrize("export", ["crowd-kit", "row numbers", "times", "judge's log with its truth"])
def test_familiar_names_need_no_flags(tmp_path, export):
    sources = dict(pair.split(":") for pair in EXPORTS[export].replace("*", "").split())
    crowd()[list(sources.values())].set_axis(list(sources), axis=1).to_csv(tmp_path / "a.csv", index=False)
    assert Reading([tmp_path / "a.csv"]).loaded.summary.startswith("40 items (labels of 9 models, 3")


def test_the_printed_command_works_as_it_stands(tmp_path):
    path = tmp_path / "my votes.csv"
    crowd()[["who", "label", "task"]].set_axis(["wer's", "$was", "das bild"], axis=1).to_csv(
        path, index=False
    )
    refused = CliRunner().invoke(main, ["fuse", str(path), "-m", "vote"])
    command = shlex.split(refused.stderr.splitlines()[1])
    assert (refused.exit_code, command[:5]) == (2, ["latefusion", "fuse", str(path), "-m", "vote"])
    assert CliRunner().invoke(main, command[1:]).stdout.splitlines()[1].startswith("t0,")


def test_named_columns_leave_the_others_alone_and_are_described(tmp_path):
    path = tmp_path / "all.csv"
    crowd().to_csv(path)
    read = Reading([path], truth=path, id_column="text", model_column="rate", label_column="label")
    assert read.warnings == ""
    assert read.loaded.description == (
        f"Read 40 items (labels of 9 models, 3 classes) from {path} (items in 'text', models in 'rate', "
        f"labels in 'label'); 40 true labels from {path}"
    )
    assert CLASSES[read.truth.codes].tolist() == crowd()["truth"][::4].tolist()


def test_an_item_of_two_columns_is_not_taken_for_repeated_votes(tmp_path):
    votes, path = crowd(n_items=60, n_workers=4), tmp_path / "turns.csv"
    votes = votes.assign(question=votes["item"] // 2, turn=votes["item"] % 2 + 1)
    votes[["question", "turn", "worker", "label"]].to_csv(path, index=False)
    flags = offered([path])[0]
    assert flags["id_column"] == ["question", "turn"]
    assert Reading([path], **flags).ids[:3] == ["0|1", "0|2", "1|1"]


@pytest.mark.parametrize("heading", ["run", "sample"])
def test_repeated_runs_are_not_taken_for_items(tmp_path, heading):
    runs = [crowd(n_workers=4).assign(**{heading: run}) for run in range(3)]
    runs[2]["label"] = runs[2]["truth"]
    pd.concat(runs)[["task", "worker", heading, "label"]].to_csv(tmp_path / "runs.csv", index=False)
    read = readings([tmp_path / "runs.csv"])[-1]
    assert read.cast == set(
        runs[0][["task", "worker", "label"]].astype(str).itertuples(index=False, name=None)
    )


def test_a_long_table_of_scores(tmp_path):
    read = Reading(write(tmp_path, a="id,model,cat,dog / p,b,.1,.9 / p,a,.6,.4 / q,a,.3,.7"))
    np.testing.assert_array_equal(read.scores, [[[0.6, 0.4], [0.1, 0.9]], [[0.3, 0.7], [np.nan] * 2]])
    read = Reading(write(tmp_path, a="id,judge,score / p,b,.1 / p,a,.6 / q,a,.3 / q,b,.2"))
    assert (read.batch.layout.kind, read.votes) == ("binary", [["1", "0"], ["0", "0"]])
    assert "line 2: 'a' scores item 'p' again" in refusal(
        write(tmp_path, a="id,judge,score / p,a,.1 / p,b,.6 / p,a,.3 / q,b,.2")
    )


def test_a_worker_whose_labels_no_other_uses_is_named(tmp_path):
    votes = crowd(n_workers=4)
    votes["label"] = votes["label"].where(votes["who"] != "W2", votes["code"])
    votes[["task", "who", "label"]].to_csv(
        tmp_path / "a.csv", header=["task", "worker", "label"], index=False
    )
    assert "model 'W2': its classes" in refusal([tmp_path / "a.csv"])
    assert Reading([tmp_path / "a.csv"], ignore=("W2",)).classes == CLASSES.tolist()


def test_long_and_wide_files_are_joined_by_id(tmp_path):
    long = "item,worker,label / r,u,x / q,v,y / r,v,y"
    read = Reading(write(tmp_path, a="id,label / p,x / q,y", long=long))
    assert read.votes == [["x", None, None], ["y", None, "y"], [None, "x", "y"]]
    assert Reading(write(tmp_path, a="id,x,y / p,.9,.1 / q,.2,.8", long=long)).votes == read.votes


def test_ids_and_workers_that_differ_by_case(tmp_path):
    paths = write(tmp_path, a="item,worker,label / p,Ann,x / P,bob,x / q,ann,y / q,bob,y")
    assert "line 3: 'P' differs only by case from 'p'" in refusal(paths)
    assert Reading(paths, case="ignore").votes == [["x", "x"], ["y", "y"]]
    assert (Reading(paths, case="keep").ids, Reading(paths, case="keep").warnings) == (["p", "P", "q"], "")
    paths = write(tmp_path, a="item,worker,label / p,Ann,x / p,bob,x / q,ann,y / q,bob,y")
    assert "line 4, column 'worker': 'ann' differs only by case from 'Ann'" in refusal(paths)
    assert Reading(write(tmp_path, a="id,a,b / p,x,x / P,y,y")).ids == ["p", "P"]


def test_a_column_that_is_no_model_is_not_fused(tmp_path):
    wide = crowd(n_workers=4).pivot(index="task", columns="who", values="code").rename_axis("id")
    wide.assign(words=np.arange(40) % 12).to_csv(path := tmp_path / "wide.csv")
    assert offered([path]) == [{"ignore": ["words"]}, {"keep": ["words"]}]
    assert Reading([path], ignore="words").models == list(wide)
    assert Reading([path], label_column=("W0", "W3")).models == ["W0", "W3"]
    wide = crowd(n_items=300, n_workers=4).pivot(index="task", columns="who", values="code")
    wide.assign(batch=np.arange(300) % 3).to_csv(path)
    assert "left out 'batch'" in Reading([path]).said
    assert "batch" in Reading([path], keep="batch").models


def test_several_tags_in_a_cell_are_not_one_class_in_silence(tmp_path):
    tags = np.array(["ash", "elm", "ash|elm"])[noisy_labels(60, (0.8,) * 3, n_classes=3)[0]]
    pd.DataFrame(tags, columns=list("abc")).to_csv(path := tmp_path / "tags.csv", index_label="id")
    assert "pass --task multilabel" in refusal([path])
    assert Reading([path], classes=("ash", "elm", "ash|elm")).warnings == ""


def test_models_of_many_classes_are_not_items(tmp_path):
    rng = np.random.default_rng(0)
    labels = np.where(
        rng.random((150, 3)) < 0.6, rng.integers(500, size=(150, 1)), rng.integers(500, size=(150, 3))
    )
    pd.DataFrame(labels, columns=["a", "b", "image"]).assign(annotator=["u", "v", "w"] * 50).to_csv(
        tmp_path / "a.csv", index=False
    )
    assert labels.astype(str).tolist() in [read.votes for read in readings([tmp_path / "a.csv"])]


@pytest.mark.parametrize("label", ["x", '"x z"'])
def test_a_long_table_between_spaces(tmp_path, label):
    read = Reading(write(tmp_path, a=f"task worker label / p a {label} / p b {label} / q a y / q b y"))
    assert (read.ids, read.models, read.votes[1]) == (["p", "q"], ["a", "b"], ["y", "y"])


def test_a_column_that_all_files_share_is_no_model(tmp_path):
    paths = write(
        tmp_path, a="id,species,said / p,x,x / q,y,x / r,y,y", b="id,species,said / p,x,y / q,y,y / r,y,y"
    )
    assert offered(paths) == [{"label_column": ["species"]}, {"label_column": ["said"]}]
    assert Reading(paths, label_column="said").votes == [["x", "y"], ["x", "y"], ["y", "y"]]


def test_two_columns_that_name_an_item_together(tmp_path):
    paths = write(tmp_path, a="id,turn,a,b / p,1,x,x / p,2,y,y / q,1,y,x / q,2,x,x")
    assert readings(paths)[0].ids == ["p|1", "p|2", "q|1", "q|2"]


def test_trec_judgements(tmp_path):
    rows = [(f"q{at // 4}", f"d{at % 5}") for at in range(16)]
    files = {
        name: " / ".join(f"{query} 0 {doc} {at % grades}" for at, (query, doc) in enumerate(rows))
        for name, grades in (("a", 2), ("b", 3))
    }
    paths = write(tmp_path, **files)
    assert "--label-column 4" in refusal(paths)
    read = Reading(paths, id_column=("1", "3"), label_column="4")
    assert (read.ids[2], read.votes[2]) == ("q0|d2", ["0", "2"])


@pytest.mark.parametrize("name", ["+", "#", "🌳"])
def test_a_model_may_be_named_by_a_sign(tmp_path, name):
    assert Reading(write(tmp_path, a=f"id,a,{name} / p,x,y / q,y,x")).models == ["a", name]
    assert Reading(write(tmp_path, a=f"{name},id,a,b / 1,p,x,y / 2,q,y,x")).models == ["a", "b"]


@pytest.mark.parametrize(
    ("cell", "vote"),
    [
        ("[{'label': 'x', 'score': 0.9}]", "x"),
        ("[{'label': 'x', 'score': 0.2}, {'label': 'y', 'score': 0.8}]", "y"),
        ("[0.1, 0.9]", "1"),
        ("[1.e-01\n 9.e-01]", "1"),
        ("0.1 0.9", "1"),
        ("{'x': 0.25, 'y': 0.75}", "y"),
        ("tensor([0.6, 0.4], device='cuda:0')", "0"),
        ("[unsure]", "[unsure]"),
    ],
)
def test_what_is_packed_into_a_cell_is_unpacked(tmp_path, cell, vote):
    table = f'id,prediction / p,"{cell}" / q,"{cell}"'
    assert Reading(write(tmp_path, a=table, b=table)).votes == [[vote] * 2] * 2


def test_an_array_that_numpy_has_shortened_is_refused(tmp_path):
    table = "id,prob / p,[0.1 0.2 ... 0.1] / q,[0.3 0.2 ... 0.1]"
    assert "lists or records" in refusal(write(tmp_path, a=table, b=table))


@pytest.mark.parametrize(
    "table", ['id,x,y / p,"1,200",900 / q,30,"1,450"', "id;x;y / p;1.200;900 / q;30;1.450"]
)
def test_a_thousands_separator_is_not_a_decimal_mark(tmp_path, table):
    assert "line 2, column 'x'" in (said := refusal(write(tmp_path, a=table), layout="scores"))
    assert "thousands" in said


@pytest.mark.parametrize(("form", "column"), [("{} 0.{}", "1"), ("q Q0 d{1} {0}", "4"), ("{}:0.{}", None)])
def test_a_line_of_several_values_is_not_one_label(tmp_path, form, column):
    paths = write(tmp_path, a=" / ".join(form.format("xy"[at % 2], 11 + at) for at in range(12)))
    if column:
        assert Reading(paths, label_column=column).classes == ["x", "y"]
    else:
        assert "--layout labels" in refusal(paths)


def test_a_row_of_totals_is_no_item(tmp_path):
    read = Reading(write(tmp_path, a="id,target / p,.6 / q,.9 / r,.1 / Total,1.6"))
    assert (read.votes, read.batch.layout.is_probability.all()) == ([["1"], ["1"], ["0"]], True)
    assert "left out the row 'Total'" in read.said
    assert Reading(write(tmp_path, a="id,target / p,.6 / q,.9 / r,.1 / total,.3")).ids[-1] == "total"


def test_per_cents_and_rounding_errors_are_probabilities(tmp_path):
    read = Reading(write(tmp_path, a="id,prob / p,85% / q,7.5 %", b="id,prob / p,1.0000001 / q,.1"))
    np.testing.assert_allclose(read.batch.probabilities()[..., 1], [[0.85, 1], [0.075, 0.1]])


@pytest.mark.parametrize(
    ("table", "cure", "answer"),
    [
        (
            "1,-1,-1 / -1,0,-1 / -1,-1,1 / 0,-1,0 / -1,1,-1 / -1,-1,0",
            "--missing=-1",
            {"classes": ("-1", "0", "1")},
        ),
        ("5,0,0 / 0,4,1 / 1,0,4 / 3,1,1 / 0,5,0 / 1,1,3", "--layout scores", {"layout": "labels"}),
    ],
)
def test_a_doubtful_shape_is_asked_about(tmp_path, table, cure, answer):
    paths = write(tmp_path, a=f"a,b,c / {table}")
    assert cure in refusal(paths)
    assert Reading(paths, **answer).warnings == ""


def save_frames(folder, frames):
    paths = [folder / f"part{at}.csv" for at in range(len(frames))]
    for path, frame in zip(paths, frames, strict=True):
        frame.to_csv(path, index=False)
    return paths


@pytest.mark.parametrize("cut", [80, 82])
def test_batches_of_one_job_are_one_table_once_the_model_is_named(tmp_path, cut):
    votes = crowd()[["task", "who", "label"]].rename(columns={"who": "worker"})
    paths = save_frames(tmp_path, [votes[:cut], votes[cut:].sort_values("label")])
    assert {"model_column": "worker"} in offered(paths)
    read = Reading(paths, model_column="worker")
    assert (read.cast, read.warnings) == (set(votes.itertuples(index=False)), "")


def submissions(folder, ids, columns):
    """Three files of one model each. `columns` makes a model's own from its classes."""
    votes, truth = noisy_labels(len(ids), (0.9,) * 3, n_classes=3)
    return save_frames(folder, [ids.assign(**columns(own)) for own in votes.T]), votes, truth


def test_users_may_be_the_items(tmp_path):
    paths, votes, _ = submissions(
        tmp_path, pd.DataFrame({"user_id": range(100, 190)}), lambda own: {"tree": CLASSES[own]}
    )
    read = Reading(paths)
    assert (read.votes, read.ids[0], read.warnings) == (CLASSES[votes].tolist(), "100", "")


def test_ids_of_two_parts_in_each_models_file_are_not_taken_for_item_and_model(tmp_path):
    ids = pd.DataFrame({"store": np.arange(300) // 10 + 50, "day": np.arange(300) % 10 + 10})
    paths, votes, _ = submissions(tmp_path, ids, lambda own: {"tree": CLASSES[own]})
    assert readings(paths)[0].votes == CLASSES[votes].tolist()
    paths = submissions(tmp_path, ids.set_axis(["user_id", "item_id"], axis=1), lambda own: {"tree": own})[0]
    assert {"id_column": ["item_id", "user_id"]} in offered(paths)


def as_scores(stem):
    return lambda own: {stem + name: 0.1 + 0.7 * (own == at) for at, name in enumerate(CLASSES)}


@pytest.mark.parametrize(
    ("predicted", "true"),
    [
        (lambda own: {"Tree": own}, lambda own: {"Tree": own}),
        (as_scores(""), lambda own: {"species": CLASSES[own]}),
        (as_scores("Tree_"), lambda own: {"Tree": CLASSES[own]}),
        (as_scores(""), lambda own: {name: (own == at) * 1 for at, name in enumerate(CLASSES)}),
    ],
    ids=["the same heading", "the same classes", "heading and class", "a column for each class"],
)
def test_a_training_set_is_read_by_the_submissions_columns(tmp_path, predicted, true):
    ids = pd.DataFrame({"PlotId": range(100, 190)})
    paths, _, truth = submissions(tmp_path, ids, predicted)
    features = {"Name": [f"Plot {at}" for at in range(90)], "Soil": np.arange(90) % 3}
    ids.assign(**features, **true(truth))[::-1].to_csv(tmp_path / "train.csv", index=False)
    read = Reading(paths, truth=tmp_path / "train.csv")
    assert (read.truth.codes.tolist(), read.warnings) == (truth.tolist(), "")


@pytest.mark.parametrize(("no", "yes"), [("No", "Yes"), ("-1", "1")])
def test_true_labels_name_the_classes_of_a_single_score(tmp_path, no, yes):
    paths = write(tmp_path, a="id,target / p,0.9 / q,0.2", b="id,target / p,0.7 / q,0.1")
    read = Reading(paths, truth=write(tmp_path, key=f"id,target / p,{yes} / q,{no}")[0])
    assert (read.votes, read.truth.codes.tolist()) == ([[yes, yes], [no, no]], [1, 0])


def test_each_models_label_may_be_followed_by_its_confidence(tmp_path):
    votes, sure = CLASSES[noisy_labels(40, (0.8,) * 3, n_classes=3)[0]], np.linspace(0.5, 0.99, 40)
    columns = {}
    for name, own in zip("abc", votes.T, strict=True):
        columns |= {f"{name} says": own, f"{name} is sure": sure}
    assert votes.tolist() in [read.votes for read in readings(save_frames(tmp_path, [pd.DataFrame(columns)]))]


def test_the_manuals_command_names_the_columns_that_the_rules_find(monkeypatch):
    monkeypatch.chdir(EXAMPLES.parent)
    (command,) = re.findall(r"(?m)^latefusion (.*)", Path("docs/reading.md").read_text())
    assert run(*command.split()).stdout == run(*command.split()[:2]).stdout


def test_a_printed_command_answers_every_question_at_once(tmp_path):
    paths = write(tmp_path, a="id,a,b / p,Cat,cat / q,NA,dog / r,dog,dog")
    assert {"missing": ["NA"], "case": "ignore"} in offered(paths)
    assert [read.votes[1][0] for read in readings(paths)][:2] == [None, None]


def test_the_truth_brings_its_groups_and_other_columns(tmp_path):
    key = "id,Split,patient,label / r,test,7,y / q,train,,x / p,train,7,x"
    *paths, truth = write(tmp_path, a="id,a,b / p,x,x / q,x,y / r,y,y / s,y,y", key=key)
    found = Reading(paths, truth).truth
    assert (found.codes.tolist(), found.groups.tolist()) == ([0, 0, 1, -1], [0, 1, 0, 2])
    assert found.column("split") == ["train", "train", "test", ""]
    assert Reading(paths, truth, ignore="patient").truth.groups is None


@pytest.mark.parametrize(
    ("others", "key", "fault"),
    [
        (["id,pred / 1,x / 2,y / 3,x / 4,y"], None, "counts its ids from 0 and one from 1"),
        (["id,pred / 0,x / 7,y / 8,x / 9,y"], None, "shares only 1 of its 4 ids"),
        (["id,pred / 0,x / 1,y / 2,x / 3,x", "id,label / 0,x / 1,y / 2,x / 3,x"], None, "--ignore c"),
        ([], "label / x / y / x / y", "has none"),
        ([], "id,label / 0,x / 1,?", "--missing '?'"),
    ],
)
def test_files_that_may_not_belong_together_are_refused(tmp_path, others, key, fault):
    paths = write(tmp_path, a="id,pred / 0,x / 1,y / 2,x / 3,y", **dict(zip("bc", others, strict=False)))
    assert fault in refusal(paths, key and write(tmp_path, key=key)[0])
