"""From the files named on the command line to predictions, ids and true labels."""

import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from latefusion.errors import InputError, unknown_name
from latefusion.inputs.headings import kind_of
from latefusion.inputs.matching import conformed
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions
from latefusion.inputs.rules import Ambiguous
from latefusion.io.formats.arrays import ArrayFile
from latefusion.io.formats.opening import Opener, same_file
from latefusion.io.formats.table import transposed
from latefusion.io.joining.classes import Vocabulary, worded_pair
from latefusion.io.joining.ids import Alignment, align, check_same_order, check_unique
from latefusion.io.joining.join import Member, join
from latefusion.io.joining.long_tables import by_item, one_label_an_item, pooled
from latefusion.io.joining.model_names import Argument, fitted_positions, name_models
from latefusion.io.joining.score_types import settle_score_types
from latefusion.io.joining.truth import Truth, match_truth
from latefusion.io.messages import counted, listed, name_files, quoted, warn
from latefusion.io.options import Reading, ReadOptions, Refusal, flags_of, merged
from latefusion.io.roles.from_arrays import read_arrays
from latefusion.io.roles.from_table import read_rows, without_totals
from latefusion.io.roles.keys import MOST_READINGS
from latefusion.io.roles.sample import Sample
from latefusion.io.roles.source import Context, Crowd, Ids, Labels, Model, Progress, Scores, Source, names_of
from latefusion.io.roles.truth import truth_roles
from latefusion.io.roles.values import prediction_roles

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
        options = options.plus(
            {"missing": [mark for mark in fitted.missing if str(mark) not in options.missing]}
        )
    n_files = sum(not (truth and same_file(argument.path, truth)) for argument in arguments)
    with Opener() as opener:

        def attempt(reading: Reading) -> Loaded:
            context = Context(options.plus(reading), n_files > 1, fitted, progress)
            return _Request(opener, arguments, context).read(truth, find_truth)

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


