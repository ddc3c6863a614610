"""The one file that later stages read for a view."""

from latefusion.arrays import Array
from latefusion.pipeline.store import Location, write_arrays


def write_features(path: Location, values: Array, kind: str) -> None:
    """`values` has a row per item of the manifest. `kind` tells the SVM stage how to prepare them."""
    write_arrays(path, "features", values=values, kind=kind)
