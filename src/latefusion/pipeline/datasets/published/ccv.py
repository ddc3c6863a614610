"""Columbia Consumer Video (Jiang et al., 2011): multi-label, from a user's copy of its feature files."""

import numpy as np

from latefusion.errors import InputError
from latefusion.pipeline.datasets.source import File, Item, Source, read_lines, read_list, stored_matrix
from latefusion.pipeline.manifest import Manifest, Part

OFFICIAL_ITEMS = 9_317
PARTS: tuple[Part, ...] = ("train", "test")
FEATURES = {"sift": "SIFT", "stip": "STIP", "mfcc": "MFCC"}
RELEASE = File(
    "CCV.zip",
    marker="trainVidID.txt",
    folders=(".", "CCV"),
    advice="Ask for its lists and feature files at https://www.ee.columbia.edu/ln/dvmm/CCV/.",
)
FILES = (RELEASE,)


def load(source: Source) -> Manifest:
    folder = source.places[RELEASE.name]
    classes = [line.strip() for line in read_lines(folder / "categoryName.txt") if line.strip()]
    items = []
    for part in PARTS:
        ids = read_list(folder / f"{part}VidID.txt", str)
        flags = read_list(folder / f"{part}Label.txt", *[("0", "1").index] * len(classes))
        if len(flags) != len(ids):
            raise InputError(
                f"{folder} has {len(ids):,} {part} ids but {len(flags):,} rows of labels. Replace the copy."
            )
        items += [
            Item(name, "", np.flatnonzero(row).tolist(), part)
            for (name,), row in zip(ids, flags, strict=True)
        ]
    matrices, notes = {}, []
    for view, prefix in FEATURES.items():
        # The features come in downloads of their own, so they may lie in a folder below the lists.
        files = [min(folder.glob(f"**/{prefix}-{part}Feature.txt"), default=None) for part in PARTS]
        if all(files):
            matrices[view] = stored_matrix(
                "precomputed", len(items), *((file, None) for file in files if file)
            )
        else:
            notes.append(f"This copy lacks {prefix}-trainFeature.txt or {prefix}-testFeature.txt.")
    return source.manifest("none", classes, items, multi_label=True, matrices=matrices, notes=notes)
