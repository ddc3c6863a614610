import errno

import numpy as np
import pandas as pd
import pytest
from command_line import EXAMPLES, TRUTH, VOTES, error, records, run, write_labels, write_tags
from prediction_files import write, write_scores
from simulate import biased_judges, noisy_labels, noisy_scores
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import latefusion
from latefusion.methods.table import METHODS


@pytest.mark.parametrize("name", [name for name, method in METHODS.items() if not method.needs_graphs])
def test_fuse_gives_the_librarys_labels_and_probabilities(tmp_path, name):
    scores, truth = noisy_scores(n=48, strengths=(2, 1, 1), n_classes=3)
    classes, method = np.array(["cat", "dog", "fox"]), METHODS[name]
    key = write(tmp_path, key=" / ".join(["id,label", *(f"item{i},{classes[truth[i]]}" for i in range(24))]))
    flags = ["--truth", *key] if method.needs_truth else []
    rows = records("fuse", *write_scores(tmp_path, scores, classes), "--method", name, *flags)
    known = 24 * method.needs_truth
    model = method.estimator(classes=classes).fit(
        scores, [*classes[truth[:24]], *[None] * 24] if known else None
    )
    assert [row["label"] for row in rows] == [*classes[truth[:known]], *model.predict(scores)[known:]]
    confidence = [float(row["confidence"]) for row in rows[known:]]
    np.testing.assert_allclose(confidence, model.predict_proba(scores)[known:].max(axis=1), atol=1e-6)


def test_ids_and_labels_come_back_as_typed(tmp_path):
    table = 'id,a,b / 007,NA,NA / 1e3,1.0,1.0 / "a,""b""",True,True / =1+1,-1,-1 / é,猫,猫'
    result = run("fuse", *write(tmp_path, votes=table), "-m", "vote", "--classes", "NA,1.0,True,-1,猫")
    assert (
        result.stdout == 'id,label,confidence\n007,NA,1\n1e3,1.0,1\n"a,""b""",True,1\n\'=1+1,-1,1\né,猫,1\n'
    )


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz", "out.parquet"])
def test_the_output_has_the_format_of_its_name(tmp_path, name):
    run("fuse", VOTES, "-o", tmp_path / name)
    if name.endswith("parquet"):
        table = pd.read_parquet(tmp_path / name)
    else:
        table = pd.read_csv(tmp_path / name, sep="\t" if "tsv" in name else ",", dtype={"id": str})
    expected = [[row["id"], row["label"], float(row["confidence"])] for row in records("fuse", VOTES)]
    assert table.to_numpy().tolist() == expected


def test_standard_input_is_a_file_too():
    assert run("fuse", "-", input=VOTES.read_bytes()).stdout == run("fuse", VOTES).stdout


def test_options_reach_the_method(tmp_path):
    flags = ["--option", "post=ave", "--option", "tol=1e-3", "--option", "balance=True"]
    run("fuse", VOTES, "-m", "hcmf", *flags, "--save", tmp_path / "model.npz")
    model = latefusion.load(tmp_path / "model.npz")
    assert (model.post, model.tol, model.balance) == ("ave", 1e-3, True)


def test_a_saved_model_finds_its_models_and_classes_by_name(tmp_path):
    scores, model = noisy_scores(n=200, strengths=(3, 1, 0.2))[0], tmp_path / "model.npz"
    fitted = records("fuse", *write_scores(tmp_path, scores, "abcd", stem="m{}_val"), "--save", model)
    new = write_scores(tmp_path, scores[:3, :, ::-1], "dcba", stem="m{}_test")
    assert records("fuse", *new[::-1], "--load", model) == fitted[:3]
    new[0] = new[0].rename(tmp_path / "other.csv")
    assert "NAME=FILE" in error("fuse", *new, "--load", model)
    named = [f"m{at}_val={path}" for at, path in enumerate(new)]
    assert records("fuse", *named, "--load", model) == fitted[:3]
    assert "--ignore" in error("fuse", *named[1:], "--load", model)
    assert len(records("fuse", *named[1:], "--load", model, "--ignore", "m0_val")) == 3


