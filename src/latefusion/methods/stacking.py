"""Stacking: learn the fusion from some true labels."""

import numpy as np
from scipy.optimize import minimize

from latefusion.arrays import Floats, Ints, softmax
from latefusion.methods.base import FusionMethod
from latefusion.predictions import Predictions


class Stacking(FusionMethod):
    """Logistic regression on the models' probabilities, one weight a model, shrunk towards equal weights."""

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        start = np.full(batch.n_models, 4 / batch.n_models)

        def loss(weights: Floats) -> tuple[float, Floats]:
            value, gradient = ((weights - start) ** 2).sum() / 2, weights - start
            for rows, chunk in batch.chunks():
                features = chunk.probabilities()
                fitted = softmax(weights @ features)
                right = np.arange(len(chunk)), truth[rows]
                value -= np.log(fitted[right]).sum()
                fitted[right] -= 1
                gradient += np.einsum("imc,ic->m", features, fitted)
            return value, gradient

        result = minimize(loss, start, jac=True, method="L-BFGS-B")
        self.coef_, self.n_iter_ = result.x, int(result.nit)

    def _fuse(self, chunk: Predictions) -> Floats:
        return softmax(self.coef_ @ chunk.probabilities())
