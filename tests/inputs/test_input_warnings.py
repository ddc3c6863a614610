"""Input that can be fused, but was probably not meant so, gets a warning."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from latefusion import HCMF, RLF, FusionWarning, InputError, fuse

RNG = np.random.default_rng(0)
VOTES = RNG.integers(3, size=(40, 3))
TABLE = pd.DataFrame(np.array(["cat", "dog", "fox"])[VOTES], columns=["a", "b", "c"])
POSITIVE = RNG.random((40, 3))


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        (list(VOTES.T), "3 items by 40 models"),
        (list(RNG.random((3, 40, 4))), "3 items by 40 models"),
        (TABLE.assign(y_true="cat"), "'y_true' looks like the truth"),
        (TABLE.reset_index(names="id"), "Model 'id'.* unlike the other models'"),
        (TABLE.assign(d=VOTES[:, 0], e=VOTES[:, 1]), "Model 'd'.* unlike the other models'"),
        ([[1, "1", 2], [2, 2, 1]], "1 and '1' are read as two classes"),
        ([["Cat", "cat", "dog"]], "'Cat' and 'cat' are read as two classes"),
        ([["cat", "", ""]], "missing=''"),
        (100 * POSITIVE, "always votes for the same class"),
        (np.log(POSITIVE), "always votes for the same class"),
    ],
)
def test_a_likely_mistake_is_pointed_out(predictions, message):
    with pytest.warns(FusionWarning, match=message):
        fuse(predictions, "vote")


def test_sound_input_gets_no_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for predictions in (list(VOTES), VOTES[:2].T, VOTES[:, :1], TABLE, POSITIVE, POSITIVE - 0.5):
            assert len(fuse(predictions, "vote")) == len(predictions)
        assert fuse([["Cat", "cat", "cat"]], "vote", classes=["Cat", "cat"]).tolist() == ["cat"]
        assert fuse([["cat", "", ""]], "vote", missing="").tolist() == ["cat"]
        assert RLF().fit_transform(100 * POSITIVE).shape == (40, 2)  # it reads only the order


def test_missing_names_one_value():
    with pytest.raises(InputError, match="missing names one value"):
        fuse(VOTES, missing=[0, 1])


def test_an_unfitted_model_has_no_classes():
    with pytest.raises(NotFittedError):
        _ = HCMF().classes_
