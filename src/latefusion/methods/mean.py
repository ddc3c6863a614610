"""The soft vote: the mean of the models' probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.errors import InputError
from latefusion.inputs import labels
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common.base import FusionMethod
from latefusion.score_rows import shares

# A model with no weight still decides where none of the others votes.
LEAST_WEIGHT = 1e-12


@dataclass(kw_only=True, eq=False, repr=False)
class Mean(FusionMethod):
    """The weighted mean of the probabilities of the models that vote on an item.

    Logits and margins go through a softmax first. A bare label is a
    probability of one, so on labels this is a weighted vote.

    Parameters
    ----------
    weights : one number for each model, none negative, or a mapping of the models' names to them.
        None weighs all alike.

    Attributes
    ----------
    weights_ : (m,) the weights in the models' order, summing to one.

    Examples
    --------
    >>> Mean(weights=[3, 1]).fit_transform([[[0.2, 0.8], [0.6, 0.4]]]).round(2).tolist()
    [[0.3, 0.7]]
    """

    weights: Any = None

    takes_sparse_votes = True

    weights_: Floats = field(init=False)

    def check_options(self) -> None:
        if self.weights is None:
            return
        values = np.asarray(list(dict(self.weights).values()) if self._has_names() else self.weights)
        are_numbers = values.dtype.kind in "fiu" and values.ndim == 1 and np.isfinite(values).all()
        if not are_numbers or (values < 0).any() or not values.any():
            raise InputError(
                f"weights must be a number for each model, none negative and not all 0, not {self.weights!r}."
            )

    def _has_names(self) -> bool:
        """A pandas Series has names too, unless it is merely numbered."""
        keys = self.weights.keys() if hasattr(self.weights, "keys") else [0]
        return isinstance(self.weights, Mapping) or all(isinstance(key, str) for key in keys)

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        weights, names = self.weights, batch.layout.model_names
        if weights is None:
            weights = np.ones(batch.n_models)
        elif self._has_names():
            by_name = {str(name): weight for name, weight in dict(weights).items()}
            if names is None or set(names) != set(by_name):
                models = "have no names" if names is None else f"are {labels.preview(np.array(names))}"
                raise InputError(
                    f"weights names {labels.preview(np.array(list(by_name)))}, but the models {models}. "
                    "Name every model, or pass a list in the models' order."
                )
            weights = [by_name[name] for name in names]
        if len(weights) != batch.n_models:
            raise InputError(f"weights has {len(weights)} numbers, but there are {batch.n_models} models.")
        self.weights_ = np.asarray(weights, np.float64) / np.sum(weights)

    def _fuse(self, chunk: Predictions) -> Floats:
        return weighted_mean(chunk, self.weights_)


def weighted_mean(chunk: Predictions, weights: Floats) -> Floats:
    """(n, C). A model that the fit never saw has the mean weight."""
    weights = np.maximum(weights, LEAST_WEIGHT)
    if chunk.has_scores:
        return shares(weights @ chunk.probabilities())
    item, model, voted = chunk.cast_votes()
    says = np.append(weights, weights.mean())[np.minimum(model, len(weights))]
    sums = np.bincount(item * chunk.n_classes + voted, says, len(chunk) * chunk.n_classes)
    return shares(sums.astype(np.float64).reshape(-1, chunk.n_classes))
