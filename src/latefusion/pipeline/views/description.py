"""Running a hand-crafted descriptor over a dataset."""

from collections.abc import Sequence
from importlib import import_module

import numpy as np

from latefusion.arrays import Array
from latefusion.errors import InputError
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.store import Location
from latefusion.pipeline.views.pixels import Pixels
from latefusion.progress import progress


def described(manifest: Manifest, pixels: Sequence[Location], descriptor: str) -> tuple[Array, str]:
    if manifest.media == "video":
        raise InputError(f"{descriptor} describes images, and {manifest.name} holds videos. Use other views.")
    describe = import_module(f"{__package__}.descriptors.{descriptor}").describe
    blocks = progress(Pixels(pixels), f"{descriptor}, blocks of images")
    return np.array([describe(image) for block in blocks for image in block], np.float32), "descriptor"


def quarter_histograms(codes: Array, bins: int) -> Array:
    """The share of an image's pixels that have each code, quarter by quarter."""
    quarters = [quarter for half in np.array_split(codes, 2) for quarter in np.array_split(half, 2, axis=1)]
    return np.concatenate([np.bincount(quarter.ravel(), minlength=bins) for quarter in quarters]) / codes.size
