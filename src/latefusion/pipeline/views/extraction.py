"""One network's pass over one shard of a dataset."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from latefusion.arrays import Array
from latefusion.errors import InputError
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.store import Location, read_arrays
from latefusion.pipeline.views.inference import LayerReader
from latefusion.pipeline.views.pixels import Pixels
from latefusion.progress import progress


def extract(
    reader: LayerReader, manifest: Manifest, rows: range, decoded: Location, threads: int = 1
) -> dict[str, Array]:
    """A matrix (len(rows), d) a layer. `decoded` is those rows' cached stage; `threads` decode videos."""
    name = reader.network.name
    if manifest.media == "video":
        parts = list(_video_features(reader, manifest, rows, decoded, threads))
    elif reader.network.clip:
        raise InputError(
            f"Network {name!r} reads video clips, and {manifest.name} has none. Use other views."
        )
    else:
        blocks = Pixels([decoded])
        ready = read_ahead(blocks.__getitem__, range(len(blocks)), threads=1)
        parts = [reader(block) for block in progress(ready, f"{name}, blocks of images", len(blocks))]
    features = {}
    for layer in reader.layers:
        features[layer] = np.concatenate([part[layer] for part in parts] or [np.empty((0, 0), np.float32)])
        if not np.isfinite(features[layer]).all():
            raise InputError(
                f"Layer {layer!r} of network {name!r} gave values that are not finite. "
                "Check its weights, and turn `mixed_precision` off if it is on."
            )
    return features


def _video_features(
    reader: LayerReader, manifest: Manifest, rows: range, decoded: Location, threads: int
) -> Iterator[dict[str, Array]]:
    """Each video's features are the mean of those of its frames or clips."""
    from latefusion.pipeline.views.video import sample_video

    lengths = read_arrays(decoded, "lengths")["frames"]

    def sample(place: int) -> Array:
        return sample_video(Path(manifest.root, manifest.paths[rows[place]]), lengths[place], reader.network)

    videos = read_ahead(sample, range(len(rows)), threads)
    for samples in progress(videos, f"{reader.network.name}, videos", len(rows)):
        yield {layer: values.mean(axis=0, keepdims=True) for layer, values in reader(samples).items()}


def read_ahead(read: Callable[[int], Array], positions: Iterable[int], threads: int) -> Iterator[Array]:
    """`map(read, positions)`, with the next few read in the background while the caller works."""
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Array]] = deque()
        for position in positions:
            pending.append(pool.submit(read, position))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
