"""CIFAR-10 (Krizhevsky, 2009), with its official split."""

from pathlib import Path

from latefusion.pipeline.datasets.published import cifar
from latefusion.pipeline.datasets.source import File, Source
from latefusion.pipeline.manifest import Manifest, Part

OFFICIAL_ITEMS = 60_000
ARCHIVE = File(
    "cifar-10-binary.tar.gz",
    cifar.addresses("cifar10", "cifar-10-binary.tar.gz"),
    "sha256:c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
    marker="test_batch.bin",
    folders=("cifar-10-batches-bin", "."),
    advice=cifar.ADVICE,
)
FILES = (ARCHIVE,)


def load(source: Source) -> Manifest:
    folder = source.places[ARCHIVE.name]
    batches: dict[Path, Part] = {folder / f"data_batch_{number}.bin": "train" for number in range(1, 6)}
    batches[folder / "test_batch.bin"] = "test"
    return cifar.load_batches(source, folder / "batches.meta.txt", batches, label_bytes=1)
