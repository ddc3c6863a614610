"""Oxford Flowers 17 (Nilsback and Zisserman, 2006), with its published splits and distance matrices."""

from pathlib import Path

import numpy as np

from latefusion.errors import InputError
from latefusion.pipeline.datasets.source import File, Item, Source, stored_matrix
from latefusion.pipeline.manifest import Manifest

OFFICIAL_ITEMS = 1_360
PER_CLASS = 80
SITES = ("https://www.robots.ox.ac.uk/~vgg/data/flowers/17/", "https://thor.robots.ox.ac.uk/flowers/17/")
# File -> view -> MATLAB variable.
DISTANCES = {
    "distancematrices17gcfeat06.mat": {
        "colour_gc": "D_colourgc",
        "shape_gc": "D_shapegc",
        "texture_gc": "D_texturegc",
    },
    "distancematrices17itfeat08.mat": {
        "hsv": "D_hsv",
        "hog_published": "D_hog",
        "sift_int": "D_siftint",
        "sift_bdy": "D_siftbdy",
    },
}
SPLIT_VARIABLES = {"train": "trn", "validation": "val", "test": "tst"}


def _urls(name: str) -> tuple[str, ...]:
    return tuple(site + name for site in SITES)


IMAGES = File(
    "17flowers.tgz",
    _urls("17flowers.tgz"),
    "md5:b59a65d8d1a99cd66944d474e1289eab",
    marker="image_[01][0-9][0-9][0-9].jpg",
    folders=("jpg",),
)
SPLITS = File(
    "datasplits.mat",
    _urls("datasplits.mat"),
    "md5:4828cddfd0d803c5abbdebcb1e148a1e",
    optional="official ranking splits",
)
FILES = (
    IMAGES,
    SPLITS,
    *(File(name, _urls(name), optional="published distance matrices") for name in DISTANCES),
)


def load(source: Source) -> Manifest:
    names = [f"image_{row + 1:04d}" for row in range(OFFICIAL_ITEMS)]
    folder = source.places[IMAGES.name]
    items = [Item(name, folder / f"{name}.jpg", [row // PER_CLASS]) for row, name in enumerate(names)]
    # The release names no classes.
    classes = [f"flower {number:02d}" for number in range(1, OFFICIAL_ITEMS // PER_CLASS + 1)]
    matrices = {
        view: stored_matrix("distances", OFFICIAL_ITEMS, (source.places[name], variable))
        for name, views in DISTANCES.items()
        if name in source.places
        for view, variable in views.items()
    }
    splits = (
        [_split(source.places[SPLITS.name], n) for n in (1, 2, 3)] if SPLITS.name in source.places else []
    )
    return source.manifest("image", classes, items, matrices=matrices, ranking_splits=splits)


def _split(path: Path, number: int) -> dict[str, list[int]]:
    from latefusion.io.tables import read_array  # planning imports this module, and does without Arrow

    split = {
        part: np.sort(read_array(f"{path}:{variable}{number}").ravel().astype(int) - 1)
        for part, variable in SPLIT_VARIABLES.items()
    }
    rows = np.concatenate(list(split.values()))
    if rows.min() < 0 or rows.max() >= OFFICIAL_ITEMS or len(set(rows)) < len(rows):
        raise InputError(f"Split {number} of {path} does not divide the 1,360 images. Replace the file.")
    return {part: members.tolist() for part, members in split.items()}
