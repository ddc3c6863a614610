"""The estimator contract: whole fits, other people's classes, and scikit-learn's tools."""

import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special
from simulate import noisy_labels, noisy_scores
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score

from latefusion import (
    HCMF,
    Auto,
    FusionMethod,
    InputError,
    MajorityVote,
    Mean,
    Stacking,
    Weighting,
    fuse,
    load,
)
from latefusion.api import make_estimator
from latefusion.methods.building import build_method
from latefusion.methods.common import counting, model_files

SCORES, TRUTH = noisy_scores(90, (2.5, 1.5, 0.5), n_classes=3)
NAMES = np.array(["cat", "dog", "fox"])


class Median(FusionMethod):
    def transform(self, scores):
        return np.median(scores, axis=1)


class BestModel:
    """Owes nothing to the library."""

    needs_truth = True

    def __init__(self, skip=0):
        self.skip = skip

    def fit(self, scores, y=None):
        self.best_ = int(np.argsort(-(scores.argmax(axis=2) == y[:, None]).sum(axis=0))[self.skip])

    def transform(self, scores):
        return scores[:, self.best_]


class CheckedBestModel(BestModel, FusionMethod):
    best_: int


class Doubled(CheckedBestModel):
    def fit(self, scores, y=None):
        super().fit(scores, y)
        self.width_ = self.transform(scores).shape[1]

    def transform(self, scores):
        return 2 * super().transform(scores)


class Contrary(MajorityVote):
    def _fuse(self, chunk):
        return -super()._fuse(chunk)


# All or nothing


class Interrupted(Weighting):
    def _fit(self, batch, truth):
        super()._fit(batch, truth)
        if batch.n_classes == 4:
            raise KeyboardInterrupt


def test_an_interrupted_refit_leaves_the_model_as_it_was():
    model = Interrupted().fit(SCORES, TRUTH)
    before = repr(vars(model))
    with pytest.raises(KeyboardInterrupt):
        model.fit(*noisy_scores(30, n_classes=4))
    assert repr(vars(model)) == before


@pytest.mark.parametrize("step", ["partial_fit", "merge"])
def test_a_failed_addition_leaves_the_counts_as_they_were(step, monkeypatch):
    votes = SCORES.argmax(axis=2)
    model, more = HCMF().fit(votes), votes if step == "partial_fit" else HCMF().fit(votes)
    before = repr(vars(model))
    monkeypatch.setattr(counting.CountingMethod, "_record", lambda *_: 1 / 0)
    for target in (model, fresh := HCMF()):
        with pytest.raises(ZeroDivisionError):
            getattr(target, step)(more)
    assert repr(vars(model)) == before
    with pytest.raises(NotFittedError):
        fresh.predict(votes)


def test_options_are_checked_without_data():
    build_method("rlf", lam=[1, 2]).check_options()
    with pytest.raises(InputError, match="Did you mean 'gate'"):
        build_method("hcmf", post="gated").check_options()


# Other people's classes


@pytest.mark.parametrize("method", [Median, Median()], ids=["class", "instance"])
def test_a_subclass_gets_checks_and_labels(method):
    assert_array_equal(fuse(SCORES, method, classes=NAMES), NAMES[np.median(SCORES, axis=1).argmax(axis=1)])
    assert fuse([["a", "b", "b"]], method).tolist() == ["b"]
    with pytest.raises(NotFittedError):
        Median().transform(SCORES)
    with pytest.raises(InputError, match="3 models"):
        Median().fit(SCORES).transform(SCORES[:, :2])


@pytest.mark.parametrize("kind", [BestModel, CheckedBestModel, Doubled])
def test_a_supervised_class_gets_the_labelled_items_and_its_options(kind):
    y, given = np.where(np.arange(90) < 60, NAMES[TRUTH], None), kind()
    for skip in (0, 2):
        assert_array_equal(
            fuse(SCORES, given, y=y, skip=skip, classes=NAMES), NAMES[SCORES[:, skip].argmax(1)]
        )
    assert vars(given) == {"skip": 0}
    with pytest.raises(InputError, match="learns from true labels"):
        fuse(SCORES, kind)
    with pytest.raises(InputError, match="Did you mean 'skip'"):
        fuse(SCORES, kind, skpi=1)


def test_an_option_that_an_instance_would_ignore_is_refused():
    class Renaming(BestModel):
        def __init__(self, place=1):
            self.skip = place - 1

    with pytest.raises(InputError, match="does not store place"):
        fuse(SCORES, Renaming(), y=TRUTH, place=2)


