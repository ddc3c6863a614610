"""What `auto`'s rounds need to know of the predictions, be they labels or scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from latefusion.arrays import Floats

PRIOR_VOTES = 15  # a model counts as a typical one until it has cast about this many
STANDARD_ERRORS = 3.0  # what is beyond chance
LEAST_SAY = 1e-3  # a model that is set aside still decides where nobody else votes
MOST_COMPARED = 1000  # models. Comparing each with each costs the square


@dataclass(frozen=True)
class Round:
    blend: Any
    answer: Floats
    beliefs: Any = None  # the bold opinion, if the next round is to learn from it


class Panel(Protocol):
    """The items of a fit. An opinion is an array with a probability for each item and class."""

    n_items: float
    repeats: Any  # how many items each entry of an opinion stands for
    n_votes: Floats  # of each model
    shares: Floats  # of each model in a first consensus: less than 1 for a copy
    start: Floats  # that consensus
    bold_share: float  # of the hedged answer

    def errors(self, consensus: Floats) -> tuple[Floats, Floats]:
        """Each model's sum of squared distances to the consensus, and the same were its votes shuffled."""

    def next_round(
        self, consensus: Floats, standings: Floats, precisions: Floats, bold: float, last: Round | None
    ) -> Round:
        """Both opinions fitted to the consensus, with `bold` as the bold one's share of the answer."""

    def plain(self, blend: Any, standings: Floats) -> Floats:
        """The mean in which all models of full standing count alike."""

    def says(self, blend: Any) -> Floats:
        """(m,): each model's weight, summed over its votes."""

    def dependence(self, blend: Any, answer: Floats) -> float:
        """How far the models share their errors, given the bold opinion alone. 0 is proven independence."""

    def accuracies(self, opinion: Floats) -> Floats: ...

    def raised(self, opinion: Floats, power: float) -> Floats: ...

    def chosen(self, opinion: Floats) -> Floats:
        """Weights that average an opinion over each item's best class."""


def power_for(confidence: Callable[[float], Any], wanted: float) -> float:
    """The power at which a rising `confidence` is as wanted, by bisection of its logarithm."""
    low, high = -32.0, 32.0
    while high - low > 1e-2:
        middle = (low + high) / 2
        low, high = (middle, high) if confidence(np.exp(middle)) < wanted else (low, middle)
    return float(np.exp(high))
