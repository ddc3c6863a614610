"""How a text table was saved: its encoding and its delimiter."""

import csv
import math
import re
from contextlib import suppress
from itertools import islice
from typing import IO

from charset_normalizer import from_bytes

from latefusion.io.formats.rows import (
    DELIMITERS,
    QUOTED_CELL,
    SPACES,
    is_filler,
    spaces_part_cells,
    top_rows,
    usual_width,
)

ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
SAMPLE_BYTES = 1 << 14
SNIFFED_LINES = 40


def find_encoding(stream: IO[bytes]) -> str:
    """Judged by the first stretch that is not plain ASCII, however late it comes."""
    while sample := stream.read(SAMPLE_BYTES):
        wide = sample[:512].rstrip(b"\0").count(0) > len(sample[:512]) / 4
        if wide or not sample.isascii():
            sample += b"" if b"\0" in sample else stream.readline(SAMPLE_BYTES)
            fits = from_bytes(sample, threshold=math.inf, cp_isolation=WIDE if wide else ENCODINGS)
            # Any bytes pass for Windows-1252, so it comes last.
            return min((fit.encoding for fit in fits), key=lambda name: name == "cp1252", default="utf_8")
    return "utf_8"


def find_delimiter(start: str) -> str:
    """`start` is whole lines from the top of the file."""
    bare = re.sub(rf"(?<![^{DELIMITERS} \n]){QUOTED_CELL}|[\"']", "q", start)
    lines = list(islice((line for line in bare.split("\n") if not is_filler(line)), SNIFFED_LINES))
    if lines[1:] and all(re.search(r"\d,\d+ +-?\d+,\d", line) for line in lines[1:]):
        return SPACES  # the commas are decimal ones
    parted = [line for line in lines if re.search(f"[{DELIMITERS}]", line)]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(DELIMITERS)
    for n_titles in range(len(parted)):
        with suppress(csv.Error):
            delimiter = sniffer.sniff("\n".join(parted[n_titles:]), DELIMITERS).delimiter
            if usual_width(top_rows(start, delimiter)) > 1:
                return delimiter
            break
    return SPACES if spaces_part_cells(start) else ","
