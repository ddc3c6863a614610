"""Contiguous slices of a dataset, and the files that hold a network's layers for one slice."""

from collections.abc import Sequence

import numpy as np

from latefusion.arrays import Array
from latefusion.pipeline.store import Location, read_arrays, write_arrays


def shard_rows(n_items: int, shard: int, shards: int) -> range:
    """The items of shard number `shard`, counted from 1. It is empty if there are too few to go round."""
    return range(n_items * (shard - 1) // shards, n_items * shard // shards)


def write_shard(path: Location, layers: dict[str, Array]) -> None:
    write_arrays(path, "shard", **{f"layer_{layer}": values for layer, values in layers.items()})


def joined(paths: Sequence[Location], layer: str) -> tuple[Array, str]:
    """One layer of every item, and its kind of features."""
    name = f"layer_{layer}"
    parts = [read_arrays(path, "shard", [name])[name] for path in paths]
    return np.concatenate([part for part in parts if len(part)]), "logits" if layer == "logits" else "cnn"
