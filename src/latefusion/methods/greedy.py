"""Greedy ensemble selection."""

from dataclasses import dataclass, field

from latefusion.arrays import Floats, Ints
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.common.option_checks import check_count
from latefusion.methods.mean import weighted_mean
from latefusion.solvers.baselines.selection import select_models
from latefusion.solvers.sampling import even_items

MOST_CELLS = 1 << 22  # of labelled items x models x classes; more are sampled


@dataclass(kw_only=True, eq=False, repr=False)
class Greedy(FusionMethod):
    """A mean of probabilities, built up by adding the model that most raises its accuracy on the true labels.

    A model may be added many times. Where accuracy ties, the lower squared error decides. Fit on predictions
    for items that the models were not trained on.

    Caruana, Niculescu-Mizil, Crew and Ksikes, "Ensemble selection from libraries of models", ICML 2004.

    Parameters
    ----------
    n_rounds : how many times a model is added.

    Attributes
    ----------
    weights_ : (m,) each model's share of the picks.

    Examples
    --------
    >>> Greedy().fit([["a", "b"], ["b", "b"], ["a", "a"]], ["a", "b", "a"]).weights_.tolist()
    [1.0, 0.0]
    """

    n_rounds: int = 25

    weights_: Floats = field(init=False)

    def check_options(self) -> None:
        check_count("n_rounds", self.n_rounds)

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        assert truth is not None
        size = max(MOST_CELLS // (batch.n_models * batch.n_classes), 16)
        if len(batch) > size:
            items = even_items(batch, size, truth)
            batch, truth = batch[items], truth[items]
        item, model, _ = batch.cast_votes()
        chances = (batch.probabilities() if batch.has_scores else batch.scores())[item, model]
        self.weights_ = select_models(chances.T.copy(), item, model, truth, batch.n_models, self.n_rounds)

    def _fuse(self, chunk: Predictions) -> Floats:
        return weighted_mean(chunk, self.weights_)
