import numpy as np
import pandas as pd
import pytest
from command_line import EXAMPLES, TRUTH, VOTES, error, records, run, write_labels
from prediction_files import write, write_scores
from simulate import noisy_labels, noisy_scores

import latefusion
from latefusion.methods.table import METHODS


@pytest.mark.parametrize("name", [name for name, method in METHODS.items() if not method.needs_graphs])
def test_fuse_gives_the_librarys_labels_and_probabilities(tmp_path, name):
    scores, truth = noisy_scores(n=48, strengths=(2, 1, 1), n_classes=3)
    classes, method = np.array(["cat", "dog", "fox"]), METHODS[name]
    key = write(
        tmp_path, key=" / ".join(["id,label", *(f"item{i},{classes[k]}" for i, k in enumerate(truth))])
    )
    flags = ["--truth", *key] if method.needs_truth else []
    rows = records("fuse", *write_scores(tmp_path, scores, classes), "--method", name, *flags)
    model = method.build(classes=classes).fit(scores, classes[truth] if method.needs_truth else None)
    assert [row["label"] for row in rows] == model.predict(scores).tolist()
    confidence = [float(row["confidence"]) for row in rows]
    np.testing.assert_allclose(confidence, model.predict_proba(scores).max(axis=1), atol=1e-6)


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
        (["--truth", TRUTH], "does not use --truth"),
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
        (["-o", "same", "--save", "same"], "would be lost"),
    ],
)
def test_bad_requests_get_one_message(tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    assert message in error("fuse", VOTES, *flags)
    assert not list(tmp_path.iterdir())
