import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from simulate import noisy_scores

from latefusion import Greedy, InputError, Mean

VOTES = pd.DataFrame({"a": ["x", "y"], "b": ["y", "y"], "c": ["y", "x"]})


def test_it_is_numpy_s_average_of_the_models_that_vote():
    logits, _ = noisy_scores(20, (1, 2, 3))
    chances = softmax(logits, axis=2)
    given = np.concatenate([logits[:, :1], chances[:, 1:]], axis=1)
    given[:5, 2] = np.nan
    found = Mean(weights=[1, 2, 5]).fit_transform(given)
    assert_allclose(found[5:], np.average(chances[5:], axis=1, weights=[1, 2, 5]))
    assert_allclose(found[:5], np.average(chances[:5, :2], axis=1, weights=[1, 2]))


@pytest.mark.parametrize("form", [dict, pd.Series])
def test_named_weights_find_their_models(form):
    assert Mean(weights=form({"c": 1, "b": 1, "a": 3})).fit_predict(VOTES).tolist() == ["x", "y"]


def test_a_model_with_no_weight_decides_only_where_no_other_votes():
    labels = Mean(weights=[1, 0, 0, 0]).fit_predict([["x", "y", "y", "y"], [None, "x", "z", "z"]])
    assert labels.tolist() == ["x", "z"]


@pytest.mark.parametrize("weights", [[1, 2], [1, -1, 1], [0, 0, 0], {"a": 1, "b": 1, "d": 1}, [[1, 1, 1]]])
def test_weights_that_do_not_fit_the_models_are_refused(weights):
    with pytest.raises(InputError, match="weights"):
        Mean(weights=weights).fit(VOTES)


def test_on_labels_it_is_each_class_s_share_of_the_weight():
    assert_allclose(Mean(weights=[2, 1, 1]).fit_transform(VOTES), [[0.5, 0.5], [0.25, 0.75]])


@pytest.mark.parametrize("method", [Mean, Greedy])
def test_per_cents_count_as_the_probabilities_that_they_are(method):
    logits, truth = noisy_scores(60, (1, 2, 3))
    chances = softmax(logits, axis=2)
    chances[:5, 0] = np.nan
    mixed = chances * np.array([100, 1, 100])[:, None]
    model = method().fit(mixed, truth)
    assert_allclose(model.transform(mixed), method().fit_transform(chances, truth))
    assert_allclose(model.transform(mixed[7:8]), model.transform(mixed)[7:8])
