"""A table, as data and as people read it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Table:
    data: pd.DataFrame  # long and unrounded: the CSV
    # Plain text, never markup, with the index ignored: the Markdown, LaTeX and HTML. The cells of the
    # first `text_columns` columns are aligned left and may wrap.
    display: pd.DataFrame
    notes: Sequence[str] = ()
    bold: Collection[tuple[int, int]] = ()  # (row, column) positions in `display`
    text_columns: int = 1
