"""The words and number formats that claims, tables and figures share."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from latefusion.evaluation.metrics import Metric

ABSENT = "-"  # a cell with nothing to show
BEST_VIEW = "Best single model"


def with_spread(value: float, spread: float = np.nan, digits: int = 2, sign: str = "") -> str:
    if pd.isna(value):
        return ABSENT
    text = f"{round(value, digits):{sign}z.{digits}f}"
    return text if pd.isna(spread) else f"{text} ± {spread:.{digits}f}"


def two_figures(number: float) -> str:
    """Two significant figures, or a whole number where that has more."""
    if number >= 10:
        return f"{number:,.0f}"
    return np.format_float_positional(number, precision=2, fractional=False, trim="-")


def span(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys(map(two_figures, (values.min(), values.max()))))


def p_text(p_value: float) -> str:
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def metric_label(metric: Metric) -> str:
    return metric.title + (f" ({metric.unit})" if metric.unit else "")


def metric_in_sentence(metric: Metric) -> str:
    return metric.title if metric.title.isupper() else metric.title[0].lower() + metric.title[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last
