"""The default method."""

import numpy as np

from latefusion.arrays import Floats, Ints, softmax, unit_rows
from latefusion.methods.base import FusionMethod
from latefusion.predictions import Predictions


class Auto(FusionMethod):
    """Standardised scores, each model weighted by the log-odds of its agreeing with their mean."""

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        hits = np.zeros(batch.n_models)
        for _, chunk in batch.chunks():
            hits += (chunk.votes == _standardised(chunk).sum(axis=1).argmax(axis=1)[:, None]).sum(axis=0)
        self.accuracies_ = (hits + 1) / (batch.present.sum(axis=0) + 2)
        odds = self.accuracies_ / (1 - self.accuracies_) * max(batch.n_classes - 1, 1)
        say = np.maximum(np.log(odds), 1e-6)
        self.weights_ = say / say.sum()

    def _fuse(self, chunk: Predictions) -> Floats:
        return softmax(2 * np.sqrt(chunk.n_classes) * (self.weights_ @ _standardised(chunk)))


def _standardised(chunk: Predictions) -> Floats:
    scores = chunk.scores()
    return unit_rows(scores - scores.mean(axis=2, keepdims=True))
