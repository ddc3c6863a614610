"""The three commands, as a user runs them."""

import csv
import io
import os
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from prediction_files import write, write_scores
from scipy import stats
from simulate import noisy_labels, noisy_scores

import latefusion
from latefusion.cli import deadline, main
from latefusion.methods.table import METHODS

EXAMPLES = Path(__file__).parents[2] / "examples"
VOTES, TRUTH, SCORES = EXAMPLES / "votes.csv", EXAMPLES / "truth.csv", sorted(EXAMPLES.glob("scores/*.csv"))
COMMAND = [sys.executable, "-m", "latefusion"]


def run(*arguments, status=0, **options):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == status, result.stderr
    return result


def records(*arguments):
    return list(csv.DictReader(io.StringIO(run(*arguments).stdout)))


def error(*arguments):
    result = run(*arguments, status=2)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    return result.stderr


def write_labels(folder, labels, truth, names="abcdefgh"):
    pd.DataFrame(labels, columns=list(names)[: labels.shape[1]]).to_csv(
        folder / "votes.csv", index_label="id"
    )
    pd.Series(truth, name="label").to_csv(folder / "key.csv", index_label="id")
    return folder / "votes.csv", folder / "key.csv"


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


@pytest.mark.parametrize("command", ["fuse", "compare", "inspect"])
def test_outputs_are_checked_first_and_nothing_is_lost(tmp_path, command):
    broken, old = write(tmp_path, broken="id,a,b / p,NA,x / p,x,x", old="kept")
    assert "Cannot write" in error(command, broken, "-o", tmp_path / "absent" / "out.csv")
    assert "would be lost" in error(command, f"named={broken}", "-o", broken)
    error(command, broken, "-o", old)
    assert (old.read_text(), len(list(tmp_path.iterdir()))) == ("kept\n", 2)


def test_compare_reports_what_can_be_counted_by_hand(tmp_path):
    labels, truth = noisy_labels(n=200, accuracies=(0.8, 0.7, 0.7, 0.6, 0.6), n_classes=2)
    votes, key = write_labels(tmp_path, labels, truth)
    rows = {row["method"]: row for row in records("compare", votes, "--truth", key, "-m", "vote", "-o", "-")}
    vote, single = (labels.sum(axis=1) > 2) == truth, labels[:, 0] == truth
    interval = stats.binomtest(int(vote.sum()), 200).proportion_ci(method="wilson")
    figures = [float(rows["vote"][name]) for name in ("accuracy", "low", "high")]
    assert figures == pytest.approx(100 * np.array([vote.mean(), *interval]), abs=1e-3)
    expected = stats.binomtest(int((vote & ~single).sum()), int((vote != single).sum())).pvalue
    assert float(rows["model:a"]["p_value"]) == pytest.approx(expected)


def test_compare_runs_or_explains_every_method():
    rows = {row["method"]: row for row in records("compare", VOTES, "--truth", TRUTH, "-o", "-")}
    for name, method in METHODS.items():
        assert rows[name]["status"].startswith("skipped: needs" if method.needs_scores else "ok")
    assert "Skipped asf, rlf, lpboost, fwot: needs scores" in run("compare", VOTES, "--truth", TRUTH).stdout


def test_compare_counts_the_items_that_nobody_voted_on(tmp_path):
    votes, key = write(
        tmp_path, votes="id,a,b / p,x,x / q,x,x / r,y,y / s,,", key="id,label / p,x / q,x / r,y / s,y / t,x"
    )
    rows = records("compare", votes, "--truth", key, "-m", "vote", "-o", "-")
    assert [(row["accuracy"], row["items"]) for row in rows] == [("60", "5")] * 2


def test_a_supervised_method_never_sees_the_label_it_is_scored_on(tmp_path, monkeypatch):
    class Memoriser(latefusion.Weighting):
        def fit(self, batch, y):
            self.seen = dict(zip(map(bytes, batch.votes), y, strict=True))
            return self

        def predict(self, batch):
            return np.array([self.seen.get(bytes(votes), -1) for votes in batch.votes])

    monkeypatch.setattr("latefusion.methods.weighting.Weighting", Memoriser)
    labels = np.stack(np.unravel_index(np.arange(64), (4, 4, 4)), axis=1)
    votes, key = write_labels(tmp_path, labels, labels[:, 0])
    rows = records("compare", votes, "--truth", key, "-m", "weighting", "-o", "-")
    assert (rows[1]["method"], rows[1]["accuracy"], rows[1]["cross_validated"]) == ("weighting", "0", "true")


def test_compare_stops_a_method_that_never_ends(monkeypatch):
    monkeypatch.setattr(latefusion.MajorityVote, "_fit", lambda *_: [None for _ in iter(int, 1) if False])
    shown = run("compare", VOTES, "--truth", TRUTH, "-m", "vote", "--time-limit", "0.05").stdout
    assert "Skipped vote: stopped after 0.05 s" in shown


@pytest.mark.parametrize(("cost", "too_slow"), [(lambda n: n / 100, True), (lambda n: 5 + n / 1e5, False)])
def test_a_slow_method_is_foreseen_but_a_slow_start_is_not_held_against_it(monkeypatch, cost, too_slow):
    spent = []
    clock = SimpleNamespace(process_time=lambda: sum(spent), perf_counter=lambda: sum(spent))
    monkeypatch.setattr(deadline, "time", clock)
    with pytest.raises(deadline.TooSlow, match="about 1,000 s") if too_slow else nullcontext():
        deadline.check_pace(lambda size: spent.append(cost(size)), 100_000, 30)
    assert sum(spent) < 30


def test_compare_finds_the_truth_among_the_files():
    flags = ["-m", "vote", "-o", "-"]
    found, named = (records("compare", *SCORES, *key, *flags) for key in ([TRUTH], [TRUTH, "--truth", TRUTH]))
    assert [row["accuracy"] for row in found] == [row["accuracy"] for row in named] == ["90", "83.3333"]
    assert "--truth" in error("compare", *SCORES)


def test_inspect_finds_a_planted_copy_and_a_guesser(tmp_path):
    labels, truth = noisy_labels(n=1500, accuracies=(0.9, 0.8, 0.8, 0.7, 0.7, 0.25))
    votes, _ = write_labels(tmp_path, np.c_[labels, labels[:, 3]], truth)
    rows = records("inspect", votes, "-o", "-")
    assert (rows[0]["model"], rows[-1]["model"]) == ("a", "f")
    assert {row["model"]: row["near_duplicate"] for row in rows if row["near_duplicate"]} == {
        "d": "g",
        "g": "d",
    }
    assert "d and g agree on 100.0%" in run("inspect", votes).stdout


def test_inspect_shows_users_text_as_text(tmp_path):
    table = "id,[bold]a,b:smile:,\x1b[31mc / [/x],cat,dog,fox / q,cat,cat,cat / r,dog,dog,dog / s,fox,fox,fox"
    shown = run("inspect", *write(tmp_path, votes=table)).stdout
    assert [text for text in ("[bold]a", "b:smile:", "\\x1b[31mc") if text not in shown] == []
    assert shown.splitlines()[-1].startswith("[/x]")
    assert shown.endswith("cat (1), dog (1), fox (1)\n")


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *map(str, arguments)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_help_loads_no_numerical_library_and_fusing_no_pipeline():
    assert not imported_by("fuse", "--help") & {"numpy", "pyarrow", "rich", "sklearn"}
    loaded = imported_by("fuse", VOTES)
    assert "pyarrow" in loaded
    assert not loaded & {"latefusion.pipeline", "torch", "snakemake"}


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*COMMAND, "fuse", VOTES], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")
