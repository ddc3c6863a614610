"""The one file that later stages read for a view."""

import numpy as np

from latefusion.arrays import Array
from latefusion.atomic import atomic_path
from latefusion.pipeline.store import FORMAT_VERSION, Location


def write_features(path: Location, values: Array, kind: str) -> None:
    """As `store.write_arrays` would, which cannot take an array named "kind"."""
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        np.savez(file, format="features", version=FORMAT_VERSION, values=values, kind=kind)
