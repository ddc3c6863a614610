"""What a sign reports, and how much it takes to see one."""

from typing import NamedTuple

import numpy as np

from latefusion.arrays import Ints
from latefusion.errors import model_title
from latefusion.inputs.predictions import Predictions

SAMPLE_ITEMS = 400
FEWEST_ROWS = 6  # with fewer, even an exact pattern may be chance
FEWEST_VOTES = 20
FEWEST_SHARED_ITEMS = 50  # to judge agreement by


class Misreading(NamedTuple):
    sign: str
    fact: str
    certain: bool = False


def spread_items(n_items: int, count: int) -> Ints | slice:
    """About `count` items from all over. An even step could fall in with the order of a table's rows."""
    if n_items <= count:
        return slice(None)
    return np.unique((np.arange(count) * (5**0.5 - 1) / 2 % 1 * n_items).astype(np.intp))


def title(batch: Predictions, model: int, *others: int) -> str:
    title = model_title(int(model), batch.layout.model_names)
    return f"m{title[1:]}" + (f" (like {len(others):,} more)" if others else "")
