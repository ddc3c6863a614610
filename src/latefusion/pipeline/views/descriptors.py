"""Views without a network: hand-crafted descriptors, a user's function, and columns of numbers.

Each item is described alone, so no test item shapes the features. The classifier stage fits the scaling.
"""

import traceback
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from latefusion.arrays import Array
from latefusion.errors import InputError
from latefusion.pipeline.datasets import media
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.store import Location
from latefusion.pipeline.views.catalogue import DESCRIPTORS, Settings, users_function
from latefusion.pipeline.views.pixels import pixel_blocks
from latefusion.progress import progress

HOG_CELLS = 8
RATE, WINDOW, HOP = 16_000, 400, 160  # samples a second; frames of 25 ms, every 10 ms
MEL_BANDS, COEFFICIENTS = 40, 13
FRAMES_AT_ONCE = 10_000
WORD_COLUMNS = 8192
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han, where a character counts as a word
TRIED_ALONE = 8  # cells


def described(manifest: Manifest, view: Settings, pixels: Sequence[Location] = ()) -> tuple[Array, str]:
    """A row for each filled cell, and their kind. `pixels` is the cache that a descriptor of images reads."""
    name, column = view["descriptor"], view.get("column")
    filled, folder = list(filter(None, media.cells_of(manifest, column))), Path(manifest.root)
    if name not in DESCRIPTORS:
        return by_users_function(name, filled, folder), "precomputed"
    kind = media.kind_to_read(manifest, column, DESCRIPTORS[name], name)
    if name == "words":
        texts = (media.read_document(folder / cell) for cell in filled) if kind == "document" else filled
        return words(list(texts), view.get("size", WORD_COLUMNS)), "counts"
    if name == "mfcc":
        rows = [mfcc(media.read_sound(folder / cell, RATE)) for cell in progress(filled, "mfcc, sounds")]
    elif kind == "video":
        raise InputError(f"{name} describes images, and {manifest.name} holds videos. Use other views.")
    else:
        describe = {"hog": hog, "colour": colour, "lbp": lbp}[name]
        blocks = progress(pixel_blocks(pixels), f"{name}, blocks of images")
        rows = [describe(image) for read in blocks for image in read()]
    return np.array(rows, np.float32), "descriptor"


def hog(image: Array) -> Array:
    """Dalal and Triggs (2005). Nine orientations in 8 x 8 cells, in blocks of 2 x 2: 1,764 values."""
    from skimage import feature

    cell = len(image) // HOG_CELLS
    cells = image[: HOG_CELLS * cell, : HOG_CELLS * cell]
    return feature.hog(cells, 9, pixels_per_cell=(cell, cell), cells_per_block=(2, 2), channel_axis=-1)


