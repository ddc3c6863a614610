"""MATLAB's .mat files, up to version 7."""

import unicodedata
from pathlib import Path

import numpy as np

from latefusion.arrays import Array
from latefusion.errors import InputError


def matlab_names(path: str, location: Path) -> list[str]:
    from scipy import io

    try:
        return [name for name, _, _ in io.whosmat(str(location), appendmat=False)]
    except NotImplementedError:
        raise InputError(f"{path} is in MATLAB's 7.3 format. Save it with save(..., '-v7').") from None
    except io.matlab.MatReadError as error:
        raise ValueError(error) from None


def matlab_array(location: Path, name: str) -> Array:
    """A sparse matrix comes dense, and a cell array of single values as text."""
    from scipy import io, sparse

    array = io.loadmat(str(location), appendmat=False, variable_names=[name])[name]
    if sparse.issparse(array):
        return np.asarray(array.toarray())
    if array.dtype == object and all(cell.size <= 1 for cell in array.flat):
        cells = [str(cell.item()) if cell.size else "" for cell in array.flat]
        return np.array([unicodedata.normalize("NFC", cell) for cell in cells]).reshape(array.shape)
    return np.asarray(array)
