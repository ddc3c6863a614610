import numpy as np
import pytest
from numpy.testing import assert_allclose
from simulate import noisy_labels
from sklearn.exceptions import ConvergenceWarning

from latefusion import BWA, MajorityVote


def literal_bwa(votes, n_classes, rounds, a=15):
    """The paper's updates on a dense (item, model, class) array, with our least prior. -1 is no vote."""
    y, voted = (votes[..., None] == np.arange(n_classes)).astype(float), (votes >= 0)[..., None]
    z = y.sum(axis=1) / voted.sum(axis=1)
    a = np.maximum(a, voted.sum(axis=0) / 10)
    b = 4 * a * (voted * (z[:, None] - y) ** 2).sum() / (voted.sum() * n_classes) * (1 - 1 / n_classes)
    for _ in range(rounds):
        v = (a + voted.sum(axis=0)) / (b + (voted * (z[:, None] - y) ** 2).sum(axis=0))
        z = (z.mean(axis=0) + (v * y).sum(axis=1)) / (1 + (v * voted).sum(axis=1))
    return z / z.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(("n_classes", "tolerance"), [(2, 1e-9), (5, 1e-9), (20, 0.03)])
def test_each_round_is_the_literal_one(n_classes, tolerance):
    votes, _ = noisy_labels(400, (0.6, 0.65, 0.7, 0.8, 0.9), n_classes)
    votes[:, 1:][np.random.default_rng(0).random((400, 4)) < 0.3] = -1
    with pytest.warns(ConvergenceWarning, match="4 rounds"):
        model = BWA(tol=1e-12, max_iter=4, missing=-1).fit(votes)
    assert_allclose(model.predict_proba(votes), literal_bwa(votes, n_classes, 4), atol=tolerance)


@pytest.mark.parametrize("accuracies", [(0.64, 0.73, 0.8, 0.87), (0.6, 0.6, 0.7)])
def test_on_many_items_one_model_does_not_take_over(accuracies):
    votes, truth = noisy_labels(10_000, accuracies, 10)
    assert BWA().fit(votes).score(votes, truth) > MajorityVote().fit(votes).score(votes, truth) - 0.005
