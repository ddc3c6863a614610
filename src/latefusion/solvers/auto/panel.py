"""What `auto` shares between its panel of labels and its panel of scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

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


def power_for(confidence: Callable[[float], Any], wanted: float) -> float:
    """The power at which a rising `confidence` is as wanted, by bisection of its logarithm."""
    low, high = -32.0, 32.0
    while high - low > 1e-2:
        middle = (low + high) / 2
        low, high = (middle, high) if confidence(np.exp(middle)) < wanted else (low, middle)
    return float(np.exp(high))
