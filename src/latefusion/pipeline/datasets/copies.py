"""Finding identical items. They become one group, or a model would be tested on what it was trained on."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from latefusion.arrays import Floats
from latefusion.inputs.headings import kind_of
from latefusion.pipeline.manifest import Manifest

# One for each item, equal for copies. None says nothing of its item.
Keys = Sequence[Hashable | None]
WORDS_IN_A_SENTENCE = 4
MOST_COPIES = 10  # or a tenth of the items. A row of numbers that more share is a category or a filler


def joined(manifest: Manifest, *evidence: Keys) -> Manifest:
    """With the items that share a key in one group, and so also the groups that they were in."""
    leader = list(range(len(manifest)))

    def leader_of(row: int) -> int:
        while leader[row] != row:
            leader[row] = leader[leader[row]]
            row = leader[row]
        return row

    for keys in (manifest.groups, *evidence):
        first: dict[Hashable, int] = {}
        for row, key in enumerate(keys):
            if key is not None:
                low, high = sorted([leader_of(row), leader_of(first.setdefault(key, row))])
                leader[high] = low
    leaders = list(map(leader_of, range(len(manifest))))
    if len(set(leaders)) == len(manifest):
        return manifest
    names = manifest.groups or [f"item {row}" for row in range(len(manifest))]
    return replace(manifest, groups=[names[row] for row in leaders])


def of_cells(columns: Mapping[str, Sequence[str]], files: Collection[str]) -> Keys:
    """Rows of a table that are equal but for their ids. A sentence does not recur by chance; an age may."""
    kept = (cells for heading, cells in columns.items() if kind_of(heading) != "item" or heading in files)
    rows = list(zip(*kept, strict=True))
    if _repeats_are_copies(len(rows), zip(*set(rows), strict=True)):
        return [row if any(row) else None for row in rows]
    return [row if any(len(cell.split()) >= WORDS_IN_A_SENTENCE for cell in row) else None for row in rows]


def of_rows(values: Floats) -> Keys:
    """Equal rows of a matrix."""
    keys = [None if np.isnan(row[0]) else hash(row.tobytes()) for row in values]
    distinct = list({key: row for row, key in enumerate(keys)}.values())
    if not _repeats_are_copies(len(keys), (column[distinct].tolist() for column in values.T)):
        return []
    counts = Counter(keys)
    return [key if counts[key] <= max(MOST_COPIES, len(keys) / 10) else None for key in keys]


def _repeats_are_copies(n_rows: int, columns: Iterable[Sequence[Hashable]]) -> bool:
    """Whether chance would make less than one pair of rows equal, were the columns independent."""
    pairs = n_rows * (n_rows - 1) / 2
    for cells in columns:
        pairs *= sum(count**2 for count in Counter(cells).values()) / len(cells) ** 2
        if pairs < 1:
            return True
    return False
