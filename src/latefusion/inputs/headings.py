"""What a column's heading says that it holds. Files and frames share this vocabulary."""

import re
from functools import lru_cache

_SPLIT = r"test|val|valid|train"
_KEY = r"(_?(id|ids|name|no|number|index|idx))?"
_SCORE = r"probabilit(?:y|ies)|probas?|probs?|scores?|logits?|log_?probs?|margin|confidence|conf"

# The first pattern that fits a whole heading, in its `plain` form, decides.
_KINDS = {
    "index": r"index|unnamed_\d+|level_0|index_level_\d+",
    "truth": (
        rf"((y|label|class|{_SPLIT})_?)?"
        r"(truths?|true|ground_?truth|gt|gold|golden|actuals?|correct|expected|reference|solution|oracle)"
        rf"(_?(labels?|class|category|answer|value|y|standard|{_SPLIT}))?(_(id|name))?"
        rf"|(y|labels|targets)_({_SPLIT})|({_SPLIT})_(y|labels|targets)|targets|real_label"
        r"|(true|truth|ground_?truth|gt|actual)_[^\W_]+|[^\W_]+_truth|(labels|classes)_(true|gt)"
    ),
    "model": (
        rf"(model|worker|annotator|rater|classifier|labell?er|voter|judge|system|performer|coder|user){_KEY}"
        r"|method|reviewer|completed_by|.+_(worker|annotator|rater|judge)_ids?"
    ),
    "prediction": (
        r"(y_?|oof_)?(pred|preds|predict|predicted|predictions?|hat)(_(label|class|category|y))?(_(id|name))?"
        r"|(label|class)_(pred|predicted)|vote|output|response|guess|annotation|rating|verdict|oof"
    ),
    # Either a model's answer or the right one: the other columns decide.
    "label": r"(labels?|class|classes|category|answer|target|y)(_(id|name))?",
    "summary": r"(grand_|row_)?(total|sum|mean|average|avg|median)|majority(_vote|_label)?|consensus|fused",
    "note": (
        r"notes?|comments?|remarks?|reason(ing)?|rationale|explanation|fold|kfold|split|epoch|seed|run|trial"
        r"|batch|config|status|is_correct|loss|entropy|std|agreement|date|time|timestamp|seconds|latency"
        r"|source|dataset|(n|num)_\D+|error|threshold|sample_weight"
        r"|.+_(correct|reason|reasoning|rationale|explanation|tokens|latency)"
        r"|duration|elapsed|tokens|cost|.+_(at|time|seconds|ms|status)|runner_up(_confidence)?"
    ),
    "group": rf"(group|patient|subject|speaker)s?({_KEY}|_?(nr|num|code|key|uu?id))",
    "item": (
        r"ids?|uid|uuid|guid|key|idx|name|row|fname|path|.+_(ids?|code|key|path|file|filename)|id_\D+"
        rf"|(item|task|sample|example|instance|question|object|unit|doc|document|clip|photo|picture){_KEY}"
        r"|(file|image|img|video)_?(id|name|path|url|file)?|rowid|row_?index"
    ),
    # The item itself, or a model that reads it.
    "content": r"text|description|title|sentence|sequence|prompt|url|caption|input|audio",
    "confidence": r"(.+_)?(confidence|conf|certainty)",
    "score": rf"(.+_)?({_SCORE}|per_?cent|pct|decision(_function|_value)?)(_.+)?|p",
}
_PATTERNS = {kind: re.compile(pattern) for kind, pattern in _KINDS.items()}
UNFUSED = ("index", "truth", "summary", "note", "group")
SPLIT_HEADINGS = ("split", "splits", "partition", "is_train", "is_test")  # these can mean nothing else
PART_HEADINGS = (*SPLIT_HEADINGS, "part", "parts", "set", "subset")
_CLASS_IN_HEADING = (
    re.compile(rf"(?:\.?(?:pred|y)_)?(?:{_SCORE}|p)\s*[(\[](.+)[)\]]", re.IGNORECASE),
    re.compile(rf"(?:\.?(?:pred|y|class)_)?(?:{_SCORE}|p|\.pred)(?:[_ .:]|(?=\d))(\S.*)", re.IGNORECASE),
    re.compile(rf"(.+)[_ .](?:{_SCORE})", re.IGNORECASE),
)


def plain(heading: str) -> str:
    """A heading without its case and punctuation: `ImageId` and `Image ID` are both `image_id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=Id)", " ", heading).replace("%", " percent ")
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


@lru_cache(maxsize=1 << 17)
def kind_of(heading: str) -> str | None:
    """A key of `_KINDS`. A heading in parts, such as `GOLDEN:result`, goes by its last known part."""
    parts = re.split(r":|\.(?=[^\W\d])", heading[:200])
    for name in dict.fromkeys(map(plain, [heading[:200], *reversed(parts)])):
        if kind := next((kind for kind, pattern in _PATTERNS.items() if pattern.fullmatch(name)), None):
            return kind
    return None


def names_margin(heading: str) -> bool:
    return re.search(r"(^|_)(margins?|logits?|log_odds|decision)($|_)", plain(heading)) is not None


def class_in(heading: str, *, alone: bool = False) -> str | None:
    """The class that a column such as `prob_cat`, `P(cat)` or `cat_score` is for.

    A column that is `alone` is more likely named for its model, as `svm_score` is.
    """
    forms = _CLASS_IN_HEADING[:-1] if alone else _CLASS_IN_HEADING
    return next((match[1] for form in forms if (match := form.fullmatch(heading))), None)
