"""Each claim of the papers, the evidence on both sides, and the verdict."""

import pandas as pd

from latefusion.pipeline.report.claims import accuracy, cost, ranking, robustness
from latefusion.pipeline.report.claims.verdicts import RULES
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.tables.table import Table

HEADINGS = {
    "claim": "Claim",
    "verdict": "Verdict",
    "our_evidence": "Our evidence",
    "paper_evidence": "The paper's evidence",
}


def claims(results: Results) -> Table:
    rows = [
        (claim.name, claim.statement, *claim.judge(results), claim.paper_evidence)
        for claim in (*accuracy.CLAIMS, *robustness.CLAIMS, *cost.CLAIMS, *ranking.CLAIMS)
    ]
    data = pd.DataFrame(rows, columns=["name", *HEADINGS])
    notes = [
        *RULES,
        *cost.RULES,
        "Verdicts are about this suite's data and networks, which may not be the papers'.",
        *results.description["caveats"],
    ]
    if missing := dict(results.missing()):
        notes.append(f"Not run, and so not counted: {', '.join(missing)}.")
    return Table(data, data[list(HEADINGS)].rename(columns=HEADINGS), notes, text_columns=len(HEADINGS))
