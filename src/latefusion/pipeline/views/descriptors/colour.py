"""Colour histograms."""

import numpy as np
from PIL import Image

from latefusion.arrays import Array
from latefusion.pipeline.views.description import quarter_histograms


def describe(image: Array) -> Array:
    """8 hues x 4 saturations x 4 values, counted in each quarter of the image: 512 shares."""
    hue, saturation, value = np.asarray(Image.fromarray(image).convert("HSV"), int).transpose(2, 0, 1)
    return quarter_histograms(hue // 32 * 16 + saturation // 64 * 4 + value // 64, 128)
