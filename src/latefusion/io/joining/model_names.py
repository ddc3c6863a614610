"""Giving each model a name of its own, and finding a saved model's among new files."""

import os
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE, Layout
from latefusion.inputs.rules import Ambiguous
from latefusion.io.formats.cells import is_number
from latefusion.io.joining.ids import Alignment
from latefusion.io.messages import listed, quoted
from latefusion.io.options import Reading, ReadOptions
from latefusion.io.roles.source import Context, Crowd, Labels, Source

_SUFFIXES = re.compile(
    r"^.*\.\w+:|(\.(csv|tsv|txt|tab|out|pred|predict|parquet|pq|npy|npz|mat|jsonl?|ndjson|xls[xmb]?|ods))?(\.(gz|bz2|xz))?$",
    re.I,
)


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


def name_models(arguments: list[Argument], sources: list[Source], options: ReadOptions) -> None:
    """A model goes by its column, or by its file if it is alone there. Folders tell equal names apart."""
    owners: dict[str, Source] = {}
    stems = _stems([argument.path for argument in arguments])
    for argument, source, stem in zip(arguments, sources, stems, strict=True):
        alone = len(source.model_names) == 1
        for model in source.models:
            given = model.names
            if argument.name:
                given = [argument.name] if alone else [f"{argument.name}/{name}" for name in given]
            if isinstance(model, Crowd):
                model.voters.spellings = given
            else:
                model.name = given[0] if argument.name or model.name else stem
        for name in source.model_names:
            owner = owners.setdefault(name, source)
            if owner is not source and not (options.model_column and owner.is_crowd and source.is_crowd):
                raise _shared_name(owners[name], source, name, options)


def _shared_name(first: Source, second: Source, name: str, options: ReadOptions) -> Ambiguous:
    readings: list[Reading]
    if first.model_column and second.model_column:
        parts = [*(name for name in first.id_names if name not in options.id_column), first.model_column]
        readings = [{"model_column": first.model_column}] * first.is_crowd
        readings += [{"id_column": parts}] * (not options.model_column)
    else:
        varied = [model for model in first.models if len(model.spellings) > 1 and first.models[1:]]
        readings = [{"label_column": [model.name]} for model in varied[:6]]
        labels = {text for model in first.models for text in model.spellings}
        if varied and all(map(is_number, labels)):
            readings.append({"task": "multilabel"} if len(labels) == 2 else {"layout": "scores"})
    return Ambiguous(
        f"{first.path} and {second.path} both have a model {quoted(name)}. If the models differ, name the "
        "files, as in first=FILE second=FILE. Otherwise each file is one model, or a part of one table.",
        readings,
    )


def place_models(sources: list[Source], alignment: Alignment, context: Context) -> list[str]:
    """Tell each model its title, rows and positions. The names of all come back, in a saved model's order."""
    names, fitted = [name for source in sources for name in source.model_names], context.fitted
    places = list(range(len(names)))
    if fitted is not None:
        crowd = fitted.kind == "labels" and _is_crowd(sources, alignment.n_items)
        places = _fitted_places(names, fitted, context.options.ignore, crowd=crowd)
        newcomers = [name for name, at in zip(names, places, strict=True) if at >= fitted.n_models]
        names = [*(fitted.model_names or names), *newcomers]
    waiting = iter(places)
    for source, rows in zip(sources, alignment.rows, strict=True):
        for model in source.models:
            model.title, model.own_rows = source.title_of(model.name), rows
            model.positions = list(islice(waiting, len(model.names)))
    return names


def _is_crowd(sources: list[Source], n_items: int) -> bool:
    """A long table, or labels in which most cells are empty."""
    models = [model for source in sources for model in source.models]
    labels = [model for model in models if isinstance(model, Labels)]
    n_votes = sum(int(np.count_nonzero(model.codes != NO_VOTE)) for model in labels)
    sparse = any(source.is_crowd for source in sources) or 2 * n_votes < n_items * len(labels)
    return sparse and len(labels) == len(models)


def _fitted_places(names: list[str], fitted: Layout, ignored: Collection[str], *, crowd: bool) -> list[int]:
    """Each new model's position among the fitted ones. A crowd's new workers come after them."""
    if fitted.model_names is None:
        if len(names) != fitted.n_models:
            raise InputError(
                f"The saved model fuses {fitted.n_models} unnamed models, but the files hold {len(names)}. "
                "Give the same models, in the same order."
            )
        return list(range(len(names)))
    known = list(fitted.model_names)
    lacks_some = not crowd and set(_cores(names)) < set(_cores(known))
    if not set(names) <= set(known) and (lacks_some or sorted(_cores(names)) == sorted(_cores(known))):
        names, known = _cores(names), _cores(known)
    position = {name: at for at, name in enumerate(known)}
    strangers = [name for name in names if name not in position]
    if strangers and not crowd:
        raise InputError(
            f"The saved model knows {listed(known, 12)}, but not {listed(strangers)}. Name a file's model as "
            "in NAME=FILE, leave a column out with --ignore, or fit again."
        )
    present = set(names)
    absent = [name for name, core in zip(fitted.model_names, known, strict=True) if core not in present]
    if not crowd and (absent := [name for name in absent if name not in ignored]):
        raise Ambiguous(
            f"The files lack {listed(absent)}, which the saved model fuses. Add what is missing, or go "
            "without those votes.",
            [{"ignore": absent}],
        )
    position |= {name: len(known) + at for at, name in enumerate(strangers)}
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
