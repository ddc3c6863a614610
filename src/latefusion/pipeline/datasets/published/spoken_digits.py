"""The Free Spoken Digit Dataset (Jackson et al.): the first ten takes of each digit by six speakers."""

from dataclasses import replace

from latefusion.pipeline.datasets.source import File, Item, Source
from latefusion.pipeline.manifest import Manifest

OFFICIAL_ITEMS = 600
NAMES = "[0-9]_*_[0-9].wav"  # DIGIT_SPEAKER_TAKE
ARCHIVE = File(
    "free-spoken-digit-dataset-1.0.10.tar.gz",
    ("https://github.com/Jakobovski/free-spoken-digit-dataset/archive/refs/tags/v1.0.10.tar.gz",),
    marker=NAMES,
    folders=("recordings", "."),
)
FILES = (ARCHIVE,)


def load(source: Source) -> Manifest:
    folder = source.places[ARCHIVE.name]
    files = sorted(folder.glob(NAMES))
    items = (Item(file.stem, "", [int(file.stem[0])], "pool", file.stem[2:-2]) for file in files)
    manifest = source.manifest("table", list("0123456789"), items, grouped_by="speaker")
    return replace(manifest, root=str(folder), columns={"audio": [file.name for file in files]})