class _Request:
    def __init__(self, opener: Opener, arguments: list[Argument], context: Context) -> None:
        self.opener, self.arguments, self.context, self.options = opener, arguments, context, context.options
        self.fitted = context.fitted
        self.left_out: list[str] = []  # files and models, by their names

    def read(self, truth: str | None, find_truth: bool) -> Loaded:
        options, sources = self.options, list[Source]()
        for argument in self.arguments:
            sources.append(self._predictions_in(argument.path, sources))
        name_models(self.arguments, sources, options)
        files = dict(zip((argument.path for argument in self.arguments), sources, strict=True))
        for path, source in files.items():
            self._leave_out(source, is_truth=bool(truth) and same_file(path, str(truth)))
        if not (used := [source for source in sources if source.models]):
            unread = [name for name in sources[0].columns if kind_of(name) in ("note", "summary", "group")]
            raise Ambiguous(
                f"{listed(files)}: found only true labels, and what is left out by its name. Name the column "
                "of predictions with --label-column, or a file with --keep.",
                [{"label_column": [name]} for name in unread[:MOST_READINGS] if not options.label_column],
            )
        self._check_lone_labels(used)
        truth = truth or (_holder_of_truth(files) if find_truth else None)
        holder = next(
            (one for path, one in files.items() if truth and one.models and same_file(path, truth)), None
        )
        answers = None if truth is None else self._truth_in(truth, holder, used[0])
        self._check_flags(sources + ([answers] if answers else []))
        check_same_order(used + ([answers] if answers else []))
        merged_sources = pooled(used, options.case)
        alignment = align(merged_sources, options)
        batch, vocabulary = self._joined(merged_sources, alignment, answers)
        matched = match_truth(answers, alignment, vocabulary, merged_sources[0]) if answers else None
        id_headings = next((source.id_headings for source in used if source.ids is not None), ())
        return Loaded(
            batch, alignment.ids, matched, self._origin(used), id_headings, _score_headings(used, vocabulary)
        )

    def _predictions_in(self, path: str, earlier: list[Source]) -> Source:
        with self.opener.open(path, self.options) as opened:
            if isinstance(opened, ArrayFile):
                source = read_arrays(opened, self.context)
            else:
                if self.options.layout == "models-first":
                    opened = transposed(opened)
                sample = Sample(without_totals(opened), self.options)
                roles = prediction_roles(sample, self.context)
                if not roles.values:
                    roles.layout, roles.model = "labels", None
                source, voters = read_rows(opened, sample, roles, self.context)
                if voters:
                    return by_item(source, voters, self.options.case)
                if self.options.layout == "long" and source.models:
                    return one_label_an_item(source, self.options.case, must_agree=False)
        # Files whose rows are aligned keep one copy of the ids, which is checked once.
        first = next((other.ids for other in earlier if other.ids is not None), None)
        if first is not None and source.ids is not None and source.ids.equals(first):
            source.ids = first
        elif source.models:
            check_unique(source)
        return source

    def _truth_in(self, path: str, holder: Source | None, first: Source) -> Source:
        """`holder` is the same file as it was read for its predictions, if it has any."""
        with self.opener.open(path, self.options) as opened:
            if isinstance(opened, ArrayFile):
                return read_arrays(opened, self.context, as_truth=True)
            sample = Sample(without_totals(opened), self.options)
            roles = truth_roles(sample, holder or first, same_file=holder is not None)
            source, _ = read_rows(opened, sample, roles, self.context, as_truth=True)
            return one_label_an_item(source, self.options.case, must_agree=True)

    def _leave_out(self, source: Source, *, is_truth: bool) -> None:
        """Rule 6 for whole files and for workers, and the models that --ignore names."""
        options, names = self.options, source.model_names
        alone = len(names) == 1 and not source.model_column
        source.columns += tuple(names)
        if alone and is_truth and source.truth_name is None:  # caught by a wildcard
            source.models = []
        kept = {*options.keep, *options.label_column, *((self.fitted and self.fitted.model_names) or ())}
        kinds = ("truth", "label", "summary") if alone and self.context.several_files else ("truth",)
        reserved = [name for name in source.model_names if name not in kept and kind_of(name) in kinds]
        if any(isinstance(model, Scores) for model in source.models) and options.task != "multilabel":
            reserved = [name for name in reserved if kind_of(name) == "summary"]
        if alone and reserved and kind_of(reserved[0]) != "summary":
            source.truth_name = source.truth_name or reserved[0]
        self.left_out += reserved if source.models else [source.path]
        dropped = {*reserved, *options.ignore}
        models = [model for model in source.models if not dropped.issuperset(names_of(model))]
        source.models = [
            model.without(dropped) if isinstance(model, Crowd) and dropped & set(model.voters) else model
            for model in models
        ]

    def _check_lone_labels(self, sources: list[Source]) -> None:
        """One file headed `label`, among files of predictions that are not, may be the truth."""
        headed = [source for source in sources if list(map(kind_of, source.value_headings)) == ["label"]]
        headed = [
            source for source in headed if isinstance(source.models[0], Labels) and not source.model_column
        ]
        if len(headed) == 1 and len(sources) > 2 and not (self.fitted or self.options.label_column):
            source, (name,) = headed[0], headed[0].model_names
            if name not in self.options.keep and not any(
                kind_of(own) in ("score", "confidence") for own in source.columns
            ):
                raise Ambiguous(
                    f"{source.path} alone has labels headed {quoted(source.value_headings[0])}, so it may "
                    "hold the true labels, and be no model.",
                    [{"ignore": [name]}, {"keep": [name]}],
                )

    def _check_flags(self, sources: list[Source]) -> None:
        columns = {name for source in sources for name in source.columns}
        known = {
            "ignore": columns | set((self.fitted and self.fitted.model_names) or ()),
            "keep": columns
            | {text for source in sources for model in source.models for text in model.spellings},
        }
        for option in ("ignore", "keep", "id_column", "model_column", "label_column", "truth_column"):
            given = getattr(self.options, option) or ()
            for name in [given] if isinstance(given, str) else given:
                if name not in known.get(option, columns):
                    raise InputError(f"--{option.replace('_', '-')}: {unknown_name('column', name, columns)}")

    def _joined(
        self, sources: list[Source], alignment: Alignment, answers: Source | None
    ) -> tuple[Predictions, Vocabulary]:
        options, fitted = self.options, self.fitted
        held = [
            (source, model, rows)
            for source, rows in zip(sources, alignment.rows, strict=True)
            for model in source.models
        ]
        models = [model for _, model, _ in held]
        titles = [source.title_of(model.name) for source, model, _ in held]
        names = [name for source in sources for name in source.model_names]
        places = list(range(len(names)))
        if fitted is not None:
            crowd = fitted.kind == "labels" and _is_crowd(models, alignment.n_items)
            places = fitted_positions(names, fitted, options.ignore, crowd=crowd)
            newcomers = [name for name, at in zip(names, places, strict=True) if at >= fitted.n_models]
            names = [*(fitted.model_names or names), *newcomers]
        positions = np.split(np.array(places), np.cumsum([len(names_of(model)) for model in models])[:-1])
        scored = [
            (title, model, own[0])
            for title, model, own in zip(titles, models, positions, strict=True)
            if isinstance(model, Scores)
        ]
        settle_score_types(scored, options, fitted)
        fixed = [] if fitted is None else list(map(str, fitted.classes))
        if answers and not (fixed or options.classes):
            fixed = worded_pair(sources, answers)
        vocabulary = Vocabulary(sources, options, fixed)
        classes = np.array(vocabulary.names, object)
        if not any(model.spellings for model in models) and fitted is None:
            raise InputError(f"{sources[0].path}: every vote is missing, so there is nothing to fuse.")
        if fitted is not None:
            classes[: fitted.n_classes] = fitted.classes
        members = [
            Member(model, title, own, rows, vocabulary.locate(model.spellings))
            for (_, model, rows), title, own in zip(held, titles, positions, strict=True)
        ]
        layout = Layout(
            "labels", classes, np.zeros(len(names), bool), tuple(names), missing=tuple(options.missing)
        )
        batch = join(members, alignment.n_items, layout, self.context)
        if fitted is not None and fitted.kind != "labels":
            return conformed(batch, fitted), vocabulary
        if fitted is None and batch.n_models == 1:
            warn(f"{sources[0].path} was read as a single model, so there is nothing to fuse it with.")
        elif fitted is None and batch.is_sparse and batch.item_votes().max() == 1 and not options.id_column:
            raise InputError(
                f"{sources[0].path}: no item in {listed(sources[0].id_names)} has two votes, so there is "
                "nothing to fuse. Name the items' column with --id-column."
            )
        return batch, vocabulary

    def _origin(self, sources: list[Source]) -> str:
        alike: dict[str, list[str]] = {}
        for source in sources:
            types = sorted({model.score_type for model in source.models if isinstance(model, Scores)})
            alike.setdefault(source.origin + (f"; as {' and '.join(types)}" if types else ""), []).append(
                source.path
            )
        parts = [f"{name_files(paths)} ({origin})" for origin, paths in alike.items()]
        origin = ", ".join(parts[:4]) + (" and others" if parts[4:] else "")
        return origin + (f", leaving out {listed(self.left_out)}" if self.left_out else "")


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


def _is_crowd(models: list[Model], n_items: int) -> bool:
    """A long table, or labels in which most cells are empty."""
    labels = [model for model in models if isinstance(model, Labels)]
    n_votes = sum(np.count_nonzero(model.codes != NO_VOTE) for model in labels)
    sparse = any(isinstance(model, Crowd) for model in labels) or n_votes < n_items * len(labels) / 2
    return len(labels) == len(models) and bool(sparse)
