"""The files of fused answers. One holds every repeat of a method, or of each variant of a sweep."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from latefusion.arrays import Array
from latefusion.errors import InputError
from latefusion.pipeline.store import Location, read_arrays, write_arrays

Run = dict[str, Any]  # the arrays of one variant on one split; or REFUSAL alone
REFUSAL = "does_not_apply"  # the name of the sentence that says why


def write_runs(path: Location, variants: Sequence[Sequence[Run]]) -> None:
    arrays = {
        f"{variant}.{repeat}.{name}": array
        for variant, runs in enumerate(variants)
        for repeat, run in enumerate(runs)
        for name, array in run.items()
    }
    write_arrays(path, "fused repeats", **arrays)


def read_runs(path: Location) -> list[list[Run]]:
    """By variant, and then by repeat."""
    found: dict[int, dict[int, dict[str, Array]]] = {}
    for key, array in read_arrays(path, "fused repeats").items():
        variant, repeat, name = key.split(".", 2)
        found.setdefault(int(variant), {}).setdefault(int(repeat), {})[name] = array
    return [[runs[repeat] for repeat in sorted(runs)] for _, runs in sorted(found.items())]


def copy_repeats(path: Location, runs: Sequence[Run]) -> None:
    """Beside METHOD.npz, write METHOD/REPEAT.npz: the plain files that are documented for users to read."""
    folder = Path(path).with_suffix("")
    for older in folder.glob("*.npz"):
        older.unlink()
    for repeat, run in enumerate(runs):
        _write_repeat(folder / f"{repeat}.npz", run)


def unpack_repeat(path: Location, repeat: int, output: Location) -> None:
    (runs,) = read_runs(path)
    if repeat >= len(runs):
        raise InputError(f"{output}: the last repeat is {len(runs) - 1}. Raise the suite's repeats.")
    _write_repeat(output, runs[repeat])


def _write_repeat(path: Location, run: Run) -> None:
    write_arrays(path, "fused", **{name: run[name] for name in sorted(run)})
