from functools import partial

import numpy as np
import pandas as pd
import pytest
from report_examples import description, results_of, table_of
from scipy import stats

from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.report.formats import as_markdown
from latefusion.pipeline.report.results import Results
from latefusion.pipeline.report.verdicts import (
    FAILS,
    HOLDS,
    MIXED,
    NOT_TESTED,
    SIMULATION,
    WITHIN_NOISE,
    Comparison,
    findings,
    paired_difference,
)
from latefusion.pipeline.report.verdicts import by_differences as better

harmless = partial(better, margin=0.1)


def compared(difference, p_value, alike=True, dataset="real", paper=np.nan):
    difference, p_value = np.float64([difference, p_value])  # as tables give them
    return Comparison("here", dataset, alike, difference, difference - 0.5, difference + 0.5, p_value, paper)


def finding(name, results):
    ((own, claim),) = (
        (own, claim)
        for own in map(results.of, results.suite["experiments"])
        for claim in own.defined("CLAIMS") or ()
        if claim.name == name
    )
    return claim.judge(own)


@pytest.mark.parametrize(
    ("rule", "evidence", "verdict"),
    [
        (better, [(1, 0.001), (0.2, 0.5)], HOLDS),
        (better, [(1, 0.001), (0.2, 0.5), (-0.1, 0.6)], WITHIN_NOISE),
        (better, [(-1, 0.001), (0.2, 0.5), (0.1, 0.6)], FAILS),
        (better, [(1, 0.001), (1, 0.001), (-1, 0.001)], MIXED),
        (better, [(1, 0.04)], HOLDS),
        (better, [(1, 0.04), (0, 1)], WITHIN_NOISE),  # Holm's correction doubles the p
        (better, [(1, 0.001, False)], NOT_TESTED),
        # No gain, where the paper's is ruled out: the same on real data as in a simulation.
        (better, [(0, 0.9, True, SIMULATION, 1.4)], FAILS),
        (better, [(0, 0.9, True, "real", 1.9)], FAILS),
        (partial(better, least_gain=0.6), [(0, 0.9)], FAILS),
        (better, [(0, 0.9, True, SIMULATION, 0.3)], WITHIN_NOISE),
        (better, [(0.6, 0.001, True, "real", 1.9)], HOLDS),
        (better, [(1, np.nan)], "not run"),
        (better, [], "not run"),
        (harmless, [(-0.05, 0.5), (2, 0.001)], HOLDS),
        (harmless, [(-0.05, 0.5)], WITHIN_NOISE),  # a loss of 0.55 is not ruled out
        (harmless, [(-0.3, 0.001)], FAILS),
        (harmless, [(-2, 0.001), (1, 0.001)], MIXED),
        (harmless, [(-2, 0.4)], WITHIN_NOISE),
        (harmless, [(-2, 0.001, False)], NOT_TESTED),
        (harmless, [], "not run"),
    ],
)
def test_verdicts_follow_the_stated_rules(rule, evidence, verdict):
    assert rule(compared(*entry) for entry in evidence).verdict == verdict


@pytest.mark.parametrize("rule", [better, harmless])
def test_no_unlike_result_moves_any_verdict(rule):
    rng, seen = np.random.default_rng(0), set()
    for _ in range(300):
        alike = [compared(rng.normal(), rng.random() ** 4) for _ in range(rng.integers(1, 5))]
        extreme = compared(rng.choice([-30, 30]), rng.choice([0, 1]), alike=False, dataset="odd")
        without, beside = rule(alike), rule([extreme, *alike])
        assert (beside.verdict, beside.sources) == (without.verdict, without.sources)
        seen.add(without.verdict)
    assert seen == {HOLDS, MIXED, WITHIN_NOISE, FAILS}


def test_one_dataset_decides_nothing_until_it_is_declared_like_the_papers():
    ahead = {"hcmf": 90, "rcec": 88}
    accuracies = {"pets": ahead, "cifar10": ahead, "wikipedia": {"hcmf": 50, "rcec": 70}}
    fair = finding("beats_rcec", results_of(accuracies, alike=["pets", "cifar10"]))
    assert (fair.verdict, fair.rests_on) == (HOLDS, "2 datasets")
    beside = [(c.where, c.difference) for c in fair.comparisons if not c.alike]
    assert beside == [("Wikipedia", pytest.approx(-20))]
    assert finding("beats_rcec", results_of(accuracies, alike=accuracies)).verdict == MIXED
    undeclared = findings(results_of(accuracies))
    assert {found.verdict for _, found in undeclared} == {NOT_TESTED, "not run"}


def test_a_difference_is_hcmfs_whatever_the_reference_and_carries_the_papers():
    results = results_of({"pets": {"hcmf": 90, "asf": 93, "vote": 80}}, alike=["pets"], reference="vote")
    (found,) = finding("beats_asf", results).comparisons
    assert found.difference_low < found.difference == pytest.approx(-3) and found.difference_high < 0
    assert found.paper == pytest.approx(92.90 - 92.46)


def test_a_dataset_that_stands_for_one_of_the_papers_gets_its_figures():
    results = results_of({"stored": {"hcmf": 80, "asf": 81}}, settings={"stands_for": {"stored": "cifar100"}})
    assert finding("beats_asf", results).comparisons[0].paper == pytest.approx(77.72 - 76.91)
    assert table_of("accuracy", results).data["paper"].tolist() == [77.72, 76.91]