def plain_class(transform, *bases):
    return type(
        "Mine", bases, {"fit": lambda self, scores, y=None: self, "transform": lambda _, s: transform(s)}
    )


@pytest.mark.parametrize("bases", [(), (FusionMethod,)])
def test_a_plain_transform_may_give_weights_or_their_logarithms(bases):
    shares = special.softmax(SCORES, axis=2)
    product = shares.prod(axis=1)
    for transform in (lambda s: s.prod(axis=1), lambda s: np.log(s).sum(axis=1)):
        model = build_method(plain_class(transform, *bases)).fit(shares)
        assert_allclose(model.predict_proba(shares), product / product.sum(axis=1, keepdims=True))


def test_a_class_of_its_own_may_overturn_a_unanimous_vote_and_is_named_in_errors():
    model = build_method(plain_class(lambda scores: -scores.mean(axis=1))).fit(SCORES)
    assert (np.ptp(SCORES.argmax(axis=2), axis=1) == 0).any()
    assert_allclose(model.transform(SCORES), -SCORES.mean(axis=1))
    assert_array_equal(model.predict(SCORES), SCORES.mean(axis=1).argmin(axis=1))
    with pytest.raises(InputError, match=r"Mine\.transform must give"):
        fuse(SCORES, plain_class(lambda scores: scores))


def test_a_plain_transform_sees_all_the_items_at_once():
    class Centred(FusionMethod):
        def transform(self, scores):
            return scores.mean(axis=1) - scores.mean(axis=(0, 1))

    scores = np.random.default_rng(0).normal(np.arange(9000)[:, None, None] / 1000, 1, (9000, 20, 3))
    assert_allclose(np.sort(Centred().fit_transform(scores)), np.sort(scores.mean(1) - scores.mean((0, 1))))


def test_the_logarithm_of_zero_rules_a_class_out():
    class Product(FusionMethod):
        def transform(self, scores):
            with np.errstate(divide="ignore"):
                return np.log(scores).sum(axis=1)

    scores = np.array(
        [[[0.9, 0.1, 0], [0, 0.4, 0.6]], [[0.5, 0.5, 0], [0.2, 0.6, 0.2]], [[1, 0, 0], [0, 1, 0]]]
    )
    expected = [[0, 1, 0], [0.25, 0.75, 0], [1 / 3, 1 / 3, 1 / 3]]
    assert_allclose(Product().fit(scores).predict_proba(scores), expected)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (SCORES, r"here \(90, 3\), not \(90, 3, 3\)"),
        (SCORES[:, 0] * np.nan, "NaN"),
        (np.full((90, 3), np.inf), "infinity"),
    ],
)
def test_an_answer_that_is_no_fused_scores_is_refused(answer, message):
    with pytest.raises(InputError, match=message):
        fuse(SCORES, type("Broken", (FusionMethod,), {"transform": lambda self, scores: answer}))


@pytest.mark.parametrize("model", [Median(), build_method(Doubled, skip=1, missing=-1), Contrary()], ids=repr)
def test_a_subclass_loads_as_itself(model, tmp_path):
    model.fit(SCORES, TRUTH).save(tmp_path / "model")
    copy = load(tmp_path / "model")
    assert (type(copy), copy.missing) == (type(model), model.missing)
    assert_array_equal(copy.transform(SCORES), model.transform(SCORES))


def test_a_file_never_imports_the_class_that_it_names(tmp_path, monkeypatch):
    (tmp_path / "named_in_a_file.py").write_text("class Median: pass")
    monkeypatch.syspath_prepend(tmp_path)
    model_files.write_model(
        tmp_path / "model", "named_in_a_file:Median", {}, Median().fit(SCORES).learned_state()
    )
    with pytest.raises(InputError, match="import its class first"):
        load(tmp_path / "model")
    assert "named_in_a_file" not in sys.modules
    assert type(load(tmp_path / "model", Median)) is Median


def test_state_that_a_file_would_lose_is_refused(tmp_path):
    model = Median().fit(SCORES)
    model.weights = [1, 2]
    with pytest.raises(InputError, match="name it weights_"):
        model.save(tmp_path / "model")


# scikit-learn's tools


