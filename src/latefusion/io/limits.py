"""Sizes past which files are refused."""

from latefusion.errors import InputError
from latefusion.inputs.labels import MAX_CLASSES

LIMITS = {
    "items": 200_000_000,
    "models": 1_000_000,
    "columns": 100_000,
    "classes": MAX_CLASSES,
    "votes (items x models)": 4_000_000_000,
    "scores (items x models x classes)": 20_000_000_000,
    "scores in a long table": 500_000_000,
    "characters in a row": 16_000_000,
    "bytes in one array of a .npz": 8_000_000_000,
}


def check_size(where: str, what: str, count: int, cure: str) -> None:
    if count > LIMITS[what]:
        raise InputError(f"{where}: over the limit of {LIMITS[what]:,} {what}. {cure}")
