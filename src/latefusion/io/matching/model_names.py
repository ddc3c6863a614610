"""Giving each model a name of its own, and finding a saved model's among new files."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from latefusion.errors import InputError
from latefusion.inputs.predictions import Layout
from latefusion.io.columns.source import Source
from latefusion.io.messages import listed, quoted, warn

_SUFFIXES = re.compile(r"(\.(csv|tsv|txt|tab|out|pred|predict|parquet|pq|npy|npz))?(\.(gz|bz2|xz))?$", re.I)


@dataclass(frozen=True)
class Argument:
    """FILE, or NAME=FILE to name its model."""

    path: str
    name: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Argument":
        name, _, path = text.partition("=")
        plain = not name or not path or "/" in name or Path(text).exists()
        return cls(text) if plain else cls(path, name)


def name_models(arguments: list[Argument], sources: list[Source]) -> None:
    """A model goes by its column, or by its file if it is alone there. Folders tell equal names apart."""
    owners: dict[str, Source] = {}
    stems = _stems([argument.path for argument in arguments])
    for argument, source, stem in zip(arguments, sources, stems, strict=True):
        for model in source.models:
            if len(source.models) == 1:
                model.name = argument.name or model.name or stem
            elif argument.name:
                model.name = f"{argument.name}/{model.name}"
            name = str(model.name)
            if name in owners:
                raise InputError(
                    f"{owners[name].path} and {source.path} both have a model {quoted(name)}. If their "
                    "columns are class scores, pass --layout scores; if they are parts of one table, join "
                    "them; if the models differ, name the files, as in first=FILE second=FILE."
                )
            owners[name] = source


def fitted_positions(names: list[str], fitted: Layout) -> list[int]:
    """Each new model's position among the fitted ones."""
    if fitted.model_names is None:
        if len(names) != fitted.n_models:
            raise InputError(
                f"The saved model fuses {fitted.n_models} unnamed models, but the files hold {len(names)}. "
                "Give the same models, in the same order."
            )
        return list(range(len(names)))
    known = list(fitted.model_names)
    if not set(names) <= set(known) and sorted(_cores(names)) == sorted(_cores(known)):
        names, known = _cores(names), _cores(known)
    position = {name: at for at, name in enumerate(known)}
    if strangers := [name for name in names if name not in position]:
        raise InputError(
            f"The saved model knows {listed(known, 12)}, but not {listed(strangers)}. Name a file's model as "
            "in NAME=FILE, leave a column out with --ignore, or fit again."
        )
    if absent := sorted(set(known) - set(names)):
        warn(f"The files lack {listed(absent)}, which the saved model fuses. Their votes count as missing.")
    return [position[name] for name in names]


def _stems(paths: list[str]) -> list[str]:
    whole = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (a link keeps its own name)
    stems = [_SUFFIXES.sub("", path.name, count=1) or path.name for path in whole]
    for stem, count in Counter(stems).items():
        if count > 1:
            same = [at for at, other in enumerate(stems) if other == stem]
            top = os.path.commonpath([whole[at].parent for at in same])
            for at in same:
                stems[at] = (whole[at].parent.relative_to(top) / stem).as_posix()
    counts = Counter(stems)
    return [stem if counts[stem] == 1 else path for stem, path in zip(stems, paths, strict=True)]


def _cores(names: list[str]) -> list[str]:
    """Names without the words that all of them start or end with: resnet_val and vit_val lose `_val`."""
    parts = [re.split(r"(?<=[_./ -])|(?=[_./ -])", name) for name in names]
    for end in (0, -1):
        while all(len(words) > 1 for words in parts) and len({words[end] for words in parts}) == 1:
            for words in parts:
                words.pop(end)
    return ["".join(words) for words in parts]
