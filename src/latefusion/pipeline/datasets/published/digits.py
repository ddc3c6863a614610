"""The handwritten digits that ship with scikit-learn: 8 x 8 grey images, and nothing to download."""

from latefusion.pipeline.datasets.media import store_images
from latefusion.pipeline.datasets.source import Item, Source
from latefusion.pipeline.manifest import Manifest

FILES = ()
WHITE = 16


def load(source: Source) -> Manifest:
    from sklearn.datasets import load_digits  # slow to import, and the Snakefile imports this module

    digits = load_digits()
    paths = store_images(source.workspace / "images.npy", (digits.images * 255 / WHITE).round())
    items = (Item(f"{row:04d}", paths[row], [int(label)]) for row, label in enumerate(digits.target))
    return source.manifest("image", [str(name) for name in digits.target_names], items)
