"""Arrays in the files that people keep them in: .npy, .npz, .mat and text. Nothing is unpickled."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from latefusion.arrays import Array, Floats
from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.datasets.text_files import ID_HEADINGS, Row, heading, is_number, read_rows

BINARY_SUFFIXES = (".npy", ".npz", ".mat")
# Columns that describe an item. As features they would hand the classifier its answer.
LABEL_HEADINGS = ("label", "labels", "class", "truth", "target", "category")
PART_HEADINGS = ("part", "split", "set", "subset")


class Numbers(NamedTuple):
    values: Floats  # (rows, columns)
    ids: list[str] | None = None
    columns: list[str] | None = None


def read_array(path: Path, member: str | None = None) -> Array:
    """The array of a .npy file, or one of a .npz or .mat file: the only one, or `member`."""
    with path.open("rb") as file:
        try:
            if path.suffix.lower() == ".mat":
                return _matlab_array(file, path, member)
            loaded = np.load(file, allow_pickle=False)
            return loaded if isinstance(loaded, np.ndarray) else loaded[_chosen(loaded.files, member, path)]
        except (InputError, MemoryError):
            raise
        except NotImplementedError:
            raise InputError(f"{path} is in MATLAB's 7.3 format. Save it with save(..., '-v7').") from None
        except Exception as error:  # the readers raise nearly anything on a damaged file
            if "Object arrays" in str(error):
                raise InputError(
                    f"{path} holds Python objects, which are unsafe to load. Save numbers, or .astype(str)."
                ) from None
            raise InputError(f"{path} is damaged, or is not a {path.suffix} file. Replace it.") from None


def read_numbers(path: Path, member: str | None = None) -> Numbers:
    """A matrix in single precision, with the ids and column names that a text file gives it."""
    with np.errstate(over="ignore"):  # what overflows is reported as infinite
        if path.suffix.lower() not in BINARY_SUFFIXES:
            return _text_numbers(path)
        array = read_array(path, member)
        if array.dtype.kind not in "fiub" or array.ndim not in (1, 2) or not array.size:
            raise InputError(
                f"{path} holds {array.dtype} of shape {array.shape}. Save numbers, one row for each item."
            )
        return Numbers(array.reshape(len(array), -1).astype(np.float32))


def rows_by_id(found: Sequence[str], wanted: Sequence[str], where: object) -> list[int]:
    """The row of each wanted id. Rows with other ids are left out."""
    refuse_repeats(found, where)
    position = {name: row for row, name in enumerate(found)}
    absent = [name for name in wanted if name not in position]
    if absent:
        raise InputError(
            f"{where} has no row for {len(absent):,} of the labelled items, such as {absent[0]!r}; its own "
            f"ids look like {found[0]!r}. Give it and the labels the same ids, in a column named id."
        )
    return [position[name] for name in wanted]


def refuse_repeats(ids: Sequence[str], where: object) -> None:
    name, count = Counter(ids).most_common(1)[0]
    if count > 1:
        raise InputError(f"{where} has the id {name!r} {count} times. Give each item one row and its own id.")


def id_column(header: list[str]) -> int | None:
    """The column of ids. A named one wins over the unnamed row numbers that pandas and R put first."""
    columns = [at for at, cell in enumerate(header) if heading(cell) in ID_HEADINGS]
    ranks = {"id": 0, "": 2, "unnamed: 0": 2, "index": 2}
    return min(columns, key=lambda at: ranks.get(heading(header[at]), 1), default=None)


def _chosen(names: list[str], member: str | None, path: Path) -> str:
    if member is None and len(names) != 1:
        raise InputError(f"{path} holds the arrays {', '.join(names)}. Name one, as in {path.name}:NAME.")
    if member is not None and member not in names:
        raise InputError(f"{path}: {unknown_name('array', member, names)}")
    return member or names[0]


def _matlab_array(file: Any, path: Path, member: str | None) -> Array:
    from scipy import io, sparse

    name = _chosen([entry[0] for entry in io.whosmat(file)], member, path)
    file.seek(0)
    array = io.loadmat(file, variable_names=[name])[name]
    if sparse.issparse(array):
        return np.asarray(array.toarray())
    if array.dtype == object and all(cell.size == 1 for cell in array.flat):  # a cell array of names
        return np.array([unicodedata.normalize("NFC", str(cell.item())) for cell in array.flat])
    return np.asarray(array)


def _text_numbers(path: Path) -> Numbers:
    rows = read_rows(path)
    start = list(islice(rows, 2))
    header = start.pop(0).cells if _is_header(start[0].cells, start[-1].cells) else None
    if not start:
        raise InputError(f"{path} has a header but no rows. Give it one row for each item.")
    first = start[0]
    ids_at = id_column(header) if header else None
    if ids_at is None and not _is_value(first.cells[0]) and not _describes_item(header, 0):
        ids_at = 0
    kept = [at for at in range(len(first.cells)) if at != ids_at and not _describes_item(header, at)]
    if not kept:
        raise InputError(f"{path} has no column of numbers. Separate its cells with commas or tabs.")
    ids, values = [], []
    for row in chain(start, rows):
        ids.append(row.cells[ids_at or 0])
        values.append(_numbers(row, kept, path))
    return Numbers(np.stack(values), None if ids_at is None else ids, header and [header[at] for at in kept])


def _is_header(cells: list[str], below: list[str]) -> bool:
    if len(cells) > 1 and cells == [str(at) for at in range(len(cells))]:  # pandas' own column names
        return any("." in cell or "," in cell for cell in below)
    if len(cells) == 1:
        return not _is_value(cells[0])
    # pandas heads the ids with nothing, and the columns with numbers.
    return (
        heading(cells[0]) in ID_HEADINGS or not any(map(_is_value, cells[1:])) or "id" in map(heading, cells)
    )


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower().lstrip("+-") in ("", "nan", "na", "inf")


def _describes_item(header: list[str] | None, at: int) -> bool:
    return header is not None and heading(header[at]) in (*ID_HEADINGS, *LABEL_HEADINGS, *PART_HEADINGS)


def _numbers(row: Row, kept: list[int], path: Path) -> Floats:
    cells = row.cells if len(kept) == len(row.cells) else [row.cells[at] for at in kept]
    try:
        return np.array(cells, np.float32)
    except ValueError:
        return np.array([_number(row, at, path) for at in kept], np.float32)


def _number(row: Row, at: int, path: Path) -> float:
    cell = row.cells[at].replace("\N{MINUS SIGN}", "-")
    where = f"{path}, line {row.line}, column {at + 1}"
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) and not any(
        re.fullmatch(r"[-+]?(0,\d+|\d+,(\d{1,2}|\d{4,}))([eE].*)?", other) for other in row.cells
    ):
        raise InputError(
            f"{where}: the comma in {cell!r} could mark decimals or thousands. Use a point or none."
        )
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        raise InputError(
            f"{where}: {cell!r} is not a plain number. Correct it, or remove the column."
        ) from None
