"""NumPy's .npy and .npz files. Nothing is ever unpickled."""

import math
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from latefusion.arrays import Array
from latefusion.errors import InputError
from latefusion.io.formats.scratch import mapped
from latefusion.io.limits import check_size
from latefusion.io.messages import quoted


def npy_array(path: str, location: Path) -> Array:
    """Mapped, so that it is read a chunk at a time."""
    with location.open("rb") as file:
        shape, fortran, dtype = _header(path, file)
        if location.stat().st_size < file.tell() + math.prod(shape) * dtype.itemsize:
            raise EOFError
        return mapped(file, shape, dtype, file.tell(), "F" if fortran else "C")


def npz_names(path: str, location: Path) -> list[str]:
    with zipfile.ZipFile(location) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
    if "header" in names:
        raise InputError(f"{path} is a saved model, not predictions. Apply it with fuse --load.")
    return names


def npz_array(path: str, location: Path, name: str) -> Array:
    where = f"{path}, array {quoted(name)}"
    with zipfile.ZipFile(location) as archive, archive.open(f"{name}.npy") as file:
        shape, _, dtype = _header(where, file)
        size = math.prod(shape) * dtype.itemsize
        check_size(where, "bytes in one array of a .npz", size, "Save it as a .npy, which is read in chunks.")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)


def check_array(where: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "biufUS" or not 1 <= len(shape) <= 3 or 0 in shape:
        raise InputError(
            f"{where} is an array of {dtype} with shape {shape}. Save numbers or text as (items,), "
            "(items, models), (items, classes) or (items, models, classes)."
        )
    check_size(where, "items", shape[0], "Split the file, and use --save and --load.")
    check_size(where, "columns", max(shape[1:], default=1), "Put the items on the first axis.")
    check_size(where, "scores (items x models x classes)", math.prod(shape), "Split the file.")


def _header(where: str, file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, fortran, dtype = read(file)
    if dtype.hasobject:
        raise InputError(
            f"{where} holds Python objects, which are never loaded, since they can run code. "
            "Save array.astype(str) for labels, or array.astype(float) for scores."
        )
    check_array(where, shape, dtype)
    return shape, fortran, dtype
