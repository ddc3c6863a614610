"""Arrays too large to keep in memory. They lie in a file, and are read a chunk at a time."""

import mmap
import tempfile
from collections.abc import Iterable
from itertools import chain
from typing import IO, Any

import numpy as np

from latefusion.arrays import Array

MEMORY_BYTES = 1 << 27  # for the scores of all files together
ALWAYS_IN_MEMORY_BYTES = 1 << 20  # a mapped file costs a descriptor, and thousands of models would run out
RESIDENT_BYTES = 1 << 23  # read from a mapped file before its pages are handed back


class DiskArray(np.ndarray):
    """A mapped file that hands its pages back as it is indexed, so that a pass over it takes no memory."""

    _pages: mmap.mmap | None = None
    _touched = 0

    def __getitem__(self, key: Any) -> Any:
        whole = np.asarray(self)
        items, *rest = key if isinstance(key, tuple) and key else (key,)
        if isinstance(items, slice):
            self._touch(whole[items].nbytes)
        elif any(isinstance(index, np.ndarray | list) for index in rest):
            return whole[key]
        elif isinstance(items, np.ndarray) and items.ndim == 1 and items.size:
            return self._scattered(np.flatnonzero(items) if items.dtype == bool else items, rest)
        return whole[key]

    def _scattered(self, items: Array, rest: list[Any]) -> Array:
        """Rows from anywhere, fetched in file order: each one maps the pages around it too."""
        whole = np.asarray(self)
        order = np.argsort(items)
        stretches = items[order].astype(np.int64) * abs(whole.strides[0]) // RESIDENT_BYTES
        rows = np.empty((len(items), *whole[(slice(0), *rest)].shape[1:]), whole.dtype)
        for group in np.split(order, np.flatnonzero(np.diff(stretches)) + 1):
            rows[group] = whole[(items[group], *rest)]
            self._touch((int(np.ptp(items[group])) + 1) * abs(whole.strides[0]) if len(group) else 0)
        return rows

    def _touch(self, n_bytes: int) -> None:
        self._touched += n_bytes
        if self._touched > RESIDENT_BYTES and self._pages is not None and hasattr(mmap, "MADV_DONTNEED"):
            self._pages.madvise(mmap.MADV_DONTNEED)
            self._touched = 0


def mapped(file: IO[bytes], shape: tuple[int, ...], dtype: Any, offset: int = 0, order: Any = "C") -> Array:
    pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    array = DiskArray(shape, dtype, pages, offset, order=order)
    array._pages = pages
    return array


class Scratch:
    """Collects arrays in memory while they fit one shared budget, and in temporary files after that."""

    def __init__(self) -> None:
        self.free_bytes = MEMORY_BYTES

    def gather(self, blocks: Iterable[Array], n_rows: int | None = None) -> Array:
        """The blocks, one or more of one type, joined along the first axis. Knowing `n_rows` saves a copy."""
        stream, held, size = iter(blocks), [], 0
        if n_rows is not None:
            first = next(stream)
            if n_rows * first[0].nbytes > max(self.free_bytes, ALWAYS_IN_MEMORY_BYTES):
                return _spill(chain([first], stream))
            whole, start = np.empty((n_rows, *first.shape[1:]), first.dtype), 0
            for block in chain([first], stream):
                whole[start : (start := start + len(block))] = block
            return whole
        for block in stream:
            held.append(block)
            size += block.nbytes
            if size > max(self.free_bytes, ALWAYS_IN_MEMORY_BYTES):
                return _spill(chain((held.pop(0) for _ in range(len(held))), stream))
        self.free_bytes -= size
        return np.concatenate(held)


def _spill(blocks: Iterable[Array]) -> Array:
    with tempfile.TemporaryFile() as file:
        n_rows = 0
        for block in blocks:
            try:
                file.write(np.ascontiguousarray(block).data)
                file.flush()
            except OSError as error:
                error.filename = f"The temporary folder {tempfile.gettempdir()} (set TMPDIR to use another)"
                raise
            n_rows += len(block)
        return mapped(file, (n_rows, *block.shape[1:]), block.dtype)
