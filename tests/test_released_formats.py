"""Files that a release wrote must open whole in every later one. Never rewrite those in stored/."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from latefusion import load
from latefusion.methods.table import METHODS
from latefusion.pipeline.store import read_arrays

STORED = Path(__file__).parent / "stored"
MODELS = sorted(STORED.glob("*/models/*.npz"))


def test_every_released_method_has_a_stored_model():
    unreleased = {"mean", "greedy", "bwa", "ebcc"}
    assert {path.stem.partition("-")[0] for path in MODELS} == set(METHODS) - unreleased


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_a_stored_model_gives_the_answers_that_it_gave(path):
    answers = read_arrays(path.parents[1] / "answers.npz", "answers")
    predictions = answers[path.stem.partition("-")[2]]
    model = load(path)
    assert_array_equal(model.predict(predictions), answers[f"{path.stem}-predict"])
    assert_allclose(model.predict_proba(predictions), answers[f"{path.stem}-proba"], atol=1e-5)


def test_stored_features_and_scores_open_whole():
    features = read_arrays(STORED / "v1/features.npz", "features")
    assert features["kind"] == "cnn"
    assert_array_equal(features["values"], np.arange(12).reshape(4, 3))
    scores = read_arrays(STORED / "v1/scores.npz", "scores")
    assert_array_equal(scores["test"], -np.eye(2))
    assert_array_equal(scores["out_of_fold"], np.eye(2))
