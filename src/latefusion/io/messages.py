"""Pieces of the messages about users' files, and the sizes past which files are refused."""

from collections.abc import Iterable

from latefusion.errors import InputError
from latefusion.inputs.rules import Ambiguous

LIMITS = {
    "items": 200_000_000,
    "models": 1_000_000,
    "columns": 100_000,
    "classes": 100_000,
    "votes (items x models)": 4_000_000_000,
    "scores (items x models x classes)": 20_000_000_000,
    "scores in a long table": 500_000_000,
    "characters in a row": 16_000_000,
    "characters of blank rows together": 4_000_000,
    "characters of JSON": 400_000_000,
    "bytes in one array of a .npz": 8_000_000_000,
}
SPLIT_CURE = "Split the items, and use --save and --load."


def check_size(where: str, what: str, count: int, cure: str) -> None:
    if count > LIMITS[what]:
        raise InputError(f"{where}: over the limit of {LIMITS[what]:,} {what}. {cure}")


def quoted(text: str, longest: int = 60) -> str:
    return repr(text if len(text) <= longest else text[:longest] + "...")


def listed(texts: Iterable[str], most: int = 5) -> str:
    entries = list(texts)
    more = f" and {len(entries) - most:,} more" if len(entries) > most else ""
    return ", ".join(map(quoted, entries[:most])) + more


def counted(count: int, noun: str) -> str:
    plural = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{plural}"


def name_files(paths: list[str]) -> str:
    return paths[0] + (f" and {counted(len(paths) - 1, 'more file')}" if paths[1:] else "")


def case_twins(place: str, text: str, twin: str, noun: str) -> Ambiguous:
    how = "case" if text.casefold() == twin.casefold() else "case, width or a full stop"
    return Ambiguous(
        f"{place}: {quoted(text)} differs only by {how} from {quoted(twin)}. They may be one {noun}, or two.",
        [{"case": "ignore"}, {"case": "keep"}],
    )
