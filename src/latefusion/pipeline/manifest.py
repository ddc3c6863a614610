"""A dataset's list of items: the one form in which later stages see any dataset."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

import numpy as np

from latefusion.arrays import Bools, Ints
from latefusion.pipeline.store import Location, read_record, write_record

Media = Literal["image", "video", "sound", "table", "predictions", "none"]
Part = Literal["train", "test", "pool", "pretrain", "unlabelled"]


@dataclass(frozen=True)
class Manifest:
    """`ids`, `paths`, `labels` and `parts` have one entry per item, in the order of every feature matrix."""

    name: str
    media: Media
    root: str  # the folder that `paths`, and the paths in `columns`, start from
    classes: list[str]
    ids: list[str]
    paths: list[str]  # "FILE#ROW" for one record of a larger file; "" where there are no media
    labels: list[list[int]]  # positions in `classes`: exactly one, unless `multi_label` or "unlabelled"
    # An official split, or "pool" for a random one. "pretrain" items train networks and nothing else.
    # "unlabelled" items are fused with the test items, and not scored.
    parts: list[Part]
    multi_label: bool = False
    # Precomputed views, read by `datasets.read_matrix`: name -> where and how the matrix is stored.
    matrices: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Published splits for the ranking experiment: item positions under "train", "validation", "test".
    ranking_splits: list[dict[str, list[int]]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # caveats, one sentence each, printed under the tables
    checksums: dict[str, str] = field(default_factory=dict)  # source name -> SHA-256
    # Each item's group, which no split or fold divides. Empty if every item stands alone.
    groups: list[str] = field(default_factory=list)
    grouped_by: str = ""  # what a group is, such as "speaker". Identical items are a group in any case
    # A table's cells, without its ids, labels, groups and parts: heading -> one text an item, "" if empty.
    columns: dict[str, list[str]] = field(default_factory=dict)
    # The headings of a user's labels, groups and parts. A column so headed is never a feature.
    reserved: list[str] = field(default_factory=list)
    has_ids: bool = (
        True  # otherwise `ids` only number the rows, and no other file's ids can be matched to them
    )

    def __len__(self) -> int:
        return len(self.ids)

    def single_labels(self) -> Ints:
        """-1 where an item has no true label."""
        return np.array([labels[0] if labels else -1 for labels in self.labels], dtype=np.intp)

    def label_matrix(self) -> Bools:
        """(n, C): whether each item has each label."""
        matrix = np.zeros((len(self), len(self.classes)), bool)
        for row, labels in enumerate(self.labels):
            matrix[row, labels] = True
        return matrix

    def rows(self, part: Part) -> Ints:
        return np.flatnonzero(np.array(self.parts) == part)

    def group_codes(self) -> Ints | None:
        """Each item's group as a number, rising in the order of first appearance. None without groups."""
        codes = {group: code for code, group in enumerate(dict.fromkeys(self.groups))}
        return np.array([codes[group] for group in self.groups], np.intp) if codes else None

    def how_split(self) -> str:
        """One sentence for the report."""
        fixed = "test" in self.parts
        how = "The split is the dataset's own" if fixed else "The items are split at random"
        if self.grouped_by:
            return (
                f"{how}, by {self.grouped_by}: each of the {len(set(self.groups)):,} groups is wholly in "
                "training or in testing, and in one fold."
            )
        how += "" if fixed else ", class by class"
        if not self.groups:
            return f"{how}."
        apart = "; a copy of a test item is not trained on" if fixed else ""
        copies = len(self) - len(set(self.groups))
        return f"{how}, and identical items stay together (copies: {copies:,}){apart}."

    def write(self, path: Location) -> None:
        write_record(path, "manifest", **{entry.name: getattr(self, entry.name) for entry in fields(self)})

    @classmethod
    def read(cls, path: Location) -> "Manifest":
        return cls(**read_record(path, "manifest"))
