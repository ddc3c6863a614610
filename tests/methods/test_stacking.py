import numpy as np
import pytest
from numpy.testing import assert_allclose
from simulate import noisy_labels, noisy_scores
from sklearn.linear_model import LogisticRegression

from latefusion import Auto, Stacking
from latefusion.methods import stacking
from latefusion.solvers.auto import corrections

pytestmark = pytest.mark.filterwarnings("error")


def first_labelled(truth, count):
    return [*truth[:count], *[None] * (len(truth) - count)]


def accuracy(labels, truth):
    return 100 * (labels == truth)[len(truth) // 2 :].mean()


@pytest.mark.parametrize("count", [1, 10, 50])
@pytest.mark.parametrize("form", ["labels", "scores"])
def test_few_labels_do_no_harm(form, count):
    gains = []
    for seed in range(4):
        scores, truth = noisy_scores(2000, (0, 0.5, 1, 1.5, 2, 2), 6, seed)
        given = scores if form == "scores" else scores.argmax(axis=2)
        stacked = Stacking().fit_predict(given, first_labelled(truth, count))
        gains.append(accuracy(stacked, truth) - accuracy(Auto().fit_predict(given), truth))
    assert np.mean(gains) > -1


def test_labels_find_the_one_good_model_among_accomplices():
    votes, truth = noisy_labels(2000, (0.95, 0.5), 4)
    followers, _ = noisy_labels(2000, (0.7,) * 4, 4, seed=1)
    drift = followers - noisy_labels(2000, (0.7,) * 4, 4, seed=1)[1][:, None]
    votes = np.c_[votes[:, :1], (votes[:, 1:] + drift) % 4]
    assert accuracy(Auto().fit_predict(votes), truth) < 60
    assert accuracy(Stacking().fit_predict(votes, first_labelled(truth, 200)), truth) > 92


def test_labels_undo_a_swap_of_the_best_model_s_score_columns():
    scores, truth = noisy_scores(2000, (1, 1, 3), 4)
    unswapped = accuracy(Auto().fit_predict(scores), truth)
    scores[:, 2] = scores[:, 2, [1, 0, 2, 3]]
    assert accuracy(Stacking().fit_predict(scores, first_labelled(truth, 1000)), truth) > unswapped - 4
    assert accuracy(Auto().fit_predict(scores), truth) < unswapped - 10


def test_a_class_that_only_the_true_labels_hold_gets_a_column():
    model = Stacking().fit([["a", "a"], ["b", "b"], ["a", "b"], ["a", "a"]], ["a", "b", "c", None])
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.predict_proba([["a", "b"]]).shape == (1, 3)


def test_the_optimum_is_scikit_learn_s_for_the_same_prior():
    scores, truth = noisy_scores(300, (0.5, 1, 1.5), 2)
    designs = {"model": scores.swapaxes(1, 2).reshape(600, 3)}
    found, _, converged = corrections.fit_corrections(np.zeros((300, 2)), designs, {"model": 3}, truth)
    reference = LogisticRegression(C=1, fit_intercept=False, tol=1e-8).fit(np.diff(scores)[..., 0], truth)
    assert converged
    assert_allclose(found["model"][:, 0], reference.coef_[0], atol=1e-3)


def test_many_classes_keep_the_model_small():
    scores, truth = noisy_scores(300, (3, 4, 4), 1000)
    model = Stacking().fit(scores, truth)
    assert sum(values.size for values in model.corrections_.values()) < 5000
    assert accuracy(model.predict(scores), truth) > 97


def test_a_sample_of_the_labelled_items_ignores_their_order(monkeypatch):
    monkeypatch.setattr(stacking, "MOST_CELLS", 2400)
    votes, truth = noisy_labels(1000, (0.6, 0.7, 0.8))
    backwards = Stacking().fit(votes[::-1], truth[::-1])
    assert_allclose(backwards.transform(votes), Stacking().fit_transform(votes, truth), atol=1e-9)


def test_labels_reveal_a_rule_that_no_weighted_sum_can_follow():
    votes = np.random.default_rng(0).integers(2, size=(2000, 3))
    votes[:, 2] = votes[:, 0]
    votes = np.c_[votes, np.random.default_rng(1).integers(2, size=2000)]
    truth = np.where(votes[:, 0] == votes[:, 1], votes[:, 0], votes[:, 3] ^ votes[:, 0])
    assert accuracy(Stacking().fit_predict(votes, first_labelled(truth, 200)), truth) > 99
