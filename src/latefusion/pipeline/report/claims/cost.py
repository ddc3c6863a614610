"""The HCMF paper's claims about its cost, judged on the paper's own solver."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from latefusion.pipeline.report.claims.verdicts import FAILS, HOLDS, UNTESTED, WITHIN_NOISE, Claim, Finding
from latefusion.pipeline.report.results.measured import Results

PAPERS_SOLVER = "hcmf_riemannian"
RIVALS = ("rcec", "fwot", "lpboost")
FEWEST_ITERATIONS, MOST_ITERATIONS = 10, 50
LINEAR_EXPONENT = 1.2
TIMING_NOISE = 1.5
SIMILAR_FACTOR = 15.2  # the widest ratio between HCMF and RCEC in Table IV

RULES = (
    "Cost is judged on the paper's solver. It is at most linear if the 95% interval of the power with which "
    f"time grows is under {LINEAR_EXPONENT}, and is not if the interval is over that. Times within a factor "
    f"of {TIMING_NOISE} are level. Our baselines use faster algorithms than the paper's did, which counts "
    "against HCMF.",
)


def _iterations(results: Results) -> Finding:
    rows = results.fusion_rows()
    counts = rows[rows["method"] == PAPERS_SOLVER].set_index("dataset")["iterations"].dropna()
    if counts.empty:
        return UNTESTED
    listed = "; ".join(f"{results.dataset_title(str(name))} {count:.0f}" for name, count in counts.items())
    verdict = HOLDS if counts.between(FEWEST_ITERATIONS, MOST_ITERATIONS).mean() > 0.5 else FAILS
    return Finding(
        verdict, f"{listed}. Our stopping rule also asks for a small residual, which the paper's does not."
    )


def _linear(varied: str, results: Results) -> Finding:
    rows = results.frame("scaling", "seconds")
    if rows.empty:
        return UNTESTED
    rows = rows[(rows["varied"] == varied) & (rows["solver"] == "riemannian")]
    line = stats.linregress(np.log(rows[varied]), np.log(rows["seconds"]))
    margin = stats.t.ppf(0.975, len(rows) - 2) * line.stderr
    low, high = line.slope - margin, line.slope + margin
    verdict = HOLDS if high <= LINEAR_EXPONENT else FAILS if low > LINEAR_EXPONENT else WITHIN_NOISE
    span = f"from {rows[varied].min():,} to {rows[varied].max():,} {varied}"
    return Finding(verdict, f"Time grows with the power {line.slope:.2f} ± {margin:.2f}, {span}.")


def _time_ratios(results: Results, rivals: tuple[str, ...]) -> pd.DataFrame:
    """Each rival's time over HCMF's, as datasets by rivals, without tuning."""
    seconds = results.fusion_rows().pivot_table(index="dataset", columns="method", values="seconds")
    if PAPERS_SOLVER not in seconds:
        return pd.DataFrame()
    return seconds.filter(rivals).div(seconds[PAPERS_SOLVER], axis=0).dropna(how="all")


def _ranges(results: Results, ratios: pd.DataFrame) -> str:
    spans = []
    for name, column in ratios.items():
        ends = dict.fromkeys(f"{end:,.2f}" for end in (column.min(), column.max()))
        spans.append(f"{results.method_title(str(name))} {' to '.join(ends)}")
    return f"Time as a multiple of HCMF's, without tuning: {'; '.join(spans)}."


def _usually_faster(results: Results) -> Finding:
    ratios = _time_ratios(results, RIVALS)
    if ratios.empty:
        return UNTESTED
    pairs = int(ratios.count().sum())
    faster, slower = int((ratios > TIMING_NOISE).sum().sum()), int((ratios < 1 / TIMING_NOISE).sum().sum())
    verdict = HOLDS if faster > pairs / 2 else FAILS if slower >= pairs / 2 else WITHIN_NOISE
    return Finding(
        verdict, f"Faster in {faster} of {pairs} cases, and slower in {slower}. {_ranges(results, ratios)}"
    )


def _similar_to_rcec(results: Results) -> Finding:
    ratios = _time_ratios(results, ("rcec",))
    if ratios.empty:
        return UNTESTED
    widest = float(np.exp(np.abs(np.log(ratios["rcec"])).max()))
    far = widest > SIMILAR_FACTOR * TIMING_NOISE
    verdict = HOLDS if widest <= SIMILAR_FACTOR else FAILS if far else WITHIN_NOISE
    return Finding(verdict, _ranges(results, ratios))


CLAIMS = (
    Claim(
        "iterations",
        "HCMF usually takes 10 to 50 iterations.",
        "Section IV-A: stated as usual; no figures.",
        _iterations,
    ),
    Claim(
        "linear_in_items",
        "HCMF's cost is at most linear in the number of items.",
        "Section IV-A: derived.",
        partial(_linear, "items"),
    ),
    Claim(
        "linear_in_models",
        "HCMF's cost is at most linear in the number of models.",
        "Section IV-A: derived.",
        partial(_linear, "models"),
    ),
    Claim(
        "usually_faster",
        "HCMF is faster than RCEC, FWOT and LPBoost in most cases.",
        "Table IV: faster in 9 of 15 cases.",
        _usually_faster,
    ),
    Claim(
        "time_like_rcec",
        "HCMF's time is in the same range as RCEC's.",
        "Table IV: within a factor of about 15 either way.",
        _similar_to_rcec,
    ),
)
