"""How a source's tables are read, and which of their columns hold the groups and the parts."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import fields
from typing import Any

from latefusion.errors import InputError, unknown_name
from latefusion.inputs.headings import kind_of, plain
from latefusion.io.options import ReadOptions
from latefusion.pipeline.datasets.source import Settings, fixed_parts, part_named
from latefusion.pipeline.manifest import Part

PART_HEADINGS = ("split", "part", "set", "subset", "partition")
NAMED_DELIMITERS = {"tab": "\t", "space": " "}
Cells = Callable[[str], Sequence[str]]  # a heading's column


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


def group_column(name: str, settings: Settings, headings: Collection[str], cells: Cells) -> str | None:
    """The one that the config names, or else the first that is headed as groups and joins some items."""
    if "groups" in settings:
        return named_column(name, settings, "groups", headings)
    for heading in (heading for heading in headings if kind_of(heading) == "group"):
        names = [cell.casefold() for cell in cells(heading) if cell]
        if len(set(names)) < len(names):
            return heading
    return None


def part_column(name: str, settings: Settings, headings: Collection[str], cells: Cells) -> str | None:
    """The one that the config names, or else the first that is headed as a split and holds one."""
    if "parts" in settings:
        return named_column(name, settings, "parts", headings)
    headed = (heading for heading in headings if plain(heading) in PART_HEADINGS)
    for heading in headed:
        # An unknown word beside train or test is refused later. Passing the column over would be a leak.
        words = {part_named(cell) or None for cell in set(cells(heading))}
        if len(words) > 1:
            return heading
    return None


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
