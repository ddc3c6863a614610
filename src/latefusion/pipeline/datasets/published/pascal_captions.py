"""Pascal Sentence's images, each with the five captions that follow it on the makers' page."""

import html
import re
from dataclasses import replace

from latefusion.errors import InputError
from latefusion.pipeline.datasets.published import pascal_sentence
from latefusion.pipeline.datasets.published.pascal_sentence import IMAGE, PAGE
from latefusion.pipeline.datasets.source import File, Source
from latefusion.pipeline.manifest import Manifest

OFFICIAL_ITEMS = pascal_sentence.OFFICIAL_ITEMS
CAPTIONS = File("pascal-captions.html", PAGE.urls)  # the same page, which a copy of the images may lack
FILES = (PAGE, CAPTIONS)


def load(source: Source) -> Manifest:
    images, page = pascal_sentence.load(source), source.places[CAPTIONS.name]
    pieces = re.split(r"(?=<img\s)", page.read_text(encoding="latin-1"), flags=re.I)
    captions = {
        shown[1]: " ".join(html.unescape(re.sub(r"<[^>]*>", " ", piece)).split())
        for piece in pieces
        if (shown := IMAGE.match(piece))
    }
    names = [f"{item}.jpg" for item in images.ids]
    for name in (name for name in names if not captions.get(name)):
        raise InputError(f"{page} has no caption for {name}. Replace it with the makers' page.")
    columns = {"image": names, "caption": [captions[name] for name in names]}
    root = str(source.places[PAGE.name])
    return replace(images, media="table", root=root, paths=[""] * len(names), columns=columns)
