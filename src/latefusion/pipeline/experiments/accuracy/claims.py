"""The HCMF paper's claims in its Tables III, IV and VIII."""

from collections.abc import Iterator
from functools import partial

from latefusion.pipeline.experiments import hcmf_paper as published
from latefusion.pipeline.experiments.hcmf_paper import faster, hcmf_over
from latefusion.pipeline.experiments.synthetic.claims import simulated
from latefusion.pipeline.report.results import Results
from latefusion.pipeline.report.verdicts import (
    SIMULATION,
    Claim,
    Comparison,
    Finding,
    difference_claim,
    over_the_best,
)


def _table_three(method: str, title: str, row: str | None = None) -> Claim:
    """`row` is ours, where it is not the paper's own version of the method."""
    leads = published.leads(published.ACCURACY, "hcmf", method)
    least, ahead = min(leads.values()), sum(lead > 0 for lead in leads.values())
    evidence = (
        f"Table III: {least:+.2f} to {max(leads.values()):+.2f}, ahead on {ahead} of {len(leads)} datasets."
    )
    # Where the paper never shows HCMF ahead, it is held only to the paper's own worst figure.
    statement = f"HCMF is more accurate than {title}." if ahead else f"HCMF is about as accurate as {title}."
    compare, margin = partial(hcmf_over, method=row or method), None if ahead else -least
    return difference_claim(
        f"beats_{row or method}", statement, evidence, leads, compare, margin, central=method == "asf"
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
        published.leads(published.POST_STRATEGY, "gate", "ave", "vote")
        | {SIMULATION: published.leads(published.SYNTHETIC, "hcmf", "hcmf_ave", "hcmf_vote")["good_and_bad"]},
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
