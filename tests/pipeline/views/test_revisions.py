"""Features are kept across upgrades, so a change that alters them must say so."""

import numpy as np
import pytest
from view_examples import CPU, image_dataset, reader_of, table_of, write_wave

from latefusion.pipeline.views import descriptors
from latefusion.pipeline.views.catalogue import REVISIONS, Geometry, Network
from latefusion.pipeline.views.extraction import extract
from latefusion.pipeline.views.libraries import load_trained
from latefusion.pipeline.views.pixels import pixel_blocks, write_pixels
from latefusion.pipeline.views.training import Recipe, train

# Each revision, and a weighted sum of the features that it gives below.
PINNED = {
    "pixels": (1, 214.601),
    "network": (1, 1.25832),
    "hog": (1, 8.95779),
    "colour": (1, 0.0273609),
    "lbp": (1, -0.0240398),
    "mfcc": (1, -12.5693),
    "words": (1, 2.81555),
}
IMAGES = (np.arange(2 * 40 * 50 * 3) ** 2 % 251).astype(np.uint8).reshape(2, 40, 50, 3)


def features(name, folder):
    manifest = image_dataset(folder, IMAGES)
    write_pixels(folder / "pixels", manifest, range(2), Geometry(36, 32))
    if name == "pixels":
        return pixel_blocks([folder / "pixels"])[0]()
    if name == "network":
        network = Network("net", "cifar/resnet8", 18, 16)
        examples = IMAGES[:, :16, :16], np.arange(2)
        train(folder / "net", network, Recipe(2, 2, 0.01), *examples, n_classes=2, seed=0, device=CPU)
        reader = reader_of(network, load_trained(network, folder / "net"), "layer2", "pool", "logits")
        return np.hstack(list(extract(reader, manifest, range(2)).values()))
    sound = write_wave(folder / "a.wav", np.sin(np.arange(3000) ** 2 / 5000) / 2, 8000)
    cells = {"mfcc": [sound], "words": ["A cat's 2 cats, 猫と犬, a cat"]}.get(name, manifest.paths)
    view = {"descriptor": name, "column": "x"}
    return descriptors.described(table_of(folder, x=cells), view, [folder / "pixels"])[0]


@pytest.mark.parametrize("name", PINNED)
def test_features_change_only_with_their_revision(name, tmp_path):
    values = features(name, tmp_path).ravel()
    total = float(values @ np.sin(np.arange(len(values))))
    assert (REVISIONS[name], total) == pytest.approx(PINNED[name], rel=1e-3), (
        f"The features of {name} have changed: raise the revision in views/catalogue.py, and pin both here."
    )
