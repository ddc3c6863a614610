"""Majority vote."""

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.common.decision import best_entries


class MajorityVote(FusionMethod):
    """Each model votes for its best class. The fused scores are the numbers of votes.

    Examples
    --------
    >>> MajorityVote().fit_predict([["cat", "cat", "dog"], ["dog", None, "dog"]]).tolist()
    ['cat', 'dog']
    """

    takes_sparse_votes = True

    def _fuse(self, chunk: Predictions) -> Floats:
        counts = chunk.tally().astype(np.float64)
        if chunk.has_scores:  # equal scores share their vote among the classes
            undecided = chunk.undecided().sum(axis=1)
            counts[:, 0] -= undecided
            counts += undecided[:, None] / chunk.n_classes
        return counts

    def _choose(self, items: Predictions) -> tuple[Ints, Floats]:
        if items.has_scores or items.n_classes <= 4 * items.item_width:  # then a full tally is the quicker
            return super()._choose(items)
        best, backers = best_entries(items.sparse_tally(), self.class_votes_)
        voters = items.item_votes()
        return best, np.where(voters, backers / np.maximum(voters, 1), 1 / items.n_classes)
