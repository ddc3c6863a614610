"""The words and number formats that claims, tables and figures share."""

import pandas as pd

NOT_RUN = "not run"
ABSENT = "-"  # a cell that does not apply


def mean_and_spread(values: pd.Series, digits: int = 2) -> str:
    """The mean, with the standard deviation when there are several values."""
    spread = f" ± {values.std():.{digits}f}" if len(values) > 1 else ""
    return f"{values.mean():.{digits}f}{spread}"


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}" if p_value < 0.1 else f"p = {p_value:.2f}"