def test_a_saved_model_remembers_which_scores_were_margins(tmp_path):
    model = tmp_path / "model.npz"
    (old,) = write(tmp_path, old="id,a,b / p,.2,.3 / q,-3,.1 / r,2,.9")
    fitted = records("fuse", old, "--layout", "binary", "-m", "asf", "--save", model)
    assert records("fuse", *write(tmp_path, new="id,b,a / p,.3,.2"), "--load", model) == fitted[:1]


def test_a_model_saved_in_python_applies_to_files(tmp_path):
    labels, truth = noisy_labels(n=80, accuracies=(0.9, 0.6, 0.5))
    model = latefusion.DawidSkene().fit(labels + 9)
    model.save(tmp_path / "model.npz")
    rows = records("fuse", write_labels(tmp_path, labels + 9, truth)[0], "--load", tmp_path / "model.npz")
    assert [int(row["label"]) for row in rows] == model.predict(labels + 9).tolist()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-m", "hcfm"], "Did you mean 'hcmf'"),
        (["-m", "asf"], "needs scores"),
        (["-m", "grlf"], "Python interface"),
        (["-m", "stacking"], "--truth"),
        (["--truth", TRUTH, "-m", "auto"], "does not use --truth"),
        (["--out-of-fold"], "Give some with --truth"),
        (["-m", "hcmf", "--option", "rnak=2"], "Did you mean 'rank'"),
        (["-m", "hcmf", "--option", "tol=tiny"], "tol must be"),
        (["--option", "tol"], "NAME=VALUE"),
        (["-m", "rcec", "--save", "model.npz"], "cannot label new items"),
        (["--load", TRUTH], "not a latefusion model"),
        (["--load", "absent.npz"], "absent.npz"),
        (["--load", "model.npz", "-m", "vote"], "Drop --method"),
        (["absent.csv"], "absent.csv does not exist"),
        ([EXAMPLES], "is a folder"),
        (["-o", "out.xlsx"], ".csv"),
        (["-o", "out.html"], ".csv"),
        (["-o", "same", "--save", "same"], "would be lost"),
    ],
)
def test_bad_requests_get_one_message(tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    assert message in error("fuse", VOTES, *flags)
    assert not list(tmp_path.iterdir())


def test_a_few_true_labels_choose_stacking_which_also_reads_the_other_items(tmp_path):
    labels, truth = biased_judges()
    votes, key = write_labels(tmp_path, labels, truth[:50])
    fused = np.array([int(row["label"]) for row in records("fuse", votes, "--truth", key)])
    expected = latefusion.Stacking().fit_predict(labels, [*truth[:50], *[None] * 250])
    assert fused.tolist() == [*truth[:50], *expected[50:]]
    assert (fused == truth).mean() > 0.8 > (latefusion.fuse(labels) == truth).mean()


@pytest.mark.parametrize("flags", [[], ["-m", "weighting"]])
def test_known_labels_come_out_as_given_unless_out_of_fold(tmp_path, flags):
    truth = np.arange(60) % 3
    given = np.r_[(truth[:2] + 1) % 3, 7, truth[3:30]]  # two slips, and a class that no model has
    votes, key = write_labels(tmp_path, np.tile(truth[:, None], 3), given)
    command = ["fuse", votes, "--truth", key, *flags]
    rows = records(*command)
    assert [int(row["label"]) for row in rows] == [*given, *truth[30:]]
    assert {row["confidence"] for row in rows[:30]} == {"1"}
    held_out = records(*command, "--out-of-fold")
    assert ([int(row["label"]) for row in held_out], held_out[30:]) == (truth.tolist(), rows[30:])
    assert "contradicts: 0; 1; and 1 more" in run("inspect", votes, "--truth", key).stdout


def test_an_items_own_label_has_no_say_in_its_probabilities(tmp_path):
    scores, truth = noisy_scores(n=60, strengths=(2, 1, 1), n_classes=3)
    rows = []
    for own in range(3):
        votes, key = write_labels(tmp_path, scores.argmax(axis=2), np.r_[own, truth[1:30]])
        rows.append(records("fuse", votes, "--truth", key, "--probabilities")[0])
    assert rows[0] == rows[1] == rows[2]


def test_probabilities_of_labelled_items_are_scikit_learns_cross_validated_ones(tmp_path):
    scores, truth = noisy_scores(n=60, strengths=(2, 1, 1), n_classes=3)
    files = write_scores(tmp_path, scores, "012", ids=list(map(str, range(60))))
    key = tmp_path / "key.csv"
    pd.DataFrame({"label": truth[:40], "group": np.arange(40) % 4}).to_csv(key, index_label="id")
    flags = ["--truth", key, "-m", "weighting"]
    found = pd.DataFrame(records("fuse", *files, *flags, "--probabilities"))[list("012")].astype(float)
    model, folds = latefusion.Weighting(), PredefinedSplit(np.arange(40) % 4)
    labelled = cross_val_predict(model, scores[:40], truth[:40], cv=folds, method="predict_proba")
    others = model.fit(scores[:40], truth[:40]).predict_proba(scores[40:])
    np.testing.assert_allclose(found, np.r_[labelled, others], atol=1e-5)
    labels = np.array([int(row["label"]) for row in records("fuse", *files, *flags, "--out-of-fold")])
    compared = {row["method"]: row["accuracy"] for row in records("compare", *files, *flags, "-o", "-")}
    assert float(compared["weighting"]) == pytest.approx(100 * (labels == truth)[:40].mean())


def test_one_label_cannot_be_held_out(tmp_path):
    votes, key = write_labels(tmp_path, noisy_labels(n=30)[0], [1])
    assert "at least two items" in error("fuse", votes, "--truth", key, "--probabilities")


def test_details_give_the_votes_and_the_runner_up_and_nothing_is_invented(tmp_path):
    table = "id,a,b,c,d / p,x,x,x,y / q,z,,y,z / r,y,y,, / s,,,,"
    flags = ["fuse", *write(tmp_path, votes=table), "-m", "mean"]
    result = run(*flags, "--details")
    assert result.stdout.splitlines() == [
        "id,label,confidence,votes,runner_up,runner_up_confidence",
        "p,x,0.75,4,y,0.25",
        "q,z,0.666667,3,y,0.333333",
        "r,y,1,2,,0",
        "s,,,0,,",
    ]
    assert "Nobody voted on 1 item" in result.stderr
    assert run(*flags, "--probabilities").stdout.endswith("\ns,,,\n")


def test_the_model_and_the_table_appear_together_or_not_at_all(tmp_path, monkeypatch):
    def full_disk(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")
        yield

    (model,) = write(tmp_path, model="kept")
    monkeypatch.setattr("latefusion.io.output.fused_batches", full_disk)
    assert "No space" in error("fuse", VOTES, "--save", model, "-o", tmp_path / "fused.csv")
    assert (model.read_text(), list(tmp_path.iterdir())) == ("kept\n", [model])


def test_a_saved_model_remembers_its_missing_mark_and_its_kind_of_scores(tmp_path):
    model = tmp_path / "model.npz"
    old, new = write(tmp_path, old="id,a,b,c / p,x,x,skip / q,y,y,y", new="id,a,b,c / r,skip,skip,y")
    run("fuse", old, "--missing", "skip", "--save", model)
    assert records("fuse", new, "--load", model)[0]["label"] == "y"
    assert "No vote: 'skip'" in run("inspect", "--load", model).stdout
    losses = write(tmp_path, a="id,x,y / p,.1,2.5 / q,1.5,.2", b="id,x,y / p,.4,.9 / q,3.5,.6")
    fitted = records("fuse", *losses, "--score-type", "loss", "-m", "mean", "--save", model)
    assert [row["label"] for row in fitted] == ["x", "y"]
    assert records("fuse", *losses, "--load", model) == fitted


def test_a_truth_column_alone_is_left_out_and_not_copied(tmp_path):
    (votes,) = write(tmp_path, votes="id,a,b,c,key / p,x,x,x,y / q,y,y,y,y / r,x,x,y,x")
    result = run("fuse", votes, "--truth-column", "key")
    assert "p,x," in result.stdout and "--method stacking" in result.stderr


def test_probabilities_come_in_the_inputs_own_columns(tmp_path):
    files = write(tmp_path, a="Id,target / 7,0.9 / 8,0.2 / 9,0.1", b="Id,target / 8,0.4 / 7,0.7 / 9,0.2")
    rows = records("fuse", *files, "-m", "mean", "--probabilities")
    assert {row["Id"]: float(row["target"]) for row in rows} == pytest.approx({"7": 0.8, "8": 0.3, "9": 0.15})


def test_several_labels_an_item_are_fused_saved_and_kept_as_given(tmp_path):
    files, truth = write_tags(tmp_path)
    model, flags = tmp_path / "model.npz", ["--task", "multilabel"]
    rows = records("fuse", *files, *flags, "--save", model)
    assert (np.array([[int(row[tag]) for tag in "xyz"] for row in rows]) == truth).mean() > 0.9
    assert records("fuse", *files, "--load", model) == rows
    assert "Drop --task" in error("fuse", *files, "--load", model, "--task", "ordinal")
    rows = records("fuse", *files, *flags, "--truth", tmp_path / "key.csv")
    assert [[int(row[tag]) for tag in "xyz"] for row in rows[:40]] == truth[:40].tolist()
    rows = records("fuse", *files, *flags, "--truth", tmp_path / "key.csv", "--probabilities", "--details")
    assert all(0 < float(row[tag]) < 1 and row["votes"] == "3" for row in rows for tag in "xyz")


def test_tags_of_an_item_that_nobody_voted_on_are_left_empty(tmp_path):
    files = write(tmp_path, a="id,x,y / p,.9,.8 / q,, / r,.1,.7", b="id,x,y / p,.7,.9 / q,, / r,.2,.6")
    shown = run("fuse", *files, "--task", "multilabel", "-m", "mean").stdout
    assert shown == "id,x,y\np,1,1\nq,,\nr,0,1\n"


def test_grades_are_fused_as_in_python(tmp_path):
    rng = np.random.default_rng(0)
    grades = np.clip(rng.integers(1, 6, (90, 1)) + rng.integers(-1, 2, (90, 5)), 1, 5)
    rows = records("fuse", write_labels(tmp_path, grades, grades[:, 0])[0], "--task", "ordinal")
    assert [int(row["label"]) for row in rows] == latefusion.fuse(grades, task="ordinal").tolist()


@pytest.mark.parametrize("weights", ["1,2,7", "[1,2,7]", ".1, .2, .7"])
def test_an_option_may_be_a_list_of_numbers(tmp_path, weights):
    (votes,) = write(tmp_path, votes="id,a,b,c / p,x,x,y / q,y,x,x")
    rows = records("fuse", votes, "-m", "mean", "--option", f"weights={weights}")
    assert [(row["label"], row["confidence"]) for row in rows] == [("y", "0.7"), ("x", "0.9")]


def test_a_saved_model_matches_renamed_files_of_which_one_is_lacking(tmp_path):
    scores, classes = noisy_scores(n=48, strengths=(2, 1, 1), n_classes=3)[0], ["cat", "dog", "fox"]
    fitted, new = (write_scores(tmp_path, scores, classes, stem=f"m{{}}_{part}") for part in ("val", "test"))
    run("fuse", *fitted, "--save", tmp_path / "model.npz")
    flags = ["--load", tmp_path / "model.npz", "--ignore", "m0_val"]
    assert records("fuse", *new[1:], *flags) == records("fuse", *fitted[1:], *flags)
