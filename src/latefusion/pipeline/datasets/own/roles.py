"""How a source's tables are read, and which of their columns hold the groups and the parts."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from typing import Any

from latefusion.errors import InputError, unknown_name
from latefusion.inputs.headings import PART_HEADINGS, SPLIT_HEADINGS, kind_of, plain
from latefusion.io.formats.arrays import ArrayFile
from latefusion.io.formats.opening import Opener
from latefusion.io.options import ReadOptions
from latefusion.io.roles.sample import Sample
from latefusion.io.tables import read_table, spelling_key
from latefusion.pipeline.datasets.source import Settings, fixed_parts, part_named
from latefusion.pipeline.manifest import Part

MOST_PARTS = 3
NAMED_DELIMITERS = {"tab": "\t", "space": " "}
FLAG = re.compile(rf"--({'|'.join(field.name.replace('_', '-') for field in fields(ReadOptions))}|truth)\b")
PHRASES = {"pass --": "set --", "--no-id": "`no_id: true`", "--no-header": "`header: false`"}
Columns = Mapping[str, Sequence[str]]  # cells by heading


def with_keys(message: str) -> str:
    """The reader's advice names flags of the command line. In the config they are keys of the source."""
    for flag, key in PHRASES.items():
        message = message.replace(flag, key)
    return FLAG.sub(lambda flag: f"`{flag[1].replace('-', '_')}`", message)


@contextmanager
def naming_keys(prefix: str = "") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(prefix + with_keys(str(error))) from None


def read_options(settings: Settings) -> ReadOptions:
    """YAML turns the class 1 into a number, where the command line has text."""
    given: dict[str, Any] = {}
    for key, default in ((field.name, field.default) for field in fields(ReadOptions)):
        if isinstance(value := settings.get(key), list):
            given[key] = tuple(map(str, value))
        elif value is not None:
            given[key] = (str(value),) if default == () else value
    if given.get("delimiter") in NAMED_DELIMITERS:
        given["delimiter"] = NAMED_DELIMITERS[given["delimiter"]]
    return ReadOptions(**given)


@naming_keys()
def splitting_columns(path: str, options: ReadOptions, named: Collection[object] = ()) -> Columns:
    """A file's columns or arrays that may hold groups or parts. Where it has none, little of it is read."""

    def is_headed(name: str) -> bool:
        return name in named or kind_of(name) == "group" or plain(name) in PART_HEADINGS

    with Opener() as opener, opener.open(path, options) as opened:
        if isinstance(opened, ArrayFile):
            arrays = (name for name in opened.names if name and is_headed(name))
            return {name: read_table(f"{path}:{name}").texts("1") for name in arrays}
        names = [
            one.name
            for one in Sample(opened, options).free
            if is_headed(one.name) or (one.values and all(map(part_named, one.values)))
        ]
    if not names:
        return {}
    table = read_table(path, replace(options, id_column=(), no_id=True))
    return {name: table.texts(name) for name in names if name in table.columns}


def group_column(name: str, settings: Settings, columns: Columns) -> str | None:
    """The one that the config names, or else the one headed as groups that holds all such columns' groups."""
    if "groups" in settings:
        return named_column(name, settings, "groups", columns)
    headed = {
        heading: _group_keys(cells) for heading, cells in columns.items() if kind_of(heading) == "group"
    }
    joining = {heading: keys for heading, keys in headed.items() if len(set(keys)) < len(keys)}
    for heading, keys in joining.items():
        if all(len(set(zip(other, keys, strict=True))) == len(set(other)) for other in joining.values()):
            return heading
    if joining:
        raise InputError(
            f"The columns {' and '.join(joining)} put the items in different groups. Set "
            f"sources.{name}.groups to the one that no split may divide."
        )
    return None


def _group_keys(cells: Sequence[str]) -> list[str | int]:
    return [spelling_key(cell).casefold() or row for row, cell in enumerate(cells)]


def part_column(name: str, settings: Settings, columns: Columns) -> str | None:
    """The one that the config names, or else the first that holds a split.

    `parts_of` refuses a split in unknown words or codes. Passing its column over would be a leak.
    """
    if "parts" in settings:
        return named_column(name, settings, "parts", columns)
    for heading, cells in columns.items():
        words, headed = set(cells), plain(heading) in PART_HEADINGS
        if headed or all(map(part_named, words)):
            parts = set(map(part_named, words))
            coded = plain(heading) in SPLIT_HEADINGS and parts == {""} and 1 < len(words) <= MOST_PARTS
            if len(parts) > 1 or coded:
                return heading
    return None


def refuse_unused(name: str, where: str, columns: Columns, unset: Collection[str]) -> None:
    """Groups and parts are read beside the labels. Those of another file must not be passed over.

    `unset` has "groups" or "parts", if neither the config nor the labels' file settles them.
    """
    for key, find in {"groups": group_column, "parts": part_column}.items():
        if key in unset and (heading := find(name, {}, columns)):
            raise InputError(
                f"{where} has the column {heading!r}, which the file of labels lacks. Copy it there, so "
                f"that the split follows it, or set sources.{name}.{key} to false."
            )


def named_column(name: str, settings: Settings, key: str, headings: Collection[str]) -> str | None:
    if (given := settings[key]) is False:
        return None
    for heading in sorted(headings, key=lambda heading: heading != given):
        if plain(heading) == plain(str(given)):
            return heading
    raise InputError(f"sources.{name}.{key}: {unknown_name('column', given, headings)}")


def parts_of(cells: Sequence[str], place: Callable[[int], str]) -> list[Part]:
    for row, cell in enumerate(cells):
        if not part_named(cell):
            raise InputError(f"{place(row)}, has {cell!r}. Write train or test, or set `parts: false`.")
    if not (parts := fixed_parts(cells)):
        raise InputError(f"{place(0)}, has {cells[0]!r}, as all rows do. A split needs train and test.")
    return [parts[cell] for cell in cells]
