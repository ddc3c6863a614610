"""The Wikipedia cross-modal set (Rasiwasia et al., 2010): images, and published SIFT and LDA features."""

from pathlib import Path

from latefusion.pipeline.datasets import local
from latefusion.pipeline.datasets.source import File, Item, Source, read_list, stored_matrix
from latefusion.pipeline.manifest import Manifest

OFFICIAL_ITEMS = 2_866
CLASSES = "art biology geography history literature media music royalty sport warfare".split()  # noqa: SIM905
LISTS = ("trainset_txt_img_cat.list", "testset_txt_img_cat.list")
# View -> the MATLAB variables whose rows follow the two lists.
FEATURES = {"sift": ("I_tr", "I_te"), "lda": ("T_tr", "T_te")}
ARCHIVE = File(
    "wikipedia_dataset.zip",
    ("http://www.svcl.ucsd.edu/projects/crossmodal/wikipedia_dataset.zip",),
    marker=LISTS[0],
    folders=("wikipedia_dataset", "."),
)
FILES = (ARCHIVE,)


def load(source: Source) -> Manifest:
    folder = source.places[ARCHIVE.name]
    labels = {str(label + 1): label for label in range(len(CLASSES))}
    pairs = [row for name in LISTS for row in read_list(folder / name, str, str, labels.__getitem__)]
    files = local.walk(folder / "images") if (folder / "images").is_dir() else ()
    images = {Path(file).stem: file.path for file in files}
    # A pair goes by its text's id, since one image may illustrate two texts.
    items = [
        Item(text, images.get(image, folder / "images" / image) if images else "", [label])
        for text, image, label in pairs
    ]
    features = folder / "raw_features.mat"
    matrices = {
        view: stored_matrix("precomputed", len(pairs), *((features, name) for name in variables))
        for view, variables in FEATURES.items()
        if features.is_file()
    }
    notes = [] if images else ["This copy has no images, only the published features."]
    return source.manifest("image" if images else "none", CLASSES, items, matrices=matrices, notes=notes)
