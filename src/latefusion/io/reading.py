"""From the files named on the command line to predictions, ids and true labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np

from latefusion.arrays import Ints
from latefusion.errors import InputError, unknown_name
from latefusion.inputs.parsing import parse_like
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions
from latefusion.io.columns import column_names
from latefusion.io.columns.context import Context, Progress
from latefusion.io.columns.source import Ids, Labels, Source, describe
from latefusion.io.files import Opener, same_file
from latefusion.io.matching.classes import Vocabulary
from latefusion.io.matching.ids import (
    ABSENT,
    Alignment,
    align,
    check_by_order,
    check_unique,
    no_shared_ids,
    rows_of,
)
from latefusion.io.matching.join import Member, join
from latefusion.io.matching.model_names import Argument, fitted_positions, name_models
from latefusion.io.messages import counted, listed, quoted, warn
from latefusion.io.options import ReadOptions


@dataclass(frozen=True)
class Truth:
    path: str
    codes: Ints  # (n,) class positions; NO_VOTE where unknown, and C for a class that no model has
    n_unpredicted: int  # labelled items that no prediction file lists


@dataclass(frozen=True)
class Loaded:
    predictions: Predictions
    ids: Ids | None  # None where the items have only their order
    truth: Truth | None

    @property
    def summary(self) -> str:
        batch = self.predictions
        kind = "scores" if batch.has_scores else "labels"
        sizes = (counted(batch.n_models, "model"), counted(batch.n_classes, "class"))
        return f"{counted(len(batch), 'item')} ({kind} of {sizes[0]}, {sizes[1]})"


def read_files(
    files: Sequence[str],
    options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
    *,
    truth: str | None = None,
    find_truth: bool = False,
    fitted: Layout | None = None,
    progress: Progress = lambda stage, share: None,
) -> Loaded:
    """Read and match `files`. With `find_truth` and no `truth`, the true labels are looked for in them."""
    arguments = [Argument.parse(text) for text in files]
    _check_distinct(arguments)
    context = Context(options, len(arguments) > 1, fitted, progress=progress)
    with Opener() as opener:
        sources: list[Source] = []
        for argument in arguments:
            expected = same_file(argument.path, truth) if truth else find_truth
            sources.append(opener.read(argument.path, replace(context, truth_expected=expected)))
            _share_ids(sources)
        name_models(arguments, sources)
        for argument, source in zip(arguments, sources, strict=True):
            _drop_truth(argument, source, truth, replace(context, truth_expected=find_truth and not truth))
        if truth is None and find_truth:
            truth = _holder_of_truth(arguments, sources)
        answers = None if truth is None else _read_truth(opener, truth, context)
        _check_flags(options, sources + ([answers] if answers else []))
        sources = [source for source in sources if source.models]
        if not sources:
            raise InputError(
                f"{listed(files)}: found only true labels. Name files of predictions, or a column with "
                "--keep."
            )
        alignment = align(sources)
        vocabulary = Vocabulary(sources, options, () if fitted is None else list(map(str, fitted.classes)))
        predictions = _predictions(sources, alignment, vocabulary, context)
        matched = _match_truth(answers, alignment, vocabulary, sources[0].path) if answers else None
    return Loaded(predictions, alignment.ids, matched)


def _check_distinct(arguments: list[Argument]) -> None:
    seen: dict[object, str] = {}
    for argument in arguments:
        status = Path(argument.path).stat() if Path(argument.path).exists() else None
        identity = (status.st_dev, status.st_ino) if status and status.st_ino else argument.path
        if identity in seen:
            also = "" if seen[identity] == argument.path else f" (also as {seen[identity]})"
            raise InputError(f"{argument.path} is given twice{also}, and would vote twice. Name it once.")
        seen[identity] = argument.path


def _share_ids(sources: list[Source]) -> None:
    """Files whose rows are aligned keep one copy of the ids, which is checked once."""
    new = sources[-1]
    first = next((source for source in sources if source.ids is not None), new)
    if first is not new and new.ids is not None and new.ids.equals(first.ids):
        new.ids = first.ids
    else:
        check_unique(new)


def _drop_truth(argument: Argument, source: Source, truth: str | None, context: Context) -> None:
    """Leave out the truth file caught by a wildcard, a model named like the truth, and ignored models."""
    options, alone = context.options, len(source.models) == 1
    if alone and truth and source.truth_name is None and same_file(argument.path, truth):
        source.models = []
    source.columns += tuple(str(model.name) for model in source.models)
    kept = []
    for model in source.models:
        name = str(model.name)
        suspect = column_names.names_truth(name) or (
            alone and context.several_files and column_names.names_label(name)
        )
        if isinstance(model, Labels) and suspect and name not in options.keep:
            context.left_out_truth(source.path, quoted(name), name)
            source.truth_name = source.truth_name or (name if alone else None)
        elif name not in options.ignore:
            kept.append(model)
    source.models = kept


def _holder_of_truth(arguments: list[Argument], sources: list[Source]) -> str:
    holders = [
        (argument.path, source)
        for argument, source in zip(arguments, sources, strict=True)
        if source.truth_name
    ]
    if not holders:
        raise InputError(
            "Found no true labels. Name their file with --truth, or their column with --truth-column."
        )
    return max(holders, key=lambda holder: holder[1].n_items)[0]


def _read_truth(opener: Opener, path: str, context: Context) -> Source:
    """--ignore keeps a column of true labels from being fused, but not from being the truth."""
    options = context.options
    ignore = tuple(
        name
        for name in options.ignore
        if not (column_names.names_label(name) or column_names.names_truth(name))
    )
    return opener.read(path, replace(context, options=replace(options, ignore=ignore), as_truth=True))


def _check_flags(options: ReadOptions, sources: list[Source]) -> None:
    columns = {name for source in sources for name in source.columns}
    flags = {
        "--ignore": options.ignore,
        "--keep": options.keep,
        "--id-column": (options.id_column,),
        "--truth-column": (options.truth_column,),
    }
    for flag, names in flags.items():
        for name in names:
            if name is not None and name not in columns:
                raise InputError(f"{flag}: {unknown_name('column', name, columns)}")


def _predictions(
    sources: list[Source], alignment: Alignment, vocabulary: Vocabulary, context: Context
) -> Predictions:
    fitted = context.fitted
    held = [
        (model, rows) for source, rows in zip(sources, alignment.rows, strict=True) for model in source.models
    ]
    names = [str(model.name) for model, _ in held]
    classes = np.array(vocabulary.names, object)
    if not len(classes):
        raise InputError(f"{sources[0].path}: every vote is missing, so there is nothing to fuse.")
    positions = list(range(len(names))) if fitted is None else fitted_positions(names, fitted)
    if fitted is not None:
        names = list(fitted.model_names or names)
        classes[: fitted.n_classes] = fitted.classes
    members = [
        Member(model, position, rows, vocabulary.locate(model.spellings))
        for (model, rows), position in zip(held, positions, strict=True)
    ]
    batch = join(members, alignment.n_items, classes, tuple(names), context)
    for source in sources:
        for model in source.models:
            if not model.spellings:
                warn(f"{describe(source, model)} has no votes at all.")
    if fitted is None or fitted.kind == "labels":
        if batch.n_models == 1:
            warn(f"{sources[0].path} was read as a single model, so there is nothing to fuse it with.")
        return batch
    parse_like(batch[:1], fitted)  # refuses what the fit cannot read, without copying every score
    return replace(batch, layout=fitted)


def _match_truth(source: Source, alignment: Alignment, vocabulary: Vocabulary, other: str) -> Truth:
    (labels,) = cast(list[Labels], source.models)
    check_unique(source)
    vocabulary.check_case_of(labels)
    positions = vocabulary.locate(labels.spellings)
    strangers = [text for text, at in zip(labels.spellings, positions, strict=True) if at == NO_VOTE]
    if len(strangers) == len(positions):
        raise InputError(
            f"{source.path}: its labels ({listed(strangers) or 'none'}) include none of the predicted "
            f"classes ({listed(vocabulary.names)}). Spell them alike, or name numbered classes with "
            "--classes."
        )
    if strangers:
        warn(
            f"{labels.place_of(strangers[0])}: no model predicts {listed(strangers)}, so such items are "
            "always wrong. If it stands for an unknown label, pass --missing; if classes are misnumbered, "
            "--classes."
        )
    codes = np.append(np.where(positions == NO_VOTE, len(vocabulary.names), positions), NO_VOTE)[labels.codes]
    if source.ids is None or alignment.ids is None:
        one_has_ids = source.ids is not None or alignment.ids is not None
        check_by_order(source, other, alignment.n_items, one_has_ids, all(r is None for r in alignment.rows))
        return Truth(source.path, codes, 0)
    rows = rows_of(alignment.ids, source.ids)
    matched = codes if rows is None else np.where(rows == ABSENT, NO_VOTE, codes[rows])
    if (matched == NO_VOTE).all():
        raise no_shared_ids(source, other, alignment.ids)
    return Truth(source.path, matched, int((codes != NO_VOTE).sum() - (matched != NO_VOTE).sum()))
