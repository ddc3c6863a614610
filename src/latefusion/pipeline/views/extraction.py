"""One network's pass over one shard of a dataset."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from operator import call
from pathlib import Path
from typing import TypeVar

import numpy as np

from latefusion.arrays import Array
from latefusion.errors import InputError
from latefusion.pipeline.datasets import media
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.store import Location, read_arrays
from latefusion.pipeline.views.feature_file import stacked
from latefusion.pipeline.views.inference import LayerReader, stack
from latefusion.pipeline.views.models import Inputs
from latefusion.pipeline.views.pixels import pixel_blocks, sample_positions, sample_video
from latefusion.progress import progress

S = TypeVar("S")
T = TypeVar("T")

# Items prepared at once. Texts are small, and the more there are, the more share a length and so a batch.
BLOCKS = {"image": 128, "video": 1, "sound": 16, "text": 4096}


def extract(
    reader: LayerReader,
    manifest: Manifest,
    rows: Sequence[int],
    column: str | None = None,
    decoded: Location | None = None,
    threads: int = 1,
) -> dict[str, Array]:
    """A matrix (len(rows), d) a layer. `decoded` is those rows' cached stage, if any; `threads` decode."""
    name = reader.network.name
    kind = media.kind_to_read(manifest, column, reader.model.reads, f"Network {name!r}")
    if reader.network.clip and kind != "video":
        raise InputError(
            f"Network {name!r} reads video clips, and {manifest.name} has none. Use other views."
        )
    if decoded and kind != "video":
        blocks = pixel_blocks([decoded])
        ready = progress(read_ahead(call, blocks, 1), f"{name}, blocks", len(blocks))
        parts = [reader({"pixels": block}) for block in ready]
    else:
        parts = list(_from_files(reader, manifest, rows, column, kind, decoded, threads))
    features = {layer: stacked([part[layer] for part in parts], layer) for layer in reader.layers}
    for layer, values in features.items():
        if not np.isfinite(values).all():
            raise InputError(
                f"Layer {layer!r} of network {name!r} gave values that are not finite. Check that its "
                "weights are whole, and turn `mixed_precision` off if it is on."
            )
    return features


def _from_files(
    reader: LayerReader,
    manifest: Manifest,
    rows: Sequence[int],
    column: str | None,
    kind: str,
    decoded: Location | None,
    threads: int,
) -> Iterator[dict[str, Array]]:
    """Block by block. An item's features are the mean over its frames, its clips or its pieces of sound."""
    model, network, cells = reader.model, reader.network, media.cells_of(manifest, column)
    lengths = dict(zip(rows, read_arrays(decoded, "lengths")["frames"], strict=True)) if decoded else {}

    def pieces(row: int) -> list[Inputs]:
        path = Path(manifest.root, cells[row])
        if model.reads == "text":
            return model.prepare(media.read_document(path) if kind == "document" else cells[row])
        if model.reads == "sound":
            return model.prepare(media.read_sound(path, model.rate))
        if kind != "video":
            return model.prepare(next(media.read_images(manifest, [row], column)))
        n_frames = lengths.get(row) or media.count_frames(path)
        positions = sample_positions(n_frames, network.samples_a_video, network.clip or 1)
        runs = sample_video(path, positions, lambda image: model.prepare(image)[0])
        return [stack(run) if network.clip else run[0] for run in runs]

    size = BLOCKS["video" if kind == "video" else model.reads]
    starts = range(0, len(rows), size)
    blocks = read_ahead(lambda start: [pieces(row) for row in rows[start : start + size]], starts, threads)
    for block in progress(blocks, f"{network.name}, {'videos' if size == 1 else 'blocks'}", len(starts)):
        ends = np.cumsum([len(item) for item in block])[:-1]
        yield {
            layer: np.array([item.mean(axis=0) for item in np.split(values, ends)])
            for layer, values in reader.each([piece for item in block for piece in item]).items()
        }


def read_ahead(read: Callable[[S], T], positions: Iterable[S], threads: int) -> Iterator[T]:
    """`map(read, positions)`, with the next few read in the background while the caller works."""
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[T]] = deque()
        for position in positions:
            pending.append(pool.submit(read, position))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
