"""Pieces of the messages about users' files."""

from collections.abc import Iterable

from latefusion.errors import warn as warn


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


def case_twins(place: str, text: str, twin: str, noun: str, cure: str = "Pass --case ignore") -> str:
    return (
        f"{place}: {quoted(text)} differs only by case from {quoted(twin)}, and is read as another {noun}. "
        f"{cure} if they are one, or pass --case keep if they are two."
    )
