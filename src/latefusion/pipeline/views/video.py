"""Decoding videos, and sampling frames and clips from them."""

from pathlib import Path

import numpy as np

from latefusion.arrays import Array, Ints
from latefusion.pipeline.datasets.media import decode_frames, upright
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.store import Location, write_arrays
from latefusion.pipeline.views.network import Network
from latefusion.pipeline.views.pixels import centre_crop
from latefusion.progress import progress

FRAMES = 25  # a video, for an image network, as in the two-stream paper (Simonyan and Zisserman, 2014)
CLIPS = 5


def sample_positions(n_frames: int, samples: int, length: int) -> Ints:
    """(samples, length): evenly spaced runs of consecutive frames. A short video repeats its last frame."""
    starts = np.linspace(0, max(n_frames - length, 0), 2 * samples + 1)[1::2].round().astype(np.intp)
    return np.minimum(starts[:, None] + np.arange(length), n_frames - 1)


def write_lengths(path: Location, manifest: Manifest, rows: range) -> None:
    """What stands in the pixel cache for videos, whose frames would fill a disk: their true lengths."""
    videos = progress([Path(manifest.root, manifest.paths[row]) for row in rows], f"Decoding {manifest.name}")
    lengths = [sum(1 for _ in decode_frames(video)) for video in videos]  # headers can be wrong
    write_arrays(path, "lengths", frames=np.array(lengths, int))


def sample_video(path: Location, n_frames: int, network: Network) -> Array:
    """Frames (samples, size, size, 3), or clips (samples, clip, size, size, 3) for a video network."""
    samples = network.samples or (CLIPS if network.clip else FRAMES)
    positions = sample_positions(n_frames, samples, network.clip or 1)
    wanted, places = np.unique(positions, return_inverse=True)
    crops = [
        centre_crop(upright(frame), network.resize, network.size)
        for position, frame in enumerate(decode_frames(Path(path)))
        if position in wanted
    ]
    return np.stack(crops)[places.reshape(positions.shape if network.clip else -1)]
