"""Rules 9, 10 and 12: one list of classes from the labels and headings of all files."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from latefusion.arrays import Ints
from latefusion.errors import InputError
from latefusion.inputs.headings import kind_of
from latefusion.inputs.predictions import NO_VOTE
from latefusion.inputs.rules import Ambiguous, far_more_classes, no_votes, unlinked
from latefusion.io.formats.cells import is_number, number_in, spelling_key
from latefusion.io.messages import case_twins, check_size, listed, quoted
from latefusion.io.options import Reading, ReadOptions
from latefusion.io.roles.source import Crowd, Labels, Model, Scores, Source

# Negative and positive classes that need no --classes.
BINARY_PAIRS = (
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("no", "yes"),
    ("negative", "positive"),
    ("neg", "pos"),
)
MOST_LISTED = 20  # classes in a printed command
WITH_SCORE = re.compile(r"\W*(.+?)['\"]?[ :,;=(]+(?:[01]?\.\d+|[\d.]+ ?%|(?<=', )\d+)\W*")


def loose_key(text: str) -> str:
    key = unicodedata.normalize("NFKC", spelling_key(text)).casefold()
    return key.removesuffix(".") or key


def _grade_key(text: str) -> str:
    """3.5, 3.50 and 3,5 are one grade."""
    return spelling_key(repr(number_in(text)) if is_number(text) and not text.endswith("%") else text)


def worded_pair(models: list[Model], truth: Source) -> list[str]:
    """Where every model gives one unnamed score, true labels such as No and Yes name its two classes."""
    if all(isinstance(model, Scores) and model.width == 1 and not model.spellings for model in models):
        given = {loose_key(text): text for text in truth.models[0].spellings}
        for pair in BINARY_PAIRS[1:] if "0" not in given else ():  # 0 and 1 are its classes already
            if set(pair) <= given.keys():
                return [given[key] for key in pair]
    return []


def blank_no_votes(models: Sequence[Labels], classes: Sequence[str], options: ReadOptions) -> None:
    """Rule 9. `classes` are known to be classes."""
    users = {text: model for model in reversed(models) for text in model.spellings}
    known = set(map(spelling_key, [*classes, *options.keep]))
    labels = sorted({*users, *classes}, key=natural_order)
    named = [text for text in labels if spelling_key(text) in known]
    try:
        absent = no_votes(labels, classes=named, graded=options.task == "ordinal")
    except Ambiguous as doubt:
        mark, kept = doubt.readings[0]["missing"], doubt.readings[1]["classes"]
        as_class = _as_classes(kept, mark) if not options.classes else []
        raise Ambiguous(
            f"{users[mark].place_of(mark)}: {doubt.cause}", [{"missing": [mark]}, *as_class]
        ) from None
    marks = {text for text, gone in zip(labels, absent, strict=True) if gone}
    for model in models if marks else ():
        model.keep_only(np.array([text not in marks for text in model.spellings], bool))


class Vocabulary:
    """The classes, in an order and a spelling that do not depend on the order of the files."""

    def __init__(self, sources: list[Source], options: ReadOptions, fitted: Sequence[str] = ()) -> None:
        self.options, self.stated = options, list(options.classes or fitted)
        self.by_value = options.task == "ordinal" and all(map(is_number, self.stated))
        self.key = _grade_key if self.by_value else loose_key if options.case == "ignore" else spelling_key
        # Where --classes gives words, k and LABEL_k stand for the k-th of them.
        stems = ("LABEL_",) if any(map(is_number, self.stated)) else ("LABEL_", "")
        self.aliases = {
            f"{stem}{at}": name for at, name in enumerate(options.classes or ()) for stem in stems
        }
        self.aliases = {alias: name for alias, name in self.aliases.items() if alias not in self.stated}
        models = [model for source in sources for model in source.models]
        scored = [model for model in models if isinstance(model, Scores)]
        for scores in scored:
            self._name_columns(scores)
        labelled = [model for model in models if isinstance(model, Labels)]
        own = [self.stated, *(scores.spellings for scores in scored)]
        no_twins = all(len(set(map(loose_key, names))) == len(names) for names in own)
        if options.case is None and no_twins and not (labelled or self.by_value):
            self.key = loose_key  # the case of a heading changes nothing
        blank_no_votes(labelled, [*self.stated, *(text for one in scored for text in one.spellings)], options)
        self.seen: dict[str, Model] = {}  # each spelling, and the first model that used it
        for model in models:
            self.seen |= {text: model for text in model.spellings if text not in self.seen}
        self._name_pairs([scores for scores in scored if scores.width == 1 and options.task != "multilabel"])
        check_size(sources[0].path, "classes", len(self.seen), "Leave out columns of ids with --ignore.")
        self._check_case()
        if not (self.stated or self.by_value):
            self._check_shared(sources)
            self._check_score_columns(
                [scores for scores in scored if not scores.is_ranked and options.task != "multilabel"]
            )
            self._check_single_labels()
        fixed = list(fitted or self.stated)
        self.names = self._grades(fixed) if self.by_value else self._spell(fixed)
        self.position = {self.key(name): at for at, name in enumerate(self.names)}
        # As the first file has them, which is how the columns of an unnamed multi-label truth lie.
        self.column_order = scored[0].spellings if scored else self.names
        self.is_closed = len(scored) == len(models) and not any(scores.is_ranked for scores in scored)

    def locate(self, spellings: list[str]) -> Ints:
        """Each spelling's position among the classes, or NO_VOTE."""
        return np.array([self.position.get(self._key(text), NO_VOTE) for text in spellings], np.intp)

    def _key(self, text: str) -> str:
        return self.key(self.aliases.get(spelling_key(text), text))

    def _name_columns(self, scores: Scores) -> None:
        """Unnamed columns count from 0. Stated classes name them, and also columns that are numbered."""
        if scores.width == 1 and self.options.task != "multilabel":
            return
        counts = [list(map(str, range(first, first + scores.width))) for first in (0, 1)]
        renamed = self.options.classes and scores.spellings in counts and not scores.is_ranked
        if not scores.spellings and self.stated and len(self.stated) != scores.width:
            raise InputError(
                f"{scores.path} has {scores.width} unnamed score columns, but the classes are "
                f"{listed(self.stated)}. Name one class for each column with --classes."
            )
        if renamed and len(self.stated) == scores.width and set(self.stated) != set(scores.spellings):
            scores.spellings = self.stated
        scores.spellings = scores.spellings or self.stated or counts[0]
        if len(set(map(self._key, scores.spellings))) < scores.width:
            raise InputError(f"{scores.path}: two score columns name one class. Rename or remove one.")

    def _name_pairs(self, binary: list[Scores]) -> None:
        """A lone score is for the class in its heading, or else for the positive one."""
        known = self.stated or sorted({self._key(text): text for text in self.seen}.values())
        headed = {one.headings[0]: one for one in binary if one.headings and not one.spellings}
        bare = {
            heading: one
            for heading, one in headed.items()
            if not kind_of(heading) and heading.casefold() not in str(one.name).casefold()
        }
        if len(bare) == 2 and not known and not self.options.layout:
            first, second = bare.values()
            files = [[one.name for one in binary if heading in one.headings] for heading in bare]
            raise Ambiguous(
                f"{first.path} and {second.path} head their scores {listed(bare)}. Those may be two classes, "
                "two names for one class, or two questions, of which one is to be fused.",
                [
                    {"classes": sorted(bare)},
                    {"layout": "binary"},
                    *({"ignore": own} for own in files if binary[len(own) + 1 :]),
                ],
            )
        for scores in binary:
            scores.spellings = scores.spellings if len(scores.spellings) == 2 else self._pair(scores, known)
        self.seen = {text: scores for scores in binary for text in scores.spellings} | self.seen

    def _pair(self, scores: Scores, known: list[str]) -> list[str]:
        own = list(map(self._key, scores.spellings or scores.headings))
        if len(known) == 2 and (self.stated or any([self._key(text)] == own for text in known)):
            return sorted(known, key=lambda text: [self._key(text)] == own)
        spelt = {loose_key(text): text for text in known}
        for pair in BINARY_PAIRS:
            if spelt.keys() <= set(pair):
                flipped = list(map(loose_key, scores.spellings)) == [pair[0]]
                return [spelt.get(key, key) for key in (pair[::-1] if flipped else pair)]
        if len(known) > 2:
            raise Ambiguous(
                f"{scores.path} has one score for each item, which suits two classes, but the files have "
                f"{listed(known)}. Give it a column for each class, unless it holds labels.",
                [{"layout": "labels"}, {"task": "ordinal"}] * all(map(is_number, known)),
            )
        raise Ambiguous(
            f"{scores.path} has one score for each item, and a high one may stand for either class. List the "
            "classes with --classes NEGATIVE,POSITIVE.",
            [{"classes": known}, {"classes": known[::-1]}] * (len(known) == 2),
        )

    def _check_case(self) -> None:
        first, stated = {loose_key(text): text for text in self.stated}, set(map(spelling_key, self.stated))
        for text, model in self.seen.items() if self.options.case is None and self.key != loose_key else ():
            twin = first.setdefault(loose_key(text), text)
            if spelling_key(twin) != spelling_key(text) and spelling_key(text) not in stated:
                raise case_twins(model.place_of(text), text, twin, "class")

    def _check_shared(self, sources: list[Source]) -> None:
        """Models that use several classes must be linked by shared ones, and none may have far more."""
        used = [
            (source, name, set(map(self._key, own))) for source in sources for name, own in _regulars(source)
        ]
        used = [entry for entry in used if len(entry[2]) > 1]
        if (largest := far_more_classes([own for _, _, own in used])) is not None:
            source, name, own = used[largest]
            is_labels = all(isinstance(model, Labels) for model in source.models) and not source.is_crowd
            if is_labels and name not in self.options.keep:
                raise Ambiguous(
                    f"{source.title_of(name)} has {len(own):,} different values, far more than all the other "
                    "models. It may be no model.",
                    [{"ignore": [name]}, {"keep": [name]}],
                )
        apart = [used[at] for at in unlinked([own for _, _, own in used])]
        if apart := [entry for entry in apart if entry[1] not in self.options.keep]:
            (source, name, own), first = apart[0], used[0][2]
            # A column with as many classes as the others is more likely a model that spells them otherwise.
            strays = [name for _, name, own in apart if len(own) != len(first)]
            raise Ambiguous(
                f"{source.title_of(name)}: its classes ({listed(sorted(own))}) are none of those of "
                f"{quoted(used[0][1])} ({listed(sorted(first))}). Spell them alike, or list the classes in "
                "order with --classes. If it is not a model, leave it out with --ignore.",
                numberings(*([t for t in self.seen if self._key(t) in side] for side in (own, first)))
                + [{"ignore": strays}] * (0 < len(strays) < len(used) - 1),
            )

    def _check_score_columns(self, scored: list[Scores]) -> None:
        """Two classes that no file scores together may be one class, spelt in two ways."""
        sets = {frozenset(map(self._key, scores.spellings)): scores.path for scores in scored}
        numbered = [str(at) for at in range(scored[0].width if scored else 0)]
        if list(sets) == [set(numbered)] and (
            beyond := [t for t in self.seen if self._key(t) not in numbered]
        ):
            raise Ambiguous(
                f"{self.seen[beyond[0]].place_of(beyond[0])}: {quoted(beyond[0])} is none of the columns of "
                f"{scored[0].path}, which count from 0. Name them, in order, with --classes.",
                [{"classes": [*numbered[1:], str(len(numbered))]}],
            )
        for first, second in combinations(list(sets)[:50], 2):
            ours, theirs = min(first - second, default=None), min(second - first, default=None)
            if ours and theirs and not any({ours, theirs} <= own for own in sets):
                raise InputError(
                    f"{sets[first]} scores {quoted(ours)} and {sets[second]} scores {quoted(theirs)}, but "
                    "no file has both. If they are one class, head them alike. If not, list the classes "
                    "with --classes."
                )

    def _check_single_labels(self) -> None:
        labels = {text: model for text, model in self.seen.items() if isinstance(model, Labels)}
        with_scores = Counter(match[1] for match in map(WITH_SCORE.fullmatch, labels) if match)
        for text, model in () if self.options.layout == "labels" else labels.items():
            parts = set(re.split(r"\s*[;|,+&]\s*|\s+", text))
            joins = parts <= labels.keys() or not labels.keys().isdisjoint(
                re.findall(r"[^;|]+(?=[;|])|(?<=[;|])[^;|]+", text)
            )
            if len(parts) > 1 and joins and text not in self.options.keep:
                raise Ambiguous(
                    f"{model.place_of(text)}: {quoted(text)} joins other labels. If an item may have "
                    "several, give each a column of 0 and 1, and pass --task multilabel. It may also be a "
                    "class of its own.",
                    [{"layout": "labels"}],
                )
            if with_scores.total() == len(labels) > 2 * len(with_scores):
                raise Ambiguous(
                    f"{model.place_of(text)}: {quoted(text)} looks like a label with its score. Give each a "
                    "column, unless it is a class of its own.",
                    [{"layout": "labels"}],
                )

    def _grades(self, fixed: list[str]) -> list[str]:
        for text, model in self.seen.items():
            if not is_number(text) or text.endswith("%") or "inf" in text.lower():
                raise InputError(
                    f"{model.place_of(text)}: the grade {quoted(text)} is not a number. List the "
                    "grades from lowest to highest with --classes, or name it with --missing."
                )
        return fixed + sorted(set(map(self.key, self.seen)) - set(map(self.key, fixed)), key=float)

    def _spell(self, fixed: list[str]) -> list[str]:
        """Of several spellings, the shortest, and then that in lower case."""
        if len(set(map(self.key, fixed))) < len(fixed):
            raise InputError(f"The classes {listed(fixed)} name one class twice. Name each once.")
        chosen = {
            self._key(text): text
            for text in sorted(self.seen, key=lambda t: (len(t), t.swapcase()), reverse=True)
        }
        allowed = set(map(self.key, self.stated))
        for key, text in chosen.items() if self.options.classes else ():
            if key not in allowed:
                raise InputError(
                    f"{self.seen[text].place_of(text)}: {quoted(text)} is not in --classes. Add it, or name "
                    "it with --missing if it stands for no vote."
                )
        known = set(map(self.key, fixed))
        return fixed + sorted((text for key, text in chosen.items() if key not in known), key=natural_order)


