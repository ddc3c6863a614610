"""The rules that turn evidence into a verdict. They are the same for every claim and every suite.

Only evidence that is `alike`, from a dataset and setting like the paper's, can move a verdict.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.wording import NOT_RUN, counted, joined

DECIDED = HOLDS, MIXED, WITHIN_NOISE, FAILS = "holds", "mixed", "within noise", "does not hold"
NOT_TESTABLE = "not testable here"
SIMULATION = ""  # in place of a dataset's name
SIGNIFICANCE = 0.05
NEGLIGIBLE_POINTS = 0.1  # the HCMF paper's own measure of no effect; its gains are about 0.4

RULES = (
    "A verdict rests only on the datasets and settings that the config declares to be like the paper's. "
    "Others are shown beside it. With none like the paper's, the claim is not testable here.",
    "A claim to be better holds if it is ahead in most comparisons, significantly in at least one, and "
    "significantly behind in none. The reverse does not hold. It is within noise if no difference is "
    "significant, and otherwise mixed. In the paper's own simulation it also counts against a claim if no "
    "gain shows and the interval excludes the paper's gain.",
    f"A claim that something does no harm holds if it costs at most {NEGLIGIBLE_POINTS} points everywhere. "
    "It is within noise if no larger loss is significant, does not hold if one is and most comparisons lose, "
    "and is otherwise mixed. A claim about cost follows the majority of its cases.",
    f"Significant means p < {SIGNIFICANCE} after Holm's correction within the claim. Real data pair the same "
    "items. Simulations pair draws, and average precision pairs classes, in Student's test.",
)


class Comparison(NamedTuple):
    where: str
    dataset: str
    alike: bool
    difference: float  # in points, positive where the claim's favourite is ahead
    difference_low: float
    difference_high: float
    p_value: float
    paper: float = math.nan  # the paper's difference on the same dataset


class Finding(NamedTuple):
    verdict: str
    evidence: str
    sources: frozenset[str] = frozenset()  # the datasets that the verdict rests on, and maybe SIMULATION
    comparisons: Sequence[Comparison] = ()

    @property
    def datasets(self) -> int:
        return len(self.sources - {SIMULATION})

    @property
    def rests_on(self) -> str:
        real = [counted(self.datasets, "dataset")] * bool(self.datasets)
        return joined(real + ["a simulation"] * (SIMULATION in self.sources) or ["no dataset"])


NO_EVIDENCE = Finding(NOT_RUN, "This run has no result to judge it by.")


def better(comparisons: Iterable[Comparison]) -> Finding:
    alike, unlike = _split(comparisons)
    wins, losses = ([c for c in alike if _significant(c) and c.difference * sign > 0] for sign in (1, -1))
    short = [c for c in alike if c.difference_high < c.paper]
    absent = [c for c in short if c.dataset == SIMULATION and not _significant(c)]
    ahead = sum(c.difference > 0 and c not in absent for c in alike)
    if not (wins or losses or absent):
        verdict = WITHIN_NOISE
    elif not (losses or absent) and ahead > len(alike) / 2:
        verdict = HOLDS
    else:
        verdict = FAILS if not wins and ahead < len(alike) / 2 else MIXED
    facts = [f"Ahead in {sum(c.difference > 0 for c in alike)} of {len(alike)} comparisons."] * (
        len(alike) > 1
    )
    facts += _named("Significantly ahead", wins) + _named("Significantly behind", losses)
    return _finding(verdict, facts + _named("Clearly short of the paper's difference", short), alike, unlike)


def harmless(comparisons: Iterable[Comparison], margin: float = NEGLIGIBLE_POINTS) -> Finding:
    """Each difference is the accuracy with the supposedly harmless change, minus that without."""
    alike, unlike = _split(comparisons)
    losses = [c for c in alike if round(c.difference, 9) < -margin]
    clear = [c for c in losses if _significant(c)]
    verdict = HOLDS if not losses else WITHIN_NOISE if not clear else MIXED
    if clear and len(losses) > len(alike) / 2:
        verdict = FAILS
    facts = [f"A loss of over {margin:g} in {len(losses)} of {len(alike)} comparisons."] * (len(alike) > 1)
    return _finding(verdict, facts + _named("Significant loss", clear), alike, unlike)


def majority(cases: pd.DataFrame, describe: Callable[[pd.DataFrame], str]) -> Finding:
    """`cases` has the columns dataset, alike and support: 1 for the claim, -1 against, 0 undecided."""
    if cases.empty:
        return NO_EVIDENCE
    alike, unlike = cases[cases["alike"]], cases[~cases["alike"]]
    if alike.empty:
        return Finding(NOT_TESTABLE, f"Not counted: {describe(unlike)}")
    support = alike["support"]
    verdict = MIXED if support.any() else WITHIN_NOISE
    verdict = HOLDS if (support > 0).mean() > 0.5 else FAILS if (support < 0).mean() > 0.5 else verdict
    count = f"True in {(support > 0).sum()} of {len(alike)} cases. " * (len(alike) > 1)
    beside = f" Not counted: {describe(unlike)}" if len(unlike) else ""
    return Finding(verdict, count + describe(alike) + beside, frozenset(alike["dataset"]))


@dataclass(frozen=True)
class Claim:
    name: str
    statement: str
    paper_evidence: str
    judge: Callable[[Results], Finding]
    paper_differences: Mapping[str, float] = field(default_factory=dict)  # by dataset


def difference_claim(
    name: str,
    statement: str,
    paper_evidence: str,
    paper_differences: Mapping[str, float],
    compare: Callable[[Results], Iterable[Comparison]],
    rule: Callable[[Iterable[Comparison]], Finding] = better,
) -> Claim:
    def judge(results: Results) -> Finding:
        return rule(c._replace(paper=paper_differences.get(c.dataset, math.nan)) for c in compare(results))

    return Claim(name, statement, paper_evidence, judge, paper_differences)


def _split(comparisons: Iterable[Comparison]) -> tuple[list[Comparison], list[Comparison]]:
    """Those that count, with Holm's correction among them alone, and the rest."""
    found = [comparison for comparison in comparisons if not math.isnan(comparison.p_value)]
    alike = [comparison for comparison in found if comparison.alike]
    running = 0.0
    for rank, index in enumerate(sorted(range(len(alike)), key=lambda index: alike[index].p_value)):
        running = min(1.0, max(running, (len(alike) - rank) * alike[index].p_value))
        alike[index] = alike[index]._replace(p_value=running)
    return alike, [comparison for comparison in found if not comparison.alike]


def _significant(comparison: Comparison) -> bool:
    return comparison.p_value < SIGNIFICANCE


def _named(lead: str, comparisons: list[Comparison]) -> list[str]:
    return [f"{lead}: {'; '.join(comparison.where for comparison in comparisons)}."] * bool(comparisons)


def _span(comparisons: list[Comparison]) -> str:
    differences = [round(comparison.difference, 2) + 0 for comparison in comparisons]
    return " to ".join(dict.fromkeys(f"{end:+.2f}" for end in (min(differences), max(differences))))


def _finding(verdict: str, facts: list[str], alike: list[Comparison], unlike: list[Comparison]) -> Finding:
    if not alike + unlike:
        return NO_EVIDENCE
    sentences = [f"Difference {_span(alike)} points.", *facts] if alike else []
    if unlike:
        sentences.append(f"Not counted: {_span(unlike)} in {counted(len(unlike), 'unlike setting')}.")
    sources = frozenset(comparison.dataset for comparison in alike)
    return Finding(verdict if alike else NOT_TESTABLE, " ".join(sentences), sources, alike + unlike)
