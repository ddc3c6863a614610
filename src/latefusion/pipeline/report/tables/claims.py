"""Each claim of the papers with its verdict, and the differences behind the verdicts."""

import pandas as pd

from latefusion.pipeline.report.claims.findings import findings
from latefusion.pipeline.report.claims.verdicts import Comparison
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.wording import NOT_RUN, with_spread
from latefusion.pipeline.report.tables.by_dataset import difference_text
from latefusion.pipeline.report.tables.table import Part, Table

HEADINGS = {
    "claim": "Claim",
    "verdict": "Verdict",
    "rests_on": "Rests on",
    "our_evidence": "Our evidence",
    "paper_evidence": "The paper's evidence",
}


def claims(results: Results) -> Table:
    """The CSV has every claim. The printed table leaves out those on which the suite has no result."""
    data = pd.DataFrame(
        {
            "name": claim.name,
            "claim": claim.statement,
            "verdict": finding.verdict,
            "our_evidence": finding.evidence,
            "paper_evidence": claim.paper_evidence,
            "datasets": finding.datasets,
            "rests_on": finding.rests_on,
        }
        for claim, finding in findings(results)
    )
    display = data.loc[data["verdict"] != NOT_RUN, list(HEADINGS)].rename(columns=HEADINGS)
    notes = ["A verdict rests only on datasets and settings like the paper's. The report gives the rules."]
    return Table(data, [Part(display, notes=notes, text_columns=len(HEADINGS))])


def claim_differences(results: Results) -> Table:
    found = [(claim.name, c) for claim, finding in findings(results) for c in finding.comparisons]
    data = pd.DataFrame([(name, *c) for name, c in found], columns=["name", *Comparison.__annotations__])
    lines = [
        (
            name,
            c.where,
            "yes" if c.alike else "no",
            difference_text(c)[0],
            f"{c.p_value:.3f}",
            with_spread(c.paper, float("nan"), sign="+"),
        )
        for name, c in found
    ]
    display = pd.DataFrame(lines, columns=["Claim", "Where", "Counted", "Difference", "p", "Paper"])
    display["Claim"] = display["Claim"].mask(display["Claim"].duplicated(), "")
    notes = [
        "After ± is half the width of the 95% interval. A counted p has Holm's correction within its claim."
    ]
    return Table(data, [Part(display, notes=notes, text_columns=3)])
