"""A mapping of models, and a model that is absent at prediction."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special
from simulate import noisy_scores

from latefusion import FusionWarning, InputError, Weighting, fuse

SCORES, TRUTH = noisy_scores(40, (3, 1.5, 1.5), n_classes=2)
FORMS = {"scores": SCORES, "binary": special.softmax(SCORES, axis=2)[..., 1], "labels": SCORES.argmax(axis=2)}


def by_name(array, names="abc"):
    return {name: array[:, "abc".index(name)] for name in names}


@pytest.mark.parametrize("array", FORMS.values(), ids=FORMS)
def test_a_mapping_equals_the_stacked_array_in_any_order(array):
    expected = Weighting().fit_transform(array, TRUTH)
    assert_allclose(Weighting().fit(by_name(array), TRUTH).transform(by_name(array, "cab")), expected)


@pytest.mark.parametrize("array", FORMS.values(), ids=FORMS)
def test_an_absent_model_counts_as_missing_votes_and_a_strange_one_is_refused(array):
    model, blanked = Weighting().fit(by_name(array), TRUTH), array.astype(float)
    blanked[:, 1] = np.nan
    with pytest.warns(FusionWarning, match="lack 'b'"):
        assert_allclose(model.transform(by_name(array, "ca")), model.transform(blanked))
    with pytest.raises(InputError, match="but not 'd'"):
        model.predict(by_name(array) | {"d": array[:, 0]})


def test_frames_in_a_mapping_are_matched_by_index_and_by_column():
    frames = {name: pd.DataFrame(scores, columns=["no", "yes"]) for name, scores in by_name(SCORES).items()}
    mixed = frames | {"b": frames["b"].iloc[::-1, ::-1], "c": pl.from_pandas(frames["c"][["yes", "no"]])}
    expected = np.array(["no", "yes"])[fuse(SCORES, "asf")]
    assert_array_equal(fuse(mixed, "asf"), expected)
    assert_array_equal(fuse(mixed, "asf", classes=["yes", "no"]), expected)
    with pytest.raises(InputError, match="'a' and 'b' differ in their index"):
        fuse(frames | {"b": frames["b"].set_axis(range(1, 41))})


def test_labels_in_a_mapping_keep_their_type():
    labels = fuse({"a": [1, 2], "b": [1, None], "c": pl.Series([None, 2])}, "vote")
    assert repr(labels.tolist()) == "[1, 2]"


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({}, "empty"),
        ({"a": {"item": 1}}, "must be an array"),
        ({"a": ["x"], "b": [0.2]}, "'b' gives scores"),
        ({"a": [1, 2], "b": [1]}, r"'b' has the shape \(1,\)"),
        ({"a": TRUTH, "b": SCORES[:, 0]}, "'b'"),
    ],
)
def test_models_that_do_not_match_are_refused(models, message):
    with pytest.raises(InputError, match=message):
        fuse(models)
