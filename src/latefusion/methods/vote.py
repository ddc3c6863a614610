"""Majority vote."""

import numpy as np

from latefusion.arrays import Floats
from latefusion.methods.base import FusionMethod
from latefusion.predictions import Predictions


class MajorityVote(FusionMethod):
    """Each model votes for its best class. The fused scores are the numbers of votes.

    >>> MajorityVote().fit_predict([["cat", "cat", "dog"], ["dog", None, "dog"]]).tolist()
    ['cat', 'dog']
    """

    def _fuse(self, chunk: Predictions) -> Floats:
        return chunk.tally().astype(np.float64)
