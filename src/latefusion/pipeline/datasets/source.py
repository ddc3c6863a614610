"""What a dataset's module declares (`FILES`), what its `load` gets (a `Source`), and what loaders share."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from latefusion.errors import InputError
from latefusion.pipeline.manifest import Manifest, Media, Part
from latefusion.pipeline.store import Location, read_record

Settings = Mapping[str, Any]
MatrixKind = Literal["precomputed", "distances"]
PART_NAMES = {
    "train": "train|training",
    "validation": "val|valid|validation|dev|eval",
    "test": "test|testing",
}


@dataclass(frozen=True)
class File:
    """One published file of a dataset."""

    name: str
    urls: tuple[str, ...] = ()
    checksum: str | None = None
    # An archive has a `marker`: a pattern that matches in its unpacked folder, and in no other dataset's.
    marker: str | None = None
    folders: tuple[str, ...] = (".",)  # the names that the unpacked folder goes by
    common_name: bool = False  # other datasets have a file of this name, so look only in this one's folder
    # For a file that is no archive but leads to others: (the file, the folder to fill, its addresses).
    follow: Callable[[Path, Path, Sequence[str]], None] | None = None
    optional: str | None = None  # what is lost without it, if the dataset can do without
    advice: str = ""  # added to the message that says where to put it by hand


class Item(NamedTuple):
    id: str
    path: str | Path
    labels: list[int]
    part: Part = "pool"
    group: str = ""


@dataclass(frozen=True)
class Source:
    """A dataset whose files are at hand."""

    name: str
    settings: Settings
    workspace: Path  # the dataset's own folder in the cache
    # File name -> the file, or an archive's unpacked folder. A missing optional file has no entry.
    places: Mapping[str, Path] = field(default_factory=dict)
    checksums: Mapping[str, str] = field(default_factory=dict)  # of the published files
    notes: Sequence[str] = ()  # what fetching found to say

    @classmethod
    def fetched(cls, name: str, settings: Settings, record: Location) -> "Source":
        """From the record that the fetching job wrote."""
        found = read_record(record, "source")
        places = {key: Path(place) for key, place in found["places"].items()}
        for place in places.values():
            if not place.exists():
                raise InputError(f"{place} has gone. Delete {record}, and the next run fetches it again.")
        return cls(name, settings, Path(found["workspace"]), places, found["checksums"], found["notes"])

    def manifest(
        self,
        media: Media,
        classes: Sequence[str],
        items: Iterable[Item],
        grouped_by: str = "",
        **details: Any,
    ) -> Manifest:
        """With absolute paths. The listing job drops the items whose files are absent, and sets the root."""
        rows = list(items)
        # P1 and p1 are one patient. An item without a group stands alone.
        groups = [item.group.casefold() or f"Item {row}" for row, item in enumerate(rows)]
        if self.settings.get("groups") is not False and len(set(groups)) < len(groups):
            details |= {"groups": groups, "grouped_by": grouped_by}
            trained = {group for group, item in zip(groups, rows, strict=True) if item.part == "train"}
            for item in (item for item in rows if item.part == "test" and item.group.casefold() in trained):
                raise InputError(
                    f"{self.name}: {grouped_by} {item.group!r} has items in both training and testing. Put "
                    f"them on one side, or if they may be on both, set sources.{self.name}.groups to false."
                )
        return Manifest(
            name=self.name,
            media=media,
            root="",
            classes=list(classes),
            ids=[item.id for item in rows],
            paths=[str(item.path) for item in rows],
            labels=[item.labels for item in rows],
            parts=[item.part for item in rows],
            **details,
        )


def part_named(word: str) -> str:
    """A key of `PART_NAMES`, or "" if the word is none's name."""
    names = PART_NAMES.items()
    return next(
        (part for part, name in names if re.fullmatch(rf"({name})([ _-]?(set|data))?", word, re.I)), ""
    )


def fixed_parts(words: Iterable[str]) -> dict[str, Part]:
    """What each word among these means, if they name a split. Validation trains, unless there is no test."""
    named = {word: part for word in set(words) if (part := part_named(word))}
    if len(set(named.values())) < 2:
        return {}
    tested = "test" if "test" in named.values() else "validation"
    return {word: "test" if part == tested else "train" for word, part in named.items()}


def refuse_twins(classes: Sequence[str], place: Callable[[int], str]) -> None:
    """Oak beside oak is nearly always a slip. Single letters are exempt: a and A differ in handwriting."""
    spelt: dict[str, str] = {}
    for at, name in enumerate(classes):
        if len(name) > 1 and (twin := spelt.setdefault(" ".join(name.casefold().split()), name)) != name:
            both = " and ".join(map(repr, sorted([twin, name])))
            raise InputError(f"{place(at)}: are {both} one class? Spell them alike, or more differently.")


def stored_matrix(kind: MatrixKind, count: int, *files: tuple[Path, str | None]) -> dict[str, Any]:
    """An entry of `Manifest.matrices`: `count` rows, stacked from these (file, array in it) pairs.

    When items are dropped, the entry gains "rows": the stored row of each item that is left.
    """
    return {"kind": kind, "count": count, "files": [[str(file), member] for file, member in files]}


def fetch_again(name: str) -> str:
    """The cure for a download that has gone. Deleting the record would not do: nothing asks for it."""
    return f"fetch it again with: snakemake --cores 1 --force RESULTS_DIR/cache/sources/{name}.json"


def read_list(path: Path, *columns: Callable[[str], Any]) -> list[tuple[Any, ...]]:
    """The first fields of each line of a published list, each converted by its entry in `columns`."""
    rows = []
    for number, line in enumerate(read_lines(path), 1):
        fields = line.split()
        if fields and not line.startswith("#"):
            try:
                rows.append(tuple(convert(fields[at]) for at, convert in enumerate(columns)))
            except (IndexError, ValueError, KeyError):
                raise InputError(
                    f"{path}, line {number}, is not as in the official release: {line[:60]!r}. "
                    "Replace the file."
                ) from None
    return rows


def read_lines(path: Path) -> list[str]:
    return require(path).read_text(encoding="utf-8-sig", errors="replace").splitlines()


def require(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"{path} is missing. Add it from the official release, or remove the partial copy.")
    return path
