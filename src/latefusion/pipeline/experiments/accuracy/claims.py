"""The HCMF paper's claims in its Tables III, IV and VIII."""

from collections.abc import Iterator
from functools import partial

from latefusion.pipeline.experiments.hcmf_paper import ACCURACY, POST_STRATEGY, faster, hcmf_over, leads
from latefusion.pipeline.experiments.synthetic.claims import papers_lead, simulated
from latefusion.pipeline.report.results import Results
from latefusion.pipeline.report.verdicts import Claim, Comparison, Finding, difference_claim, over_the_best


def _table_three(method: str, title: str, row: str | None = None) -> Claim:
    """`row` is ours, where it is not the paper's own version of the method."""
    gains = leads(ACCURACY, "hcmf", method)
    least, most, ahead = min(gains.values()), max(gains.values()), sum(gain > 0 for gain in gains.values())
    evidence = f"Table III: {least:+.2f} to {most:+.2f}, ahead on {ahead} of {len(gains)} datasets."
    # Where the paper never shows HCMF ahead, it is held only to the paper's own worst figure.
    statement = f"HCMF is more accurate than {title}." if ahead else f"HCMF is about as accurate as {title}."
    compare, margin = partial(hcmf_over, method=row or method), None if ahead else -least
    return difference_claim(
        f"beats_{row or method}", statement, evidence, gains, compare, margin, central=method == "asf"
    )


def _over_other_strategies(results: Results) -> Iterator[Comparison]:
    synthetic = results.of("synthetic")
    return over_the_best(
        {
            post.upper(): hcmf_over(results, "hcmf", post)
            + simulated(synthetic, "good_and_bad", "hcmf", f"hcmf_{post}")
            for post in ("ave", "vote")
        }
    )


def _usually_faster(results: Results) -> Finding:
    rows = results.fusion_rows()
    return faster(results, rows.assign(seconds=rows["seconds"] + rows["tuning_seconds"].fillna(0)))


CLAIMS = (
    _table_three("asf", "ASF"),
    _table_three("mkl", "MKL"),
    _table_three("mkl", "MKL, tuned as its authors would", "mkl_fair"),
    _table_three("rcec", "RCEC"),
    _table_three("rcec", "RCEC, tuned as its authors would", "rcec_fair"),
    _table_three("fwot", "FWOT"),
    _table_three("lpboost", "LPBoost"),
    difference_claim(
        "gate_is_best",
        "GATE is the best post strategy.",
        "Table VIII: ahead of the next by 1.18, 0.00 and 0.80. Table II: by 0.3.",
        leads(POST_STRATEGY, "gate", "ave", "vote") | papers_lead("hcmf_ave", "hcmf_vote"),
        _over_other_strategies,
    ),
    Claim(
        "usually_faster",
        "HCMF is usually faster than RCEC, FWOT and LPBoost, each by our solver and with its tuning.",
        "Table IV, with the published solvers: faster in 9 of 15 cases.",
        _usually_faster,
        about="cost",
    ),
)
