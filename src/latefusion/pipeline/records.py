"""What made each result. These records lie under results_dir, and they alone say whether it is current."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from latefusion.errors import InputError
from latefusion.pipeline import store

FOLDER = "cache/records"


@dataclass(frozen=True)
class Record:
    recipe: str  # a digest of the job's settings, its code and the user's files that it read
    inputs: dict[str, str | None]  # the digest of each result that it read
    digest: str  # of the file itself
    made_by: str = ""  # the rule
    facts: dict[str, str] = field(default_factory=dict)  # for the report: versions and hardware


class Records:
    """The records of one results folder, each read once. Paths start at that folder."""

    def __init__(self, folder: store.Location) -> None:
        self.folder = Path(folder)
        self._read: dict[str, Record | None] = {}
        self._times: dict[str, int] = {}

    def __getitem__(self, path: str) -> Record | None:
        if path not in self._read:
            self._read[path] = None
            with suppress(OSError, InputError, TypeError):  # with no usable record, a result is made again
                self._read[path] = Record(**store.read_record(self._file(path), "record"))
        return self._read[path]

    def is_current(self, path: str, recipe: str, inputs: Iterable[str]) -> bool:
        record = self[path]
        return record is not None and (record.recipe, record.inputs) == (recipe, self._digests(inputs))

    def write(self, path: str, recipe: str, inputs: Iterable[str], rule: str, facts: dict[str, str]) -> None:
        record = self._read[path] = Record(recipe, self._digests(inputs), self._digest(path), rule, facts)
        store.write_record(self._file(path), "record", **asdict(record))

    def forget(self, path: str) -> None:
        self._file(path).unlink(missing_ok=True)
        self._read[path] = None

    def behind(self, paths: Iterable[str]) -> Iterator[Record]:
        """The records of these results and of all that they were made from."""
        pending = list(dict.fromkeys(paths))
        seen = set(pending)
        while pending:
            if record := self[pending.pop()]:
                yield record
                pending += [path for path in record.inputs if path not in seen]
                seen.update(record.inputs)

    def settle_time(self, path: str) -> int:
        """Date a result no earlier than the inputs that it was made from, and give that time.

        Snakemake redoes whatever is older than an input, and a plain copy dates files in any order.
        """
        if path not in self._times:
            self._times[path] = 0
            file, record = self.folder / path, self[path]
            inputs = record.inputs if record else {}
            times = {name: self.settle_time(name) for name in inputs}
            self._times[path] = max(times.values(), default=0)
            with suppress(OSError):  # a deleted result passes its inputs' time on
                own = file.stat().st_mtime_ns
                later = [name for name in inputs if times[name] > own and (self.folder / name).exists()]
                if self._times[path] > own and all(self._digest(name) == inputs[name] for name in later):
                    os.utime(file, ns=(self._times[path],) * 2)
                self._times[path] = file.stat().st_mtime_ns
        return self._times[path]

    def _digests(self, paths: Iterable[str]) -> dict[str, str | None]:
        return {path: record.digest if (record := self[path]) else None for path in paths}

    def _digest(self, path: str) -> str:
        with (self.folder / path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]

    def _file(self, path: str) -> Path:
        return self.folder / FOLDER / f"{path}.json"
