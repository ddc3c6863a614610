"""How the values of a table's columns recur, alone and together, which shows their roles."""

import numpy as np
import pandas as pd
from pyarrow import compute as pc

from latefusion.arrays import Ints
from latefusion.io.columns.profiles import Profile
from latefusion.io.formats.cell_text import trimmed
from latefusion.io.formats.table import Block, blank_rows

SAMPLE_CELLS = 1_000_000  # many rows, since an item's votes may lie far apart
FEWEST_ROWS = 12  # with fewer, a pattern may be chance


class Recurrence:
    def __init__(self, block: Block) -> None:
        self.block = [column[: max(2_000, SAMPLE_CELLS // len(block))] for column in block]
        self.filled = ~blank_rows(self.block)
        self.n_rows = int(self.filled.sum())
        self._groups: dict[Profile, Ints] = {}
        self._sizes: dict[frozenset[Profile], tuple[int, int]] = {}

    def count(self, *columns: Profile) -> int:
        """The number of distinct combinations of values."""
        return self._measure(columns)[0]

    def distinct_share(self, *columns: Profile) -> float:
        return self.count(*columns) / max(self.n_rows, 1)

    def determines(self, key: list[Profile], column: Profile) -> bool:
        """Whether rows with the same key always have the same value in `column`."""
        return self.count(*key, column) == self.count(*key)

    def agreement(self, label: Profile, *key: Profile) -> float:
        """How often two rows with the same key have the same label."""
        return self._measure((*key, label))[1] / max(self._measure(key)[1], 1)

    def is_key_pair(self, first: Profile, second: Profile) -> bool:
        """As item and model are: each recurs, the pair does not, and they are not two models that agree."""
        equal = sum(a == b for a, b in zip(first.cells, second.cells, strict=True))
        recur = self.distinct_share(first) < 1 > self.distinct_share(second)
        return recur and self.distinct_share(first, second) >= 0.9 and equal < 0.3 * len(first.cells)

    def _measure(self, columns: tuple[Profile, ...]) -> tuple[int, int]:
        """The number of groups of like rows, and of ordered pairs of rows within them."""
        key = frozenset(columns)
        if key not in self._sizes:
            groups = np.zeros(self.n_rows, np.int64)
            for column in key:
                groups = pd.factorize(groups * self.n_rows + self._codes(column))[0]
            sizes = np.bincount(groups)
            self._sizes[key] = len(sizes), int(sizes @ (sizes - 1))
        return self._sizes[key]

    def _codes(self, column: Profile) -> Ints:
        if column not in self._groups:
            cells = trimmed(self.block[column.position].filter(self.filled))
            codes = pc.dictionary_encode(cells).indices.to_numpy()
            if column.has_fractions:  # scores agree if they lie in the same half
                numbers = pd.to_numeric(cells.to_pandas(), errors="coerce")
                codes = (numbers > numbers.median()).to_numpy()
            self._groups[column] = codes
        return self._groups[column]
