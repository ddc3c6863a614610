"""What the user says about how to read the files, and how a refusal asks for more."""

import csv
import io
import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from latefusion.errors import InputError

LAYOUTS = ("labels", "scores", "binary", "long", "models-first")
CASES = ("ignore", "keep")
TASKS = ("multiclass", "multilabel", "ordinal")
REPEATABLE = ("id_column", "label_column", "ignore", "keep", "missing")

Reading = dict[str, Any]  # the options to add for one reading of an ambiguous file


@dataclass(frozen=True)
class ReadOptions:
    """The fields are the flags of the command line, and the keys of a source in the workflow's config."""

    layout: str | None = None
    task: str = "multiclass"
    score_type: str | None = None
    id_column: Sequence[str] = ()  # several name an item together
    model_column: str | None = None
    label_column: Sequence[str] = ()
    no_id: bool = False
    header: bool | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    missing: Sequence[str] = ()
    classes: Sequence[str] | None = None
    case: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    truth_column: str | None = None
    command: str = ""  # as it was typed, so that a refusal can print one that works

    def __post_init__(self) -> None:
        for name in REPEATABLE:
            object.__setattr__(self, name, _several(getattr(self, name)))

    @property
    def named_columns(self) -> list[str]:
        return [*self.id_column, *self.label_column, *filter(None, [self.model_column, self.truth_column])]

    def plus(self, reading: Reading) -> "ReadOptions":
        return replace(self, **merged({name: getattr(self, name) for name in reading}, reading))


class Refusal(InputError):
    """The cause, and then a line for each reading: a whole command, or else the keys to add to the config."""

    def __init__(self, cause: str, readings: Sequence[Reading] = (), command: str = "") -> None:
        super().__init__(cause, readings, command)
        self.cause, self.readings, self.command = cause, readings, command

    def __str__(self) -> str:
        if not self.readings:
            return self.cause
        if self.command:
            lines = [_command(self.command, reading) for reading in self.readings]
        else:
            lines = [", ".join(f"{k}: {json.dumps(v)}" for k, v in one.items()) for one in self.readings]
        verb = "run" if self.command else "add"
        advice = f"{verb.title()} the one that is right:" if lines[1:] else f"If that is right, {verb}:"
        return "\n    ".join([f"{self.cause} {advice}", *lines])


def merged(first: Reading, second: Reading) -> Reading:
    added = {key: _several(first.get(key)) + _several(second[key]) for key in second if key in REPEATABLE}
    return first | second | added


def flags_of(reading: Reading) -> list[str]:
    words = []
    for name, given in reading.items():
        flag = name.replace("_", "-")
        if isinstance(given, bool):
            words.append(f"--{flag}" if given else f"--no-{flag}")
            continue
        for value in _several(_csv_line(given) if name == "classes" else given):
            words += [f"--{flag}={value}"] if value.startswith("-") else [f"--{flag}", value]
    return words


def _command(typed: str, reading: Reading) -> str:
    words = shlex.split(typed)
    end = words.index("--") if "--" in words else len(words)
    return shlex.join([*words[:end], *flags_of(reading), *words[end:]])


def _several(given: Any) -> tuple[str, ...]:
    return tuple(map(str, [given] if isinstance(given, str | int) else given or ()))


def _csv_line(cells: Sequence[str]) -> str:
    csv.writer(line := io.StringIO(), lineterminator="").writerow(cells)
    return line.getvalue()
