"""One list of classes from the labels and column names of all files."""

import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from latefusion.arrays import Ints
from latefusion.errors import InputError
from latefusion.inputs.input_warnings import no_vote_marks, outsiders
from latefusion.inputs.predictions import NO_VOTE
from latefusion.io.columns.source import Crowd, Labels, Model, Scores, Source, describe
from latefusion.io.formats.cell_text import (
    is_number,
    spelling_key,
)
from latefusion.io.limits import check_size
from latefusion.io.messages import listed, quoted, warn
from latefusion.io.options import ReadOptions

# Negative and positive classes that need no --classes.
BINARY_PAIRS = (
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("no", "yes"),
    ("negative", "positive"),
    ("neg", "pos"),
)


def _loose_key(text: str) -> str:
    key = unicodedata.normalize("NFKC", spelling_key(text)).casefold()
    return key.removesuffix(".") or key


def _grade_key(text: str) -> str:
    """3.5, 3.50 and 3,5 are one grade."""
    if not is_number(text) or text.endswith("%"):
        return spelling_key(text)
    return spelling_key(repr(float(text.replace(",", ".").replace("\u2212", "-"))))


def worded_pair(sources: list[Source], truth: Source) -> list[str]:
    """Where every model gives one unnamed score, true labels such as No and Yes name its two classes."""
    models = [model for source in sources for model in source.models]
    if all(isinstance(model, Scores) and model.width == 1 and not model.spellings for model in models):
        given = sorted(truth.models[0].spellings, key=_loose_key)
        if tuple(map(_loose_key, given)) in BINARY_PAIRS[1:]:  # 0 and 1 are its classes already
            return given
    return []


