"""The HCMF paper's claims about what does and does not disturb it."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from latefusion.pipeline.measurements import NOISY_COPY
from latefusion.pipeline.report.claims.evidence import in_ensembles, is_alike, simulated
from latefusion.pipeline.report.claims.verdicts import SIMULATION, Comparison, difference_claim, harmless
from latefusion.pipeline.report.results import published
from latefusion.pipeline.report.results.draws import draws, paired_difference
from latefusion.pipeline.report.results.measured import DIFFERENCE, Results

PAPER_FEWEST_ITEMS = 1000


def _imbalance(case: str, results: Results) -> Iterator[Comparison]:
    unbalanced, balanced = draws(results, case), draws(results, "balanced")
    if "hcmf" in unbalanced:
        gain = paired_difference(unbalanced["hcmf"], balanced["hcmf"])
        yield Comparison("Unbalanced minus balanced", SIMULATION, True, **gain)


def _bad_classifier(results: Results) -> list[Comparison]:
    """The paper's bad classifier is a trained network, so a simulated one does not count."""
    rows = results.frame("ensemble", "errors").itertuples()
    return in_ensembles(results, "with_bad", unfit={row.ensemble for row in rows if row.method == NOISY_COPY})


def _worst(
    results: Results, rows: pd.DataFrame, suffix: str = "", in_range: bool = True
) -> Iterator[Comparison]:
    """Each dataset's worst row. Its p is multiplied by the number of rows that it was picked from."""
    for dataset, group in rows.groupby("dataset", sort=False) if len(rows) else ():
        row = group.loc[group["difference"].idxmin()]
        where = results.dataset_title(dataset) + suffix.format(**row)
        found = Comparison(where, str(dataset), in_range and is_alike(results, dataset), *row[DIFFERENCE])
        yield found._replace(p_value=min(1.0, found.p_value * len(group)))


def _item_count(results: Results) -> Iterator[Comparison]:
    rows = results.frame("sensitivity", "items")
    if len(rows):
        rows = rows[rows["method"] == "hcmf_published"]
        rows = rows[rows["items"] < rows.groupby("dataset")["items"].transform("max")]
        for in_range in (True, False):
            chosen = rows[(rows["items"] >= PAPER_FEWEST_ITEMS) == in_range]
            yield from _worst(results, chosen, ", {items:,} items", in_range)


CLAIMS = (
    difference_claim(
        "imbalance_paper",
        "Unbalanced classes do no harm: the paper's case, which uses 6 of 20 classes.",
        "Section V-A: 97.0 unbalanced against 97.2 balanced.",
        {
            SIMULATION: published.SYNTHETIC["unbalanced_paper", "hcmf"].value
            - published.SYNTHETIC["balanced", "hcmf"].value
        },
        partial(_imbalance, "unbalanced_paper"),
        harmless,
    ),
    difference_claim(
        "imbalance_hard",
        "Unbalanced classes do no harm: half the items in one of 20 classes, all in use.",
        "The paper concludes this in general, from its own case.",
        {},
        partial(_imbalance, "unbalanced_hard"),
        harmless,
    ),
    difference_claim(
        "bad_classifier",
        "Adding one bad network does no harm.",
        "Section V-E: errors rise from 3.19 to 3.21, and from 16.91 to 16.93.",
        published.leads(published.ENSEMBLE_ERROR, "all", "with_bad"),
        _bad_classifier,
        harmless,
    ),
    difference_claim(
        "item_count",
        "Fusing fewer test items at a time does no harm, down to 1,000.",
        "Section V-C: a variance under 0.1% from 1,000 to 10,000 items.",
        {},
        _item_count,
        harmless,
    ),
    difference_claim(
        "settings",
        "Even the worst mu, rho and tolerance of the paper's grid do no harm.",
        "Section V-C: only small differences over its grid; no figures.",
        {},
        lambda results: _worst(results, results.frame("sensitivity", "settings")),
        harmless,
    ),
    difference_claim(
        "fails_when_most_are_poor",
        "When most classifiers are poor, the best of them beats HCMF.",
        "Section IV-C: argued, not measured.",
        {},
        lambda results: simulated(
            results, "mostly_poor", "best_single", "hcmf", "One good classifier, five poor"
        ),
    ),
)
