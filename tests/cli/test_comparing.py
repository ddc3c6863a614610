from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
from command_line import SCORES, TRUTH, VOTES, error, records, run, write_labels
from prediction_files import write
from scipy import stats
from simulate import noisy_labels

import latefusion
from latefusion.cli import deadline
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
