"""What a source needs, and how much of that is on this machine already. Light enough for the Snakefile."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from latefusion.pipeline.datasets import local, prediction_sources
from latefusion.pipeline.datasets.source import File, Settings


class Needs(NamedTuple):
    published: list[File]  # what can be downloaded
    copies: dict[str, Path]  # those of them that are at hand
    named: dict[str, Path]  # the user's own files, which may not exist


def locate(name: str, module: str, settings: Settings, data_dir: Path | None) -> Needs:
    if "files" in settings:
        return Needs(
            prediction_sources.downloads(name, settings),
            prediction_sources.copies(name, settings, data_dir),
            prediction_sources.named_paths(settings, data_dir),
        )
    if files := list(import_module(module).FILES):
        return Needs(files, local.find_copies(name, files, settings, data_dir), {})
    return Needs([], {}, local.own_paths(settings, data_dir))
