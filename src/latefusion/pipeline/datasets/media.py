"""Reading a manifest's images, whatever their files' names claim."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from latefusion.arrays import Array
from latefusion.atomic import atomic_path
from latefusion.errors import InputError
from latefusion.pipeline.datasets.source import fetch_again
from latefusion.pipeline.manifest import Manifest
from latefusion.progress import progress

RECORD = re.compile(r"(.+\.npy)#(\d+)")
# Pillow reads more, but some of its readers start other programs.
FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "PPM", "JPEG2000")


def read_images(manifest: Manifest, rows: Iterable[int]) -> Iterator[Image.Image]:
    """The images of these items, upright and in RGB."""
    if manifest.media != "image":
        found = "holds videos, not images" if manifest.media == "video" else "has no images here"
        cure = (
            f"Use its matrices ({', '.join(manifest.matrices)})" if manifest.matrices else "Use other views"
        )
        raise InputError(f"{manifest.name} {found}. {cure}, or put a copy with images in data_dir.")
    stacks: dict[Path, Array] = {}
    for row in rows:
        path = manifest.paths[row]
        file = Path(manifest.root) / file_of(path)
        record = RECORD.fullmatch(path)
        try:
            if record and file not in stacks:
                stacks[file] = np.load(file, mmap_mode="r")
            image = Image.fromarray(stacks[file][int(record[2])]).convert("RGB") if record else _decode(file)
        except MemoryError:
            raise
        except Exception as error:  # decoders raise nearly anything on a damaged file
            if record or not file.exists():
                raise InputError(
                    f"{file} is missing or damaged. Restore it, or {fetch_again(manifest.name)}."
                ) from None
            cause = "not an image" if isinstance(error, Image.UnidentifiedImageError) else error
            raise InputError(
                f"{file} cannot be read ({cause}). Replace it, or set skip_unreadable: true in the config."
            ) from None
        yield image


def unreadable_rows(manifest: Manifest) -> list[int]:
    """The items whose image or video cannot be decoded."""
    decode = _decode_video if manifest.media == "video" else _decode
    unreadable = []
    for row, path in enumerate(progress(manifest.paths, f"Checking {manifest.name}")):
        if path and not RECORD.fullmatch(path):
            try:
                decode(Path(manifest.root) / path)
            except (MemoryError, ImportError):
                raise
            except Exception:
                unreadable.append(row)
    return unreadable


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
    with Image.open(file, formats=FORMATS) as stored:
        stored.load()
        try:
            image = ImageOps.exif_transpose(stored)
        except Exception:  # broken metadata do not spoil the pixels
            image = stored.copy()
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if "transparency" in image.info:
        image = image.convert("RGBA")
    return image.convert("RGB")


def _decode_video(file: Path) -> None:
    from latefusion.pipeline.datasets.video_files import decode_frames  # images do without PyAV

    for _ in decode_frames(file):
        pass
