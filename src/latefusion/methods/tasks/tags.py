"""What `auto` does with one class of a multilabel task."""

import numpy as np

from latefusion.arrays import Bools, Floats, Ints
from latefusion.inputs.predictions import Predictions
from latefusion.methods.auto import Auto

LEAST_SAY = 0.2  # of an even share


class TagAuto(Auto):
    """`auto`, averaged with the mean and the vote of the models that it trusts.

    A rare class has few items to learn from, and models score it low, so `auto` alone misses too many.
    """

    trusted_: Bools

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        super()._fit(batch, truth)
        consensus, present = super()._fuse(batch)[:, 1], batch.present
        typical = consensus @ present / np.maximum(present.sum(axis=0), 1)
        is_upright = ((consensus[:, None] - typical) * batch.probabilities()[:, :, 1]).sum(axis=0) > 0
        self.trusted_ = is_upright & (self.weights_ > LEAST_SAY / batch.n_models)

    def _fuse(self, chunk: Predictions) -> Floats:
        fused = super()._fuse(chunk)
        voters = chunk.present & self.trusted_
        chances = chunk.probabilities() + (chunk.votes[..., None] == np.arange(2))
        counts = voters.sum(axis=1, keepdims=True)
        plain = np.einsum("nm,nmc->nc", voters, chances) / np.maximum(counts, 1)
        return np.where(counts > 0, (fused + plain) / 3, fused)
