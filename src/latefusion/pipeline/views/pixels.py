"""Between files and an image network: crops, frames of videos, and the cache of what has been decoded."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from latefusion.arrays import Array, Ints
from latefusion.pipeline.datasets import media
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.store import Location, read_arrays, write_arrays
from latefusion.pipeline.views.catalogue import Geometry
from latefusion.progress import progress

BLOCK = 256  # images held in memory at once


def centre_crop(image: Image.Image, geometry: Geometry) -> Array:
    """(size, size, 3) bytes: the pixels of torchvision's Resize and CenterCrop."""
    resize, size, interpolation = geometry
    width, height = (resize * side // min(image.size) for side in image.size)
    left, top = round((width - size) / 2), round((height - size) / 2)
    resized = image.resize((width, height), Image.Resampling[interpolation.upper()])
    return np.asarray(resized.crop((left, top, left + size, top + size)))


def write_pixels(
    path: Location, manifest: Manifest, rows: Sequence[int], geometry: Geometry, column: str | None = None
) -> None:
    """Decode and crop these items once. Videos would fill a disk, so only their true lengths are kept."""
    what = f"Decoding {manifest.name}"
    if media.kind_to_read(manifest, column, "image", "A network or descriptor") == "video":
        cells = media.cells_of(manifest, column)
        lengths = [media.count_frames(Path(manifest.root, cells[row])) for row in progress(rows, what)]
        write_arrays(path, "lengths", frames=np.array(lengths, int))
        return
    images = progress(media.read_images(manifest, rows, column), what, len(rows))
    crops = (centre_crop(image, geometry) for image in images)
    starts = range(0, len(rows), BLOCK)
    blocks = {f"from_{start}": _Block(crops, len(rows[start : start + BLOCK])) for start in starts}
    write_arrays(path, "pixels", starts=np.array(starts, int), **blocks)


def pixel_blocks(paths: Sequence[Location]) -> list[Callable[[], Array]]:
    """For each block (n, size, size, 3) in these files from `write_pixels`, a function that reads it."""

    def read(path: Location, name: str) -> Array:
        return read_arrays(path, "pixels", [name])[name]

    return [partial(read, path, f"from_{start}") for path in paths for start in read(path, "starts")]


@dataclass
class _Block:
    """The next `count` crops. They are decoded only when written, so a shard may be larger than memory."""

    crops: Iterator[Array]
    count: int

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.stack([next(self.crops) for _ in range(self.count)])


def sample_positions(n_frames: int, samples: int, length: int) -> Ints:
    """(samples, length): evenly spaced runs of consecutive frames. A short video repeats its last frame."""
    starts = np.linspace(0, max(n_frames - length, 0), 2 * samples + 1)[1::2].round().astype(np.intp)
    return np.minimum(starts[:, None] + np.arange(length), n_frames - 1)


def sample_video(path: Path, positions: Ints, prepare: Callable[[Image.Image], Any]) -> list[list[Any]]:
    """What `prepare` makes of the frame at each of `positions`, in their shape."""
    wanted = set(positions.ravel().tolist())
    frames = enumerate(media.decode_frames(path))
    prepared = {at: prepare(media.upright(frame)) for at, frame in frames if at in wanted}
    return [[prepared[at] for at in run] for run in positions.tolist()]
