"""What the text of one cell is: empty, a number, a whole number."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

import pyarrow as pa
from pyarrow import compute as pc

from latefusion.no_value import NO_VALUE

# Trimmed from both ends of a cell: white space, and the invisible marks that exports leave.
PADDING = " \t\r\n\x00\x1a\xa0\u2009\u200b\u202f\u3000\ufeff"

_NUMBER = re.compile(r"[-+\u2212]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?\s?%?|[-+]?inf(inity)?", re.IGNORECASE)
_WHOLE = re.compile(r"\+?(-?(?:0|[1-9][0-9]*))(?:[.,]0+)?")
_EXPONENT = re.compile(r"-?[0-9](?:\.[0-9]+)?[eE]\+(?:0[0-9]|1[0-4])")  # numpy.savetxt's whole numbers


def as_text(value: Any) -> str:
    """One cell as text; empty if it has no value."""
    if value is None or value != value:
        return ""
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip(PADDING)


def trimmed(column: pa.Array) -> pa.Array:
    return pc.utf8_trim(column.cast(pa.string()).fill_null(""), PADDING)


def has_value(text: str) -> bool:
    return bool(text) and text.lower() not in NO_VALUE


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def is_fraction(text: str) -> bool:
    """Whether the text is a number, but not a whole one."""
    if text.isdigit() or not is_number(text):
        return False
    return text.endswith("%") or not float(text.replace(",", ".").replace("\u2212", "-")).is_integer()


@lru_cache(maxsize=1 << 17)
def spelling_key(text: str) -> str:
    """What two spellings of one label share: 1 and 1.0, or an accent stored in one piece or two."""
    if whole := _WHOLE.fullmatch(text):
        return "0" if whole[1] == "-0" else whole[1]
    if _EXPONENT.fullmatch(text) and float(text).is_integer():
        return str(int(float(text)))
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")
