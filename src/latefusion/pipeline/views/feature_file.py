"""The shards that a network's view is joined from, and the rows of the items that a view lacks."""

from collections.abc import Sequence

import numpy as np

from latefusion.arrays import Array
from latefusion.errors import InputError
from latefusion.pipeline.store import Location, read_arrays, write_arrays


def filled_rows(cells: Sequence[str], shard: int = 1, shards: int = 1) -> list[int]:
    """The items of a shard, counted from 1, that have the modality. A shard may have none."""
    rows = range(len(cells) * (shard - 1) // shards, len(cells) * shard // shards)
    return [row for row in rows if cells[row]]


def with_empty_rows(values: Array, cells: Sequence[str]) -> Array:
    """From a row for each filled cell to a row for each item. That of an empty cell is all NaN."""
    spread = np.full((len(cells), values.shape[1]), np.nan, values.dtype)
    spread[filled_rows(cells)] = values
    return spread


def write_shard(path: Location, layers: dict[str, Array]) -> None:
    write_arrays(path, "shard", **{f"layer_{layer}": values for layer, values in layers.items()})


def joined(paths: Sequence[Location], layer: str) -> Array:
    name = f"layer_{layer}"
    return stacked([read_arrays(path, "shard", [name])[name] for path in paths], layer)


def stacked(parts: Sequence[Array], layer: str) -> Array:
    filled = [part for part in parts if len(part)] or [np.empty((0, 0), np.float32)]
    if len({part.shape[1] for part in filled}) > 1:
        raise InputError(f"Layer {layer!r} gives more values for a longer item. Name another layer.")
    return np.concatenate(filled)
