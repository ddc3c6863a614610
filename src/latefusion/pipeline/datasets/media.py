"""Decoding what a manifest's cells name: images, videos, sound and text, whatever the files' names claim."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from latefusion.arrays import Array
from latefusion.atomic import atomic_path
from latefusion.errors import InputError
from latefusion.pipeline.datasets.local import is_file
from latefusion.pipeline.datasets.source import fetch_again
from latefusion.pipeline.manifest import Manifest
from latefusion.progress import progress

IMAGES = {
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm",
    ".jp2",
}  # fmt: skip
VIDEOS = {".avi", ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv"}
SOUNDS = {".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".aif", ".aiff", ".au", ".wma"}
SUFFIXES = {"image": IMAGES, "video": VIDEOS, "sound": SOUNDS, "document": {".txt"}}
RECORD = re.compile(r"(.+\.npy)#(\d+)")
# Pillow reads more, but some of its readers start other programs.
FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "PPM", "JPEG2000")
FEWEST_LEVELS = 32  # of 256. A deep image that would keep fewer is stretched
LIGHT = 192  # a drawing with nothing darker than this would vanish on white
CURE = "Replace it, or set skip_unreadable: true in the config."


def cells_of(manifest: Manifest, column: str | None) -> list[str]:
    """One cell an item, "" where it lacks this modality: a table's column, or else the items' own files."""
    if column is None:
        if not any(manifest.paths):
            views = f"its matrices ({', '.join(manifest.matrices)})" if manifest.matrices else "other views"
            raise InputError(
                f"{manifest.name} has no images here. Use {views}, or put a copy with them in data_dir."
            )
        return manifest.paths
    if not any(manifest.columns[column]):
        raise InputError(f"The column {column!r} of {manifest.name} is empty. Fill it, or remove its views.")
    return manifest.columns[column]


def kind_of(cells: Iterable[str]) -> str:
    """What most of the filled cells name: a key of `SUFFIXES`. It is "text" if they name no files."""
    kinds = {suffix: kind for kind, suffixes in SUFFIXES.items() for suffix in suffixes}
    found = Counter(
        "image" if RECORD.fullmatch(cell) else kinds.get(cell[cell.rfind(".") :].lower(), "text")
        for cell in cells
        if cell
    )
    return max(found, key=found.__getitem__, default="text")


def kind_to_read(manifest: Manifest, column: str | None, reads: str, who: str) -> str:
    """The kind of the cells, which must suit a reader of "image", "sound" or "text".

    Paths are never read as text: their folders' names would give the classes away.
    """
    cells = cells_of(manifest, column)
    kind, first = kind_of(cells), next(filter(None, cells))
    if kind == "text" and is_file(Path(manifest.root, first)):
        kind = "file"
    if kind not in ({"text", "document"} if reads == "text" else {reads, "video", "file"}):
        place = manifest.name if column is None else f"the column {column!r} of {manifest.name}"
        found = "text" if kind == "text" else f"paths of {kind}s"
        raise InputError(
            f"{who} reads {reads.replace('image', 'images')}, but {place} holds {found}, such as "
            f"{first[:80]!r}. Name another column, or use another view."
        )
    return kind


def read_images(manifest: Manifest, rows: Iterable[int], column: str | None = None) -> Iterator[Image.Image]:
    """The images of these items, upright and in RGB."""
    cells = cells_of(manifest, column)
    stacks: dict[Path, Array] = {}
    for row in rows:
        file = Path(manifest.root) / file_of(cells[row])
        record = RECORD.fullmatch(cells[row])
        try:
            if record and file not in stacks:
                stacks[file] = np.load(file, mmap_mode="r")
            image = Image.fromarray(stacks[file][int(record[2])]).convert("RGB") if record else _decode(file)
        except MemoryError:
            raise
        except Exception as error:  # decoders raise nearly anything on a damaged file
            if column is None and (record or not file.exists()):
                raise InputError(
                    f"{file} is missing or damaged. Restore it, or {fetch_again(manifest.name)}."
                ) from None
            cause = "not an image" if isinstance(error, Image.UnidentifiedImageError) else error
            raise InputError(f"{file} cannot be read ({cause}). {CURE}") from None
        yield image


def decode_frames(path: Path) -> Iterator[Any]:
    """PyAV's frames, which cost little until `upright` makes an image of one."""
    with _opened(path, "video") as container:
        frames = container.decode(video=0) if container.streams.video else iter(())
        if (first := next(frames, None)) is None:
            raise InputError(f"Cannot read the video {path}: it has no frames. {CURE}")
        yield first
        yield from frames


def count_frames(path: Path) -> int:
    return sum(1 for _ in decode_frames(path))  # headers can be wrong


def upright(frame: Any) -> Image.Image:
    """A phone records sideways, and notes by how many degrees a player must turn the frame."""
    image: Image.Image = frame.to_image()
    return image.rotate(frame.rotation, expand=True)


