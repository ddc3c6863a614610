import itertools

import numpy as np
import pandas as pd
import pytest
from command_line import SCORES, TRUTH, VOTES, error, records, run, write_labels, write_tags
from prediction_files import write, write_scores
from scipy import stats
from scipy.special import softmax
from simulate import noisy_labels, noisy_scores
from sklearn import metrics as sk

import latefusion
from latefusion.cli import scoring
from latefusion.evaluation.metrics import METRICS
from latefusion.methods.table import METHODS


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


def test_an_item_that_nobody_voted_on_is_wrong_whatever_its_label(tmp_path):
    votes, key = write(
        tmp_path,
        votes="id,a,b / p,x,x / q,x,x / r,y,y / s,, / u,,",
        key="id,label / p,x / q,x / r,y / s,y / t,x / u,x",
    )
    rows = records("compare", votes, "--truth", key, "-m", "vote", "-o", "-")
    assert [(row["accuracy"], row["items"]) for row in rows] == [("50", "6")] * 2


@pytest.fixture
def memoriser(monkeypatch):
    """`weighting` becomes a method that knows only the votes that it has met with a label."""

    class Memoriser(latefusion.Weighting):
        def fit(self, batch, y, **_):
            known = pd.notna(y)
            self.seen = dict(zip(map(bytes, batch.votes[known]), y[known], strict=True))
            return self

        def predict_with_confidence(self, batch):
            return np.array([self.seen.get(bytes(votes)) for votes in batch.votes]), np.ones(len(batch))

    monkeypatch.setattr("latefusion.methods.weighting.Weighting", Memoriser)
    return np.stack(np.unravel_index(np.arange(64), (4, 4, 4)), axis=1)


def test_a_supervised_method_never_sees_the_label_it_is_scored_on(tmp_path, memoriser):
    votes, key = write_labels(tmp_path, memoriser, memoriser[:, 0])
    rows = records("compare", votes, "--truth", key, "-m", "weighting", "-o", "-")
    assert (rows[1]["method"], rows[1]["accuracy"], rows[1]["cross_validated"]) == ("weighting", "0", "true")


@pytest.mark.parametrize("heading", ["group", "Patient", "subject", "speaker"])
def test_folds_and_intervals_hold_the_groups(tmp_path, memoriser, heading):
    patients = np.arange(64).repeat(8)
    truth = np.random.default_rng(0).integers(4, size=64)[patients]
    votes, key = write_labels(tmp_path, memoriser[patients], truth)
    pd.read_csv(key).assign(**{heading: [f"p{at}" for at in patients]}).to_csv(key, index=False)
    flags = [votes, "--truth", key, "-m", "weighting"]
    held, leaky = (
        {row["method"][:5]: row for row in records("compare", *flags, *more, "-o", "-")}
        for more in ([], ["--ignore", heading])
    )
    assert (held["weigh"]["accuracy"], leaky["weigh"]["accuracy"]) == ("0", "100")
    wide, narrow = (float(rows["model"]["high"]) - float(rows["model"]["low"]) for rows in (held, leaky))
    assert wide / narrow == pytest.approx(np.sqrt(8), rel=0.1)
    assert f"64 groups of the column '{heading}'" in run("compare", *flags).stdout
    assert {row["label"] for row in records("fuse", *flags, "--out-of-fold")} == {""}


def test_the_search_inside_a_fold_holds_the_groups_too(tmp_path, monkeypatch):
    seen, patients = [], np.arange(60) // 3

    def search(self, batch, truth, validation):
        for train, held_out in (splits := validation.splits(batch, truth)):
            assert not set(validation.groups[train]) & set(validation.groups[held_out])
        seen.append(len(splits))
        return {}

    monkeypatch.setattr(latefusion.Weighting, "_search", search)
    votes, key = write_labels(tmp_path, *noisy_labels(n=60))
    pd.read_csv(key).assign(patient=patients).to_csv(key, index=False)
    for many in (100, 60):
        monkeypatch.setattr("latefusion.cli.fitting.MANY_LABELS", many)
        run("compare", votes, "--truth", key, "-m", "weighting")
    assert seen == [5] * 5 + [2] * 5


def test_compare_stops_a_method_that_never_ends(monkeypatch):
    monkeypatch.setattr(latefusion.MajorityVote, "_fit", lambda *_: [None for _ in iter(int, 1) if False])
    shown = run("compare", VOTES, "--truth", TRUTH, "-m", "vote", "--time-limit", "0.05").stdout
    assert "Skipped vote: stopped after 0.05 s" in shown