def numberings(*sides: list[str]) -> list[Reading]:
    """Where one side counts from 0 and the other has words: their likely orders. Encoders sort them."""
    for numbers, words in (sides, sides[::-1]):
        counted = {spelling_key(text).removeprefix("LABEL_") for text in numbers}
        fitting = counted <= set(map(str, range(len(words)))) and 1 < len(words) <= MOST_LISTED
        if fitting and not any(map(is_number, words)):
            other = words if words[2:] else sorted(words, reverse=True)
            return [{"classes": sorted(words)}, {"classes": other}]
    return []


def natural_order(text: str) -> tuple[bool, int, str]:
    key = spelling_key(text)
    whole = re.fullmatch(r"-?(0|[1-9][0-9]{0,17})", key)
    return not whole, int(key) if whole else 0, key


def _as_classes(labels: list[str], mark: str) -> list[Reading]:
    distinct = list({spelling_key(text): text for text in labels}.values())
    return [{"classes": distinct} if 1 < len(distinct) <= MOST_LISTED else {"keep": [mark]}]


def _regulars(source: Source) -> Iterator[tuple[str, list[str]]]:
    """The name and labels of each model that voted often enough for its classes to show."""
    for model in source.models:
        if isinstance(model, Crowd):
            cast, size = model.codes != NO_VOTE, len(model.spellings)
            who = model.voters.codes[cast].astype(np.int64)
            voters, codes = np.divmod(np.unique(who * size + model.codes[cast]), size or 1)
            ends = np.searchsorted(voters, np.arange(len(model.names) + 1))
            n_votes = np.bincount(who, minlength=len(model.names))
            for at in np.flatnonzero(n_votes >= np.minimum(2 * np.diff(ends), source.n_items / 2)):
                yield model.names[at], [model.spellings[code] for code in codes[ends[at] : ends[at + 1]]]
        else:
            enough = min(2 * len(model.spellings), source.n_items / 2)
            if isinstance(model, Scores) or np.count_nonzero(model.codes != NO_VOTE) >= enough:
                yield str(model.name), model.spellings
