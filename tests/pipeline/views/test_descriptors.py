import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier
from view_examples import image_dataset, manifest_of, noise

from latefusion.errors import InputError
from latefusion.pipeline.store import read_arrays
from latefusion.pipeline.views.description import described
from latefusion.pipeline.views.descriptors import colour, hog
from latefusion.pipeline.views.feature_file import write_features
from latefusion.pipeline.views.pixels import write_pixels


@pytest.mark.parametrize(("name", "width"), [("hog", 1764), ("colour", 512), ("lbp", 236)])
def test_descriptors_are_histograms_that_tell_tiny_digits_apart(name, width, tmp_path):
    digits = load_digits(n_class=3)
    images, labels = np.repeat(digits.images[:60, ..., None] * 15, 3, 3).astype(np.uint8), digits.target[:60]
    manifest = image_dataset(tmp_path, images)
    write_pixels(tmp_path / "pixels.npz", manifest, range(60), 64, 64)
    write_features(tmp_path / "view.npz", *described(manifest, [tmp_path / "pixels.npz"], name))
    stored = read_arrays(tmp_path / "view.npz", "features")
    values = stored["values"]
    assert (values.shape, values.dtype, str(stored["kind"])) == ((60, width), np.float32, "descriptor")
    assert values.min() >= 0
    assert KNeighborsClassifier(1).fit(values[:30], labels[:30]).score(values[30:], labels[30:]) > 0.6


def test_colours_are_counted_where_they_are():
    image = np.full((16, 16, 3), (255, 0, 0), np.uint8)
    image[8:, 8:] = (0, 0, 255)
    quarters = colour.describe(image).reshape(4, 8, 4, 4)
    assert quarters[:3, 0, 3, 3].tolist() == [0.25] * 3  # red is the first hue
    assert quarters[3, 5, 3, 3] == 0.25  # blue lies two thirds round


def test_hog_has_one_length_at_any_size():
    assert {len(hog.describe(noise(size, size))) for size in (16, 23, 100)} == {1764}


def test_videos_have_no_descriptors(tmp_path):
    with pytest.raises(InputError, match="holds videos"):
        described(manifest_of(tmp_path, ["a.avi"], "video"), [], "hog")
