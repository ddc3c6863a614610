"""One-against-all SVMs on precomputed kernels: on one kernel, or on a learned mixture (SimpleMKL)."""

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from latefusion.arrays import Bools, Floats, Ints
from latefusion.pipeline.job import log

MKL_GAP = 0.01  # SimpleMKL's own stopping rule: the duality gap, relative to the objective
MKL_STEPS = 200


def kernel(distances: Floats, train: Ints, rows: Ints) -> Floats:
    """exp(-distance / mean training distance), from the items `rows` to the training items."""
    width = distances[np.ix_(train, train)].mean(dtype=np.float64) or 1.0
    return np.exp(-distances[np.ix_(rows, train)] / width)


def svm_scores(kernels: Floats, labels: Bools, cost: float) -> Floats:
    """Decision values (n_other, C) for one kernel, or for the best mixture of several for each class.

    `kernels` is (m, n_train + n_other, n_train), with the training items' rows first.
    """
    n_train = len(labels)
    scores = np.empty((kernels.shape[1] - n_train, labels.shape[1]))
    for column, relevant in enumerate(labels.T):
        weights, coefficients, bias = simple_mkl(kernels[:, :n_train], relevant, cost)
        scores[:, column] = weights @ (kernels[:, n_train:] @ coefficients) + bias
    return scores


def simple_mkl(kernels: Floats, relevant: Bools, cost: float) -> tuple[Floats, Floats, float]:
    """Kernel weights on the simplex (m,), and their SVM's signed coefficients (n,) and bias.

    The objective is that of Rakotomamonjy et al. (2008). In place of its reduced gradient, each SVM is
    followed by the weights' exact minimiser, which is each kernel's share of the weight vector's norm.
    """
    weights = np.full(len(kernels), 1 / len(kernels))
    for step in range(1, MKL_STEPS + 1):
        mixture = kernels[0] if len(kernels) == 1 else np.einsum("m,mjk->jk", weights, kernels)
        with config_context(assume_finite=True):
            svm = SVC(kernel="precomputed", C=cost).fit(mixture, relevant)
        coefficients = np.zeros(len(relevant))
        coefficients[svm.support_] = svm.dual_coef_[0]
        squares = np.maximum(kernels @ coefficients @ coefficients, 0)
        objective = np.abs(coefficients).sum() - weights @ squares / 2
        if (squares.max() - weights @ squares) / 2 <= MKL_GAP * objective:
            break
        if step == MKL_STEPS:
            log.warning("SimpleMKL stopped after %d SVMs, short of its duality gap.", step)
        else:
            weights = weights * np.sqrt(squares)
            weights /= weights.sum()
    return weights, coefficients, float(svm.intercept_[0])
