"""CIFAR-100 (Krizhevsky, 2009): the hundred fine classes, with the official split."""

from pathlib import Path

from latefusion.pipeline.datasets.published import cifar10
from latefusion.pipeline.datasets.source import Source
from latefusion.pipeline.manifest import Manifest, Part

OFFICIAL_ITEMS = 60_000
SHA256 = "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec"
ARCHIVE = cifar10.archive(100, SHA256, marker="fine_label_names.txt", folder="cifar-100-binary")
FILES = (ARCHIVE,)


def load(source: Source) -> Manifest:
    folder = source.places[ARCHIVE.name]
    batches: dict[Path, Part] = {folder / "train.bin": "train", folder / "test.bin": "test"}
    return cifar10.load_batches(source, folder / "fine_label_names.txt", batches, label_bytes=2)
