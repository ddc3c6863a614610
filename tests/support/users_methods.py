"""Methods as a user would write them, and a way to name them in a config."""

import numpy as np

from latefusion import FusionMethod
from latefusion.pipeline.planning.method_settings import resolve_method


class OneModel:
    """Repeats one model, so that the best value of `model` can be planted."""

    def __init__(self, model=0):
        if model < 0:
            raise ValueError("model must not be negative")
        self.model = model

    def fit(self, scores, y=None):
        assert y is None
        return self

    def transform(self, scores):
        return scores[:, self.model]


class Memory:
    """Learns labels by heart, and repeats one model on other items: only those tell its options apart."""

    needs_truth = True

    def __init__(self, model=0):
        self.model = model

    def fit(self, scores, y):
        self.known = {row.tobytes(): label for row, label in zip(scores, y, strict=True)}
        return self

    def transform(self, scores):
        labels = [self.known.get(row.tobytes(), row[self.model].argmax()) for row in scores]
        return np.eye(scores.shape[2])[labels]


class Switched(Memory):
    """Says in its constructor whether it learns."""

    needs_truth = False

    def __init__(self, learns=False, norm=None):
        super().__init__()
        self.needs_truth, self.norm = learns, norm


class Renaming(FusionMethod):
    """Stores an option under another name, and has a `post` of its own."""

    def __init__(self, model=0, post="vote"):
        self.chosen, self.post = model, post

    def transform(self, scores):
        return scores[:, self.chosen]


class Graphs(Memory):
    needs_graphs = True

    def fit(self, scores, y, features, distances):
        assert np.array_equal(features[0], scores[:, 0])
        assert np.array_equal(distances[0], abs(y[:, None] - y))
        return super().fit(scores, y)


class WithoutY(OneModel):
    def fit(self, scores):
        return self


class Asserting(OneModel):
    def __init__(self, model=0):
        assert model >= 0


def settings_of(method, **options):
    """`method` is a name of the library, or one of the classes here."""
    name = method if isinstance(method, str) else f"{__name__}:{method.__name__}"
    return resolve_method("row", {"row": {"method": name, "options": options}}, {}).settings
