"""What a column's name says about it."""

import re
from collections.abc import Callable
from functools import lru_cache

from latefusion.inputs.truth_names import names_truth, plain


def _matcher(pattern: str) -> Callable[[str], bool]:
    return lru_cache(1024)(lambda name: re.fullmatch(pattern, plain(name)) is not None)


_names_key = _matcher(
    r"id|ids|uid|uuid|guid|key|idx|name|item|task|sample|example|instance|question|object|row"
    r"|image|img|file|path|(file|image|img|video)_?(name|path)|fname|(image|item|row|sample)id|.+_id|id_\D+"
)
names_index = _matcher(r"|index|unnamed_\d+|level_0|index_level_\d+")
names_model = _matcher(
    r"(model|worker|annotator|rater|classifier|labell?er|voter|judge|system|performer|coder|user|method)"
    r"(_?(id|name))?"
)
names_prediction = _matcher(
    r"(y_?)?(pred|preds|predict|predicted|predictions?|hat)(_(label|class|category|y))?(_(id|name))?"
    r"|(label|class)_(pred|predicted)|vote|output|response|guess|annotation|rating"
)
# Either a model's answer or the right one: the other columns decide.
names_label = _matcher(r"(labels?|class|category|answer|target|y)(_(id|name))?")
names_note = _matcher(
    r"notes?|comments?|remarks?|fold|split|date|time|timestamp|(created|updated)_at|is_correct"
)
# The item itself, or a model that reads it.
names_content = _matcher(r"text|description|title|sentence|prompt|url|caption")
_SCORE = r"probabilit(?:y|ies)|probas?|probs?|scores?|logits?|logprobs?|margin|confidence|conf"
names_score = _matcher(rf"(.+_)?({_SCORE})(_.+)?|p|entropy")
_CLASS_IN_NAME = (
    re.compile(rf"(?:\.?(?:pred|y)_)?(?:{_SCORE}|p)\s*[(\[](.+)[)\]]", re.IGNORECASE),
    re.compile(rf"(?:\.?(?:pred|y)_)?(?:{_SCORE}|p|\.pred)(?:[_ .:]|(?=\d))(\S.*)", re.IGNORECASE),
    re.compile(rf"(.+)[_ .](?:{_SCORE})", re.IGNORECASE),
)


def names_id(name: str) -> bool:
    return _names_key(name) and not (names_model(name) or names_answer(name) or names_truth(name))


def names_answer(name: str) -> bool:
    return names_prediction(name) or names_label(name)


def class_in(name: str, *, alone: bool = False) -> str | None:
    """The class that a column such as `prob_cat`, `P(cat)` or `cat_score` is for.

    A column that is `alone` is more likely named for its model, as `svm_score` is.
    """
    forms = _CLASS_IN_NAME[:-1] if alone else _CLASS_IN_NAME
    return next((match[1] for form in forms if (match := form.fullmatch(name))), None)
