"""The handwritten digits that ship with scikit-learn: 8 x 8 grey images, and nothing to download."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from latefusion.pipeline.datasets.media import store_images
from latefusion.pipeline.datasets.source import Item, Source
from latefusion.pipeline.manifest import Manifest

FILES = ()
WHITE = 16


def load(source: Source) -> Manifest:
    # The file behind `load_digits`. Importing scikit-learn would take longer than the rest of the job.
    package = Path(getattr(find_spec("sklearn"), "origin", "")).parent
    rows = np.loadtxt(package / "datasets/data/digits.csv.gz", delimiter=",")
    images = (rows[:, :-1].reshape(-1, 8, 8) * 255 / WHITE).round()
    paths = store_images(source.workspace / "images.npy", images)
    items = (Item(f"{row:04d}", paths[row], [int(label)]) for row, label in enumerate(rows[:, -1]))
    return source.manifest("image", list("0123456789"), items)
