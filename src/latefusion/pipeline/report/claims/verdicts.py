"""The rules that turn evidence into a verdict. They are the same for every claim and every suite."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.wording import NOT_RUN, p_text

HOLDS, WITHIN_NOISE, FAILS = "holds", "within noise", "does not hold"
SIGNIFICANCE = 0.05
NEGLIGIBLE_POINTS = 0.1  # the HCMF paper's own measure of no effect; its gains are about 0.4

RULES = (
    "A claim to be better does not hold if it is significantly worse anywhere. Otherwise it holds if it is "
    "ahead in most comparisons, and significantly so in at least one. Significance is "
    f"p < {SIGNIFICANCE} after Holm's correction within the claim; the p shown is the corrected one.",
    f"A claim that something does not matter holds if it costs at most {NEGLIGIBLE_POINTS} points "
    "everywhere, and does not hold if it costs significantly, and more than that, anywhere. All else is "
    "within noise.",
    "Differences are in points. Real data pair the same items. Simulations pair draws, and average precision "
    "pairs classes, in Wilcoxon's test, which needs six pairs to reach significance.",
)


class Finding(NamedTuple):
    verdict: str
    evidence: str


UNTESTED = Finding(NOT_RUN, "This run has no result to judge it by.")


@dataclass(frozen=True)
class Claim:
    name: str
    statement: str
    paper_evidence: str
    judge: Callable[[Results], Finding]


class Difference(NamedTuple):
    where: str
    points: float  # positive where the claim's favourite is ahead
    p_value: float


def better(differences: Iterable[Difference], lead: str = "") -> Finding:
    found = _corrected(differences)
    if not found:
        return UNTESTED
    significant = [difference.points for difference in found if difference.p_value < SIGNIFICANCE]
    ahead = sum(difference.points > 0 for difference in found)
    if min(significant, default=0) < 0:
        verdict = FAILS
    else:
        verdict = HOLDS if significant and ahead > len(found) / 2 else WITHIN_NOISE
    return Finding(verdict, _listed(found, lead))


def harmless(differences: Iterable[Difference], lead: str = "") -> Finding:
    """Each difference is the accuracy with the supposedly harmless change, minus that without."""
    found = _corrected(differences)
    if not found:
        return UNTESTED
    losses = [difference.p_value for difference in found if difference.points < -NEGLIGIBLE_POINTS]
    verdict = HOLDS if not losses else FAILS if min(losses) < SIGNIFICANCE else WITHIN_NOISE
    return Finding(verdict, _listed(found, lead))


def paired(where: str, first: Any, second: Any) -> Difference:
    """Wilcoxon's signed-rank test on two measurements of the same draws or classes."""
    gains = np.round(np.asarray(first, float) - np.asarray(second, float), 9)
    return Difference(where, float(gains.mean()), float(stats.wilcoxon(gains).pvalue) if gains.any() else 1.0)


def _corrected(differences: Iterable[Difference]) -> list[Difference]:
    found = [difference for difference in differences if not np.isnan(difference.p_value)]
    order = sorted(range(len(found)), key=lambda index: found[index].p_value)
    running = 0.0
    for rank, index in enumerate(order):
        running = min(1.0, max(running, (len(found) - rank) * found[index].p_value))
        found[index] = found[index]._replace(p_value=running)
    return found


def _listed(found: list[Difference], lead: str) -> str:
    entries = (
        f"{entry.where} {round(entry.points, 2) + 0:+.2f} ({p_text(entry.p_value)})" for entry in found
    )
    text = (f"{lead}: " if lead else "") + "; ".join(entries)
    return f"{text[0].upper()}{text[1:]}."
