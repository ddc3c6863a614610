"""The HCMF paper's claims to be more accurate."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from latefusion.pipeline.report.claims.evidence import hcmf_over, in_ensembles, simulated
from latefusion.pipeline.report.claims.verdicts import (
    NO_EVIDENCE,
    SIMULATION,
    Claim,
    Comparison,
    Finding,
    better,
    difference_claim,
    harmless,
    majority,
)
from latefusion.pipeline.report.results import published
from latefusion.pipeline.report.results.measured import Results

TABLE_II = "Table II's simulation"
FEATURE_FUSION = {
    "joint_bayesian": "Joint Bayesian",
    "pooling_layer": "pooling layer",
    "probability_layer": "probability layer",
}


def _table_three(method: str, title: str) -> Claim:
    leads = published.leads(published.ACCURACY, "hcmf", method)
    least, ahead = min(leads.values()), sum(lead > 0 for lead in leads.values())
    evidence = (
        f"Table III: {least:+.2f} to {max(leads.values()):+.2f}, ahead on {ahead} of {len(leads)} datasets."
    )
    # Where the paper never shows HCMF ahead, it is held only to the paper's own worst figure.
    statement = f"HCMF is more accurate than {title}." if ahead else f"HCMF is about as accurate as {title}."
    rule = better if ahead else partial(harmless, margin=-least)
    return difference_claim(
        f"beats_{method}", statement, evidence, leads, partial(hcmf_over, method=method), rule
    )


def _in_table_two(method: str, results: Results) -> list[Comparison]:
    """The paper measured these on its simulation alone, so real datasets stand beside the verdict."""
    beside = [comparison._replace(alike=False) for comparison in hcmf_over(results, method)]
    return simulated(results, "good_and_bad", "hcmf", method, TABLE_II) + beside


def _over_the_best(rivals: dict[str, list[Comparison]]) -> Iterator[Comparison]:
    """On each dataset, the comparison with the strongest rival there."""
    named = [c._replace(where=f"{c.where}, over {rival}") for rival, found in rivals.items() for c in found]
    for dataset in dict.fromkeys(c.dataset for c in named):
        yield min((c for c in named if c.dataset == dataset), key=lambda c: c.difference)


def _over_feature_fusion(results: Results) -> Iterator[Comparison]:
    return _over_the_best(
        {
            title: hcmf_over(results, name, experiment="feature_fusion")
            for name, title in FEATURE_FUSION.items()
        }
    )


def _over_other_strategies(results: Results) -> Iterator[Comparison]:
    return _over_the_best(
        {
            post.upper(): hcmf_over(results, "hcmf", post)
            + simulated(results, "good_and_bad", "hcmf", f"hcmf_{post}", TABLE_II)
            for post in ("ave", "vote")
        }
    )


def _without_strongest(results: Results) -> list[Comparison]:
    """An ensemble counts only if the network left out really is its strongest."""
    rows = results.frame("ensemble", "errors")
    if rows.empty:
        return []
    alone = rows[rows["role"].isin(["member", "strongest"])].sort_values("accuracy")
    best = alone.groupby("ensemble")["role"].last()
    return in_ensembles(results, "without_strongest", unfit=best.index[best != "strongest"])


def _hard_rank_labels(results: Results) -> list[Comparison]:
    cases = {"good_and_bad": TABLE_II, "balanced": "Six equal classifiers"}
    return [c for case, where in cases.items() for c in simulated(results, case, "hcmf", "rcec", where)]


def _hard_rank_spectrum(results: Results) -> Finding:
    rows = results.frame("synthetic", "eigenvalues")
    if rows.empty:
        return NO_EVIDENCE
    shares = rows.pivot_table("ratio", "index", "matrix")
    distance = shares.sub(shares["truth"], axis=0).abs().sum()
    support = 1 if distance["hcmf"] < distance[["rcec", "rcec_strong"]].min() else -1
    text = (
        "Summed distance from the truth's shares, on one draw: HCMF {hcmf:.3f}, RCEC {rcec:.3f} at the "
        "paper's settings and {rcec_strong:.3f} with a stronger rank penalty, the noisy labels "
        "{noisy:.3f}."
    ).format(**distance)
    return majority(
        pd.DataFrame([{"dataset": SIMULATION, "alike": True, "support": support}]), lambda _: text
    )


CLAIMS = (
    _table_three("asf", "ASF"),
    _table_three("mkl", "MKL"),
    _table_three("rcec", "RCEC"),
    _table_three("fwot", "FWOT"),
    _table_three("lpboost", "LPBoost"),
    difference_claim(
        "beats_weighting",
        "HCMF is more accurate than a learned weighting.",
        "Table II: 98.2 against 97.2.",
        {SIMULATION: published.leads(published.SYNTHETIC, "hcmf", "weighting")["good_and_bad"]},
        partial(_in_table_two, "weighting"),
    ),
    difference_claim(
        "beats_feature_fusion",
        "HCMF on the networks' outputs is more accurate than fusing their features.",
        "Table V: 95.93 against 94.10, 95.21 and 95.32.",
        published.leads(published.FEATURE_FUSION, "hcmf_networks", *FEATURE_FUSION),
        _over_feature_fusion,
    ),
    difference_claim(
        "beats_best_network",
        "Fusing strong networks beats the best of them.",
        "Table VII: errors of 3.19 against 3.58, and 16.91 against 17.31.",
        published.leads(published.ENSEMBLE_ERROR, "strongest", "all"),
        partial(in_ensembles, members="all"),
    ),
    difference_claim(
        "weaker_beat_strongest",
        "Fusing the other networks beats the strongest, left out.",
        "Table VII: errors of 3.47 against 3.58, and 17.24 against 17.31.",
        published.leads(published.ENSEMBLE_ERROR, "strongest", "without_strongest"),
        _without_strongest,
    ),
    difference_claim(
        "gate_is_best",
        "GATE is the best post strategy.",
        "Table VIII: ahead of the next by 1.18, 0.00 and 0.80. Table II: by 0.3.",
        published.leads(published.POST_STRATEGY, "gate", "ave", "vote")
        | {SIMULATION: published.leads(published.SYNTHETIC, "hcmf", "hcmf_ave", "hcmf_vote")["good_and_bad"]},
        _over_other_strategies,
    ),
    difference_claim(
        "l21_beats_l2",
        "The l2,1 loss beats the l2 loss.",
        "Table II: 98.2 against 96.8.",
        {SIMULATION: published.leads(published.SYNTHETIC, "hcmf", "hcmf_l2")["good_and_bad"]},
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
)
