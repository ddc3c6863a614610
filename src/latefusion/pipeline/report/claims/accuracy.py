"""The HCMF paper's claims to be more accurate."""

from functools import partial

from latefusion.pipeline.report.claims.evidence import hcmf_over, in_ensembles, simulated
from latefusion.pipeline.report.claims.verdicts import (
    FAILS,
    HOLDS,
    UNTESTED,
    Claim,
    Difference,
    Finding,
    better,
)
from latefusion.pipeline.report.results import published
from latefusion.pipeline.report.results.measured import Results

BASELINES = {"asf": "ASF", "mkl": "MKL", "rcec": "RCEC", "fwot": "FWOT", "lpboost": "LPBoost"}
FEATURE_FUSION = ("joint_bayesian", "pooling_layer", "probability_layer")


def _beats(method: str, results: Results) -> Finding:
    return better(hcmf_over(results, method), f"HCMF minus {BASELINES[method]}")


def _table_three(method: str) -> str:
    leads = [
        published.ACCURACY[dataset, "hcmf"].value - figure.value
        for (dataset, name), figure in published.ACCURACY.items()
        if name == method
    ]
    ahead = sum(lead > 0 for lead in leads)
    return (
        f"Table III: {min(leads):+.2f} to {max(leads):+.2f}, and ahead on {ahead} of {len(leads)} datasets."
    )


def _beats_feature_fusion(results: Results) -> Finding:
    return better(
        found._replace(where=f"over {results.method_title(method)} on {found.where}")
        for method in FEATURE_FUSION
        for found in hcmf_over(results, method, experiment="feature_fusion")
    )


def _gate_is_best(results: Results) -> Finding:
    """Against the better of the other two strategies."""
    rows = results.summary()
    rows = rows[(rows["method"] == "hcmf") & rows["post"].isin(["ave", "vote"])]
    rivals = rows.sort_values("accuracy").drop_duplicates("dataset", keep="last").sort_index()
    differences = [
        Difference(
            f"over {row.post.upper()} on {results.dataset_title(row.dataset)}", -row.difference, row.p_value
        )
        for row in rivals.itertuples()
    ]
    for post in ("ave", "vote"):
        differences += simulated(
            results, "good_and_bad", "hcmf", f"hcmf_{post}", f"over {post.upper()} in Table II's case"
        )
    return better(differences)


def _beats_variant(method: str, lead: str, results: Results) -> Finding:
    differences = simulated(results, "good_and_bad", "hcmf", method, "Table II's case") + hcmf_over(
        results, method
    )
    return better(differences, lead)


def _weaker_beat_strongest(results: Results) -> Finding:
    """Only where the one left out really is the strongest."""
    rows = results.frame("ensemble", "errors")
    if rows.empty:
        return UNTESTED
    best = (
        rows[rows["role"].isin(["member", "strongest"])]
        .sort_values("accuracy")
        .groupby("title")["role"]
        .last()
    )
    differences = in_ensembles(results, "without_strongest")
    finding = better(difference for difference in differences if best[difference.where] == "strongest")
    if unfit := [difference.where for difference in differences if best[difference.where] != "strongest"]:
        excluded = f"Not counted, since another member beats the one left out: {'; '.join(unfit)}."
        return finding._replace(evidence=f"{finding.evidence} {excluded}")
    return finding


def _hard_rank_labels(results: Results) -> Finding:
    cases = {"good_and_bad": "Table II's case", "balanced": "six equal classifiers"}
    differences = (
        found for case, where in cases.items() for found in simulated(results, case, "hcmf", "rcec", where)
    )
    return better(differences, "HCMF minus RCEC")


def _hard_rank_spectrum(results: Results) -> Finding:
    rows = results.frame("synthetic", "eigenvalues")
    if rows.empty:
        return UNTESTED
    shares = rows.pivot_table(index="index", columns="matrix", values="ratio")
    hard, soft = ((shares[matrix] - shares["truth"]).abs().sum() for matrix in ("hcmf", "rcec"))
    return Finding(
        HOLDS if hard < soft else FAILS,
        f"Summed distance from the truth's shares, on one untested draw: HCMF {hard:.3f}, RCEC {soft:.3f}.",
    )


CLAIMS = (
    *(
        Claim(
            f"beats_{method}",
            f"HCMF is more accurate than {title}.",
            _table_three(method),
            partial(_beats, method),
        )
        for method, title in BASELINES.items()
    ),
    Claim(
        "beats_weighting",
        "HCMF is more accurate than a learned weighting.",
        "Table II: 98.2 against 97.2.",
        partial(_beats_variant, "weighting", "HCMF minus Weighting"),
    ),
    Claim(
        "beats_feature_fusion",
        "HCMF on the networks' outputs is more accurate than fusing their features.",
        "Table V: 95.93 against 94.10, 95.21 and 95.32.",
        _beats_feature_fusion,
    ),
    Claim(
        "beats_best_network",
        "Fusing strong networks beats the best of them.",
        "Table VII: errors of 3.19 against 3.58, and 16.91 against 17.31.",
        lambda results: better(in_ensembles(results, "all")),
    ),
    Claim(
        "weaker_beat_strongest",
        "Fusing the other networks beats the strongest, left out.",
        "Table VII: errors of 3.47 against 3.58, and 17.24 against 17.31.",
        _weaker_beat_strongest,
    ),
    Claim(
        "gate_is_best",
        "GATE is the best post strategy.",
        "Table VIII: ahead of the next by 1.18, 0.00 and 0.80. Table II: by 0.3.",
        _gate_is_best,
    ),
    Claim(
        "l21_beats_l2",
        "The l2,1 loss beats the l2 loss.",
        "Table II: 98.2 against 96.8.",
        partial(_beats_variant, "hcmf_l2", "The l2,1 loss minus l2"),
    ),
    Claim(
        "hard_rank_beats_soft",
        "The hard rank constraint labels better than RCEC's soft one, on the paper's simulated data.",
        "Section IV-B: argued. The real datasets are judged above.",
        _hard_rank_labels,
    ),
    Claim(
        "hard_rank_keeps_spectrum",
        "The hard rank constraint recovers the truth's eigenvalues better than the soft one.",
        "Figure 2: only HCMF's eigenvalues follow the truth's.",
        _hard_rank_spectrum,
    ),
)