def colour(image: Array) -> Array:
    """8 hues x 4 saturations x 4 values, counted in each quarter of the image: 512 shares."""
    hue, saturation, value = np.asarray(Image.fromarray(image).convert("HSV"), int).transpose(2, 0, 1)
    return _quarter_histograms(hue // 32 * 16 + saturation // 64 * 4 + value // 64, 128)


def lbp(image: Array) -> Array:
    """Ojala et al. (2002). The 58 uniform patterns of eight neighbours and all others, by quarter: 236."""
    from skimage.feature import local_binary_pattern

    grey = np.asarray(Image.fromarray(image).convert("L"))
    return _quarter_histograms(local_binary_pattern(grey, 8, 1, "nri_uniform").astype(int), 59)


def _quarter_histograms(codes: Array, bins: int) -> Array:
    """The share of an image's pixels that have each code, quarter by quarter."""
    quarters = [quarter for half in np.array_split(codes, 2) for quarter in np.array_split(half, 2, axis=1)]
    return np.concatenate([np.bincount(quarter.ravel(), minlength=bins) for quarter in quarters]) / codes.size


def mfcc(samples: Array) -> Array:
    """Each coefficient's mean in each third of the sound, its spread, and that of its changes: 65 values."""
    frames = cepstra(np.pad(samples, (0, max(0, WINDOW + 2 * HOP - len(samples)))))
    thirds = [third.mean(axis=0) for third in np.array_split(frames, 3)]
    return np.concatenate([*thirds, frames.std(axis=0), np.diff(frames, axis=0).std(axis=0)])


def cepstra(samples: Array) -> Array:
    """(frames, 13): the cosine transform of 40 mel bands, in decibels down to 80 below the loudest."""
    from scipy.fft import dct, rfft

    edges = 700 * ((1 + RATE / 2 / 700) ** np.linspace(0, 1, MEL_BANDS + 2) - 1)  # even on the mel scale
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    bands = np.array([np.interp(hertz, edges[at : at + 3], [0, 1, 0]) for at in range(MEL_BANDS)]).T
    frames, hann = np.lib.stride_tricks.sliding_window_view(samples, WINDOW)[::HOP], np.hanning(WINDOW + 1)
    chunks = np.array_split(frames, len(frames) // FRAMES_AT_ONCE + 1)
    power = np.concatenate([abs(rfft(chunk * hann[:-1])) ** 2 @ bands for chunk in chunks])
    decibels = 10 * np.log10(power.clip(max(1e-8 * power.max(), 1e-10)))
    return dct(decibels, norm="ortho")[:, :COEFFICIENTS]


def words(texts: list[str], columns: int = WORD_COLUMNS) -> Array:
    """Counts of lower-case words. A word's column is its hash, so there is no vocabulary to learn."""
    from sklearn.feature_extraction.text import HashingVectorizer

    pattern = rf"[{UNSPACED}]|[^\W{UNSPACED}]+"
    counter = HashingVectorizer(
        token_pattern=pattern, n_features=columns, norm=None, alternate_sign=False, dtype=np.float32
    )
    return counter.transform(texts).toarray()


def by_users_function(reference: str, cells: list[str], folder: Path) -> Array:
    """Its rows for the filled cells. A few are described twice, to see that they depend on no other item."""
    few = _called(reference, cells[: min(TRIED_ALONE, (len(cells) + 1) // 2)], folder)
    values = _called(reference, cells, folder)
    # Batches of another size round differently, by far less than this.
    slack = 0.01 * np.abs(np.nan_to_num(few)).max(axis=0) + 1e-5 * np.abs(np.nan_to_num(few)).max()
    if few.shape[1] != values.shape[1] or not np.isclose(few, values[: len(few)], 0, slack, True).all():
        raise InputError(
            f"{reference} describes a cell differently when it is given other cells too, so test items could "
            "shape the features. Describe each cell alone, with a fixed seed. Scaling is done for you."
        )
    return values


def _called(reference: str, cells: list[str], folder: Path) -> Array:
    function = users_function(reference)
    try:
        found = function(list(cells), folder)
    except (Exception, SystemExit) as error:
        frame = (traceback.extract_tb(error.__traceback__)[1:] or traceback.extract_stack())[0]
        raise InputError(
            f"{reference} failed on {len(cells):,} cells, at {frame.filename}, line {frame.lineno}. "
            f"{type(error).__name__}: {error}"
        ) from None
    rule = f"{reference} must give a row of numbers for each cell, all of one length"
    try:
        values = np.asarray(found.toarray() if hasattr(found, "toarray") else found, np.float32)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{rule}: {error}") from None
    values = values[:, None] if values.ndim == 1 else values
    if values.ndim != 2 or len(values) != len(cells) or not values.size:
        raise InputError(f"{rule}. For {len(cells):,} cells it gave the shape {values.shape}.")
    for row in np.flatnonzero(~np.isfinite(values).all(axis=1) & ~np.isnan(values).all(axis=1)):
        raise InputError(
            f"{reference} gave NaN or infinity for the cell {cells[row][:80]!r}. Give numbers, or a row that "
            "is all NaN to leave the item out of this view."
        )
    return values


def numbers(manifest: Manifest, columns: Sequence[str]) -> tuple[Array, str]:
    """A table's columns, read as any user's numbers are. An empty cell is NaN."""
    import pyarrow as pa

    from latefusion.io.formats.cells import as_numbers
    from latefusion.pipeline.datasets.matrices import without_answers
    from latefusion.pipeline.datasets.own.roles import naming_keys

    @naming_keys()
    def read(name: str) -> Array:
        cells = pa.array([cell or None for cell in media.cells_of(manifest, name)])
        place = f"{manifest.name}, column {name!r}, item"
        values = as_numbers([cells], lambda row, _: f"{place} {manifest.ids[row]!r}")
        for row in np.flatnonzero(np.isinf(values)):
            raise InputError(f"{place} {manifest.ids[row]!r} is infinite. Correct the cell, or empty it.")
        return values

    values = np.hstack([read(name) for name in columns])
    return without_answers(values, columns, manifest, f"A view of {manifest.name}"), "precomputed"
