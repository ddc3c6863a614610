"""CIFAR-100 (Krizhevsky, 2009): the hundred fine classes, with the official split."""

from pathlib import Path

from latefusion.pipeline.datasets.published import cifar
from latefusion.pipeline.datasets.source import File, Source
from latefusion.pipeline.manifest import Manifest, Part

OFFICIAL_ITEMS = 60_000
ARCHIVE = File(
    "cifar-100-binary.tar.gz",
    cifar.addresses("cifar100", "cifar-100-binary.tar.gz"),
    "sha256:58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec",
    marker="fine_label_names.txt",
    folders=("cifar-100-binary", "."),
    advice=cifar.ADVICE,
)
FILES = (ARCHIVE,)


def load(source: Source) -> Manifest:
    folder = source.places[ARCHIVE.name]
    batches: dict[Path, Part] = {folder / "train.bin": "train", folder / "test.bin": "test"}
    return cifar.load_batches(source, folder / "fine_label_names.txt", batches, label_bytes=2)
