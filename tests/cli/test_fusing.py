import numpy as np
import pandas as pd
import pytest
from command_line import EXAMPLES, TRUTH, VOTES, error, records, run, write_labels, write_tags
from prediction_files import write, write_scores
from simulate import biased_judges, noisy_labels, noisy_scores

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
    model = method.build(classes=classes).fit(scores, [*classes[truth[:24]], *[None] * 24] if known else None)
    assert [row["label"] for row in rows] == [*classes[truth[:known]], *model.predict(scores)[known:]]
    confidence = [float(row["confidence"]) for row in rows[known:]]
    np.testing.assert_allclose(confidence, model.predict_proba(scores)[known:].max(axis=1), atol=1e-6)


def test_ids_and_labels_come_back_as_typed(tmp_path):
    table = 'id,a,b / 007,NA,NA / 1e3,1.0,1.0 / "a,""b""",True,True / =1+1,-1,-1 / é,猫,猫'
    result = run("fuse", *write(tmp_path, votes=table), "-m", "vote")
    assert result.stdout == 'id,label,confidence\n007,NA,1\n1e3,1.0,1\n"a,""b""",True,1\n=1+1,-1,1\né,猫,1\n'
    assert "--missing=NA" in result.stderr
    assert "1 cell of the output, such as '=1+1', as a formula" in result.stderr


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
    assert "lack 'm0_val'" in run("fuse", *named[1:], "--load", model).stderr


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
def test_known_labels_come_out_as_given_and_contradictions_are_counted(tmp_path, flags):
    truth = np.arange(60) % 3
    given = np.r_[(truth[:2] + 1) % 3, 7, truth[3:30]]  # two slips, and a class that no model has
    votes, key = write_labels(tmp_path, np.tile(truth[:, None], 3), given)
    rows = records("fuse", votes, "--truth", key, *flags)
    assert [int(row["label"]) for row in rows] == [*given, *truth[30:]]
    assert {row["confidence"] for row in rows[:30]} == {"1"}
    shown = run("fuse", votes, "--truth", key, *flags).stderr
    assert "contradict 3 true labels" in shown and "'0', '1', '2'" in shown
    chances = records("fuse", votes, "--truth", key, "--probabilities", *flags)[0]
    assert [float(value) for value in list(chances.values())[1:]] == [0, 1, 0]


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
    flags = ["--load", tmp_path / "model.npz"]
    assert records("fuse", *new[1:], *flags) == records("fuse", *fitted[1:], *flags)
