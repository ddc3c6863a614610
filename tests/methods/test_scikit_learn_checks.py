"""scikit-learn's own checks, with a reason for each one that cannot hold for a method that fuses."""

import pytest
from sklearn.utils.estimator_checks import check_estimator

from latefusion.inputs import rules
from latefusion.methods.table import METHODS

pytestmark = pytest.mark.filterwarnings("ignore")

WORDING = "It is refused, but the message speaks of items and models, not of samples and features."
NOT_FEATURES = "It passes features and expects the classes of y, but here the classes come from X."
ALL = {
    "check_n_features_in_after_fitting": WORDING,
    "check_estimators_empty_data_messages": WORDING,
    "check_fit2d_predict1d": WORDING,
    "check_requires_y_none": WORDING,
    "check_complex_data": "Any value can be a label.",
    "check_classifiers_regression_target": "Any value can be a label.",
    "check_classifiers_one_label": NOT_FEATURES,
    "check_classifiers_classes": NOT_FEATURES,
    "check_classifiers_train": NOT_FEATURES,
    "check_supervised_y_2d": "A column of y is refused or never read, so there is no conversion to warn of.",
}
LABEL_FREE = {"check_supervised_y_no_nan": "y is never read."}
SUPERVISED = {
    "check_positive_only_tag_during_fit": "Its X reads as binary scores, and its y has three classes."
}
# Refusals that are part of the contract. A check that fails on one of them does not apply to that method.
REFUSALS = {
    "needs scores": lambda method: method.needs_scores,
    "but the classes are 0, 1.": lambda method: method.needs_scores,  # its X is binary scores
    "columns are numbered from 0": lambda method: True,  # its X is binary scores, and its y is 1 and 2
    "Labels must be single values": lambda method: method.needs_scores,  # its X holds a dict
    "unexpected keyword argument 'classes'": lambda method: method.name == "hcmf",  # the constructor takes it
    "cannot label new items": lambda method: not method.labels_new_items,
    "needs each view's neighbours": lambda method: method.needs_graphs,
}


def is_excused(error, method):
    told = f"{error} {error.__cause__}"
    return any(words in told and applies(method) for words, applies in REFUSALS.items())


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_scikit_learns_checks(method, monkeypatch):
    expected = ALL | (SUPERVISED if method.needs_truth else LABEL_FREE)
    # Its fractions lie on any scale. `score_type` would also turn its whole numbers into scores.
    monkeypatch.setattr(rules, "score_type_of", lambda *_, **__: "logit")
    monkeypatch.setattr(rules, "check_as_fitted", lambda *_: None)
    model = method.estimator(**{"fwot": {"C": 1}, "lpboost": {"nu": 0.5}}.get(method.name, {}))
    results = check_estimator(model, expected_failed_checks=expected, on_fail=None, on_skip=None)
    failed = [result for result in results if result["status"] == "failed"]
    assert not {r["check_name"]: r["exception"] for r in failed if not is_excused(r["exception"], method)}
    assert sum(result["status"] == "passed" for result in results) >= (15 if method.needs_graphs else 30)
