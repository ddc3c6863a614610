"""What every estimator promises, checked on each form of input that the table of methods says it takes."""

import inspect
import pickle
import warnings
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special
from simulate import noisy_scores
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import latefusion
from latefusion import InputError
from latefusion.methods.building import build_method
from latefusion.methods.common.model_files import write_model
from latefusion.methods.table import METHODS, Method

# A method may warn that an edge case gives it too little to learn from, but never divide by zero.
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::latefusion.FusionWarning")

N_ITEMS = 60
# A search fits twenty-five times, so only the tests that it bears on have a grid, of two values.
ONE_VALUE = {"fwot": {"C": 1}, "lpboost": {"nu": 0.5}}
GRIDS = {"fwot": {"C": [0.01, 1]}, "lpboost": {"nu": [0.5, 0.8]}}
# The tests of size do not need the last digits.
ROUGH = {"rlf": {"tol": 0.3, "max_iter": 3}, "grlf": {"tol": 0.3, "max_iter": 3}}
NAMES = {
    "text": np.array(["zebra", "007", "N A"]),
    "negative": np.array([-1, 1, -7]),
    "one-based": np.array([1, 2, 3]),
    "whole floats": np.array([10.0, 2.0, 0.0]),
    "boolean": np.array([True, False]),
}


@dataclass(frozen=True)
class Case:
    """One method, and items with all that it needs."""

    method: Method
    predictions: np.ndarray
    truth: np.ndarray
    features: np.ndarray  # (n, m, d)
    options: dict

    @property
    def has_scores(self):
        return self.predictions.ndim == 3

    @property
    def fit_options(self):
        options = {"y": self.truth} if self.method.needs_truth else {}
        if self.method.needs_graphs:
            options["features"] = list(self.features.swapaxes(0, 1))
        return options

    def fit(self):
        return build_method(self.method.name, **self.options).fit(self.predictions, **self.fit_options)

    def answers(self, model=None):
        """Labels and probabilities, once they are seen to be well formed and to agree with each other."""
        model = model or self.fit()
        labels, probabilities = model.predict(self.predictions), model.predict_proba(self.predictions)
        assert labels.shape == self.truth.shape
        assert probabilities.shape == (len(labels), len(model.classes_))
        assert (probabilities >= 0).all()
        assert_allclose(probabilities.sum(axis=1), 1, atol=1e-6)
        voted = np.flatnonzero(pd.notna(labels))
        columns = [model.classes_.tolist().index(label) for label in labels[voted].tolist()]
        assert_allclose(probabilities[voted, columns], probabilities[voted].max(axis=1), atol=1e-6)
        return labels, probabilities

    def accuracy(self):
        return (self.answers()[0] == self.truth).mean()

    def having(self, predictions=None, **options):
        predictions = self.predictions if predictions is None else predictions
        return replace(self, predictions=predictions, options=self.options | options)

    def searching(self):
        return self.having(**GRIDS.get(self.method.name, {}))

    def items(self, rows):
        return replace(
            self, predictions=self.predictions[rows], truth=self.truth[rows], features=self.features[rows]
        )

    def models(self, order):
        return replace(self, predictions=self.predictions[:, order], features=self.features[:, order])

    def named(self, names):
        renamed = self.having(classes=names) if self.has_scores else self.having(names[self.predictions])
        return replace(renamed, truth=names[self.truth])

    def voting(self, rows, votes):
        """The same items, but for `rows`, where the models give `votes`."""
        predictions = self.predictions.copy()
        predictions[rows] = 3 * np.eye(predictions.shape[2])[votes] - 1 if self.has_scores else votes
        return self.having(predictions)

    def without(self, absent):
        predictions = self.predictions.astype(float)
        predictions[absent] = np.nan
        return self.having(predictions)


def simulated(method, form, n=N_ITEMS, strengths=(2.6, 2.3, 2.0, 1.8, 1.5), n_classes=3, seed=0):
    # Unequal classes, so that the tie rule never comes down to the order of the classes.
    prior = np.linspace(2, 1, n_classes) / np.linspace(2, 1, n_classes).sum()
    scores, truth = noisy_scores(n, strengths, n_classes, seed, prior)
    predictions = scores if form == "scores" else scores.argmax(axis=2)
    return Case(method, predictions, truth, special.softmax(scores, axis=2), ONE_VALUE.get(method.name, {}))


