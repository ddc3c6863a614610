"""HCMF's cost with the published solvers, and the paper's claims about it."""

import pandas as pd

from latefusion.pipeline.experiments.hcmf_paper import TIMING_NOISE, describe_ratios, faster, time_ratios
from latefusion.pipeline.report.results import Results
from latefusion.pipeline.report.tables import Table, by_dataset
from latefusion.pipeline.report.verdicts import Claim, Finding, by_cases
from latefusion.pipeline.report.wording import span, two_figures

RULES = {"paper": "The paper's", "code": "The authors' code", "ours": "Ours"}
FEWEST_ITERATIONS, MOST_ITERATIONS = 10, 50
SIMILAR_FACTOR = 15.2  # the widest ratio between HCMF and RCEC in Table IV


def published_solvers_table(results: Results) -> Table:
    seconds, counts = (results.frame(name) for name in ("seconds", "iterations"))
    titles = {
        "hcmf": "HCMF (LRGeomCG)",
        "rcec": "RCEC (multiplicative updates)",
        "lpboost": "LPBoost (whole programme)",
    }
    parts = by_dataset(
        results,
        seconds.assign(status="ok", title=seconds["method"].map(titles)),
        lambda row: (two_figures(row.seconds), False),
        "Processor seconds of the published solvers, all written in NumPy and SciPy and run on one thread.",
        [
            "On the first split. As in the authors' scripts, RCEC is fitted once and LPBoost once for each "
            "of five values of nu; LPBoost is left out where that would take too long. FWOT's solver was "
            "never released."
        ],
    )
    parts += by_dataset(
        results,
        counts.assign(
            status="ok", title=[f"{RULES[row.rule]}, tolerance {row.tol:g}" for row in counts.itertuples()]
        ),
        lambda row: ("never" if pd.isna(row.iterations) else f"{row.iterations:.0f}", False),
        "HCMF's iterations under each stopping rule, with mu = 1 and rho = 1.05.",
        [
            "The paper stops on the change in the error matrix E, and its authors' code on the relative "
            "change in E's norm. We stop when the change in E and the residual are both small relative to "
            "the data."
        ],
        "iterations",
        corner="Stopping rule",
    )
    return Table(pd.concat([seconds[["dataset", "method", "seconds"]], counts.assign(method="hcmf")]), parts)


def _iterations(results: Results) -> Finding:
    """The paper does not say which tolerance of its grid it used, so a count may come from any of them."""
    rows = results.frame("iterations")
    fits = (rows["rule"] == "paper") & rows["iterations"].between(FEWEST_ITERATIONS, MOST_ITERATIONS)
    support = fits.groupby(rows["dataset"], sort=False).any().map({True: 1, False: -1})

    def describe(cases: pd.DataFrame) -> str:
        by_rule = rows[rows["dataset"].isin(cases["dataset"])].groupby(["rule", "tol"], sort=False)
        spans = {key: span(counts) for key, counts in by_rule["iterations"]}
        paper = ", ".join(f"{counts} at {tol:g}" for (rule, tol), counts in spans.items() if rule == "paper")
        ours = next(counts for (rule, _), counts in spans.items() if rule == "ours")
        return f"By the paper's stopping rule, at any of its tolerances: {paper}. By ours, {ours}."

    return by_cases(results, support.reset_index(name="support"), describe, usually=True)


def _similar_to_rcec(results: Results) -> Finding:
    cases = time_ratios(results.frame("seconds")).query("method == 'rcec'")
    factors = [max(ratio, 1 / ratio) for ratio in cases["ratio"]]
    supports = [(factor <= SIMILAR_FACTOR) - (factor > SIMILAR_FACTOR * TIMING_NOISE) for factor in factors]
    return by_cases(results, cases.assign(support=supports), describe_ratios)


CLAIMS = (
    Claim(
        "iterations",
        "HCMF usually takes 10 to 50 iterations.",
        "Section IV-A: stated; no figures.",
        _iterations,
        about="cost",
    ),
    Claim(
        "usually_faster_published",
        "HCMF is usually faster than RCEC and LPBoost, each by its published solver.",
        "Table IV: faster in 4 of 10 cases.",
        lambda results: faster(results, results.frame("seconds")),
        about="cost",
    ),
    Claim(
        "time_like_rcec",
        "HCMF's time is in the same range as RCEC's, each by its published solver.",
        "Table IV: within a factor of about 15 either way.",
        _similar_to_rcec,
        about="cost",
    ),
)
