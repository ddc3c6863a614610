"""What each rule's jobs do. A rule names a function of the plan and its wildcards, which gives a `Job`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

# One path under results_dir, or a list or mapping of them, to any depth.
Paths = str | Sequence["Paths"] | Mapping[str, "Paths"]


@dataclass(frozen=True)
class Need:
    """What a job was measured to need. A cluster's request adds the config's margins."""

    megabytes: float = 400
    minutes: float = 1
    megabytes_per_gb: float = 0  # of its input files
    minutes_per_gb: float = 0


@dataclass(frozen=True)
class Job:
    """One call, `function(output, **inputs, **settings, **context)`, and all that decides its result.

    A function with an argument `threads` gets the rule's. It may return {heading: text} for the report's
    provenance, such as the device that it ran on.
    """

    call: str  # "MODULE:FUNCTION", under `latefusion`
    output: Paths
    inputs: Mapping[str, Paths] = field(default_factory=dict)  # the outputs of other jobs
    settings: Mapping[str, Any] = field(default_factory=dict)  # JSON values
    context: Mapping[str, Any] = field(default_factory=dict)  # JSON values that cannot change the result
    code: Sequence[str] = ()  # modules that it runs, and that the module of `call` does not import
    # Stands for the source of `call` where results take days, so that an upgrade keeps them.
    revision: int | None = None
    stamps: Any = None  # what else decides the result, such as digests of a user's files and code
    # The inputs that it can do without after a failure. It then gets `not_run`: their causes, by path.
    optional: Sequence[str] = ()
    need: Need = Need()
    bytes_written: Callable[[], float] = float  # a low estimate, for the check of the disk


def flattened(paths: Paths) -> list[str]:
    if isinstance(paths, str):
        return [paths]
    parts = paths.values() if isinstance(paths, Mapping) else paths
    return [path for part in parts for path in flattened(part)]


def under(folder: str, paths: Paths) -> Any:
    """`paths` in the same shape, each joined to `folder`."""
    if isinstance(paths, str):
        return str(PurePath(folder, paths))
    if isinstance(paths, Mapping):
        return {name: under(folder, part) for name, part in paths.items()}
    return [under(folder, part) for part in paths]
