"""How the values of a table's columns recur, alone and together, which shows their roles."""

from functools import cache

import numpy as np
import pandas as pd
from pyarrow import compute as pc

from latefusion.arrays import Ints
from latefusion.io.columns.profiles import Profile, agrees_with
from latefusion.io.formats.cell_text import trimmed
from latefusion.io.formats.table import Block, Column, blank_rows

SAMPLE_CELLS = 1_000_000  # many rows, since an item's votes may lie far apart


class Recurrence:
    def __init__(self, block: Block) -> None:
        self.block = [column[: max(2_000, SAMPLE_CELLS // len(block))] for column in block]
        self.filled = ~blank_rows(self.block)
        self.n_rows = int(self.filled.sum())
        # The same few columns are asked about many times.
        self.count, self.agreement = cache(self._count), cache(self._agreement)
        self.unevenness, self._codes = cache(self._unevenness), cache(self._encode)

    def distinct_share(self, *columns: Profile) -> float:
        return self.count(*columns) / max(self.n_rows, 1)

    def determines(self, key: list[Profile], column: Profile) -> bool:
        """Whether rows with the same key always have the same value in `column`."""
        return self.count(*key, column) == self.count(*key)

    def is_key_pair(self, first: Profile, second: Profile) -> bool:
        """As item and model are: each recurs, the pair does not, and they are not two models that agree."""
        recur = self.distinct_share(first) < 1 > self.distinct_share(second)
        return recur and self.distinct_share(first, second) >= 0.9 and not agrees_with(first, [second])

    def sums_to_one(self, score: Profile, key: Profile) -> bool:
        """Whether the scores of each key's rows do. The sample may end in the midst of the last key's."""
        sums = np.bincount(self._codes(key), self._numbers(score))[:-1]
        return len(sums) > 2 and bool(np.allclose(sums, 1, atol=0.02))

    def _count(self, *columns: Profile) -> int:
        """The number of distinct combinations of values."""
        return int(self._groups(columns).max(initial=-1)) + 1

    def _agreement(self, label: Profile, *key: Profile) -> float:
        """How often two rows with the same key have the same label. Each key counts once, however large."""
        groups, alike = self._groups(key), self._groups((*key, label))
        sizes, agreeing = np.bincount(groups), np.bincount(groups, np.bincount(alike)[alike] - 1)
        shared = sizes > 1
        return float((agreeing[shared] / (sizes * (sizes - 1))[shared]).sum() / max(shared.sum(), 1))

    def _unevenness(self, *key: Profile) -> float:
        """The spread of the keys' numbers of rows, as a share of their mean."""
        sizes = np.bincount(self._groups(key), minlength=1)
        return float(sizes.std() / max(sizes.mean(), 1))

    def _groups(self, columns: tuple[Profile, ...]) -> Ints:
        """Each row's number among the distinct combinations."""
        groups = self._codes(columns[0]) if columns else np.zeros(self.n_rows, np.int64)
        for column in columns[1:]:
            groups = pd.factorize(groups * self.n_rows + self._codes(column))[0]
        return groups

    def _encode(self, column: Profile) -> Ints:
        if column.has_fractions:  # scores agree if they lie in the same half
            numbers = self._numbers(column)
            return pd.factorize(numbers > numbers.median())[0]
        return pc.dictionary_encode(self._cells(column)).indices.to_numpy().astype(np.int64)

    def _numbers(self, column: Profile) -> "pd.Series[float]":
        return pd.Series(pd.to_numeric(self._cells(column).to_pandas(), errors="coerce"))

    def _cells(self, column: Profile) -> Column:
        return trimmed(self.block[column.position].filter(self.filled))
