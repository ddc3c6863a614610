"""NumPy's .npy and .npz files, and MATLAB's .mat up to version 7. Nothing is ever unpickled."""

import math
import unicodedata
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from latefusion.arrays import Array
from latefusion.errors import InputError, unknown_name
from latefusion.io.formats.scratch import mapped
from latefusion.io.messages import SPLIT_CURE, check_size, listed, quoted


class ArrayFile:
    """Named arrays, each loaded when it is asked for. The one array of a .npy has no name."""

    def __init__(self, path: str, location: Path, kind: str, member: str | None) -> None:
        self.path, self.location, self.kind, self.member = path, location, kind, member
        self.names = [""] if kind == "npy" else self._npz_names() if kind == "npz" else self._matlab_names()
        if member is not None and member not in self.names:
            raise InputError(f"{path}: {unknown_name('array', member, filter(None, self.names))}")

    def only(self, names: list[str]) -> str:
        """The array that the user named, or else the only one of `names`."""
        if self.member is None and len(names) != 1:
            raise InputError(
                f"{self.path} holds the arrays {listed(self.names)}. Name the one to read, as in "
                f"{self.path}:{(names or self.names or ['NAME'])[0]}"
            )
        return self.member or names[0]

    def load(self, name: str) -> Array:
        where = f"{self.path}, array {quoted(name)}" if name else self.path
        if self.kind == "matlab":
            return self._matlab(where, name)
        if self.kind == "npy":  # mapped, so that it is read a chunk at a time
            with self.location.open("rb") as file:
                shape, fortran, dtype = _header(where, file)
                if self.location.stat().st_size < file.tell() + math.prod(shape) * dtype.itemsize:
                    raise EOFError
                return mapped(file, shape, dtype, file.tell(), "F" if fortran else "C")
        with zipfile.ZipFile(self.location) as archive, archive.open(f"{name}.npy") as member:
            shape, _, dtype = _header(where, member)
            size = math.prod(shape) * dtype.itemsize
            check_size(
                where, "bytes in one array of a .npz", size, "Save it as a .npy, which is read in parts."
            )
            member.seek(0)
            return npy.read_array(member, allow_pickle=False)

    def _npz_names(self) -> list[str]:
        with zipfile.ZipFile(self.location) as archive:
            names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        if "header" in names:
            raise InputError(f"{self.path} is a saved model, not predictions. Apply it with fuse --load.")
        return names

    def _matlab_names(self) -> list[str]:
        from scipy import io

        try:
            return [name for name, _, _ in io.whosmat(str(self.location), appendmat=False)]
        except NotImplementedError:
            raise InputError(f"{self.path} is in MATLAB's 7.3 format. Save it with save -v7.") from None
        except io.matlab.MatReadError as error:
            raise ValueError(error) from None

    def _matlab(self, where: str, name: str) -> Array:
        """MATLAB keeps a list as a row or a column, text in cells, and whole numbers as floats."""
        from scipy import io, sparse

        array = io.loadmat(str(self.location), appendmat=False, variable_names=[name])[name]
        array = np.asarray(array.toarray() if sparse.issparse(array) else array)
        if array.dtype == object and all(cell.size <= 1 for cell in array.flat):
            cells = [str(cell.item()) if cell.size else "" for cell in array.flat]
            array = np.array([unicodedata.normalize("NFC", cell) for cell in cells]).reshape(array.shape)
        array = array.ravel() if array.ndim == 2 and 1 in array.shape else array
        _check_array(where, array.shape, array.dtype)
        whole = array.dtype.kind == "f" and np.abs(array).max() < 2**53 and (array == np.rint(array)).all()
        return array.astype(np.int64) if whole else array


def _header(where: str, file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, fortran, dtype = read(file)
    if dtype.hasobject:
        raise InputError(
            f"{where} holds Python objects, which are never loaded, since they can run code. "
            "Save array.astype(str) for labels, or array.astype(float) for scores."
        )
    _check_array(where, shape, dtype)
    return shape, fortran, dtype


def _check_array(where: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "biufUS" or not shape or 0 in shape:
        raise InputError(f"{where} is an array of {dtype} with shape {shape}. Save numbers or text.")
    check_size(where, "items", shape[0], SPLIT_CURE)
    check_size(where, "scores (items x models x classes)", math.prod(shape), SPLIT_CURE)
