"""The HCMF paper's claims about its cost. Times are compared like with like."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from latefusion.pipeline.report.claims.evidence import is_alike
from latefusion.pipeline.report.claims.verdicts import NO_EVIDENCE, SIMULATION, Claim, Finding, majority
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.wording import joined, two_figures

RIVALS = {"rcec": "RCEC", "fwot": "FWOT", "lpboost": "LPBoost"}
FEWEST_ITERATIONS, MOST_ITERATIONS = 10, 50
LINEAR_EXPONENT = 1.2
TIMING_NOISE = 1.5
SIMILAR_FACTOR = 15.2  # the widest ratio between HCMF and RCEC in Table IV

RULES = (
    "Cost is at most linear if the 95% interval of the power with which time grows is under "
    f"{LINEAR_EXPONENT}, and is not if the interval is over that. Times within a factor of {TIMING_NOISE} "
    "are level. The paper does not say which tolerance of its grid it used, so a count of iterations may "
    "come from any of them.",
)


def _iterations(results: Results) -> Finding:
    rows = results.frame("published_solvers", "iterations")
    if rows.empty:
        return NO_EVIDENCE
    fits = (rows["rule"] == "paper") & rows["iterations"].between(FEWEST_ITERATIONS, MOST_ITERATIONS)
    cases = (
        fits.groupby(rows["dataset"], sort=False).any().map({True: 1, False: -1}).reset_index(name="support")
    )

    def describe(cases: pd.DataFrame) -> str:
        counts = rows[rows["dataset"].isin(cases["dataset"])].groupby(["rule", "tol"], sort=False)[
            "iterations"
        ]
        spans = {key: _span(found) for key, found in counts}
        paper = ", ".join(f"{span} at {tol:g}" for (rule, tol), span in spans.items() if rule == "paper")
        ours = next(span for (rule, _), span in spans.items() if rule == "ours")
        return f"By the paper's stopping rule and tolerances, {paper}. By ours, {ours}."

    return majority(_with_likeness(results, cases), describe)


def _linear(varied: str, results: Results) -> Finding:
    rows = results.frame("scaling", "seconds")
    if rows.empty:
        return NO_EVIDENCE
    rows = rows[(rows["varied"] == varied) & (rows["solver"] == "riemannian")]
    (power, _), covariance = np.polyfit(np.log(rows[varied]), np.log(rows["seconds"]), 1, cov=True)
    margin = special.stdtrit(len(rows) - 2, 0.975) * np.sqrt(covariance[0, 0])
    support = int(power + margin <= LINEAR_EXPONENT) - int(power - margin > LINEAR_EXPONENT)
    text = (
        f"The time of the paper's solver grows with the power {power:.2f} ± {margin:.2f}, from "
        f"{rows[varied].min():,} to {rows[varied].max():,} {varied}."
    )
    return majority(
        pd.DataFrame([{"dataset": SIMULATION, "alike": True, "support": support}]), lambda _: text
    )


def _our_times(results: Results) -> pd.DataFrame:
    rows = results.fusion_rows()
    return rows.assign(seconds=rows["seconds"].astype(float) + rows["tuning_seconds"].astype(float).fillna(0))


def _ratios(results: Results, times: pd.DataFrame, rivals: list[str]) -> pd.DataFrame:
    """Each rival's time over HCMF's, on each dataset."""
    times = times.reindex(columns=["dataset", "method", "seconds"]).dropna()
    hcmf = times[times["method"] == "hcmf"]
    pairs = times[times["method"].isin(rivals)].merge(hcmf, on="dataset", suffixes=("", "_hcmf"))
    return _with_likeness(results, pairs.assign(ratio=pairs["seconds"] / pairs["seconds_hcmf"]))


def _faster(results: Results, times: pd.DataFrame) -> Finding:
    cases = _ratios(results, times, list(RIVALS))
    support = (cases["ratio"] > TIMING_NOISE).astype(int) - (cases["ratio"] < 1 / TIMING_NOISE)
    return majority(cases.assign(support=support), _describe_ratios)


def _similar_to_rcec(results: Results) -> Finding:
    cases = _ratios(results, results.frame("published_solvers", "seconds"), ["rcec"])
    factor = np.maximum(cases["ratio"], 1 / cases["ratio"])
    support = (factor <= SIMILAR_FACTOR).astype(int) - (factor > SIMILAR_FACTOR * TIMING_NOISE)
    return majority(cases.assign(support=support), _describe_ratios)


def _with_likeness(results: Results, cases: pd.DataFrame) -> pd.DataFrame:
    return cases.assign(alike=np.array([is_alike(results, name) for name in cases["dataset"]], bool))


def _describe_ratios(cases: pd.DataFrame) -> str:
    by_rival = cases.groupby("method", sort=False)["ratio"]
    (first, span), *others = ((RIVALS[str(name)], _span(ratios)) for name, ratios in by_rival)
    return joined([f"{first} takes {span} times HCMF's time", *map(" ".join, others)]) + "."


def _span(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys(map(two_figures, (values.min(), values.max()))))


CLAIMS = (
    Claim(
        "iterations",
        "HCMF usually takes 10 to 50 iterations.",
        "Section IV-A: stated; no figures.",
        _iterations,
    ),
    *(
        Claim(
            f"linear_in_{varied}",
            f"HCMF's cost is at most linear in the number of {varied}.",
            "Section IV-A: derived.",
            partial(_linear, varied),
        )
        for varied in ("items", "models")
    ),
    Claim(
        "usually_faster_published",
        "HCMF is usually faster than RCEC and LPBoost, each by its published solver.",
        "Table IV: faster in 4 of 10 cases.",
        lambda results: _faster(results, results.frame("published_solvers", "seconds")),
    ),
    Claim(
        "usually_faster",
        "HCMF is usually faster than RCEC, FWOT and LPBoost, each by our solver and with its tuning.",
        "Table IV, with the published solvers: faster in 9 of 15 cases.",
        lambda results: _faster(results, _our_times(results)),
    ),
    Claim(
        "time_like_rcec",
        "HCMF's time is in the same range as RCEC's, each by its published solver.",
        "Table IV: within a factor of about 15 either way.",
        _similar_to_rcec,
    ),
)