def test_hcmf_is_not_held_to_beating_fwot_which_the_paper_never_shows():
    assert (
        finding("beats_fwot", results_of({"a": {"hcmf": 90, "fwot": 90.2}}, alike="a")).verdict
        == WITHIN_NOISE
    )
    assert finding("beats_fwot", results_of({"a": {"hcmf": 90, "fwot": 89.5}}, alike="a")).verdict == HOLDS
    assert finding("beats_fwot", results_of({"a": {"hcmf": 90, "fwot": 93}}, alike="a")).verdict == FAILS


def test_the_loss_is_judged_in_the_papers_own_experiment():
    level = 98.5 + np.random.default_rng(0).normal(0, 0.1, (10, 2))
    rows = pd.DataFrame(level, columns=["hcmf", "hcmf_l2"]).rename_axis("draw").reset_index()
    frame = rows.melt("draw", var_name="method", value_name="accuracy").assign(case="good_and_bad")
    more = {"synthetic": {"all": Measurement({"accuracy": frame})}}
    found = finding("l21_beats_l2", results_of({"a": {"hcmf": 68, "hcmf_l2": 60}}, alike="a", more=more))
    assert (found.verdict, found.rests_on, len(found.comparisons)) == (FAILS, "a simulation", 2)


def test_times_are_compared_like_with_like_and_tuning_counts():
    published = pd.DataFrame({"dataset": "a", "method": ["hcmf", "rcec"], "seconds": [10.0, 3.0]})
    more = {
        "published_solvers": {
            "a": Measurement(
                {
                    "seconds": published,
                    "iterations": pd.DataFrame({"dataset": ["a"], "rule": "ours", "tol": 1, "iterations": 1}),
                }
            )
        }
    }
    results = results_of({"a": {"hcmf": 90, "hcmf_riemannian": 90, "rcec": 90}}, alike="a", more=more)
    summary = results.measurements["accuracy"]["a"].frames["summary"]
    summary[["seconds", "tuning_seconds"]] = [[0.1, np.nan], [50, np.nan], [0.05, 0.35]]
    ours, theirs = finding("usually_faster", results), finding("usually_faster_published", results)
    assert ours.verdict == HOLDS and "RCEC takes 4 times" in ours.evidence
    assert theirs.verdict == FAILS and "RCEC takes 0.3 times" in theirs.evidence
    assert finding("time_like_rcec", results).verdict == HOLDS


@pytest.mark.parametrize(("papers", "ours", "verdict"), [(30, 100, HOLDS), (100, 30, FAILS)])
def test_iterations_are_counted_by_the_papers_rule(papers, ours, verdict):
    def counts(dataset, by_paper):
        rows = {"dataset": dataset, "rule": ["paper", "ours"], "tol": 0.01, "iterations": [by_paper, ours]}
        return Measurement(
            {
                "iterations": pd.DataFrame(rows),
                "seconds": pd.DataFrame({"dataset": [dataset], "method": "hcmf", "seconds": 1}),
            }
        )

    more = {"published_solvers": {"a": counts("a", papers), "odd": counts("odd", 130 - papers)}}
    found = finding("iterations", results_of({}, alike="a", more=more))
    assert (found.verdict, found.datasets) == (verdict, 1) and f"By ours, {ours}." in found.evidence


@pytest.mark.parametrize(("bad", "verdict"), [("small network", FAILS), ("noisy copy", NOT_TESTED)])
def test_a_simulated_bad_classifier_is_unlike_the_papers(bad, verdict):
    loss = {"difference": -1, "difference_low": -1.5, "difference_high": -0.5, "p_value": 0.001}
    rows = [
        {"method": bad, "members": "alone", "role": "bad"},
        {"method": "hcmf", "members": "with_bad", **loss},
    ]
    errors = pd.DataFrame(rows).assign(ensemble="e", title="E", dataset="cifar10", accuracy=90)
    suite = description(settings={"ensembles": [{"name": "e", "like_papers": True}]})
    results = Results(suite, {"ensemble": {"e": Measurement({"errors": errors})}})
    assert finding("bad_classifier", results).verdict == verdict


def test_only_claims_with_a_result_are_printed_and_the_csv_keeps_all():
    table = table_of("claims", results_of({"pets": {"hcmf": 90, "asf": 85}}, alike=["pets"]))
    assert table.parts[0].display[["Verdict", "Rests on"]].to_numpy().tolist() == [[HOLDS, "1 dataset"]]
    assert table.data["name"].is_unique and {"iterations", "graph_helps"} < set(table.data["name"])
    assert table.data.groupby("about").size()["cost"] == 6


@pytest.mark.parametrize("name", ["claims", "claim_differences"])
def test_a_suite_that_tests_no_claim_says_so_in_place_of_a_table(name):
    text = as_markdown(table_of(name, results_of({"own": {"vote": 80, "auto": 85}}, reference="vote")))
    assert "This suite tests none of the papers' claims." in text and "|" not in text


def test_paired_draws_get_students_test_and_interval():
    first, second = np.random.default_rng(0).normal(size=(2, 12))
    expected = stats.ttest_rel(first, second)
    found = paired_difference(first, second)
    assert found["p_value"] == pytest.approx(expected.pvalue)
    assert (found["difference_low"], found["difference_high"]) == pytest.approx(
        expected.confidence_interval()
    )
