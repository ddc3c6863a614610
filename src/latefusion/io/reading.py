"""From the files named on the command line to predictions, ids and true labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from latefusion.errors import InputError, unknown_name
from latefusion.inputs.parsing import parse_like
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions
from latefusion.io.columns.column_names import names_label, names_truth
from latefusion.io.columns.context import Context, Progress
from latefusion.io.columns.long_tables import pooled
from latefusion.io.columns.source import Crowd, Ids, Labels, Model, Scores, Source, describe, names_of
from latefusion.io.files import Opener, same_file
from latefusion.io.matching.classes import Vocabulary, worded_pair
from latefusion.io.matching.ids import (
    Alignment,
    align,
    check_unique,
)
from latefusion.io.matching.join import Member, join
from latefusion.io.matching.model_names import Argument, fitted_positions, name_models
from latefusion.io.matching.truth import Truth, match_truth
from latefusion.io.messages import counted, listed, name_files, quoted, warn
from latefusion.io.options import ReadOptions
from latefusion.io.sense import check_in_step, check_sense

__all__ = ["Loaded", "Truth", "read_files"]


@dataclass(frozen=True)
class Loaded:
    predictions: Predictions
    ids: Ids | None  # None where the items have only their order
    truth: Truth | None
    origin: str = ""  # the files and columns that were read, in words
    id_headings: tuple[str, ...] = ()  # as the first file with ids has them
    score_headings: tuple[tuple[str, str], ...] = ()  # (heading, class) of the first file of scores

    @property
    def description(self) -> str:
        """The one line that says what was read."""
        line = f"Read {self.summary} from {self.origin}"
        return (
            f"{line}; {counted(self.truth.n_labelled, 'true label')} from {self.truth.path}"
            if self.truth
            else line
        )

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
            _share_ids(sources, options.case)
        name_models(arguments, sources, options)
        for argument, source in zip(arguments, sources, strict=True):
            _drop_truth(argument, source, truth, replace(context, truth_expected=find_truth and not truth))
        if truth is None and find_truth:
            truth = _holder_of_truth(arguments, sources)
        holders = (
            s
            for a, s in zip(arguments, sources, strict=True)
            if truth and same_file(a.path, truth) and s.models
        )
        beside = replace(context, predictions=next((source for source in sources if source.models), None))
        answers = None if truth is None else _read_truth(opener, truth, next(holders, None), beside)
        _check_flags(options, sources + ([answers] if answers else []))
        sources = [source for source in sources if source.models]
        if not sources:
            raise InputError(
                f"{listed(files)}: found only true labels. Name files of predictions, or a column with "
                "--keep."
            )
        origin, sources = _origin(sources), pooled(sources, options.case)
        alignment = align(sources)
        fixed = [] if fitted is None else list(map(str, fitted.classes))
        if answers and not (fixed or options.classes):
            fixed = worded_pair(sources, answers)
        vocabulary = Vocabulary(sources, options, fixed)
        predictions = _predictions(sources, alignment, vocabulary, context)
        matched = match_truth(answers, alignment, vocabulary, sources[0].path) if answers else None
    if fitted is None:
        check_sense(predictions, sources, options)
    if answers and matched and matched.codes.ndim == 1 and (answers.ids is None or alignment.ids is None):
        check_in_step(predictions, matched)
    id_headings = next((source.id_headings for source in sources if source.ids is not None), ())
    return Loaded(
        predictions,
        alignment.ids,
        matched,
        origin,
        id_headings,
        _score_headings(sources, vocabulary),
    )


def _origin(sources: list[Source]) -> str:
    alike: dict[str, list[str]] = {}
    for source in sources:
        alike.setdefault(source.origin, []).append(source.path)
    parts = [f"{name_files(paths)} ({origin})" for origin, paths in alike.items()]
    return ", ".join(parts[:4]) + (" and others" if parts[4:] else "")


def _score_headings(sources: list[Source], vocabulary: Vocabulary) -> tuple[tuple[str, str], ...]:
    """A single column is the positive class's, which comes last."""
    for model in (model for source in sources for model in source.models):
        if isinstance(model, Scores) and model.headings:
            classes = [vocabulary.names[at] for at in vocabulary.locate(model.spellings)]
            return tuple(zip(model.headings, classes[-len(model.headings) :], strict=True))
    return ()


