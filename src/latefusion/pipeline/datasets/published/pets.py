"""Oxford-IIIT Pet (Parkhi et al., 2012). The lists name the items: the folder holds 41 images more."""

from latefusion.pipeline.datasets.source import File, Item, Source, read_list
from latefusion.pipeline.manifest import Manifest

OFFICIAL_ITEMS = 7_349
SITES = ("https://thor.robots.ox.ac.uk/~vgg/data/pets/", "https://www.robots.ox.ac.uk/~vgg/data/pets/data/")
IMAGES = File(
    "images.tar.gz",
    tuple(site + "images.tar.gz" for site in SITES),
    "sha256:67195c5e1c01f1ab5f9b6a5d22b8c27a580d896ece458917e61d459337fa318d",
    marker="Abyssinian_*.jpg",
    folders=("images",),
    common_name=True,
)
LISTS = File(
    "annotations.tar.gz",
    tuple(site + "annotations.tar.gz" for site in SITES),
    "sha256:52425fb6de5c424942b7626b428656fcbd798db970a937df61750c0f1d358e91",
    marker="trainval.txt",
    folders=("annotations",),
    common_name=True,
)
FILES = (IMAGES, LISTS)


def load(source: Source) -> Manifest:
    lists, images = source.places[LISTS.name], source.places[IMAGES.name]
    rows = [row for name in ("trainval.txt", "test.txt") for row in read_list(lists / name, str, int)]
    breeds = {number: name.rpartition("_")[0] for name, number in rows}
    numbers = sorted(breeds)
    items = (Item(name, images / f"{name}.jpg", [numbers.index(number)]) for name, number in rows)
    return source.manifest("image", [breeds[number] for number in numbers], items)
