import numpy as np
import pytest
from planted_features import blobs
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from latefusion import InputError
from latefusion.pipeline.classifiers.scaling import prepare_features
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.classifiers.view_scores import split_features, stack_scores, write_view_scores
from latefusion.pipeline.store import write_arrays

LOGISTIC = "sklearn.linear_model:LogisticRegression"


@pytest.fixture
def score(tmp_path):
    """Test and out-of-fold scores, where the first `n_train` rows are for training."""

    def run(values, labels, kind="cnn", folds=None, method=None, options=(), **settings):
        n_train, classes = len(labels), np.array(list("abcd")[: labels.max() + 1])
        folds = np.arange(n_train) % 5 if folds is None else folds
        rows = np.split(np.arange(len(values)), [n_train])
        Split(*rows, labels, folds, len(classes), classes=classes).write(tmp_path / "split")
        write_arrays(tmp_path / "features", "features", values=values, kind=kind)
        classifier = method and {"method": method, "options": dict(options)}
        files = (tmp_path / name for name in ("scores", "features", "split"))
        write_view_scores(*files, classifier=classifier, **settings)
        return [stack_scores([tmp_path / "scores"], part)[:, 0] for part in ("test", "out_of_fold")]

    return run


@pytest.mark.parametrize("kind", ["cnn", "descriptor", "precomputed", "counts", "distances"])
def test_an_item_that_a_view_lacks_gets_no_vote_and_changes_no_other(score, kind, tmp_path):
    train, labels, test, _ = blobs()
    values = np.abs(np.concatenate([train, test])).round()
    if kind == "distances":
        values = np.abs(values[:, None] - values).sum(axis=2)
    present = np.arange(len(values)) % 7 != 3
    kept = values[present][:, present] if kind == "distances" else values[present]
    folds = np.arange(120) % 5
    expected = score(kept, labels[present[:120]], kind, folds[present[:120]])
    values[~present] = np.nan
    found = score(values, labels, kind)
    for scores, others, has in zip(found, expected, (present[120:], present[:120]), strict=True):
        assert np.isnan(scores[~has]).all()
        np.testing.assert_allclose(scores[has], others, atol=1e-6)
    for_fusion = np.concatenate(split_features(tmp_path / "features", Split.read(tmp_path / "split")))
    assert not for_fusion[~present].any()


@pytest.mark.parametrize(("n_present", "message"), [(0, "Every training item lacks"), (1, "in one fold")])
def test_a_view_that_training_all_but_lacks_is_refused(score, n_present, message):
    train, labels, test, _ = blobs()
    train[n_present:] = np.nan
    with pytest.raises(InputError, match=message):
        score(np.concatenate([train, test]), labels)


def test_an_empty_number_takes_the_training_mean():
    values = np.array([[1, 5], [3, np.nan], [np.nan, 7], [100, 100]])
    filled = np.array([[1, 5], [3, 6], [2, 7], [100, 100]])
    found, expected = (prepare_features(one, "precomputed", np.arange(3)) for one in (values, filled))
    np.testing.assert_allclose(found, expected)


def test_words_are_weighed_by_their_rarity_among_training_items_alone():
    counts = np.array([[1, 3, 0], [1, 0, 0], [2, 1, 9]], np.float32)
    weights = np.array([1 + np.log(2), 1]) * (1 + np.log(3 / np.array([3, 2])))
    found = prepare_features(counts, "counts", np.arange(2))
    np.testing.assert_allclose(found[2], weights / np.linalg.norm(weights), rtol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_classifier_gives_scikit_learns_own_answers_with_classes_weighed_by_name(score, n_classes):
    train, labels, test, _ = blobs(n_classes=n_classes, spread=6)
    options = {"C": 0.1, "class_weight": {"b": 5}}
    found = score(np.concatenate([train, test]), labels, method=LOGISTIC, options=options)
    model, folds = LogisticRegression(C=0.1, class_weight={1: 5}), PredefinedSplit(np.arange(120) % 5)
    out_of_fold = cross_val_predict(model, train, labels, cv=folds, method="predict_proba")
    np.testing.assert_allclose(softmax(found[1], 1), out_of_fold, atol=1e-5)
    np.testing.assert_allclose(softmax(found[0], 1), model.fit(train, labels).predict_proba(test), atol=1e-5)


def test_a_forest_takes_the_runs_seed(score):
    train, labels, test, _ = blobs(spread=6)
    forest = {"method": "sklearn.ensemble:RandomForestClassifier", "options": {"n_estimators": 3}}
    scores, _ = score(np.concatenate([train, test]), labels, **forest, seed=7)
    expected = RandomForestClassifier(3, random_state=7).fit(train, labels).predict_proba(test)
    np.testing.assert_allclose(softmax(scores, 1), expected, atol=1e-3)


def test_a_grid_is_searched_by_the_metric(score):
    rng = np.random.default_rng(0)
    truth = (rng.random(1200) < 0.08).astype(int)
    values = rng.normal(0.7 * truth[:, None], 1, (1200, 2))
    grid = {"method": LOGISTIC, "options": {"class_weight": [None, {"b": 5}]}}
    by_accuracy, by_f1 = (
        f1_score(truth[600:], score(values, truth[:600], **grid, metric=metric)[0].argmax(1), average="macro")
        for metric in ("accuracy", "macro_f1")
    )
    assert by_f1 > by_accuracy + 0.05


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("sklearn.linear_model:LogisticRegresion", {}, "Did you mean 'LogisticRegression'"),
        ("sklearn.linear_model:Ridge", {}, "not a classifier"),
        ("sklearn.decomposition:PCA", {}, "needs fit, predict"),
        ("sklaern.svm:SVC", {}, "no module sklaern"),
        (LOGISTIC, {"cost": 1}, "'cost'"),
        (LOGISTIC, {"C": []}, "option C is empty"),
        (LOGISTIC, {"C": -1}, "'C' parameter"),
        (LOGISTIC, {"class_weight": {"z": 2}}, "Unknown class 'z'"),
        ("sklearn.svm:SVC", {"decision_function_shape": "ovo"}, "one number for each class"),
    ],
)
def test_a_slip_in_the_classifier_is_named(score, method, options, message):
    train, labels, test, _ = blobs()
    with pytest.raises(InputError, match=message):
        score(np.concatenate([train, test]), labels, method=method, options=options)
