import numpy as np
import pandas as pd
import pytest

from latefusion import InputError, from_long, fuse, load
from latefusion.api import make_estimator


def judged(bias=(0, 0, 0, 0, 0), noise=1.0, n=1500, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(1, 6, n)
    return np.rint(truth[:, None] + bias + noise * rng.normal(size=(n, 5))).clip(1, 5).astype(int), truth


def error(answer, truth):
    return np.abs(answer - truth).mean()


@pytest.mark.parametrize(
    "judges",
    [{"noise": 1.25}, {"bias": (-0.8, -0.3, 0, 0.4, 0.9)}, {"noise": np.array([0.5, 0.7, 1, 1.5, 2])}],
)
def test_auto_beats_the_rounded_mean_and_the_median(judges):
    grades, truth = judged(**judges, n=4000)
    plain = min(error(np.rint(grades.mean(axis=1)), truth), error(np.median(grades, axis=1), truth))
    assert error(fuse(grades, task="ordinal"), truth) < plain


@pytest.mark.parametrize("spoil", [lambda own: 6 - own, lambda own: own * 0 + 5, np.sort])
def test_two_useless_judges_cost_little(spoil):
    grades, truth = judged(noise=0.7)
    alone = error(fuse(grades[:, 2:], task="ordinal"), truth)
    grades[:, 0], grades[:, 1] = spoil(grades[:, 0]), 3
    assert error(fuse(grades, task="ordinal"), truth) < alone + 0.03


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("lean", ["guesses", "marks"])
def test_a_crowd_that_leans_to_one_end_does_no_worse_than_as_plain_classes(lean, seed):
    rng = np.random.default_rng(seed)
    truth, shape = rng.integers(5, size=1000), (1000, 30)
    leaning = {
        "guesses": np.where(rng.random(shape) < 0.3, truth[:, None], rng.binomial(4, 0.8, shape)),
        "marks": np.rint(truth[:, None] + rng.normal(1, 1, shape)).clip(0, 4),
    }[lean]
    experts = np.rint(truth[:, None] + rng.normal(0, 0.3, (1000, 3))).clip(0, 4)
    grades = np.where(rng.random((1000, 33)) < [0.4] * 3 + [0.25] * 30, np.c_[experts, leaning], np.nan)
    assert error(fuse(grades, task="ordinal"), truth) < 1.1 * error(fuse(grades), truth)


def test_vote_is_the_median_and_mean_is_the_rounded_mean():
    grades, _ = judged(n=200)
    np.testing.assert_array_equal(fuse(grades, "vote", task="ordinal"), np.median(grades, axis=1))
    np.testing.assert_array_equal(fuse(grades, "mean", task="ordinal"), np.rint(grades.mean(axis=1)))


def test_true_grades_undo_a_leniency_that_all_judges_share():
    grades, truth = judged(bias=1, noise=0.6)
    y = np.where(np.arange(len(truth)) < 50, truth, np.nan)
    corrected = error(fuse(grades, "stacking", task="ordinal", y=y)[50:], truth[50:])
    assert corrected < 0.6 * error(fuse(grades, task="ordinal"), truth)


def test_the_answer_follows_the_scale_and_not_its_spelling_or_the_order():
    grades, _ = judged(n=300)
    expected = fuse(grades, task="ordinal")
    words = np.array(["", "poor", "fair", "good", "great", "best"])
    np.testing.assert_array_equal(fuse(grades / 2, task="ordinal"), expected / 2)
    np.testing.assert_array_equal(fuse((grades + 7).astype(str), task="ordinal"), (expected + 7).astype(str))
    np.testing.assert_array_equal(fuse(words[grades], task="ordinal", classes=words[1:]), words[expected])
    np.testing.assert_array_equal(fuse(grades[::-1, ::-1], task="ordinal")[::-1], expected)
    long = (
        pd.DataFrame(grades)
        .rename_axis("task")
        .reset_index()
        .melt("task", var_name="worker", value_name="label")
    )
    np.testing.assert_array_equal(fuse(from_long(long), task="ordinal"), expected)
    for unordered in (words[grades], from_long(long.assign(label=words[long.label]))):
        with pytest.raises(InputError, match="order is unknown"):
            fuse(unordered, task="ordinal")


def test_scores_for_each_grade_give_their_median():
    scores = np.array([[[0.4, 0.0, 0.3, 0.3]] * 2])
    assert fuse(scores, "mean", task="ordinal", classes=[1, 2, 3, 5]).tolist() == [3]


@pytest.mark.parametrize("method", ["auto", "stacking", "vote"])
def test_a_saved_model_grades_one_item_as_before(method, tmp_path):
    grades, truth = judged(n=100)
    model = make_estimator(method, "ordinal").fit(grades, truth)
    model.save(tmp_path / "model.npz")
    loaded = load(tmp_path / "model.npz")
    np.testing.assert_allclose(loaded.predict_proba(grades[7:8]), model.predict_proba(grades)[7:8])
    with pytest.raises(InputError, match="never saw the grades 9"):
        loaded.predict([[1, 2, 3, 4, 9]])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("grades", [[[3, 3]], [[1], [2], [4]], [[1, 1], [5, 5], [2, None]]])
def test_judges_who_agree_are_followed(grades):
    assert fuse(grades, task="ordinal").tolist() == [row[0] for row in grades]


GRADES = judged(n=100)[0]
GAPS = np.arange(500).reshape(100, 5) % 13 == 0


@pytest.mark.parametrize("code", [99, -1])
def test_a_code_that_is_not_on_the_scale_is_refused_until_it_is_named(code):
    grades = np.where(GAPS, code, GRADES)
    with pytest.raises(InputError, match="missing="):
        fuse(grades, task="ordinal")
    expected = fuse(np.where(GAPS, np.nan, GRADES), task="ordinal")
    np.testing.assert_array_equal(fuse(grades, task="ordinal", missing=code), expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("grades", [GRADES, GRADES - 3, 2.0**GRADES, judged((-2, -1, 0, 1, 2), n=100)[0]])
def test_lenient_judges_and_uneven_scales_are_not(grades):
    fuse(grades, task="ordinal")


def test_a_long_table_is_not_taken_for_grades():
    long = pd.DataFrame(GRADES).rename_axis("task").reset_index()
    with pytest.raises(InputError, match="from_long"):
        fuse(long.melt("task", var_name="worker", value_name="label").astype(int), task="ordinal")


def test_copies_of_a_poor_judge_count_once():
    grades, truth = judged(bias=(0, 0, 0, 0, 0.8), noise=np.array([0.4, 0.5, 0.7, 0.7, 0.9]))
    copied = grades[:, [0, 1, 2, 3, 4, 4, 4, 4]]
    assert error(fuse(copied, task="ordinal"), truth) < error(fuse(grades, task="ordinal"), truth) + 0.01


def test_auto_s_options_reach_its_fit_on_bare_grades():
    grades = np.random.default_rng(0).binomial(4, np.linspace(0.1, 0.9, 200)[:, None], (200, 5))
    (part,) = make_estimator("auto", "ordinal", max_iter=1).fit(grades).parts_
    with pytest.warns(UserWarning, match="did not converge"):
        expected = make_estimator("auto", max_iter=1).fit(grades)
    assert part.pool_["weights"] == pytest.approx(expected.pool_["weights"])
