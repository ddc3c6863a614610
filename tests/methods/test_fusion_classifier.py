from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_classification
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from latefusion import HCMF, FusionClassifier, InputError, Mean
from latefusion.methods.table import METHODS

IRIS = load_iris(as_frame=True)
X, Y = IRIS.data, IRIS.target_names[IRIS.target]
PAIR = [("bayes", GaussianNB()), ("tree", DecisionTreeClassifier(max_depth=3, random_state=0))]


@parametrize_with_checks([FusionClassifier(PAIR, cv=2), FusionClassifier(PAIR, "stacking", cv=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_mean_is_the_soft_voting_classifier():
    weights = np.random.default_rng(0).random(len(Y))
    ours = FusionClassifier([*PAIR, ("gone", "drop")], "mean").fit(X, Y, sample_weight=weights)
    theirs = VotingClassifier(PAIR, voting="soft").fit(X, Y, sample_weight=weights)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-12)


def test_a_dropped_estimator_takes_its_weight_with_it():
    members, weights = [("gone", "drop"), *PAIR], [5, 1, 3]
    ours = FusionClassifier(members, Mean(weights=weights)).fit(X, Y)
    theirs = VotingClassifier(members, voting="soft", weights=weights).fit(X, Y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-12)


@pytest.mark.filterwarnings("error")
def test_a_whole_tree_is_no_spoiled_model():
    members = [PAIR[0], ("knn", KNeighborsClassifier()), ("tree", DecisionTreeClassifier(random_state=0))]
    assert FusionClassifier(members).fit(X[::2], Y[::2]).score(X[1::2], Y[1::2]) > 0.9


@pytest.mark.parametrize("method", [*METHODS, HCMF(balance=True)], ids=str)
def test_every_method_fuses_probabilities_margins_and_labels(method):
    members = [*PAIR, ("ridge", RidgeClassifier()), ("pairs", SVC(decision_function_shape="ovo"))]
    model = FusionClassifier(members, method, cv=2).fit(X[::2], Y[::2])
    assert model.score(X[1::2], Y[1::2]) > 0.88


def test_a_model_that_memorises_its_items_gains_nothing_by_it():
    features, y = make_classification(300, 6, n_informative=3, n_redundant=0, shuffle=False, random_state=0)
    members = [("memory", KNeighborsClassifier(1)), ("bayes", GaussianNB())]
    model = FusionClassifier(members, "greedy", views={"memory": [4, 5]}).fit(features, y)
    assert model.named_estimators_.memory.score(features[:, 4:], y) == 1
    assert model.method_.weights_[0] < 0.3


def test_each_estimator_gets_its_own_columns():
    by_name = FusionClassifier(PAIR, views={"bayes": list(X.columns[:2]), "tree": [X.columns[3]]}).fit(X, Y)
    by_place = FusionClassifier(PAIR, views=[slice(2), [3]]).fit(X.to_numpy(), Y)
    assert [member.n_features_in_ for member in by_name.estimators_] == [2, 1]
    np.testing.assert_allclose(by_name.predict_proba(X), by_place.predict_proba(X.to_numpy()))


def test_fitted_estimators_are_kept_and_their_classes_matched():
    whole, part = GaussianNB().fit(X, Y), GaussianNB().fit(X[50:], Y[50:])
    model = FusionClassifier([("whole", whole), ("part", part)], "mean", prefit=True).fit(X)
    expected = (whole.predict_proba(X) + np.pad(part.predict_proba(X), [(0, 0), (1, 0)])) / 2
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-12)
    assert model.estimators_ == [whole, part]
    frozen = FusionClassifier([("whole", FrozenEstimator(whole))], "stacking", prefit=True)
    assert cross_val_score(frozen, X, Y, cv=2).mean() > 0.9
    with pytest.raises(NotFittedError, match="'bayes' is not fitted"):
        FusionClassifier(PAIR, prefit=True).fit(X, Y)


def test_a_search_reaches_the_estimators_options():
    members = [("tree", DecisionTreeClassifier(random_state=0))]
    search = GridSearchCV(FusionClassifier(members, "mean"), {"tree__max_depth": [1, 3]}, cv=2).fit(X, Y)
    assert search.best_estimator_.named_estimators_.tree.max_depth == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimators": [GaussianNB()]}, "pairs"),
        ({"estimators": [PAIR[0], PAIR[0]]}, "distinct names"),
        ({"estimators": [("line", LinearRegression())]}, "not a classifier"),
        ({"views": {"trees": [0]}}, "Did you mean 'tree'"),
        ({"views": [[0]]}, "1 entries for 2"),
        ({"views": {"tree": ["height"]}}, "lacks the columns"),
    ],
)
def test_a_refused_fit_says_why_and_leaves_no_model(options, message):
    model = FusionClassifier(**{"estimators": PAIR, **options})
    with pytest.raises(InputError, match=message):
        model.fit(X, Y)
    with pytest.raises(NotFittedError):
        model.predict(pd.DataFrame(X))


def test_groups_go_to_the_splitter():
    members, groups = [("bayes", GaussianNB()), ("knn", KNeighborsClassifier())], np.arange(len(Y)) % 7
    splits = list(GroupKFold(3).split(X, Y, groups))
    model = FusionClassifier(members, "stacking", cv=GroupKFold(3)).fit(X, Y, groups=groups)
    expected = FusionClassifier(members, "stacking", cv=splits).fit(X, Y)
    np.testing.assert_array_equal(model.predict_proba(X), expected.predict_proba(X))


def test_groups_hold_in_the_inner_folds_without_a_splitter():
    rng = np.random.default_rng(0)
    patients = rng.permutation(np.arange(40).repeat(6))
    y = patients % 2
    features = np.column_stack([patients, y + rng.normal(0, 0.6, 240)])
    members, views = [("who", KNeighborsClassifier(1)), ("sign", GaussianNB())], [[0], [1]]
    model = FusionClassifier(members, "greedy", views=views)
    assert model.fit(features, y).method_.weights_[0] > 0.5
    assert model.fit(features, y, groups=patients).method_.weights_[0] < 0.3
    with pytest.raises(InputError, match="one group on both sides"), pytest.warns(UserWarning):
        model.set_params(cv=KFold(3)).fit(features, y, groups=patients)


def test_fitted_classifiers_whose_labels_are_encoded_apart_are_refused():
    members = [("zero", GaussianNB().fit(X, IRIS.target)), ("one", GaussianNB().fit(X, IRIS.target + 1))]
    with pytest.raises(InputError, match="'one' has the classes 1, 2, 3"):
        FusionClassifier(members, "mean", prefit=True).fit(X)
    with pytest.raises(InputError, match="'y' has the classes 'setosa'"):
        FusionClassifier(members[:1], "mean", prefit=True).fit(X, Y)


def test_a_fitted_classifier_need_not_be_scikit_learns():
    bayes = GaussianNB().fit(X, Y)
    plain = SimpleNamespace(classes_=bayes.classes_, predict=bayes.predict)
    model = FusionClassifier([("plain", plain), ("bayes", bayes)], "vote", prefit=True).fit(X)
    np.testing.assert_array_equal(model.predict(X), bayes.predict(X))


def test_prefit_may_be_spelt_as_in_a_stacking_classifier():
    bayes = GaussianNB().fit(X, Y)
    assert FusionClassifier([("bayes", bayes)], "mean", cv="prefit").fit(X).estimators_ == [bayes]
