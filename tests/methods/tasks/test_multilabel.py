import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from latefusion import InputError, fuse, load
from latefusion.api import make_estimator


def tagged(n=300, noise=(1, 1, 1.5, 4)):
    rng = np.random.default_rng(0)
    truth = (rng.random((n, 3)) < [0.5, 0.3, 0.15]).astype(int)
    return 4 * truth[:, None] - 2 + rng.normal(size=(n, 4, 3)) * np.array(noise)[:, None], truth


def test_mean_and_vote_decide_each_class_on_its_own():
    logits, _ = tagged()
    chances = expit(logits).round(1)  # some are exactly a half
    model = make_estimator("mean", "multilabel").fit(chances)
    np.testing.assert_allclose(model.predict_proba(chances), chances.mean(axis=1))
    np.testing.assert_array_equal(fuse(logits, "mean", task="multilabel"), expit(logits).mean(axis=1) > 0.5)
    np.testing.assert_array_equal(fuse(logits > 0, "vote", task="multilabel"), (logits > 0).sum(axis=1) > 2)


@pytest.mark.parametrize("method", ["auto", "stacking", "rlf"])
def test_planted_tags_are_found_better_than_by_the_average_model(method):
    logits, truth = tagged()
    y = np.where(np.arange(len(truth))[:, None] < 60, truth, np.nan)
    answer = fuse(expit(logits), method, task="multilabel", y=y)
    assert set(answer.sum(axis=1)) >= {0, 1, 2}
    assert (answer == truth)[60:].mean() > ((logits > 0) == truth[:, None]).mean() + 0.04


@pytest.mark.filterwarnings("ignore::latefusion.FusionWarning")
@pytest.mark.parametrize("spoil", [lambda own: 1 - own, lambda own: own * 0 + 0.9])
def test_a_spoiled_model_costs_auto_little_and_is_saved_as_such(spoil, tmp_path):
    logits, truth = tagged(noise=(1.5, 1.5, 1.5, 1.5))
    chances = expit(logits)
    without = (fuse(chances[:, 1:], task="multilabel") == truth).mean()
    chances[:, 0] = spoil(chances[:, 0])
    make_estimator("auto", "multilabel").fit(chances).save(tmp_path / "model.npz")
    assert (load(tmp_path / "model.npz").predict(chances) == truth).mean() > without - 0.01


def test_a_class_that_no_model_gives_is_never_predicted():
    tags = tagged()[0] > 0
    tags[:, :, 1] = False
    assert not fuse(tags, task="multilabel")[:, 1].any()


def test_a_saved_model_matches_models_and_classes_by_name(tmp_path):
    logits, truth = tagged()
    frames = {f"m{at}": pd.DataFrame(logits[:, at], columns=[*"xyz"]) for at in range(4)}
    model = make_estimator("stacking", "multilabel").fit(
        frames, pd.DataFrame(truth[:, ::-1], columns=[*"zyx"])
    )
    assert (model.predict(frames) == truth).mean() > 0.95
    model.save(tmp_path / "model.npz")
    shuffled = {name: frames[name][[*"zxy"]][:1] for name in reversed(frames)}
    np.testing.assert_allclose(
        load(tmp_path / "model.npz").predict_proba(shuffled), model.predict_proba(frames)[:1]
    )


def test_bad_input_names_its_cure():
    logits, truth = tagged()
    with pytest.raises(InputError, match=r"np\.stack"):
        fuse(truth, task="multilabel")
    with pytest.raises(InputError, match="0, 1 or NaN"):
        fuse(logits, "stacking", task="multilabel", y=truth[:, 0])
    with pytest.raises(InputError, match="Class 1 has no true labels"):
        fuse(logits, "stacking", task="multilabel", y=truth * [1, np.nan, 1])
    with pytest.raises(InputError, match="Did you mean 'multilabel'"):
        fuse(logits, task="multi-label")


CHANCES = expit(tagged(noise=(1, 1, 1, 1))[0])


@pytest.mark.parametrize(
    ("scores", "options"),
    [
        (np.log(CHANCES), {"score_type": "log-probability"}),
        (100 * CHANCES, {"score_type": "percent"}),
        (np.concatenate([CHANCES, CHANCES[:, :1] * 0 - 1], axis=1), {"missing": -1}),
    ],
)
def test_doubtful_numbers_are_refused_until_an_option_settles_them(scores, options):
    with pytest.raises(InputError, match="Say which is meant"):
        fuse(scores, "mean", task="multilabel")
    expected = CHANCES.mean(axis=1) > 0.5
    np.testing.assert_array_equal(fuse(scores, "mean", task="multilabel", **options), expected)


def test_an_item_without_a_vote_gets_no_tags_made_up():
    scores = [[[0.9, 0.2]], [[np.nan, np.nan]]]
    assert fuse(scores, "mean", task="multilabel").tolist() == [[1, 0], [None, None]]