@pytest.mark.parametrize("kind", [Auto, Stacking, Weighting])
@pytest.mark.parametrize("form", ["labels", "binary", "scores"])
def test_cross_validation_search_and_calibration(kind, form):
    scores, truth = noisy_scores(90, (2.0, 1.5, 1.0), n_classes=2)
    y, positive = NAMES[truth], special.softmax(scores, axis=2)[..., 1]
    x = {"labels": NAMES[scores.argmax(axis=2)], "binary": positive, "scores": scores}[form]
    model = kind(classes=NAMES[:2])
    folds = [(kind(classes=NAMES[:2]).fit(x[a], y[a]), b) for a, b in StratifiedKFold(2).split(x, y)]
    accuracies = [accuracy_score(y[test], fitted.predict(x[test])) for fitted, test in folds]
    assert_allclose(cross_val_score(model, x, y, cv=2), accuracies)
    search = GridSearchCV(model, {"missing": [None]}, scoring="roc_auc", cv=2, error_score="raise").fit(x, y)
    areas = [roc_auc_score(y[test], fitted.predict_proba(x[test])[:, 1]) for fitted, test in folds]
    assert search.best_score_ == pytest.approx(np.mean(areas))
    assert CalibratedClassifierCV(model, cv=2).fit(x, y).score(x, y) > 0.85


def test_options_are_shown_cloned_and_set_within_a_task():
    model = clone(make_estimator("hcmf", "ordinal", rank=2)).set_params(method__post="ave")
    assert repr(model) == "Ordinal(method=HCMF(post='ave', rank=2))"
    assert is_classifier(model) and model.get_params()["method__rank"] == 2
    with pytest.raises(InputError, match="Did you mean 'rank'"):
        model.set_params(method__rnak=1)


def test_the_common_methods_load_neither_scikit_learn_nor_pandas():
    code = """
import sys, numpy as np
from latefusion import fuse
from latefusion.inputs.scores import from_scores
batch = from_scores(np.random.default_rng(0).normal(size=(30, 3, 2)), None, None)
for method in ("auto", "mean", "vote"):
    fuse(batch, method)
sys.exit(", ".join({"sklearn", "pandas", "scipy.sparse"} & set(sys.modules)) or 0)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_score_leaves_out_unlabelled_items_and_takes_weights():
    model = MajorityVote().fit([["a"], ["b"]])
    new, y = [["a"], ["b"], ["b"], ["a"]], ["a", None, "a", "never predicted"]
    assert model.score(new, y) == pytest.approx(1 / 3)
    assert model.score(new, y, sample_weight=[6, 9, 1, 1]) == 0.75


@pytest.mark.parametrize("y", [TRUTH + 1, NAMES[TRUTH]], ids=["from one", "text"])
def test_score_refuses_true_labels_that_do_not_name_the_score_columns(y):
    with pytest.raises(InputError, match="classes="):
        Auto().fit(SCORES).score(SCORES, y)


# Frames


@pytest.mark.parametrize(
    "frame",
    [pd.DataFrame, pl.DataFrame, pa.table, lambda columns: pd.DataFrame(columns).rename(columns=int)],
    ids=["pandas", "polars", "arrow", "integers"],
)
def test_any_frames_models_are_matched_by_name(frame):
    votes, truth = noisy_labels(60, (0.95, 0.4, 0.4))
    columns = dict(zip("012", votes.T, strict=True))
    model = Weighting().fit(frame(columns), truth)
    assert_array_equal(model.predict(frame(dict(reversed(columns.items())))), model.predict(votes))


def test_a_frames_default_names_go_by_position():
    votes, truth = noisy_labels(60, (0.95, 0.4, 0.4))
    model = Weighting().fit(pd.DataFrame(votes), truth)
    assert_array_equal(model.predict(pd.DataFrame(votes, columns=[*"cba"])), model.predict(votes))


def test_polars_labels_keep_their_type_beside_nulls():
    frame = pl.DataFrame({"a": [2**60 + 1, None], "b": [2**60 + 1, 3]})
    assert fuse(frame, "weighting", y=pl.Series([None, 3])).tolist() == [2**60 + 1, 3]
    with pytest.raises(InputError, match="collect"):
        fuse(frame.lazy())


@pytest.mark.parametrize("names", [[1, 2, 3], ["cat", "dog", "fox"]])
def test_a_pipeline_is_told_that_numbered_columns_are_not_its_labels(names):
    scores, truth = noisy_scores(60, (2, 2, 2), 3)
    y = np.array(names)[truth]
    with pytest.raises(InputError, match=r"classes=np\.unique\(y\)"):
        Mean().fit(scores, y)
    with warnings.catch_warnings(action="error"):
        assert Mean(classes=np.unique(y)).fit(scores, y).score(scores, y) > 0.9
        Mean().fit(scores, truth)
