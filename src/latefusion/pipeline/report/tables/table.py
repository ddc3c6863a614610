"""A table, as data and as people read it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

NOT_RUN = "not run"
ABSENT = "-"  # a cell that does not apply


@dataclass(frozen=True)
class Table:
    data: pd.DataFrame  # long and unrounded: the CSV
    # Plain text, never markup, with the index ignored: the Markdown, LaTeX and HTML. The cells of the
    # first `text_columns` columns are aligned left and may wrap.
    display: pd.DataFrame
    notes: Sequence[str] = ()
    bold: Collection[tuple[int, int]] = ()  # (row, column) positions in `display`
    text_columns: int = 1


def mean_and_spread(values: pd.Series, digits: int = 2) -> str:
    """The mean, with the standard deviation when there are several values."""
    spread = f" ± {values.std():.{digits}f}" if len(values) > 1 else ""
    return f"{values.mean():.{digits}f}{spread}"


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}" if p_value < 0.1 else f"p = {p_value:.2f}"
