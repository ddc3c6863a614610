"""Files that a release wrote must open whole in every later one. Never rewrite those in stored/."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from latefusion import from_long, load
from latefusion.pipeline.store import read_arrays

RELEASES = [Path(__file__).parent / "stored" / name for name in ("894fcf8", "493f9a4")]
ANSWERS = {release.name: dict(np.load(release / "answers.npz")) for release in RELEASES}
MODELS = [
    (release, name.removesuffix("-predict"))
    for release in RELEASES
    for name in ANSWERS[release.name]
    if name.endswith("-predict")
]


@pytest.mark.parametrize(("release", "name"), MODELS, ids=lambda value: getattr(value, "name", value))
def test_a_stored_model_gives_the_answers_that_it_gave_even_once_saved_again(release, name, tmp_path):
    answers, form = ANSWERS[release.name], name.partition("-")[2]
    predictions = answers[form]
    if form == "crowd":
        predictions = from_long(dict(zip(("task", "worker", "label"), predictions.T, strict=True)))
    stored = load(release / "models" / f"{name}.npz")
    stored.save(tmp_path / "again.npz")
    for model in (stored, load(tmp_path / "again.npz")):
        assert_array_equal(model.predict(predictions), answers[f"{name}-predict"])
        assert_allclose(model.predict_proba(predictions), answers[f"{name}-proba"], atol=1e-5)


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_stored_features_and_scores_open_whole(release):
    features = read_arrays(release / "features.npz", "features")
    assert features["kind"] == "cnn"
    assert_array_equal(features["values"], np.arange(12).reshape(4, 3))
    scores = read_arrays(release / "scores.npz", "scores")
    assert_array_equal(scores["test"], -np.eye(2))
    assert_array_equal(scores["out_of_fold"], np.eye(2))