def _check_distinct(arguments: list[Argument]) -> None:
    seen: dict[object, str] = {}
    for argument in arguments:
        status = Path(argument.path).stat() if Path(argument.path).exists() else None
        identity = (status.st_dev, status.st_ino) if status and status.st_ino else argument.path
        if identity in seen:
            also = "" if seen[identity] == argument.path else f" (also as {seen[identity]})"
            raise InputError(f"{argument.path} is given twice{also}, and would vote twice. Name it once.")
        seen[identity] = argument.path


def _share_ids(sources: list[Source], case: str | None) -> None:
    """Files whose rows are aligned keep one copy of the ids, which is checked once."""
    new = sources[-1]
    first = next((source for source in sources if source.ids is not None), new)
    if first is not new and new.ids is not None and new.ids.equals(first.ids):
        new.ids = first.ids
    else:
        check_unique(new, case)


def _drop_truth(argument: Argument, source: Source, truth: str | None, context: Context) -> None:
    """Leave out the truth file caught by a wildcard, a model named like the truth, and ignored models."""
    options, names = context.options, source.model_names
    alone = len(names) == 1
    source.columns += tuple(names)
    if alone and truth and source.truth_name is None and same_file(argument.path, truth):
        source.models = []
    kept: list[Model] = []
    for model in source.models:
        dropped = set(names_of(model)) & set(options.ignore)
        for name in names_of(model) if isinstance(model, Labels) or options.task == "multilabel" else ():
            suspect = names_truth(name) or (alone and context.several_files and names_label(name))
            if suspect and name not in (*options.keep, *options.label_column):
                context.left_out_truth(source.path, quoted(name), name)
                source.truth_name = source.truth_name or (name if alone else None)
                dropped.add(name)
        if len(dropped) < len(names_of(model)):
            kept.append(model.without(dropped) if dropped and isinstance(model, Crowd) else model)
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


def _read_truth(opener: Opener, path: str, holder: Source | None, context: Context) -> Source:
    """`holder` is the same file as it was read for its predictions, if it has any."""
    options = context.options
    # --ignore keeps a column of true labels from being fused, but not from being the truth.
    options = replace(
        options, ignore=tuple(name for name in options.ignore if not (names_label(name) or names_truth(name)))
    )
    if holder is not None:
        options = replace(options, id_column=holder.id_columns)
    long = holder is not None and holder.is_long
    return opener.read(
        path,
        replace(context, options=options, as_truth=True, truth_expected=holder is not None, long_truth=long),
    )


def _check_flags(options: ReadOptions, sources: list[Source]) -> None:
    columns = {name for source in sources for name in source.columns}
    flags = {
        "--ignore": options.ignore,
        "--keep": options.keep,
        "--id-column": options.id_column,
        "--model-column": (options.model_column,),
        "--label-column": options.label_column,
        "--truth-column": (options.truth_column,),
    }
    for flag, names in flags.items():
        for name in names:
            if name is not None and name not in columns:
                raise InputError(f"{flag}: {unknown_name('column', name, columns)}")


def _is_crowd(models: list[Model], n_items: int) -> bool:
    """A long table, or labels in which most cells are empty."""
    labels = [model for model in models if isinstance(model, Labels)]
    n_votes = sum(np.count_nonzero(model.codes != NO_VOTE) for model in labels)
    sparse = any(isinstance(model, Crowd) for model in labels) or n_votes < n_items * len(labels) / 2
    return len(labels) == len(models) and bool(sparse)


def _predictions(
    sources: list[Source], alignment: Alignment, vocabulary: Vocabulary, context: Context
) -> Predictions:
    fitted = context.fitted
    held = [
        (model, rows) for source, rows in zip(sources, alignment.rows, strict=True) for model in source.models
    ]
    names = [name for source in sources for name in source.model_names]
    classes = np.array(vocabulary.names, object)
    if not len(classes):
        raise InputError(f"{sources[0].path}: every vote is missing, so there is nothing to fuse.")
    positions = np.arange(len(names))
    if fitted is not None:
        crowd = fitted.kind == "labels" and _is_crowd([model for model, _ in held], alignment.n_items)
        positions = np.array(fitted_positions(names, fitted, crowd=crowd))
        newcomers = [name for name, at in zip(names, positions, strict=True) if at >= fitted.n_models]
        names = [*(fitted.model_names or names), *newcomers]
        classes[: fitted.n_classes] = fitted.classes
    ends = np.cumsum([len(names_of(model)) for model, _ in held])
    members = [
        Member(model, own, rows, vocabulary.locate(model.spellings))
        for (model, rows), own in zip(held, np.split(positions, ends[:-1]), strict=True)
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
    parse_like(batch[:100], fitted)  # refuses what the fit cannot read, without copying every score
    return replace(batch, layout=fitted)