def test_the_table_depends_on_the_inputs_size_and_never_on_the_clock(monkeypatch):
    monkeypatch.setattr("latefusion.cli.comparing.METHODS", ["vote", "rcec"])
    monkeypatch.setitem(scoring.MOST_CELLS, "rcec", 60 * 5 * 3 - 1)
    flags = ["compare", VOTES, "--truth", TRUTH]
    shown = run(*flags).stdout
    assert "Skipped rcec: slow past 899" in shown
    assert "Skipped" not in run(*flags, "-m", "rcec").stdout + run(*flags, "--time-limit", "600").stdout
    for clock in ("process_time", "perf_counter"):
        monkeypatch.setattr(scoring.time, clock, itertools.count(step=1000).__next__)
    assert run(*flags).stdout == shown


def test_compare_finds_the_truth_among_the_files():
    flags = ["-m", "vote", "-o", "-"]
    found, named = (records("compare", *SCORES, *key, *flags) for key in ([TRUTH], [TRUTH, "--truth", TRUTH]))
    assert [row["accuracy"] for row in found] == [row["accuracy"] for row in named] == ["90", "83.3333"]
    assert "--truth" in error("compare", *SCORES)


def test_with_rare_positives_the_first_metric_ranks_and_each_is_scikit_learns(tmp_path):
    scores, truth = noisy_scores(n=400, strengths=(0.5, 1.5, 1), n_classes=2, prior=[0.95, 0.05])
    chances = softmax(scores + np.array([3, 0]), axis=2)
    files = write_scores(tmp_path, chances, ["no", "yes"], ids=list(map(str, range(400))))
    key = write_labels(tmp_path, truth[:, None], np.array(["no", "yes"])[truth])[1]
    flags = ["--truth", key, "-m", "vote", "-m", "mean", "--metric", "log_loss", "--metric", "auc"]
    rows = records("compare", *files, *flags, "-o", "-")
    losses = [float(row["log_loss"]) for row in rows]
    assert (losses, rows[0]["p_value"], rows[-1]["method"]) == (sorted(losses), "", "vote")
    by_name = {row["method"]: row for row in rows}
    for name, given in {"mean": chances.mean(axis=1), "model:m1": chances[:, 1]}.items():
        row = by_name[name]
        expected = [sk.log_loss(truth, given), sk.roc_auc_score(truth, given[:, 1])]
        assert [float(row["log_loss"]), float(row["auc"])] == pytest.approx(expected, abs=1e-5)
        assert float(row["auc_low"]) < float(row["auc"]) < float(row["auc_high"])
        assert float(row["accuracy"]) == pytest.approx(100 * (given.argmax(axis=1) == truth).mean())
    assert rows[-1]["p_value"] == rows[-1]["log_loss_p_value"] != rows[-1]["auc_p_value"]
    assert "Log loss" in run("compare", *files, *flags).stdout


def test_the_help_names_every_metric_and_a_bad_one_gets_one_message():
    shown = run("compare", "--help").stdout
    assert [name for name in METRICS if name not in shown] == []
    assert "Did you mean 'auc'" in error("compare", VOTES, "--truth", TRUTH, "--metric", "acu")
    assert "--classes" in error("compare", VOTES, "--truth", TRUTH, "--metric", "mae")


def test_grades_are_ranked_by_their_error_in_their_own_units(tmp_path):
    truth = np.tile([10, 20, 40], 10)
    grades = np.column_stack([truth, truth, truth])
    grades[0] = 40
    votes, key = write_labels(tmp_path, grades, truth)
    rows = records("compare", votes, "--truth", key, "--task", "ordinal", "-m", "vote", "-o", "-")
    assert [float(row["mae"]) for row in rows] == [1, 1]


def test_several_labels_an_item_are_ranked_by_map(tmp_path):
    files, truth = write_tags(tmp_path)
    flags = ["--task", "multilabel", "-m", "mean", "-m", "weighting", "-o", "-"]
    rows = records("compare", *files, "--truth", tmp_path / "key.csv", *flags)
    by_name = {row["method"]: row for row in rows}
    chances = np.mean([np.loadtxt(path, delimiter=",", skiprows=1)[:40, 1:] for path in files], axis=0)
    assert float(by_name["mean"]["map"]) == pytest.approx(sk.average_precision_score(truth[:40], chances))
    assert float(by_name["weighting"]["macro_f1"]) > 80
