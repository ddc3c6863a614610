"""The cached stage between image files and features: each image decoded, resized and cropped once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from latefusion.arrays import Array
from latefusion.pipeline.datasets.media import read_images
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.store import Location, read_arrays, write_arrays
from latefusion.progress import progress

BLOCK = 256  # images held in memory at once


def centre_crop(image: Image.Image, resize: int, size: int) -> Array:
    """(size, size, 3) bytes: the pixels of torchvision's Resize(resize) and CenterCrop(size)."""
    width, height = (resize * side // min(image.size) for side in image.size)
    left, top = round((width - size) / 2), round((height - size) / 2)
    resized = image.resize((width, height), Image.Resampling.BILINEAR)
    return np.asarray(resized.crop((left, top, left + size, top + size)))


def write_pixels(path: Location, manifest: Manifest, rows: range, resize: int, size: int) -> None:
    images = progress(read_images(manifest, list(rows)), f"Decoding {manifest.name}", len(rows))
    crops = (centre_crop(image, resize, size) for image in images)
    starts = range(0, len(rows), BLOCK)
    blocks = {f"from_{start}": _Block(crops, len(rows[start : start + BLOCK])) for start in starts}
    write_arrays(path, "pixels", starts=np.array(starts, int), **blocks)


class Pixels:
    """The blocks (n, size, size, 3) of one or more files from `write_pixels`, each read when asked for."""

    def __init__(self, paths: Sequence[Location]) -> None:
        self._blocks: list[tuple[Location, str]] = []
        for path in paths:
            starts = read_arrays(path, "pixels", ["starts"])["starts"]
            self._blocks += [(path, f"from_{start}") for start in starts]

    def __len__(self) -> int:
        return len(self._blocks)

    def __getitem__(self, position: int) -> Array:
        path, name = self._blocks[position]
        return read_arrays(path, "pixels", [name])[name]

    def __iter__(self) -> Iterator[Array]:
        return (self[position] for position in range(len(self)))


@dataclass
class _Block:
    """The next `count` crops. They are decoded only when written, so a shard may be larger than memory."""

    crops: Iterator[Array]
    count: int

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.stack([next(self.crops) for _ in range(self.count)])
