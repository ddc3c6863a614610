"""Pascal Sentence (Rashtchian et al., 2010). It has no archive: one web page shows all its images."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urljoin

from latefusion.pipeline.datasets import local
from latefusion.pipeline.datasets.archives import BadArchive
from latefusion.pipeline.datasets.download import download
from latefusion.pipeline.datasets.source import File, Item, Source
from latefusion.pipeline.manifest import Manifest
from latefusion.progress import progress

OFFICIAL_ITEMS = 1_000
NAMES = "20[01][0-9]_*.jpg"  # as in PASCAL VOC, where the images come from
# Only CLASS/ID.jpg is followed, so the page can name no other host and no place outside the folder.
IMAGE = re.compile(r"""<img\s[^>]*?src\s*=\s*["']?(?:\./)?(\w+/\w+\.jpg)["'\s>]""", re.I | re.A)


def _fetch_images(page: Path, folder: Path, urls: Sequence[str]) -> None:
    images = list(dict.fromkeys(IMAGE.findall(page.read_text(encoding="latin-1"))))
    if not images:
        raise BadArchive(f"{page} shows none of the dataset's images. Replace it.")
    for image in progress(images, "Pascal Sentence's images"):
        download([urljoin(url, image) for url in urls], folder / image)


PAGE = File(
    "pascal-sentences.html",
    (
        "http://vision.cs.uiuc.edu/pascal-sentences/",
        "http://nlp.cs.illinois.edu/HockenmaierGroup/pascal-sentences/index.html",
    ),
    marker=f"aeroplane/{NAMES}",
    folders=(".", "images"),
    follow=_fetch_images,
    advice="Unpacked means the page's images, as CLASS/ID.jpg.",
)
FILES = (PAGE,)


def load(source: Source) -> Manifest:
    folders = [folder for folder in local.subfolders(source.places[PAGE.name]) if any(folder.glob(NAMES))]
    items = (
        Item(f"{folder.name}/{path.stem}", path, [label])
        for label, folder in enumerate(folders)
        for path in sorted(folder.glob(NAMES))
    )
    return source.manifest("image", [folder.name for folder in folders], items)
