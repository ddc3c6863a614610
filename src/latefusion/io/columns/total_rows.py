"""The row of totals with which a spreadsheet may end."""

import numpy as np
import pandas as pd

from latefusion.io.columns.column_names import plain
from latefusion.io.formats.cell_text import as_text, trimmed
from latefusion.io.formats.table import Block, blank_rows

SUMMARY_IDS = ("total", "totals", "sum", "mean", "average", "grand_total")


def names_total(text: str) -> bool:
    return plain(text) in SUMMARY_IDS


def find_total(block: Block) -> int | None:
    """The last row of a whole table, if it is called a total and holds the sum or mean of a column."""
    last = int(np.flatnonzero(~blank_rows(block)).max(initial=0))
    if last < 2 or not names_total(as_text(block[0][last].as_py())):
        return None
    for column in block[1:]:
        numbers = pd.to_numeric(trimmed(column).to_pandas().str.replace(",", "."), errors="coerce")
        above, total = numbers[:last], numbers[last]
        if not above.min() <= total <= above.max() and np.isclose(total, above.sum(), rtol=0.01):
            return last
        if total % 1 and np.isclose(total, above.mean(), rtol=0.01):
            return last
    return None
