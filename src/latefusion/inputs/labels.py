"""Lists of distinct labels, of any type."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from latefusion.arrays import Array, Bools, Ints
from latefusion.errors import InputError
from latefusion.inputs import rules
from latefusion.inputs.predictions import NO_VOTE

MAX_CLASSES = 100_000


def marks_of(missing: Any) -> tuple[Any, ...]:
    """The option `missing` as the marks that `Layout` keeps. None and NaN need no naming."""
    if np.iterable(missing) and not isinstance(missing, str | bytes):
        raise InputError(f"missing names one value, not {missing!r}. Replace the others with None.")
    return () if not isinstance(missing, str) and str(missing) in ("None", "nan", "<NA>") else (missing,)


def marked(labels: Array, marks: Collection[Any]) -> Bools:
    """Which labels are among the marks of no vote. A mark that came from a file is text."""
    wanted = {*marks, *(rules.as_number(mark) for mark in marks if isinstance(mark, str))}
    return np.array([label in wanted for label in labels.tolist()], bool)


def no_votes(found: Array, marks: Collection[Any], named: Array | None, *, graded: bool = False) -> Bools:
    """Which of the `found` labels are no vote. `named` are known to be classes, and doubt is refused."""
    absent, classes = marked(found, marks), [] if named is None else named.tolist()
    fresh = ~absent if named is None else ~absent & (locate(found, named) == NO_VOTE)
    if fresh.any():
        every = classes + found[fresh].tolist()
        blank = rules.no_votes(every, classes=classes, graded=graded)
        absent[fresh] = blank[len(classes) :]
        _check_spellings([label for label, gone in zip(every, blank, strict=True) if not gone], len(classes))
    return absent


def union(groups: Iterable[Array]) -> Array:
    """The distinct labels of all groups, sorted, in a plain NumPy type where one holds them all."""
    arrays = list(groups)
    arrays = [array for array in arrays if len(array)] or arrays[:1]
    if len({array.dtype.kind for array in arrays}) == 1 and arrays[0].dtype != object:
        return np.unique(np.concatenate(arrays))
    distinct = list(dict.fromkeys(label for array in arrays for label in array.tolist()))
    try:
        distinct.sort()
    except TypeError:
        distinct.sort(key=lambda label: (type(label).__name__, str(label)))
    return narrowed(distinct)


def locate(labels: Array, classes: Array) -> Ints:
    """Each label's position in `classes`, or NO_VOTE."""
    position = {label: index for index, label in enumerate(classes.tolist())}
    return np.array([position.get(label, NO_VOTE) for label in labels.tolist()], dtype=np.intp)


def with_blanks(labels: Array, unvoted: Bools, missing: Any) -> Array:
    """The labels, with `missing` for the items that nobody voted on, in their own type if that holds it."""
    if not unvoted.any():
        return labels
    mark = np.asarray(missing)
    fits = mark.dtype.kind == labels.dtype.kind or (mark.dtype.kind == "f" and labels.dtype.kind in "iu")
    blanked = labels.astype(np.result_type(labels, mark) if fits else object)
    blanked[unvoted] = missing
    return blanked


def preview(labels: Array, most: int = 5) -> str:
    shown = ", ".join(map(repr, labels[:most].tolist()))
    return shown + (f" and {len(labels) - most} more" if len(labels) > most else "")


def narrowed(labels: list[Any]) -> Array:
    # Text stays in an object array: a fixed-width one costs its longest label for every item.
    if len({type(label) for label in labels}) == 1 and isinstance(labels[0], bool | int | float | np.number):
        return np.array(labels)
    return np.fromiter(labels, dtype=object, count=len(labels))


def check_class_count(count: int) -> None:
    if count > MAX_CLASSES:
        raise InputError(
            f"The predictions hold over {MAX_CLASSES:,} distinct labels. "
            "If one column holds item ids, leave it out."
        )


def _check_spellings(classes: list[Any], n_named: int) -> None:
    first: dict[str, Any] = {}
    for at, label in enumerate(classes):
        twin = first.setdefault(str(label).strip().casefold(), label)
        if twin is not label and at >= n_named:
            raise InputError(
                f"{twin!r} and {label!r} differ only by case, spaces or type. If they are one class, spell "
                "them alike, as .astype(str) may. If not, name every class with classes=."
            )