def read_sound(path: Path, rate: int) -> Array:
    """Samples in [-1, 1] at `rate` a second, with the channels averaged. A video gives its sound track."""
    from av import AudioResampler

    resampler = AudioResampler("flt", rate=rate)
    with _opened(path, "sound") as container:
        frames = container.decode(audio=0) if container.streams.audio else ()
        parts = [part for frame in chain(frames, [None]) for part in resampler.resample(frame)]
    if not parts:
        raise InputError(f"Cannot read the sound {path}: it has no samples. {CURE}")
    return np.concatenate([part.to_ndarray().reshape(part.samples, -1).mean(axis=1) for part in parts])


def read_document(path: Path) -> str:
    from charset_normalizer import from_bytes

    try:
        fits = from_bytes(path.read_bytes(), threshold=1.0, cp_isolation=["utf_8", "utf_16", "cp1252"])
    except OSError as error:
        raise InputError(f"Cannot read the text {path}: {error.strerror}. {CURE}") from None
    if not fits:
        raise InputError(f"Cannot read the text {path}: it is not UTF-8. {CURE}")
    return str(min(fits, key=lambda fit: fit.encoding == "cp1252"))  # any bytes pass for Windows-1252


def unreadable_rows(manifest: Manifest) -> list[int]:
    """The items that have a file which cannot be decoded."""
    decoders: dict[str, Callable[[Path], object]] = {
        "image": _decode,
        "video": count_frames,
        "sound": lambda file: read_sound(file, 16_000),
        "document": read_document,
    }
    unreadable = set()
    for cells in (manifest.paths, *manifest.columns.values()):
        if decode := decoders.get(kind_of(cells)):
            for row, cell in enumerate(progress(cells, f"Checking {manifest.name}")):
                try:
                    if cell and not RECORD.fullmatch(cell):
                        decode(Path(manifest.root) / cell)
                except (MemoryError, ImportError):
                    raise
                except Exception:
                    unreadable.add(row)
    return sorted(unreadable)


def file_of(path: str) -> Path:
    record = RECORD.fullmatch(path)
    return Path(record[1] if record else path)


def store_images(file: Path, images: Array) -> list[str]:
    """Keep small images, (n, height, width[, 3]) in bytes, in one file. Gives their paths."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(file) as temporary, temporary.open("wb") as output:
        np.save(output, np.ascontiguousarray(images, np.uint8))
    return [f"{file}#{row}" for row in range(len(images))]


def _decode(file: Path) -> Image.Image:
    try:
        return _decode_with_pillow(file)
    except Image.UnidentifiedImageError:
        if file.suffix.lower() not in (".tif", ".tiff"):
            raise
    from tifffile import imread  # for floats in colour, or of 16 or 64 bits

    values = imread(file)
    if values.ndim < 2 or values.shape[2:] not in ((), (3,)):
        raise ValueError(f"its shape, {values.shape}, is neither grey nor RGB")
    return _in_bytes(values).convert("RGB")


def _decode_with_pillow(file: Path) -> Image.Image:
    with Image.open(file, formats=FORMATS) as stored:
        deep_colour = stored.mode == "RGB" and re.search(r"RGB;16[BLN]", str(stored.tile))
        stored.load()
        if deep_colour:  # Pillow has kept only the high bytes
            stored.paste(_in_bytes(next(decode_frames(file)).to_ndarray(format="rgb48le")))
        try:
            image = ImageOps.exif_transpose(stored)
        except Exception:  # broken metadata do not spoil the pixels
            image = stored.copy()
    if image.mode.startswith(("I", "F")):  # Pillow would clip these
        image = _in_bytes(np.asarray(image))
    return _on_a_ground(image.convert("RGBA")) if image.has_transparency_data else image.convert("RGB")


def _in_bytes(values: Array) -> Image.Image:
    """Floats from 0 to 1 and 16-bit values keep their brightness, unless they leave or barely use that range.

    Then the image's own range is stretched, less the thousandth of its pixels at each end.
    """
    levels = values.astype(float) * (255 if values.dtype.kind == "f" else 1 / 256)
    known = levels[np.isfinite(levels)]
    low, high = np.quantile(known, [0.001, 0.999])
    if low == high:
        low, high = known.min(), known.max()
    if low < high and (low < 0 or high >= 256 or high - low < FEWEST_LEVELS):
        levels = (levels - low) / (high - low) * 255
    return Image.fromarray(np.nan_to_num(levels).clip(0, 255).astype(np.uint8))


def _on_a_ground(image: Image.Image) -> Image.Image:
    """White, as in a viewer, or black for a drawing that is light throughout."""
    visible = np.asarray(image)[np.asarray(image.getchannel("A")) > 0, :3]
    ground = Image.new("RGBA", image.size, "black" if visible.min(initial=255) >= LIGHT else "white")
    return Image.alpha_composite(ground, image).convert("RGB")


@contextmanager
def _opened(path: Path, what: str) -> Iterator[Any]:
    import av  # ordinary images do without it

    # Before version 19, a title that is not UTF-8 needs this argument. From 19 on, it is refused.
    lenient: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
    try:
        with path.open("rb") as file, av.open(file, "r", **lenient) as container:
            yield container
    except (av.FFmpegError, OSError) as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror or error}. {CURE}") from None
