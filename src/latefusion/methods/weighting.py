"""One learned weight a model."""

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common.base import FusionMethod
from latefusion.score_rows import softmax
from latefusion.solvers.baselines.cross_entropy import fit_weights


class Weighting(FusionMethod):
    """The sum of the models' scores, with weights that minimise the cross-entropy of its softmax.

    Bare labels count as one-hot scores, and a missing vote as zeros. Fit on predictions for items that the
    models were not trained on.

    Dong et al., 2019, Table II.

    Attributes
    ----------
    weights_ : (m,) each model's weight, of any sign and sum.

    Examples
    --------
    >>> model = Weighting().fit([["a", "b"], ["b", "b"], ["a", "a"], ["b", "a"]], ["a", "b", "a", "b"])
    >>> model.predict([["b", "a"]]).tolist()
    ['b']
    """

    weights_: Floats
    n_iter_: int

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        assert truth is not None
        self.weights_, self.n_iter_ = fit_weights(batch, truth)

    def _fuse(self, chunk: Predictions) -> Floats:
        return np.matmul(self.weights_, chunk.scores())

    def _to_probabilities(self, fused: Floats) -> Floats:
        return softmax(fused)