@cache
def plain_answers(method, form, n_classes=3):
    return simulated(method, form, n_classes=n_classes).answers()


def on(forms=("labels", "scores"), where=lambda method: True):
    """Run a test for each method and each of `forms` that it takes."""
    return pytest.mark.parametrize(
        ("method", "form"),
        [
            pytest.param(method, form, id=f"{method.name}-{form}")
            for method in METHODS.values()
            for form in forms
            if where(method) and (form == "scores" or not method.needs_scores)
        ],
    )


def assert_same(found, expected, tolerance=1e-4):
    assert_array_equal(found[0], expected[0])
    assert_allclose(found[1], expected[1], rtol=0, atol=tolerance)


# The estimator interface


@on(["scores"])
def test_the_constructor_only_stores_keyword_options(method, form):
    assert getattr(latefusion, method.class_name) is method.estimator
    assert method.class_name in latefusion.__all__
    parameters = inspect.signature(method.estimator).parameters
    assert {"classes", "missing", "score_type"} <= parameters.keys()
    assert all(parameter.kind is parameter.KEYWORD_ONLY for parameter in parameters.values())
    options = {name: object() for name in parameters}
    assert vars(method.estimator(**options)) == options
    assert method.estimator().set_params(**options).get_params() == options


@on()
def test_a_fit_beats_the_typical_model_quietly_and_adds_only_learned_state(method, form, capfd):
    case = replace(simulated(method, form), options={})
    with warnings.catch_warnings(action="error"):
        model = case.fit()
        labels, _ = case.answers(model)
    votes = simulated(method, "labels").predictions
    assert (labels == case.truth).mean() > (votes == case.truth[:, None]).mean() + 0.05
    assert capfd.readouterr() == ("", "")
    assert {name: value for name, value in vars(model).items() if not name.endswith("_")} == vars(
        method.estimator()
    )


@on()
def test_every_way_to_fit_gives_the_same_answer(method, form):
    case = simulated(method, form)
    other = simulated(method, form, n=20, strengths=(3, 2), n_classes=4, seed=1)
    model = case.fit()
    labels, fused = model.predict(case.predictions), model.transform(case.predictions)
    # RLF's scores rank the items within a class. Only its probabilities compare one class with another.
    deciding = model.predict_proba(case.predictions) if isinstance(model, latefusion.RLF) else fused
    assert_array_equal(deciding[np.arange(len(labels)), labels].round(6), deciding.max(axis=1).round(6))
    assert_array_equal(clone(model).fit_transform(case.predictions, **case.fit_options), fused)
    assert_array_equal(other.fit().fit_predict(case.predictions, **case.fit_options), labels)
    options = case.options | case.fit_options
    assert_array_equal(latefusion.fuse(case.predictions, method.name, **options), labels)


@on()
def test_a_model_survives_pickling_and_saving(method, form, tmp_path):
    case = simulated(method, form).named(NAMES["text"])
    model = case.fit()
    model.save(tmp_path / "model")
    for copy in (pickle.loads(pickle.dumps(model)), latefusion.load(tmp_path / "model")):
        assert type(copy) is type(model)
        assert vars(copy).keys() == vars(model).keys()
        np.testing.assert_equal(copy.get_params(), model.get_params())
        assert_same(case.answers(copy), case.answers(model), tolerance=0)


@on()
def test_the_confidence_is_the_chosen_labels_probability(method, form):
    case = simulated(method, form, n=20, strengths=(1.5,) * 3)
    model = case.fit()
    labels, confidence = model.predict_with_confidence(case.predictions)
    assert_same((labels, confidence), (model.predict(case.predictions), case.answers(model)[1].max(axis=1)))


