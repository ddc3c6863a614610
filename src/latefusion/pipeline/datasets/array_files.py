"""Arrays in the files that people keep them in: .npy, .npz and .mat. Nothing is unpickled."""

from pathlib import Path

import numpy as np

from latefusion.arrays import Array
from latefusion.errors import InputError, unknown_name
from latefusion.io.formats.matlab import matlab_array, matlab_names


def read_array(path: Path, member: str | None = None) -> Array:
    """The array of a .npy file, or one of a .npz or .mat file: the only one, or `member`."""
    with path.open("rb") as file:
        try:
            if path.suffix.lower() == ".mat":
                return matlab_array(path, _chosen(matlab_names(str(path), path), member, path))
            loaded = np.load(file, allow_pickle=False)
            return loaded if isinstance(loaded, np.ndarray) else loaded[_chosen(loaded.files, member, path)]
        except (InputError, MemoryError):
            raise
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
