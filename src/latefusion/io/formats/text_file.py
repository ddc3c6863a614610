"""A file's text, whatever its compression and encoding."""

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from latefusion.io.formats.dialect import find_encoding
from latefusion.io.messages import warn

DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh[1-9]1AY": bz2.open, b"\xfd7zXZ": lzma.open}


class TextFile:
    def __init__(self, path: str, location: Path, encoding: str | None) -> None:
        self.path, self.location = path, location
        with self._bytes() as (_, stream):
            self.encoding = encoding or find_encoding(stream)
        if self.encoding == "cp1252" and not encoding:
            warn(
                f"{path} is not UTF-8, so it was read as Windows-1252. If its accents look wrong, pass "
                "--encoding."
            )

    @contextmanager
    def open(self) -> Iterator[tuple[IO[bytes], IO[str]]]:
        """The file on disk, whose position shows the progress, and its text."""
        with self._bytes() as (file, stream), io.TextIOWrapper(stream, self.encoding) as text:
            yield file, text

    @contextmanager
    def _bytes(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        with self.location.open("rb") as file:
            start = file.peek(8)
            opener = next((opener for mark, opener in DECOMPRESSORS.items() if re.match(mark, start)), None)
            yield file, (opener(file) if opener else file)
