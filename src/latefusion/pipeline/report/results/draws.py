"""Paired differences between two measurements of the same simulated draws, or of the same classes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from latefusion.pipeline.report.results.measured import Results


def draws(results: Results, case: str) -> pd.DataFrame:
    """Accuracy in one synthetic case, as draws by methods."""
    rows = results.frame("synthetic", "accuracy")
    return (
        rows
        if rows.empty
        else rows[rows["case"] == case].pivot_table("accuracy", "draw", "method", sort=False)
    )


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
    return {
        "difference": mean,
        "difference_low": mean - margin,
        "difference_high": mean + margin,
        "p_value": p_value,
    }
