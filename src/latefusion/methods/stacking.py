"""Stacking: `auto`, corrected by whatever true labels there are."""

from typing import Any

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.errors import warn_unless_converged
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.methods.common.base import FusionMethod
from latefusion.score_rows import softmax
from latefusion.solvers.auto import corrections
from latefusion.solvers.auto.consensus import fit_consensus
from latefusion.solvers.auto.saved import from_state, to_state
from latefusion.solvers.auto.score_blend import ScoreBlend, standard_logs
from latefusion.solvers.auto.votes import VoteBlend
from latefusion.solvers.sampling import even_items

MOST_CELLS = 1 << 22  # of the labelled items' scores or votes; more are sampled
LEAST_CHANCE = 1e-6  # true labels can still overturn an answer that leaves a class this much
VOTE_HEIGHT = 3.0  # a vote as a feature: about the lead of a good model's best class in standard scores


class Stacking(FusionMethod):
    """`Auto`, corrected by a logistic regression on any number of true labels, from one upward.

    `fit(predictions, y)` takes None in `y` for an unlabelled item. `Auto` is fitted on all the items. The
    labelled ones then choose the most probable corrections to its logits: its sharpness, a weight for each
    model, a bias for each class, a map from each model's classes to the true ones, and a pull towards the
    classes of up to 256 labelled items with like predictions. Normal priors hold these near zero, and widen
    only where the errors call for it, so a few labels change little. A fine correction with over 50,000
    coefficients is left out. The fused scores are probabilities.

    Wolpert, "Stacked generalization", Neural Networks 5(2), 1992.

    Attributes
    ----------
    weights_ : (m,) each model's weight in `Auto`, before the corrections. None if an old file lacks it.
    corrections_ : the coefficients of each term that was used, by name.
    n_iter_ : the L-BFGS steps taken.

    Examples
    --------
    >>> votes = [["cat", "cat", "dog"], ["dog", "cat", "dog"], ["cat", "cat", "cat"]]
    >>> Stacking().fit_predict(votes, ["cat", "dog", None]).tolist()
    ['cat', 'dog', 'cat']
    """

    takes_sparse_votes = True
    _reads_unlabelled = True

    pool_: dict[str, Any]
    weights_: Floats | None
    landmarks_: dict[str, Any]
    corrections_: dict[str, Floats]
    n_iter_: int

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        assert truth is not None
        fit = fit_consensus(batch)
        self.pool_, self.weights_ = to_state(fit.blend), fit.weights

        batch, truth = batch[truth != NO_VOTE], truth[truth != NO_VOTE]
        width = batch.n_models * batch.n_classes if batch.has_scores else batch.item_width + batch.n_classes
        items = even_items(batch, max(MOST_CELLS // width, 16), truth)
        batch, truth = batch[items], truth[items]
        logits, features = self._evidence(batch)
        landmarks = even_items(batch, corrections.MOST_LANDMARKS, truth)
        shapes = corrections.term_shapes(batch.n_models, batch.n_classes, len(landmarks))
        self.landmarks_ = corrections.choose_landmarks(features[landmarks]) if "likeness" in shapes else {}

        designs = corrections.build_designs(shapes, logits, features, self.landmarks_)
        variances = {name: corrections.LEAST_VARIANCES[name] for name in shapes}
        found, self.n_iter_, converged = corrections.fit_corrections(logits, designs, variances, truth)
        self.corrections_ = {name: values.reshape(shapes[name]) for name, values in found.items()}
        warn_unless_converged(converged, "stacking", corrections.MAX_ITER, "Its corrections are rough.")

    def _fuse(self, chunk: Predictions) -> Floats:
        logits, features = self._evidence(chunk)
        designs = corrections.build_designs(self.corrections_, logits, features, self.landmarks_)
        return softmax(corrections.corrected(logits, designs, self.corrections_))

    def _evidence(self, chunk: Predictions) -> tuple[Floats, Any]:
        """`auto`'s logits (n, C), and the known models' standard scores or votes as features (n, m x C)."""
        blend = from_state(self.pool_)
        if isinstance(blend, ScoreBlend):
            logits = np.log(blend.probabilities(chunk) + LEAST_CHANCE)
            logs = standard_logs(blend.reading.probabilities(chunk), blend.spreads)[0]
            features = logs.swapaxes(0, 1).reshape(len(chunk), -1)
        elif isinstance(blend, VoteBlend):
            logits = np.log(blend.probabilities(chunk) + LEAST_CHANCE)
            features = VOTE_HEIGHT * chunk.indicator()[:, : self.layout_.n_models * chunk.n_classes]
        else:
            logits, features = blend.logits_and_features(chunk)
        return logits - logits.mean(axis=1, keepdims=True), features
