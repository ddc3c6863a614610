"""The files of fused answers. One holds every repeat of a method, or of each variant of a sweep."""

from collections.abc import Sequence
from typing import Any

from latefusion.arrays import Array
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
