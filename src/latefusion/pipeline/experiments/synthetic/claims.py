"""The HCMF paper's claims that rest on simulated classifiers."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from latefusion.pipeline.experiments.hcmf_paper import SYNTHETIC, hcmf_over, leads
from latefusion.pipeline.report.results import Results
from latefusion.pipeline.report.verdicts import (
    NEGLIGIBLE_POINTS,
    SIMULATION,
    Claim,
    Comparison,
    Finding,
    by_simulation,
    difference_claim,
    paired_difference,
)

TABLE_II = "Table II's simulation"


def draws(results: Results, case: str) -> pd.DataFrame:
    """Accuracy in one synthetic case, as draws by methods."""
    rows = results.frame("accuracy")
    if rows.empty:
        return rows
    return rows[rows["case"] == case].pivot_table("accuracy", "draw", "method", sort=False)


def simulated(
    results: Results, case: str, first: str, second: str, where: str = TABLE_II
) -> list[Comparison]:
    found = draws(results, case)
    if first not in found or second not in found:
        return []
    return [Comparison(where, SIMULATION, True, **paired_difference(found[first], found[second]))]


def papers_lead(*rivals: str) -> dict[str, float]:
    """HCMF's, in Table II."""
    return {SIMULATION: leads(SYNTHETIC, "hcmf", *rivals)["good_and_bad"]}


def _in_table_two(method: str, results: Results) -> list[Comparison]:
    """The paper measured these on its simulation alone, so real datasets stand beside the verdict."""
    beside = [comparison._replace(alike=False) for comparison in hcmf_over(results.of("accuracy"), method)]
    return simulated(results, "good_and_bad", "hcmf", method) + beside


def _hard_rank_labels(results: Results) -> list[Comparison]:
    cases = {"good_and_bad": TABLE_II, "balanced": "Six equal classifiers"}
    return [c for case, where in cases.items() for c in simulated(results, case, "hcmf", "rcec", where)]


def _hard_rank_spectrum(results: Results) -> Finding:
    rows = results.frame("eigenvalues")
    shares = rows.pivot_table("ratio", "index", "matrix")
    distance = shares.sub(shares["truth"], axis=0).abs().sum()
    support = 1 if distance["hcmf"] < distance[["rcec", "rcec_strong"]].min() else -1
    text = (
        "Summed distance from the truth's shares, on one draw: HCMF {hcmf:.3f}, RCEC {rcec:.3f} at the "
        "paper's settings and {rcec_strong:.3f} with a stronger rank penalty, the noisy labels "
        "{noisy:.3f}."
    ).format(**distance)
    return by_simulation(support, text)


def _imbalance(case: str, results: Results) -> Iterator[Comparison]:
    gain = paired_difference(draws(results, case)["hcmf"], draws(results, "balanced")["hcmf"])
    yield Comparison("Unbalanced minus balanced", SIMULATION, True, **gain)


def _mostly_poor(results: Results) -> list[Comparison]:
    return simulated(results, "mostly_poor", "best_single", "hcmf", "One good classifier, five poor")


CLAIMS = (
    difference_claim(
        "beats_weighting",
        "HCMF is more accurate than a learned weighting.",
        "Table II: 98.2 against 97.2.",
        papers_lead("weighting"),
        partial(_in_table_two, "weighting"),
    ),
    difference_claim(
        "l21_beats_l2",
        "The l2,1 loss beats the l2 loss.",
        "Table II: 98.2 against 96.8.",
        papers_lead("hcmf_l2"),
        partial(_in_table_two, "hcmf_l2"),
    ),
    difference_claim(
        "hard_rank_beats_soft",
        "The hard rank constraint labels the paper's simulated data better than RCEC's soft one.",
        "Section IV-B: argued, not measured.",
        {},
        _hard_rank_labels,
    ),
    Claim(
        "hard_rank_keeps_spectrum",
        "The hard rank constraint recovers the truth's eigenvalues better than the soft one.",
        "Figure 2: only HCMF's eigenvalues follow the truth's.",
        _hard_rank_spectrum,
    ),
    difference_claim(
        "imbalance_paper",
        "Unbalanced classes do no harm: the paper's case, which uses 6 of 20 classes.",
        "Section V-A: 97.0 unbalanced against 97.2 balanced.",
        {SIMULATION: SYNTHETIC["unbalanced_paper", "hcmf"].value - SYNTHETIC["balanced", "hcmf"].value},
        partial(_imbalance, "unbalanced_paper"),
        NEGLIGIBLE_POINTS,
    ),
    difference_claim(
        "imbalance_hard",
        "Unbalanced classes do no harm: half the items in one of 20 classes, all in use.",
        "The paper concludes this in general, from its own case.",
        {},
        partial(_imbalance, "unbalanced_hard"),
        NEGLIGIBLE_POINTS,
    ),
    difference_claim(
        "fails_when_most_are_poor",
        "When most classifiers are poor, the best of them beats HCMF.",
        "Section IV-C: argued, not measured.",
        {},
        _mostly_poor,
    ),
)
