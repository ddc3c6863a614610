"""The names that people give a column of true labels, which must never be fused as a model."""

import re

_TRUTH = re.compile(
    r"((y|label|class|test|val|valid|train)_?)?"
    r"(truths?|true|ground_?truth|gt|gold|golden|actuals?|correct|expected|reference|solution)"
    r"(_?(labels?|class|category|answer|value|y|standard|test|val|valid|train))?(_(id|name))?"
    r"|(y|labels|targets)_(test|val|valid|train)|(test|val|valid|train)_(y|labels|targets)|targets|real_label"
    r"|(true|truth|ground_?truth|gt|actual)_[^\W_]+|[^\W_]+_truth|(labels|classes)_(true|gt)"
)


def plain(name: str) -> str:
    """A name without its case and punctuation: `ImageId` and `Image ID` are both `image_id`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def names_truth(name: str) -> bool:
    return _TRUTH.fullmatch(plain(name)) is not None
