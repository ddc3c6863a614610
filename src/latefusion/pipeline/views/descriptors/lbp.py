"""Local binary patterns (Ojala, Pietikäinen and Mäenpää, 2002)."""

import numpy as np
from PIL import Image
from skimage.feature import local_binary_pattern

from latefusion.arrays import Array
from latefusion.pipeline.views.description import quarter_histograms


def describe(image: Array) -> Array:
    """The 58 uniform patterns of eight neighbours and all others, counted in each quarter: 236 shares."""
    grey = np.asarray(Image.fromarray(image).convert("L"))
    return quarter_histograms(local_binary_pattern(grey, 8, 1, "nri_uniform").astype(int), 59)