class Vocabulary:
    """The classes, in an order and a spelling that do not depend on the order of the files."""

    def __init__(self, sources: list[Source], options: ReadOptions, fitted: Sequence[str] = ()) -> None:
        self.options = options
        self.key = _loose_key if options.case == "ignore" else spelling_key
        self.by_value = options.task == "ordinal" and all(map(is_number, options.classes or fitted))
        self.key = _grade_key if self.by_value else self.key
        self.stated = list(options.classes or fitted)
        # Where --classes gives words, the number k stands for the k-th of them.
        worded = options.classes is not None and not any(map(is_number, self.stated))
        self.aliases = {str(at): name for at, name in enumerate(self.stated)} if worded else {}
        self.seen: dict[str, Model] = {}  # each spelling, and the first model that used it
        models = [model for source in sources for model in source.models]
        unnamed = [m for m in models if isinstance(m, Scores) and m.width > 1 and not m.spellings]
        for scores in unnamed:
            self._name_columns(scores)
        binary = [model for model in models if isinstance(model, Scores) and model.width == 1]
        self._note([model for model in models if len(model.spellings) > 1 or isinstance(model, Labels)])
        for scores in binary:
            scores.spellings = self._pair(scores)
        self._note(binary)
        check_size(sources[0].path, "classes", len(self.seen), "Leave out columns of ids with --ignore.")
        self._check_case()
        if not self.by_value:
            self._check_overlap(sources)
        self.names = (
            self._grades(list(fitted or self.stated))
            if self.by_value
            else self._spell(list(fitted or self.stated))
        )
        # As the first file has them, which is how the columns of an unnamed multi-label truth lie.
        self.column_order = next((m.spellings for m in models if isinstance(m, Scores)), self.names)
        self.position = {self.key(name): at for at, name in enumerate(self.names)}
        self._check_labels(unnamed)

    def locate(self, spellings: list[str]) -> Ints:
        """Each spelling's position among the classes, or NO_VOTE."""
        return np.array([self.position.get(self._key(text), NO_VOTE) for text in spellings], np.intp)

    def check_case_of(self, truth: Labels) -> None:
        twins = {_loose_key(name): name for name in self.names}
        for text, at in zip(truth.spellings, self.locate(truth.spellings), strict=True):
            if at == NO_VOTE and _loose_key(text) in twins and self.options.case is None:
                raise _case_error(truth.place_of(text), text, twins[_loose_key(text)], "the predictions")

    def _key(self, text: str) -> str:
        return self.key(self.aliases.get(spelling_key(text), text))

    def _note(self, models: Sequence[Model]) -> None:
        for model in models:
            for text in model.spellings:
                self.seen.setdefault(text, model)

    def _name_columns(self, scores: Scores) -> None:
        if self.stated and len(self.stated) != scores.width:
            raise InputError(
                f"{scores.path} has {scores.width} unnamed score columns, but the classes are "
                f"{listed(self.stated)}. Name one class for each column with --classes."
            )
        scores.spellings = self.stated or [str(at) for at in range(scores.width)]

    def _pair(self, scores: Scores) -> list[str]:
        """The negative and positive class of a model with one score."""
        if len(scores.spellings) == 2:
            return scores.spellings
        known = self.stated or sorted({self._key(text): text for text in self.seen}.values())
        named = [text for text in known if [self._key(text)] == list(map(self._key, scores.spellings))]
        if len(known) == 2 and named:
            return sorted(known, key=lambda text: text in named)
        if len(self.stated) == 2:
            return self.stated
        spelt = {_loose_key(text): text for text in [*scores.spellings, *known]}
        for pair in BINARY_PAIRS if known or scores.spellings[:1] != ["0"] else [("1", "0")]:
            if spelt.keys() <= set(pair):
                flipped = list(map(_loose_key, scores.spellings)) == [pair[0]]
                return [spelt.get(key, key) for key in (pair[::-1] if flipped else pair)]
        if len(known) > 2:
            raise InputError(
                f"{scores.path} has one score for each item, which suits two classes, but there are "
                f"{len(known)}: {listed(known)}. Give it a column for each class, or leave it out."
            )
        raise InputError(
            f"{scores.path} has one score for each item. Say which class a high score stands for with "
            "--classes NEGATIVE,POSITIVE."
        )

    def _check_case(self) -> None:
        first = {_loose_key(text): text for text in self.stated}
        listed_keys = set(map(spelling_key, self.stated))
        for text, model in self.seen.items():
            twin = first.setdefault(_loose_key(text), text)
            differs = spelling_key(twin) != spelling_key(text) and spelling_key(text) not in listed_keys
            if differs and self.options.case is None:
                other = self.seen[twin].place_of(twin) if twin in self.seen else "the classes"
                raise _case_error(model.place_of(text), text, twin, other)

    def _check_overlap(self, sources: list[Source]) -> None:
        pairs = [
            (source, part)
            for source in sources
            for model in source.models
            for part in (model.regulars(source.n_items) if isinstance(model, Crowd) else [model])
            if part.spellings
        ]
        keys = [set(map(self._key, model.spellings)) for _, model in pairs]
        users = Counter(key for own in [*keys, set(map(self._key, self.stated))] for key in own)
        for (source, model), own in reversed(list(zip(pairs, keys, strict=True))):
            if isinstance(model, Scores) and len(own) < len(model.spellings):
                raise InputError(f"{model.path}: two score columns name one class. Rename or remove one.")
            if len(pairs) < 2 or any(users[key] > 1 for key in own):
                continue
            others = listed(sorted(users.keys() - own))
            fault = (
                f"{describe(source, model)}: its classes ({listed(model.spellings)}) overlap no other "
                f"model's ({others}). "
            )
            if isinstance(model, Scores):
                raise InputError(
                    f"{fault}Name the score columns alike, or list numbered classes in order with --classes. "
                    "If each column is a binary model, pass --layout binary."
                )
            # One of a crowd may well have cast a single, odd vote.
            n_votes = np.count_nonzero(model.codes != NO_VOTE)
            if (
                model.name in self.options.keep
                or n_votes == 1
                or (len(pairs) > 2 and n_votes < source.n_items / 2)
            ):
                warn(f"{fault}Check its spelling.")
                continue
            raise InputError(
                f"{fault}Spell the labels alike, or list the classes in order with --classes. If it is not a "
                "model, leave it out with --ignore, or name the others with --label-column. For a row per "
                "item and model, pass --layout long."
            )
        self._check_groups(pairs, keys)

    def _check_groups(self, pairs: list[tuple[Source, Model]], keys: list[set[str]]) -> None:
        """Two models that number their classes overlap each other, though not those that name them.

        Labelling rules that each vote for a single class fall into such groups by design.
        """
        apart = [] if self.stated else outsiders(keys)
        for at in apart:
            if len(keys[at]) > 1 and any(keys[at] & keys[other] for other in apart if other != at):
                source, model = pairs[at]
                warn(
                    f"{describe(source, model)}: its classes ({listed(model.spellings)}) are shared by some "
                    "models, and overlap none of the others'. Spell the labels alike, or list the classes in "
                    "order with --classes."
                )
                return

    def _grades(self, fixed: list[str]) -> list[str]:
        for text, model in self.seen.items():
            if not is_number(text) or text.endswith("%") or "inf" in text.lower():
                raise InputError(
                    f"{model.place_of(text)}: the grade {quoted(text)} is not a number. List the grades from "
                    "lowest to highest with --classes, or name it with --missing if it stands for no vote."
                )
        return fixed + sorted(set(map(self.key, self.seen)) - set(map(self.key, fixed)), key=float)

    def _spell(self, fixed: list[str]) -> list[str]:
        groups: dict[str, list[str]] = {}
        for text in self.seen:
            groups.setdefault(self._key(text), []).append(text)
        if len(set(map(self.key, fixed))) < len(fixed):
            raise InputError(f"The classes {listed(fixed)} name one class twice. Name each once.")
        chosen = {key: min(group, key=lambda text: (len(text), text)) for key, group in groups.items()}
        chosen |= {self.key(name): name for name in fixed}
        for key, group in groups.items():
            odd = [text for text in group if text != chosen[key]]
            if len(group) > 1 and is_number(odd[0]) and not self.aliases:
                warn(
                    f"{self.seen[odd[0]].place_of(odd[0])}: {quoted(odd[0])} is read as "
                    f"{quoted(chosen[key])}. Labels that are equal whole numbers are one class."
                )
                break
        rest = set(chosen.values()) - set(fixed)
        allowed = set(map(self.key, self.stated))
        if self.options.classes and (
            strays := [text for text in self.seen if self._key(text) not in allowed]
        ):
            text = strays[0]
            raise InputError(
                f"{self.seen[text].place_of(text)}: {quoted(text)} is not in --classes. Add it, or name it "
                "with --missing if it stands for no vote."
            )
        return fixed + sorted(rest, key=_natural_order)

    def _check_labels(self, unnamed: list[Scores]) -> None:
        for scores in unnamed:
            if scores.width != len(self.names) and not self.stated:
                raise InputError(
                    f"{scores.path} has {scores.width} unnamed score columns, taken as classes 0 to "
                    f"{scores.width - 1}, but the files have {listed(self.names, 12)}. Name the columns, in "
                    "order, with --classes."
                )
        declared = {text for text, model in self.seen.items() if isinstance(model, Scores)} | {*self.stated}
        n_words = sum(not is_number(name) for name in self.names)
        mostly_numbers = n_words <= 2 < len(self.names) - n_words + 1
        marks = no_vote_marks(self.position)
        for text, model in self.seen.items():
            if "\n" in text:
                raise InputError(
                    f"{model.place_of(text)}: the label {quoted(text)} runs over a line break. "
                    "Close its quote, or remove the break."
                )
            stray = mostly_numbers and not is_number(text)
            if (stray or self.key(text) in marks) and text not in declared:
                warn(
                    f"{model.place_of(text)}: {quoted(text)} is read as a class. If it stands for no vote, "
                    f"pass {shlex.quote(f'--missing={text}')}"
                )


def _case_error(place: str, text: str, twin: str, twin_place: str) -> InputError:
    how = "case" if text.casefold() == twin.casefold() else "case, width or a full stop"
    return InputError(
        f"{place}: {quoted(text)} differs only by {how} from {quoted(twin)} ({twin_place}). "
        "Pass --case ignore if they are one class, or --case keep if they are two."
    )


def _natural_order(text: str) -> tuple[bool, int, str]:
    key = spelling_key(text)
    whole = re.fullmatch(r"-?(0|[1-9][0-9]{0,17})", key)
    return not whole, int(key) if whole else 0, key
