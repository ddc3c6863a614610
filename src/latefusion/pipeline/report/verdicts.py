"""The one rule that turns evidence into a verdict, for every claim and every suite.

Only evidence that is `alike`, from a dataset and setting like the paper's, can move a verdict.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from latefusion.pipeline.measurements import DIFFERENCE, NOT_RUN
from latefusion.pipeline.report.results import Results
from latefusion.pipeline.report.wording import counted, joined, with_spread

DECIDED = HOLDS, MIXED, WITHIN_NOISE, FAILS = "holds", "mixed", "within noise", "does not hold"
NOT_TESTED = "not tested here"
SIMULATION = ""  # in place of a dataset's name
SIGNIFICANCE = 0.05
NEGLIGIBLE_POINTS = 0.1  # the HCMF paper's own measure of no effect; its gains are about 0.4
PAPERS = {"HCMF": "HCMF (Dong et al., 2019)", "RLF": "Robust Late Fusion (Ye et al., 2012)"}
# The kinds of claims, which are counted apart, in the plural. A control is ours, and not the paper's.
KINDS = {"accuracy": "claims about accuracy", "cost": "claims about cost", "control": "controls of our own"}

RULES = (
    "Each comparison is for a claim, against it, or undecided. A claim holds if none is against it and at "
    "least half are for it. It does not hold if some are against it and none is for it. It is mixed if there "
    "are some of each, and is otherwise within noise.",
    "A comparison is for a gain if the gain is significant. It is against it if there is a significant loss, "
    "or if its 95% interval reaches zero and stays below the paper's gain. Where the paper has no figure for "
    "that dataset, its smallest gain on the others is taken.",
    f"A comparison is for doing no harm if its interval rules out losing over {NEGLIGIBLE_POINTS} points, "
    "and against it if there is a larger loss that is significant.",
    f"Significant means p < {SIGNIFICANCE} after Holm's correction within the claim. Real data pair the same "
    "items, or groups of items. Simulations pair draws, and average precision pairs classes.",
    "Only the datasets and settings that the config declares to be like the paper's count. With none of "
    "those, the claim is not tested here, and what the others show is given beside it.",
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


@dataclass(frozen=True)
class Claim:
    """An experiment lists these under `CLAIMS`. `judge` is given that experiment's results."""

    name: str
    statement: str
    paper_evidence: str
    judge: Callable[[Results], Finding]
    paper_differences: Mapping[str, float] = field(default_factory=dict)  # by dataset
    paper: str = "HCMF"  # of `PAPERS`
    about: str = "accuracy"  # of `KINDS`
    central: bool = False  # the paper's main claim


Judged = list[tuple[Claim, Finding]]


def findings(results: Results) -> Judged:
    """Every claim of every experiment, judged."""
    return [
        (claim, claim.judge(own) if own.measured else NO_EVIDENCE)
        for own in map(results.of, results.suite["experiments"])
        for claim in own.defined("CLAIMS") or ()
    ]


def verdict(supports: Sequence[int]) -> str:
    """Each support is 1 for the claim, -1 against it, or 0 for undecided."""
    if -1 in supports:
        return MIXED if 1 in supports else FAILS
    return HOLDS if 2 * sum(supports) >= len(supports) else WITHIN_NOISE


def difference_claim(
    name: str,
    statement: str,
    paper_evidence: str,
    paper_differences: Mapping[str, float],
    compare: Callable[[Results], Iterable[Comparison]],
    margin: float | None = None,
    **details: Any,
) -> Claim:
    """A claim to be better, or with a `margin`, to lose no more than that."""

    def judge(results: Results) -> Finding:
        found = (c._replace(paper=paper_differences.get(c.dataset, math.nan)) for c in compare(results))
        return by_differences(found, margin, min(paper_differences.values(), default=math.nan))

    return Claim(name, statement, paper_evidence, judge, paper_differences, **details)