@on(["scores"])
def test_a_refused_fit_changes_nothing(method, form, monkeypatch):
    case, other = simulated(method, form, n=20), simulated(method, form, n=12, n_classes=2, seed=1)
    model, unfitted = case.fit(), method.estimator()
    expected, learn = case.answers(model), type(model)._fit

    def learn_then_refuse(*arguments, **options):
        learn(*arguments, **options)
        raise InputError("Refused at the last moment.")

    monkeypatch.setattr(type(model), "_fit", learn_then_refuse)
    for target in (model, unfitted):
        with pytest.raises(InputError, match="last moment"):
            target.fit(other.predictions, **other.fit_options)
    assert_same(case.answers(model), expected, tolerance=0)
    assert vars(unfitted) == vars(method.estimator())


@on()
def test_a_file_that_lacks_any_of_the_state_is_refused(method, form, tmp_path):
    model = simulated(method, form, n=12).fit()
    state = model.learned_state()
    for lost in state:
        write_model(
            tmp_path / "model", method.name, {}, {name: state[name] for name in state.keys() - {lost}}
        )
        with pytest.raises(InputError, match="incomplete"):
            latefusion.load(tmp_path / "model")


@on(["scores"])
def test_an_unfitted_model_says_so(method, form, tmp_path):
    case = simulated(method, form, n=10)
    model = clone(case.fit())
    for use in (model.predict, model.predict_proba, model.transform):
        with pytest.raises(NotFittedError):
            use(case.predictions)
    with pytest.raises(NotFittedError):
        model.save(tmp_path / "model")


@on(["scores"])
def test_a_bad_option_is_refused_by_name(method, form):
    case = simulated(method, form, n=10)
    for name in method.estimator().get_params().keys() - {"missing"}:
        for value in ("nonsense", -1, np.nan, []):
            with pytest.raises(InputError, match=name):
                case.having(**{name: value}).fit()
            if name not in ("classes", "score_type"):
                with pytest.raises(InputError, match=name):
                    method.estimator(**{name: value}).check_options()
    with pytest.raises(InputError, match="Did you mean 'classes'"):
        case.having(clases=[0, 1, 2]).fit()


# The declared needs


@on(["scores"], lambda method: method.needs_scores)
def test_bare_labels_are_refused_where_scores_are_needed(method, form):
    with pytest.raises(InputError, match="needs scores"):
        simulated(method, "labels").fit()


@on(["scores"], lambda method: method.needs_truth or method.needs_graphs)
def test_a_fit_without_the_truth_or_features_it_needs_is_refused(method, form):
    with pytest.raises(InputError, match="true labels" if method.needs_truth else "features"):
        method.estimator().fit(simulated(method, form).predictions)


@on(where=lambda method: not method.needs_truth)
def test_a_label_free_method_ignores_y(method, form):
    case = simulated(method, form)
    model = method.estimator().fit(case.predictions, case.truth[::-1], **case.fit_options)
    assert_same(case.answers(model), plain_answers(method, form), tolerance=0)


@on(where=lambda method: method.needs_truth)
def test_an_unknown_true_label_is_not_taken_for_a_class(method, form):
    case = simulated(method, form, strengths=(2.0,) * 8).having(missing=-1)
    known = np.arange(N_ITEMS) < 20
    models = [replace(case, truth=np.where(known, case.truth, blank)).fit() for blank in (None, np.nan, -1)]
    labels, probabilities = case.answers(models[0])
    # Greedy selection stops at the first model that gets all twenty right.
    assert (labels == case.truth)[~known].mean() >= (0.8 if method.name == "greedy" else 0.85)
    for model in models:
        assert model.classes_.tolist() == [0, 1, 2]
        assert_same(case.answers(model), (labels, probabilities), tolerance=0)


@on(where=lambda method: method.labels_new_items)
def test_a_new_items_label_does_not_depend_on_its_batch(method, form):
    model = simulated(method, form).fit()
    new = simulated(method, form, n=25, seed=1).without(np.s_[::4, 1])
    labels, probabilities = new.answers(model)
    assert (labels == new.truth).mean() >= 0.8
    for rows in [*([row] for row in range(25)), np.flatnonzero(new.truth == 1), np.arange(25).repeat(3)]:
        assert_same(new.items(rows).answers(model), (labels[rows], probabilities[rows]), tolerance=1e-6)
    assert model.predict(new.predictions[:0]).shape == (0,)


@on(where=lambda method: not method.labels_new_items)
def test_new_items_are_refused_where_they_cannot_be_labelled(method, form):
    with pytest.raises(InputError, match="cannot label new items"):
        simulated(method, form).fit().predict(simulated(method, form, seed=1).predictions)


