"""Input is read rightly and quietly, or refused with options of which one reads it rightly."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special
from simulate import noisy_labels, noisy_scores
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.ensemble import VotingClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from latefusion import RLF, Auto, InputError, MajorityVote, Mean, from_long, fuse, load
from latefusion.api import make_estimator
from latefusion.inputs.parsing import parse
from latefusion.inputs.predictions import NO_VOTE
from latefusion.inputs.rules import Ambiguous

pytestmark = pytest.mark.filterwarnings("error::latefusion.FusionWarning", "error::RuntimeWarning")

VOTES, TRUTH = noisy_labels(120, (0.8,) * 4, n_classes=3)
NAMES = np.array(["cat", "dog", "fox"], object)
LOGITS = noisy_scores(120, (2,) * 4, n_classes=3)[0]
CHANCES = special.softmax(LOGITS, axis=2)
POSITIVE = CHANCES[..., 0]
ABSENT = np.arange(120)[:, None] % 5 == np.arange(4)
WRITTEN_AS = {
    "probability": lambda chances: chances,
    "percent": lambda chances: 100 * chances,
    "log-probability": np.log,
    "loss": lambda chances: -np.log(chances),
}


@pytest.mark.parametrize("chances", [CHANCES, POSITIVE], ids=["rows", "lone columns"])
@pytest.mark.parametrize("score_type", WRITTEN_AS)
def test_every_type_of_score_gives_the_mean_of_the_probabilities(score_type, chances):
    fused = Mean(score_type=score_type).fit_transform(WRITTEN_AS[score_type](chances))
    assert_allclose(fused if chances.ndim == 3 else fused[:, 1], chances.mean(axis=1))


@pytest.mark.parametrize("scores", [CHANCES, 100 * CHANCES, np.log(CHANCES), LOGITS, LOGITS + 50])
def test_rows_of_scores_need_no_option(scores):
    assert_allclose(Mean().fit_transform(scores), CHANCES.mean(axis=1))


def test_probabilities_may_miss_a_sum_of_one_by_their_rounding_and_no_more():
    chances = np.random.default_rng(0).dirichlet(np.ones(40), (200, 1))
    assert np.abs(chances.round(2).sum(axis=2) - 1).max() > 0.05
    assert parse(chances.round(2)).layout.is_probability.all()
    assert not parse(1.1 * chances).layout.is_probability.any()


def test_a_rounding_error_leaves_probabilities_as_they_are_and_tiny_margins_are_margins():
    positive = np.vstack([POSITIVE, [1.0000001, -1e-9, 1.02, -0.01]])
    assert parse(positive).layout.is_probability.all()
    assert_array_equal(parse(positive).votes, positive > 0.5)
    assert not parse(1e-6 * (positive - 0.5)).layout.is_probability.any()


@pytest.mark.parametrize(
    ("predictions", "expected"),
    [
        (100 * POSITIVE, POSITIVE.mean(axis=1) > 0.5),
        (np.log(POSITIVE), POSITIVE.mean(axis=1) > 0.5),
        (1.3 * POSITIVE - 0.15, np.clip(1.3 * POSITIVE - 0.15, 0, 1).mean(axis=1) > 0.5),
        (np.where(ABSENT, -1, POSITIVE), POSITIVE.mean(axis=1, where=~ABSENT) > 0.5),
        (np.where(ABSENT[..., None], -1, CHANCES), (CHANCES * ~ABSENT[..., None]).sum(axis=1).argmax(axis=1)),
        (np.tile(TRUTH[:, None] / 2 + 3, 3), TRUTH / 2 + 3),
        (np.where(ABSENT, -1, TRUTH[:, None]), TRUTH),
        (np.tile(TRUTH[:, None] - 1, 3), TRUTH - 1),
        (np.where(ABSENT, "None", NAMES[TRUTH, None]), NAMES[TRUTH]),
    ],
    ids=["per cents", "logs", "overshoot", "code", "coded rows", "half stars", "abstention", "-1", "None"],
)
def test_doubt_is_refused_and_one_of_the_offered_readings_is_right(predictions, expected):
    with pytest.raises(Ambiguous) as refusal:
        fuse(predictions, "mean")
    answers = [fuse(predictions, "mean", **options) for options in refusal.value.readings]
    assert any(np.array_equal(answer, expected) for answer in answers)
    assert all(f"{name}=" in str(refusal.value) for options in refusal.value.readings for name in options)


@pytest.mark.parametrize(
    ("classes", "mark"), [(NAMES, "nan"), (NAMES, ""), (NAMES, "#N/A"), (np.arange(3, dtype=object), "NA")]
)
def test_what_nobody_names_a_class_is_no_vote_in_any_form_and_in_y(classes, mark):
    votes = np.where(ABSENT, mark, classes[VOTES])
    rows = {"task": np.arange(120).repeat(4), "worker": np.tile(range(4), 120), "label": votes.ravel()}
    for form in (votes, from_long(rows)):
        assert_array_equal(parse(form).votes, np.where(ABSENT, NO_VOTE, VOTES))
    model = MajorityVote().fit(votes)
    assert model.score(votes, np.where(ABSENT[:, 0], mark, model.predict(votes).astype(object))) == 1


@pytest.mark.parametrize(
    ("votes", "message"),
    [
        ([["Cat", "cat", "dog"]], "differ only by case"),
        ([["cat ", "cat", "dog"]], "differ only by case"),
        ([[1, "1", 2]], "differ only by case"),
        (np.column_stack([NAMES[VOTES[:, :2]], VOTES[:, 2:]]), "Model 2 .* shares none"),
        (np.eye(3, dtype=int)[VOTES].sum(axis=1), "Every row sums to 4"),
        (np.column_stack([VOTES, np.arange(len(VOTES)) % 40]), "Model 4 .*far more different values"),
        (np.random.default_rng(0).random((1200, 3)).argsort(axis=0) + 1, "If those are ranks"),
    ],
)
def test_labels_that_may_be_something_else_are_refused_until_classes_names_them(votes, message):
    with pytest.raises(InputError, match=message):
        fuse(votes, "vote")
    classes = list(dict.fromkeys(np.array(votes, object).ravel()))
    assert MajorityVote(classes=classes).fit(votes).classes_.tolist() == classes


def test_weak_constant_and_disagreeing_models_are_ordinary_input():
    rng = np.random.default_rng(1)
    for seed in range(60):
        n, m, n_classes = rng.choice([3, 30, 200]), rng.choice([3, 5, 12]), rng.choice([2, 3, 10, 300])
        logits = noisy_scores(n, rng.uniform(-1, 3, m), n_classes, seed)[0]
        logits[:, 0] = logits[0, 0]
        for form in (logits, special.softmax(logits, axis=2), logits.argmax(axis=2)):
            assert_array_equal(fuse(form, "vote").shape, [n])


def test_a_ranking_takes_scores_on_any_scale():
    assert_allclose(RLF().fit_transform(100 * POSITIVE[:20]), RLF().fit_transform(POSITIVE[:20]))


def test_decision_trees_probabilities_side_by_side_are_not_labels():
    assert_array_equal(parse(np.eye(3)[VOTES].reshape(120, -1)).votes, VOTES)


@pytest.mark.parametrize("load_set", [load_breast_cancer, load_iris])
@pytest.mark.parametrize("output", ["default", "pandas"])
def test_a_soft_voting_classifier_feeds_a_method(load_set, output):
    x, y = load_set(return_X_y=True)
    voting = VotingClassifier([("bayes", GaussianNB()), ("knn", KNeighborsClassifier())], voting="soft")
    pipeline = make_pipeline(voting, Auto()).set_output(transform=output).fit(x[::2], y[::2])
    assert pipeline.score(x[1::2], y[1::2]) > 0.9
    assert pipeline[-1].n_features_in_ == 2
    assert pipeline.predict(x[:1]) == y[:1]


def test_true_labels_that_count_from_one_are_refused():
    model = MajorityVote().fit(VOTES)
    with pytest.raises(InputError, match="y holds 3, but the classes are 0, 1, 2"):
        model.score(VOTES, TRUTH + 1)
    assert model.score(VOTES, np.append(TRUTH[:-1], 3)) > 0.8


@pytest.mark.parametrize("task", ["multiclass", "ordinal"])
@pytest.mark.parametrize("missing", [None, -1, "skip"])
def test_an_item_without_a_vote_gets_the_mark_and_no_confidence(missing, task):
    votes = [[1, 1], [missing, missing], [2, 2]]
    model = make_estimator("vote", task, missing=missing).fit(votes)
    labels, confidence = model.predict_with_confidence(votes)
    assert repr(labels.tolist()) == repr([1, missing, 2])
    assert confidence.tolist() == [1, 0, 1]


def test_an_item_without_a_vote_counts_as_wrong():
    model = MajorityVote().fit([["a", "a"], ["a", "b"]])
    assert model.score([["a", "a"], [None, None]], ["a", "a"]) == 0.5


def test_a_saved_model_remembers_its_mark_and_its_kind_of_scores(tmp_path):
    scores = np.stack([100 * CHANCES[:, 0], CHANCES[:, 1]], axis=1)
    Mean(missing=-1).fit(scores).save(tmp_path / "rows")
    new = [[[20, 30, 50], [-1, -1, -1]]]
    assert_allclose(load(tmp_path / "rows").predict_proba(new), [[0.2, 0.3, 0.5]])
    Mean(score_type="percent").fit(pd.DataFrame(100 * POSITIVE)).save(tmp_path / "lone")
    assert load(tmp_path / "lone").predict([[0.9, 0.8, 0.7, 0.9], [90, 80, 70, 90]]).tolist() == [0, 1]
