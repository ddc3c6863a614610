"""Majority vote."""

import numpy as np

from latefusion.arrays import Floats
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common.base import FusionMethod


class MajorityVote(FusionMethod):
    """Each model votes for its best class. The fused scores are the numbers of votes.

    >>> MajorityVote().fit_predict([["cat", "cat", "dog"], ["dog", None, "dog"]]).tolist()
    ['cat', 'dog']
    """

    def _fuse(self, chunk: Predictions) -> Floats:
        return chunk.tally().astype(np.float64)
