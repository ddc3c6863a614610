"""What a column's name, or a cell's text, says about it."""

import re

from latefusion.inputs.truth_names import names_truth, plain

# Trimmed from both ends of a cell: white space, and the invisible marks that exports leave.
PADDING = " \t\r\n\x00\xa0\u2009\u200b\u202f\u3000\ufeff"
NO_VALUE = ("na", "n/a", "#n/a", "<na>", "nan", "none", "null", "?", "-", "--")

_NUMBER = re.compile(r"[-+\u2212]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?\s?%?|[-+]?inf(inity)?", re.IGNORECASE)
_WHOLE = re.compile(r"[-+]?\d+([.,]0*)?")

_ID = re.compile(
    r"id|ids|uid|uuid|guid|key|idx|name|item|task|sample|example|instance|question|object|row"
    r"|image|img|file|path|(file|image|img|video)_?(name|path)|fname|(image|item|row|sample)id|.+_id|id_\D+"
)
_INDEX = re.compile(r"|index|unnamed_\d+|level_0|index_level_\d+")
_MODEL = re.compile(
    r"(model|worker|annotator|rater|classifier|labell?er|voter|judge|system|performer|coder|user|method)"
    r"(_?(id|name))?"
)
_PREDICTION = re.compile(
    r"(y_?)?(pred|preds|predict|predicted|predictions?|hat)(_(label|class|category|y))?(_(id|name))?"
    r"|(label|class)_(pred|predicted)|vote|output|response|guess|annotation|rating"
)
# Either a model's answer or the right one: the other columns decide.
_LABEL = re.compile(r"(labels?|class|category|answer|target|y)(_(id|name))?")
_NOTE = re.compile(
    r"notes?|comments?|remarks?|fold|split|date|time|timestamp|(created|updated)_at|is_correct"
)
# The item itself, or a model that reads it.
_CONTENT = re.compile(r"text|description|title|sentence|prompt|url|caption")
_SCORE = r"probabilit(?:y|ies)|probas?|probs?|scores?|logits?|logprobs?|margin|confidence|conf"
_SCORE_NAME = re.compile(rf"(.+_)?({_SCORE})(_.+)?|p|entropy")
_CLASS_IN_NAME = (
    re.compile(rf"(?:\.?(?:pred|y)_)?(?:{_SCORE}|p)\s*[(\[](.+)[)\]]", re.IGNORECASE),
    re.compile(rf"(?:\.?(?:pred|y)_)?(?:{_SCORE}|p|\.pred)(?:[_ .:]|(?=\d))(\S.*)", re.IGNORECASE),
    re.compile(rf"(.+)[_ .](?:{_SCORE})", re.IGNORECASE),
)


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def is_fraction(text: str) -> bool:
    """Whether the text is a number, but not a whole one."""
    if not is_number(text) or _WHOLE.fullmatch(text):
        return False
    return text.endswith("%") or not float(text.replace(",", ".").replace("\u2212", "-")).is_integer()


def names_id(name: str) -> bool:
    return _says(_ID, name) and not (names_model(name) or names_answer(name) or names_truth(name))


def names_index(name: str) -> bool:
    return _says(_INDEX, name)


def names_model(name: str) -> bool:
    return _says(_MODEL, name)


def names_prediction(name: str) -> bool:
    return _says(_PREDICTION, name)


def names_label(name: str) -> bool:
    return _says(_LABEL, name)


def names_answer(name: str) -> bool:
    return names_prediction(name) or names_label(name)


def names_note(name: str) -> bool:
    return _says(_NOTE, name)


def names_content(name: str) -> bool:
    return _says(_CONTENT, name)


def names_score(name: str) -> bool:
    return _says(_SCORE_NAME, name)


def class_in(name: str, *, alone: bool = False) -> str | None:
    """The class that a column such as `prob_cat`, `P(cat)` or `cat_score` is for.

    A column that is `alone` is more likely named for its model, as `svm_score` is.
    """
    forms = _CLASS_IN_NAME[:-1] if alone else _CLASS_IN_NAME
    return next((match[1] for form in forms if (match := form.fullmatch(name))), None)


def _says(pattern: re.Pattern[str], name: str) -> bool:
    return pattern.fullmatch(plain(name)) is not None
