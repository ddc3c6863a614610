"""Whether a method is right as often as it says."""

from dataclasses import dataclass

import numpy as np

from latefusion.arrays import Bools, Floats
from latefusion.evaluation.intervals import accuracy_interval

MOST_BINS = 10
FEWEST_IN_BIN = 15


@dataclass(frozen=True)
class ConfidenceBin:
    items: int
    confidence: float  # their mean; this and the rest are shares
    accuracy: float
    low: float
    high: float


def confidence_bins(confidence: Floats, right: Bools) -> list[ConfidenceBin]:
    """Bins of about equal size, least sure first. Equally sure items share a bin."""
    n_bins = int(np.clip(len(right) // FEWEST_IN_BIN, 1, MOST_BINS))
    places = np.searchsorted(np.quantile(confidence, np.arange(1, n_bins) / n_bins), confidence, "right")
    bins = []
    for place in np.unique(places):
        hits, said = right[places == place], float(confidence[places == place].mean())
        interval = accuracy_interval(int(hits.sum()), len(hits))
        bins.append(ConfidenceBin(len(hits), said, float(hits.mean()), *interval))
    return bins


def calibration_error(bins: list[ConfidenceBin]) -> float:
    """The mean gap between confidence and accuracy, as a share."""
    gaps = [abs(one.confidence - one.accuracy) for one in bins]
    return float(np.average(gaps, weights=[one.items for one in bins]))