# Names and orders


@on()
@pytest.mark.parametrize("names", NAMES.values(), ids=NAMES)
def test_renaming_the_classes_renames_the_answer(method, form, names):
    expected, expected_probabilities = plain_answers(method, form, len(names))
    case = simulated(method, form, n_classes=len(names)).named(names)
    model = case.fit()
    labels, probabilities = case.answers(model)
    assert {type(label) for label in labels.tolist()} == {type(names.tolist()[0])}
    columns = [model.classes_.tolist().index(name) for name in names.tolist()]
    assert_same((labels, probabilities[:, columns]), (names[expected], expected_probabilities))


@on()
def test_classes_sets_the_order_of_the_columns(method, form):
    case, order = simulated(method, form), [2, 0, 1]
    labels, probabilities = plain_answers(method, form)
    reordered = case.having(case.predictions[..., order] if case.has_scores else None, classes=order)
    assert_same(reordered.answers(), (labels, probabilities[:, order]))


@on()
@pytest.mark.parametrize("seed", [0, 1])
def test_the_order_of_items_and_of_models_does_not_matter(method, form, seed):
    case = simulated(method, form, strengths=(2.0, 1.6, 1.3, 1.0), seed=seed).searching()
    labels, probabilities = case.answers()
    order = np.random.default_rng(seed).permutation(len(labels))
    assert_same(case.items(order).answers(), (labels[order], probabilities[order]))
    assert_same(case.models([2, 0, 3, 1]).answers(), (labels, probabilities))


@on()
def test_tied_items_get_one_label_wherever_they_stand(method, form):
    case = simulated(method, form, strengths=(2, 2), n_classes=2)
    case = case.voting(np.s_[:4], [0, 1]).voting(np.s_[-4:], [1, 0])
    case.features[:4], case.features[-4:] = 0.5, 0.5
    labels, _ = case.answers()
    assert len(set(labels[:4])) == len(set(labels[-4:])) == 1
    assert_array_equal(case.items(np.s_[::-1]).answers()[0], labels[::-1])


# Missing votes


@on(["labels"])
def test_every_spelling_of_a_missing_vote_means_the_same(method, form):
    case = simulated(method, form)
    absent = np.arange(N_ITEMS)[:, None] % 7 == np.arange(5)
    expected = case.without(absent).answers()
    for blank, missing in [(None, None), (pd.NA, None), (-1, -1), ("?", "?")]:
        predictions = case.predictions.astype(object)
        predictions[absent] = blank
        assert_same(case.having(predictions, missing=missing).answers(), expected, tolerance=0)


@on()
def test_missing_votes_and_a_silent_model_leave_a_good_answer(method, form):
    case = simulated(method, form, strengths=(3,) * 6)
    absent = np.arange(N_ITEMS)[:, None] % 5 == np.arange(6)
    absent[:, 5] = True
    assert case.without(absent).accuracy() >= 0.9


@on()
def test_items_nobody_voted_on_get_no_label(method, form):
    case = simulated(method, form, strengths=(3,) * 5).without(np.s_[:3])
    labels, _ = case.answers()
    assert labels[:3].tolist() == [None] * 3
    assert (labels == case.truth)[3:].mean() >= 0.9


# Edges of size


@on()
def test_one_item(method, form):
    case = simulated(method, form, n=1).voting(0, [1, 1, 1, 1, 2])
    assert replace(case, truth=np.array([1])).accuracy() == 1


@on()
def test_one_model_is_returned_as_it_is(method, form):
    labels, _ = simulated(method, form, strengths=(1,)).answers()
    assert_array_equal(labels, simulated(method, "labels", strengths=(1,)).predictions[:, 0])


@on()
def test_one_class(method, form):
    assert simulated(method, form, n=12, n_classes=1).named(np.array(["only"])).accuracy() == 1


@on()
def test_two_classes(method, form):
    assert simulated(method, form, n_classes=2).accuracy() >= 0.9


