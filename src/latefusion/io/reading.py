"""From the files named on the command line to predictions, ids and true labels."""

import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from latefusion.errors import InputError, unknown_name, warn
from latefusion.inputs.headings import kind_of
from latefusion.inputs.predictions import Layout, Predictions
from latefusion.inputs.rules import Ambiguous, has_fractions
from latefusion.io.formats.arrays import ArrayFile
from latefusion.io.formats.opening import Opener, same_file
from latefusion.io.formats.table import transposed, without_totals
from latefusion.io.joining.classes import Vocabulary
from latefusion.io.joining.ids import align, check_same_order, check_unique
from latefusion.io.joining.join import join
from latefusion.io.joining.long_tables import by_item, one_label_an_item, pooled
from latefusion.io.joining.model_names import Argument, name_models
from latefusion.io.messages import counted, listed, name_files, quoted
from latefusion.io.options import Reading, ReadOptions, Refusal, flags_of, merged
from latefusion.io.roles.from_arrays import read_arrays
from latefusion.io.roles.from_table import read_rows
from latefusion.io.roles.keys import MOST_READINGS
from latefusion.io.roles.sample import Sample
from latefusion.io.roles.source import Context, Crowd, Ids, Labels, Progress, Scores, Source
from latefusion.io.roles.values import prediction_roles
from latefusion.io.truth import Truth, match_truth, read_truth

__all__ = ["Loaded", "Truth", "read_files"]

TRIAL_SECONDS = 2  # of processor time, for trying the readings that a refusal offers
MOST_QUESTIONS = 3  # that one printed command answers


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
        if truth := self.truth:
            line += f"; {counted(truth.n_labelled, 'true label')} from {truth.path}"
            line += f", in groups by {quoted(truth.grouped_by)}" if truth.grouped_by else ""
        return line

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
    """Read and match `files`. With `find_truth` and no `truth`, the true labels are looked for in them.

    `fitted` is a saved model's layout, whose marks for no vote and types of score apply again.
    """
    arguments = [Argument.parse(text) for text in files]
    _check_distinct(arguments)
    if fitted is not None:
        remembered = [mark for mark in fitted.missing if str(mark) not in options.missing]
        options = options.plus({"missing": remembered})
    n_files = sum(not (truth and same_file(argument.path, truth)) for argument in arguments)
    with Opener() as opener:

        def attempt(reading: Reading) -> Loaded:
            context = Context(options.plus(reading), n_files > 1, fitted, progress, opener)
            return _read(arguments, truth, find_truth, context)

        started = time.process_time()
        try:
            return attempt({})
        except Ambiguous as doubt:
            quick = time.process_time() - started < TRIAL_SECONDS / 4
            cause, readings = _completed(doubt, attempt) if quick else (doubt.cause, doubt.readings)
            raise Refusal(cause, readings, options.command) from None


def _completed(doubt: Ambiguous, attempt: Callable[[Reading], Loaded]) -> tuple[str, list[Reading]]:
    """Try each reading. Drop one that fails, and add the answers to any further question."""
    end, cause, fault = time.process_time() + TRIAL_SECONDS, doubt.cause, ""
    waiting, working = [(reading, 1) for reading in doubt.readings], list[Reading]()
    while waiting and time.process_time() < end:
        reading, depth = waiting.pop(0)
        try:
            with warnings.catch_warnings(action="ignore"):
                attempt(reading)
            working += [reading] * (reading not in working)
        except InputError as error:
            further = error.readings if isinstance(error, Ambiguous) and depth < MOST_QUESTIONS else []
            further = [one for one in further if not _overrules(one, reading)]
            waiting[:0] = [(merged(reading, one), depth + 1) for one in further]
            if not further:
                fault = fault or f" With {' '.join(flags_of(reading))}: {getattr(error, 'cause', error)}"
    working += [reading for reading, _ in waiting]
    return cause if working else cause + fault, working


def _overrules(later: Reading, earlier: Reading) -> bool:
    undone = "keep" in earlier and ("ignore" in later or "label_column" in later)
    return undone or any(isinstance(earlier.get(key), str) for key in later)


def _read(arguments: list[Argument], truth: str | None, find_truth: bool, context: Context) -> Loaded:
    options, sources = context.options, list[Source]()
    for argument in arguments:
        sources.append(_predictions_in(argument.path, sources, context))
    name_models(arguments, sources, options)
    files = dict(zip((argument.path for argument in arguments), sources, strict=True))
    left_out: list[str] = []
    for path, source in files.items():
        left_out += _leave_out(source, context, is_truth=truth is not None and same_file(path, truth))
    if not (used := [source for source in sources if source.models]):
        unread = [name for name in sources[0].columns if kind_of(name) in ("note", "summary", "group")]
        raise Ambiguous(
            f"{listed(files)}: found only true labels, and what is left out by its name. Name the column "
            "of predictions with --label-column, or a file with --keep.",
            [{"label_column": [name]} for name in unread[:MOST_READINGS] if not options.label_column],
        )
    _check_lone_labels(used, context)
    answers = None
    if truth := truth or (_holder_of_truth(files) if find_truth else None):
        holders = [source for path, source in files.items() if source.models and same_file(path, truth)]
        answers = read_truth(truth, (holders or used)[0], context, same_file=bool(holders))
    _check_flags(sources + ([answers] if answers else []), context)
    check_same_order(used + ([answers] if answers else []))
    parts = pooled(used, options.case)
    alignment = align(parts, options)
    batch, vocabulary = join(parts, alignment, answers, context)
    if context.fitted is None:
        _check_rivals(batch, parts[0], options)
    matched = match_truth(answers, alignment, vocabulary, parts[0]) if answers else None
    id_headings = next((source.id_headings for source in used if source.ids is not None), ())
    origin = _origin(used) + (f", leaving out {listed(left_out)}" if left_out else "")
    return Loaded(batch, alignment.ids, matched, origin, id_headings, _score_headings(used, vocabulary))