def by_differences(
    comparisons: Iterable[Comparison], margin: float | None = None, least_gain: float = math.nan
) -> Finding:
    """`least_gain` stands for the paper's where a comparison has none."""

    def support(c: Comparison) -> int:
        significant = c.p_value < SIGNIFICANCE
        if margin is not None:
            return 1 if c.difference_low >= -margin else -int(significant and c.difference < -margin)
        if significant:
            return 1 if c.difference > 0 else -1
        papers_gain = least_gain if math.isnan(c.paper) else c.paper
        return -int(c.difference_low <= 0 and c.difference_high < papers_gain)

    found = [c for c in comparisons if not math.isnan(c.p_value)]
    alike, unlike = _corrected([c for c in found if c.alike]), [c for c in found if not c.alike]
    beside = [f"In {counted(len(unlike), 'unlike setting')}: {_span(unlike)} points."] if unlike else []
    if not alike:
        return Finding(NOT_TESTED, beside[0], comparisons=unlike) if unlike else NO_EVIDENCE
    supports = list(map(support, alike))
    interval = f" (95% interval {alike[0].difference_low:+.2f} to {alike[0].difference_high:+.2f})"
    sentences = [f"Difference {_span(alike)} points{interval * (len(alike) == 1)}."]
    for lead, side in {"For": 1, "Against": -1, "Undecided": 0}.items() if len(alike) > 1 else ():
        places = [c.where for c, own in zip(alike, supports, strict=True) if own == side]
        sentences += [f"{lead}: {'; '.join(places)}."] * bool(places)
    sources = frozenset(c.dataset for c in alike)
    return Finding(verdict(supports), " ".join(sentences + beside), sources, alike + unlike)


def by_cases(
    results: Results, cases: pd.DataFrame, describe: Callable[[pd.DataFrame], str], *, usually: bool = False
) -> Finding:
    """For evidence that is no difference in points, such as ratios of times.

    A case has a `dataset`, and a `support` as for `verdict`. What is `usually` so goes by the majority.
    """
    counts = np.array([results.like_papers(dataset) for dataset in cases["dataset"]], bool)
    alike, unlike = cases[counts], cases[~counts]
    beside = [f"In unlike settings: {describe(unlike)}"] if len(unlike) else []
    if alike.empty:
        return Finding(NOT_TESTED, beside[0]) if beside else NO_EVIDENCE
    supports = list(alike["support"])
    count = [f"True in {supports.count(1)} of {len(alike)} cases."] * (len(alike) > 1)
    majority = [side for side in (1, -1) if usually and 2 * supports.count(side) > len(supports)]
    evidence = " ".join([*count, describe(alike), *beside])
    return Finding(verdict(majority or supports), evidence, frozenset(alike["dataset"]))


def by_simulation(support: int, evidence: str) -> Finding:
    return Finding(verdict([support]), evidence, frozenset([SIMULATION]))


def over_the_best(rivals: dict[str, list[Comparison]]) -> Iterator[Comparison]:
    """On each dataset, the comparison with the strongest rival there."""
    named = [c._replace(where=f"{c.where}, over {rival}") for rival, found in rivals.items() for c in found]
    for dataset in dict.fromkeys(c.dataset for c in named):
        yield min((c for c in named if c.dataset == dataset), key=lambda c: c.difference)


def student_margin(values: Any) -> float:
    """Half the width of the 95% interval of the values' mean."""
    return float(special.stdtrit(len(values) - 1, 0.975) * pd.Series(values).sem())


def paired_difference(first: Any, second: Any) -> dict[str, float]:
    """The mean of `first - second`, with Student's 95% interval and test."""
    gains = pd.Series(np.round(np.asarray(first, float) - np.asarray(second, float), 9))
    mean, margin = float(gains.mean()), student_margin(gains)
    if gains.nunique() == 1:  # Student's test needs a spread; the sign test does not
        p_value = 0.5 ** (len(gains) - 1) if mean else 1.0
    else:
        p_value = 2 * float(special.stdtr(len(gains) - 1, -abs(mean) / gains.sem()))
    return dict(zip(DIFFERENCE, (mean, mean - margin, mean + margin, p_value), strict=True))


def _corrected(comparisons: list[Comparison]) -> list[Comparison]:
    """With Holm's p-values."""
    corrected, running = list(comparisons), 0.0
    for rank, index in enumerate(np.argsort([c.p_value for c in comparisons], kind="stable")):
        running = min(1.0, max(running, (len(comparisons) - rank) * comparisons[index].p_value))
        corrected[index] = comparisons[index]._replace(p_value=running)
    return corrected


def _span(comparisons: list[Comparison]) -> str:
    differences = [comparison.difference for comparison in comparisons]
    return " to ".join(
        dict.fromkeys(with_spread(end, sign="+") for end in (min(differences), max(differences)))
    )
