"""Histograms of oriented gradients (Dalal and Triggs, 2005)."""

from skimage.feature import hog

from latefusion.arrays import Array

CELLS = 8


def describe(image: Array) -> Array:
    """Nine orientations in 8 x 8 cells, normalised in blocks of 2 x 2: 1,764 values."""
    cell = len(image) // CELLS
    cells = image[: CELLS * cell, : CELLS * cell]
    return hog(cells, orientations=9, pixels_per_cell=(cell, cell), cells_per_block=(2, 2), channel_axis=-1)
