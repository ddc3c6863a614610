"""The HCMF paper's claims about what does and does not disturb it."""

from functools import partial

import pandas as pd

from latefusion.pipeline.report.claims.evidence import draws, in_ensembles, simulated
from latefusion.pipeline.report.claims.verdicts import (
    UNTESTED,
    Claim,
    Difference,
    Finding,
    better,
    harmless,
    paired,
)
from latefusion.pipeline.report.results.measured import Results

PAPER_FEWEST_ITEMS = 1000


def _imbalance(case: str, results: Results) -> Finding:
    unbalanced, balanced = draws(results, case), draws(results, "balanced")
    if unbalanced.empty:
        return UNTESTED
    finding = harmless([paired("Unbalanced minus balanced", unbalanced["hcmf"], balanced["hcmf"])])
    means = unbalanced.mean()
    levels = "HCMF scores {hcmf:.1f}, with balance=True {hcmf_balanced:.1f}, and a vote {vote:.1f}.".format(
        **means
    )
    return finding._replace(evidence=f"{finding.evidence} {levels}")


def _worst(results: Results, rows: pd.DataFrame, where: str) -> list[Difference]:
    """Each dataset's worst row. Its p is multiplied by the number of rows that it was picked from."""
    found = []
    for dataset, group in rows.groupby("dataset", sort=False):
        row = group.loc[group["difference"].idxmin()]
        place = f"{results.dataset_title(str(dataset))} at {where.format(**row)}"
        found.append(Difference(place, row["difference"], min(1.0, row["p_value"] * len(group))))
    return found


def _item_count(results: Results) -> Finding:
    rows = results.frame("sensitivity", "items")
    if rows.empty:
        return UNTESTED
    rows = rows[rows["method"] == "hcmf_published"]
    rows = rows[rows["items"] < rows.groupby("dataset")["items"].transform("max")]
    in_range = rows["items"] >= PAPER_FEWEST_ITEMS
    finding = harmless(
        _worst(results, rows[in_range], "n = {items:,}"), "Worst change within the paper's range"
    )
    below = harmless(_worst(results, rows[~in_range], "n = {items:,}"), "Below its range, and not judged")
    return finding if below is UNTESTED else finding._replace(evidence=f"{finding.evidence} {below.evidence}")


def _settings(results: Results) -> Finding:
    rows = results.frame("sensitivity", "settings")
    if rows.empty:
        return UNTESTED
    return harmless(
        _worst(results, rows, "mu {mu:g}, rho {rho:g}, tolerance {tol:g}"), "Worst change from our defaults"
    )


CLAIMS = (
    Claim(
        "imbalance_paper",
        "Unbalanced classes do not matter: the paper's case, which uses 6 of 20 classes.",
        "Section V-A: 97.0 unbalanced against 97.2 balanced.",
        partial(_imbalance, "unbalanced_paper"),
    ),
    Claim(
        "imbalance_hard",
        "Unbalanced classes do not matter: half the items in one of 20 classes, all in use.",
        "The paper concludes this in general, from the case above.",
        partial(_imbalance, "unbalanced_hard"),
    ),
    Claim(
        "bad_classifier",
        "Adding a bad classifier does not matter.",
        "Section V-E: errors rise from 3.19 to 3.21, and from 16.91 to 16.93.",
        lambda results: harmless(in_ensembles(results, "with_bad")),
    ),
    Claim(
        "item_count",
        "The number of test items does not matter.",
        "Section V-C: a variance under 0.1% from 1,000 to 10,000 items.",
        _item_count,
    ),
    Claim(
        "settings",
        "The choice of mu, rho and tolerance does not matter.",
        "Section V-C: only small differences over its grid; no figures.",
        _settings,
    ),
    Claim(
        "fails_when_most_are_poor",
        "When most classifiers are poor, HCMF falls below the best of them.",
        "Section IV-C: argued, not measured.",
        lambda results: better(
            simulated(results, "mostly_poor", "best_single", "hcmf", "Best classifier minus HCMF")
        ),
    ),
)