@on()
def test_a_class_nobody_predicts_keeps_its_column_and_is_never_chosen(method, form):
    case = simulated(method, form)
    padded = np.insert(case.predictions, 1, -9, axis=2) if case.has_scores else None
    case = case.having(padded, classes=[0, 7, 1, 2])
    labels, probabilities = case.answers()
    assert probabilities.shape == (N_ITEMS, 4)
    assert 7 not in labels
    assert (labels == case.truth).mean() >= 0.85


@on()
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_hundreds_of_voters(method, form):
    assert (
        simulated(method, form, strengths=(1.5,) * 200).having(**ROUGH.get(method.name, {})).accuracy() >= 0.9
    )


@on()
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_thousand_classes(method, form):
    case = simulated(method, form, n=16, strengths=(5,) * 3, n_classes=1000).having(classes=range(1000))
    case = case.having(**ROUGH.get(method.name, {}))
    if method.name == "ebcc":  # it has several full confusion matrices for each model
        with pytest.raises(InputError, match="limit"):
            case.fit()
    else:
        assert case.accuracy() >= 0.9


@on()
def test_a_unanimous_vote_is_never_overturned(method, form):
    case = simulated(method, form, strengths=(0.5,) * 3).voting(np.s_[:3], [[0] * 3, [1] * 3, [2] * 3])
    case.truth[:3] = [1, 2, 0]
    assert_array_equal(case.answers()[0][:3], [0, 1, 2])


@on()
def test_identical_models(method, form):
    labels, _ = simulated(method, form).models([0, 0, 0]).answers()
    assert_array_equal(labels, simulated(method, "labels").predictions[:, 0])


# Forms of array


@on(["scores"])
def test_one_score_column_for_each_binary_model(method, form):
    case = simulated(method, form, n_classes=2).named(np.array(["no", "yes"]))
    margins = case.predictions[..., 1] - case.predictions[..., 0]
    positive = special.expit(margins)
    both_columns = case.having(np.stack([1 - positive, positive], axis=2))
    assert_same(case.having(positive).answers(), both_columns.answers())
    assert case.having(margins).accuracy() >= 0.9


@on(["scores"])
def test_half_precision_probabilities_with_exact_zeros_and_ones(method, form):
    case = simulated(method, form)
    halves = special.softmax(8 * case.predictions, axis=2).astype(np.float16)
    assert {0, 1} <= set(halves.ravel())
    assert_same(case.having(halves).answers(), case.having(halves.astype(float)).answers())
    assert case.having(halves).accuracy() >= 0.85


@on(["scores"])
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_scores_on_a_tiny_or_huge_scale(method, form, scale):
    case = simulated(method, form, strengths=(1.5,) * 8)  # seldom unanimous, so the method must decide
    assert case.having(case.predictions * scale).accuracy() >= 0.9


@on()
def test_input_is_left_unchanged_and_may_be_read_only_or_strided(method, form):
    case = simulated(method, form).without(np.s_[::4, 1])
    arrays = {name: getattr(case, name) for name in ("predictions", "truth", "features")}
    strided = {name: np.asfortranarray(array.repeat(2, axis=0))[::2] for name, array in arrays.items()}
    expected = case.answers()
    for name, array in strided.items():
        assert_array_equal(arrays[name], array)
        array.flags.writeable = False
    assert_same(replace(case, **strided).answers(), expected, tolerance=1e-9)


@on()
def test_lists_and_data_frames_equal_arrays(method, form):
    case = simulated(method, form)
    other = (
        case.predictions.tolist() if case.has_scores else pd.DataFrame(case.predictions, columns=[*"edcba"])
    )
    assert_same(case.having(other).answers(), plain_answers(method, form), tolerance=0)


@on(["scores"], where=lambda method: method.name in ("dawid_skene", "bwa", "ebcc", "hcmf", "rcec"))
def test_equal_scores_are_no_vote_for_the_first_class(method, form):
    case = simulated(method, form)
    even = np.random.default_rng(0).random(case.predictions.shape[:2]) < 0.4
    even[0], even[1:, 0] = True, False
    labels, chances = case.having(np.where(even[..., None], 0, case.predictions)).answers()
    expected = case.without(even).answers()
    assert_same((labels[1:], chances[1:]), (expected[0][1:], expected[1][1:]))
    assert labels[0] is not None
