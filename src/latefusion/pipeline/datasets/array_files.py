"""Arrays in the files that people keep them in: .npy, .npz and .mat. Nothing is unpickled."""

import unicodedata
from pathlib import Path
from typing import Any

import numpy as np

from latefusion.arrays import Array
from latefusion.errors import InputError, unknown_name


def read_array(path: Path, member: str | None = None) -> Array:
    """The array of a .npy file, or one of a .npz or .mat file: the only one, or `member`."""
    with path.open("rb") as file:
        try:
            if path.suffix.lower() == ".mat":
                return _matlab_array(file, path, member)
            loaded = np.load(file, allow_pickle=False)
            return loaded if isinstance(loaded, np.ndarray) else loaded[_chosen(loaded.files, member, path)]
        except (InputError, MemoryError):
            raise
        except NotImplementedError:
            raise InputError(f"{path} is in MATLAB's 7.3 format. Save it with save(..., '-v7').") from None
        except Exception as error:  # the readers raise nearly anything on a damaged file
            if "Object arrays" in str(error):
                raise InputError(
                    f"{path} holds Python objects, which are unsafe to load. Save numbers, or .astype(str)."
                ) from None
            raise InputError(f"{path} is damaged, or is not a {path.suffix} file. Replace it.") from None


def _chosen(names: list[str], member: str | None, path: Path) -> str:
    if member is None and len(names) != 1:
        raise InputError(f"{path} holds the arrays {', '.join(names)}. Name one, as in {path.name}:NAME.")
    if member is not None and member not in names:
        raise InputError(f"{path}: {unknown_name('array', member, names)}")
    return member or names[0]


def _matlab_array(file: Any, path: Path, member: str | None) -> Array:
    from scipy import io, sparse

    name = _chosen([entry[0] for entry in io.whosmat(file)], member, path)
    file.seek(0)
    array = io.loadmat(file, variable_names=[name])[name]
    if sparse.issparse(array):
        return np.asarray(array.toarray())
    if array.dtype == object and all(cell.size == 1 for cell in array.flat):  # a cell array of names
        return np.array([unicodedata.normalize("NFC", str(cell.item())) for cell in array.flat])
    return np.asarray(array)
