"""Average score fusion."""

import numpy as np

from latefusion.arrays import Floats
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common.base import FusionMethod
from latefusion.score_rows import shares, softmax, unit_rows


class ASF(FusionMethod):
    """Average score fusion: the mean of the models' score rows, each divided by its l2 norm.

    Dong et al., 2019, section V-C.

    Examples
    --------
    >>> ASF().fit_transform([[[3, 4], [0, 2]]]).tolist()
    [[0.3, 0.9]]
    """

    def _fuse(self, chunk: Predictions) -> Floats:
        voters = np.maximum(chunk.present.sum(axis=1, keepdims=True), 1)
        return unit_rows(chunk.scores()).sum(axis=1) / voters

    def _to_probabilities(self, fused: Floats) -> Floats:
        if self.layout_.is_probability.all():
            return shares(fused)
        # Entries of a unit row shrink as 1 / sqrt(C); undo that, or many classes look uniform.
        return softmax(fused * np.sqrt(fused.shape[1]))