def _predictions_in(path: str, earlier: list[Source], context: Context) -> Source:
    options = context.options
    with context.opener.open(path, options) as opened:
        if isinstance(opened, ArrayFile):
            source = read_arrays(opened, context)
        else:
            table = transposed(opened) if options.layout == "models-first" else opened
            sample = Sample(without_totals(table), options)
            roles = prediction_roles(sample, context)
            if not roles.values:
                roles.layout, roles.model = "labels", None
            source, voters = read_rows(table, sample, roles, context)
            if voters:
                return by_item(source, voters, options.case)
            if options.layout == "long" and source.models:
                return one_label_an_item(source, options.case, must_agree=False)
    # Files whose rows are aligned keep one copy of the ids, which is checked once.
    first = next((other.ids for other in earlier if other.ids is not None), None)
    if first is not None and source.ids is not None and source.ids.equals(first):
        source.ids = first
    elif source.models:
        check_unique(source)
    return source


def _leave_out(source: Source, context: Context, *, is_truth: bool) -> list[str]:
    """Drop the models that --ignore names, and by rule 6 whole files and workers, whose names come back."""
    options, fitted, names = context.options, context.fitted, source.model_names
    alone = len(names) == 1 and not source.model_column
    source.columns += tuple(names)
    if alone and is_truth and source.truth_name is None:  # caught by a wildcard
        source.models = []
    kept = {*options.keep, *options.label_column, *((fitted and fitted.model_names) or ())}
    kinds = ("truth", "label", "summary") if alone and context.several_files else ("truth",)
    reserved = [name for name in source.model_names if name not in kept and kind_of(name) in kinds]
    if reserved and options.task != "multilabel":  # a model may be `reference`, but a truth has no fractions
        scored = [model for model in source.models if isinstance(model, Scores)]
        unsure = {model.name for model in scored if has_fractions(model.rows(slice(1000)))}
        reserved = [name for name in reserved if name not in unsure or kind_of(name) == "summary"]
    if alone and reserved and kind_of(reserved[0]) != "summary":
        source.truth_name = source.truth_name or reserved[0]
    said, dropped = reserved if source.models else [source.path], {*reserved, *options.ignore}
    source.models = [model for model in source.models if not dropped.issuperset(model.names)]
    for model in source.models:
        if isinstance(model, Crowd) and not dropped.isdisjoint(model.names):
            model.dismiss(dropped)
    return said


def _check_lone_labels(sources: list[Source], context: Context) -> None:
    """One file headed `label`, among files of predictions that are not, may be the truth."""
    headed = [one for one in sources if list(map(kind_of, one.value_headings)) == ["label"]]
    headed = [one for one in headed if isinstance(one.models[0], Labels) and not one.model_column]
    if len(headed) != 1 or len(sources) < 3 or context.fitted or context.options.label_column:
        return
    source, (name,) = headed[0], headed[0].model_names
    if name not in context.options.keep and {"score", "confidence"}.isdisjoint(map(kind_of, source.columns)):
        raise Ambiguous(
            f"{source.path} alone has labels headed {quoted(source.value_headings[0])}, so it may hold the "
            "true labels, and be no model.",
            [{"ignore": [name]}, {"keep": [name]}],
        )


def _check_flags(sources: list[Source], context: Context) -> None:
    columns = {name for source in sources for name in source.columns}
    known = {
        "ignore": columns.union((context.fitted and context.fitted.model_names) or ()),
        "keep": columns.union(*(model.spellings for source in sources for model in source.models)),
    }
    for option in ("ignore", "keep", "id_column", "model_column", "label_column", "truth_column"):
        given = getattr(context.options, option) or ()
        for name in [given] if isinstance(given, str) else given:
            if name not in known.get(option, columns):
                raise InputError(f"--{option.replace('_', '-')}: {unknown_name('column', name, columns)}")


def _check_rivals(batch: Predictions, first: Source, options: ReadOptions) -> None:
    if batch.n_models == 1:
        warn(f"{first.path} was read as a single model, so there is nothing to fuse it with.")
    elif batch.is_sparse and batch.item_votes().max() == 1 and not options.id_column:
        raise InputError(
            f"{first.path}: no item in {listed(first.id_names)} has two votes, so there is nothing to fuse. "
            "Name the items' column with --id-column."
        )


def _origin(sources: list[Source]) -> str:
    alike: dict[str, list[str]] = defaultdict(list)
    for source in sources:
        types = sorted({model.score_type for model in source.models if isinstance(model, Scores)})
        alike[source.origin + (f"; as {' and '.join(types)}" if types else "")].append(source.path)
    parts = [f"{name_files(paths)} ({origin})" for origin, paths in alike.items()]
    return ", ".join(parts[:4]) + (" and others" if parts[4:] else "")


def _score_headings(sources: list[Source], vocabulary: Vocabulary) -> tuple[tuple[str, str], ...]:
    """A single column is the positive class's, which comes last."""
    for source in sources:
        model = source.models[0]
        if isinstance(model, Scores) and model.headings and (source.model_column or not source.models[1:]):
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


def _holder_of_truth(files: dict[str, Source]) -> str:
    holders = [path for path, source in files.items() if source.truth_name]
    if not holders:
        raise InputError(
            "Found no true labels. Name their file with --truth, or their column with --truth-column."
        )
    return max(holders, key=lambda path: files[path].n_items)
