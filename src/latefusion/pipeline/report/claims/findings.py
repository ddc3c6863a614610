"""Every claim of the two papers, judged on a suite's results."""

from latefusion.pipeline.report.claims import accuracy, cost, ranking, robustness, verdicts
from latefusion.pipeline.report.claims.verdicts import Claim, Finding
from latefusion.pipeline.report.results.measured import Results

CLAIMS = (*accuracy.CLAIMS, *robustness.CLAIMS, *cost.CLAIMS, *ranking.CLAIMS)
RULES = (*verdicts.RULES, *cost.RULES)


def findings(results: Results) -> list[tuple[Claim, Finding]]:
    return [(claim, claim.judge(results)) for claim in CLAIMS]
