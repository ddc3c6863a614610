"""Pieces of the messages about users' files."""

import warnings
from collections.abc import Iterable

from latefusion.errors import FusionWarning


def warn(message: str) -> None:
    warnings.warn(message, FusionWarning, stacklevel=2)


def quoted(text: str, longest: int = 60) -> str:
    return repr(text if len(text) <= longest else text[:longest] + "...")


def listed(texts: Iterable[str], most: int = 5) -> str:
    entries = list(texts)
    more = f" and {len(entries) - most:,} more" if len(entries) > most else ""
    return ", ".join(map(quoted, entries[:most])) + more


def counted(count: int, noun: str) -> str:
    plural = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{plural}"
