import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, softmax
from simulate import noisy_scores
from sklearn import metrics as sk

from latefusion.errors import InputError
from latefusion.evaluation.metrics import METRICS, Answers, find_metric, grade_values


def answers(seed=0, n=90, n_classes=4, model=0, strengths=(1.5, 1.5)):
    """Probabilities with many ties."""
    scores, truth = noisy_scores(n, strengths, n_classes, seed, shared=0.5)
    probabilities = softmax(scores[:, model].round(), axis=1)
    return Answers(truth, probabilities.argmax(axis=1), probabilities)


def tags(seed=0):
    rng = np.random.default_rng(seed)
    truth = (rng.random((90, 3)) < [0.5, 0.2, 0.1]).astype(int)
    probabilities = expit((2 * truth - 1 + rng.standard_normal(truth.shape)).round(1))
    return Answers(truth, (probabilities > 0.5).astype(int), probabilities)


def by_scikit_learn(name, given, weights=None):
    truth, labels, probabilities = given.truth, given.labels, given.probabilities
    matrix = truth if given.multilabel else np.eye(probabilities.shape[1])[truth]

    def by_label(score, values):
        if not given.multilabel:
            return score(truth, values, sample_weight=weights)
        return np.mean([score(*pair, sample_weight=weights) for pair in zip(truth.T, values.T, strict=True)])

    return {
        "accuracy": lambda: 100 * sk.accuracy_score(truth, labels, sample_weight=weights),
        "balanced_accuracy": lambda: 100 * by_label(sk.balanced_accuracy_score, labels),
        "macro_f1": lambda: 100 * sk.f1_score(truth, labels, average="macro", sample_weight=weights),
        "log_loss": lambda: by_label(sk.log_loss, probabilities),
        "auc": lambda: sk.roc_auc_score(matrix, probabilities, sample_weight=weights),
        "map": lambda: sk.average_precision_score(matrix, probabilities, sample_weight=weights),
        "mae": lambda: sk.mean_absolute_error(truth, labels, sample_weight=weights),
    }[name]()


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("given", [answers(), answers(1, n_classes=2), tags()], ids=["four", "two", "tags"])
def test_each_value_is_scikit_learns_and_lies_in_its_interval(name, given):
    summary = METRICS[name].measure([given]).summary()
    assert summary[name] == pytest.approx(by_scikit_learn(name, given))
    assert 0 <= summary["low"] < summary[name] < summary["high"]


@pytest.mark.parametrize("name", list(METRICS)[1:])
@pytest.mark.parametrize("given", [answers(), tags()], ids=["four", "tags"])
def test_influence_is_the_derivative_by_the_items_weights(name, given):
    measured = METRICS[name].measure([given])
    direction = np.random.default_rng(0).standard_normal(90)
    up, down = (by_scikit_learn(name, given, 1 + step * direction) for step in (1e-5, -1e-5))
    assert measured.scale * measured.repeats[0].influence @ direction == pytest.approx((up - down) / 2e-5)


def test_the_paired_test_of_a_loss_is_near_students():
    first, second = (answers(n=2000, model=model, strengths=(1.5, 1.4)) for model in (0, 1))
    losses = [-np.log(one.probabilities[np.arange(2000), one.truth]) for one in (first, second)]
    expected = stats.ttest_rel(*losses)
    found = METRICS["log_loss"].measure([first]).against(METRICS["log_loss"].measure([second]))
    assert found["p_value"] == pytest.approx(expected.pvalue, rel=0.15)
    interval = [found["difference_low"], found["difference_high"]]
    assert interval == pytest.approx(list(expected.confidence_interval()), abs=2e-4)


@pytest.mark.parametrize("name", METRICS)
def test_a_better_model_is_found_and_repeating_its_items_adds_no_evidence(name):
    metric = METRICS[name]
    good, bad = (answers(model=model, strengths=(3, 0.5)) for model in (0, 1))
    once, thrice = (metric.measure([good] * k).against(metric.measure([bad] * k)) for k in (1, 3))
    assert (once["difference_low"] > 0, once["difference_high"] > 0) == (metric.higher_is_better,) * 2
    assert once["p_value"] < 0.001
    assert once == pytest.approx(thrice)
    assert metric.measure([good]).against(metric.measure([good]))["p_value"] == 1
    widths = [metric.measure([good] * k).summary()["low"] for k in (1, 3)]
    assert widths[0] == pytest.approx(widths[1])


@pytest.mark.parametrize("name", ["accuracy", "balanced_accuracy", "macro_f1", "auc", "map", "mae"])
def test_a_few_right_answers_are_not_certainty(name):
    truth = np.arange(10) % 2
    summary = METRICS[name].measure([Answers(truth, truth, np.eye(2)[truth])]).summary()
    assert summary["high"] - summary["low"] > (5 if METRICS[name].unit else 0.05)


def test_no_answer_and_a_class_that_no_model_has_are_wrong():
    given = Answers(np.array([0, 1, 1, 2]), np.array([0, 1, -1, 1]), np.full((4, 2), 0.5))
    value = {name: METRICS[name].measure([given]).summary()[name] for name in METRICS}
    assert value["macro_f1"] == pytest.approx(
        100 * sk.f1_score(given.truth, given.labels, labels=[0, 1, 2], average="macro")
    )
    assert (value["accuracy"], value["balanced_accuracy"], value["mae"]) == (50, 50, 0.5)
    assert value["log_loss"] == pytest.approx((3 + 52) * np.log(2) / 4)


def test_errors_are_measured_in_the_grades_own_units():
    given = Answers(np.array([0, 2]), np.array([1, 0]), grades=grade_values(["1", "2.5", "10"]))
    assert METRICS["mae"].measure([given]).summary()["mae"] == (1.5 + 9) / 2
    assert grade_values(["1", "good"]) is None


def test_what_cannot_be_measured_is_refused():
    for name in ("log_loss", "auc", "map"):
        with pytest.raises(InputError, match=f"{name} needs"):
            METRICS[name].measure([replace(answers(), probabilities=None)])
    with pytest.raises(InputError, match="two classes"):
        METRICS["auc"].measure([replace(answers(), truth=np.zeros(90, int))])
    with pytest.raises(InputError, match="Did you mean 'macro_f1'"):
        find_metric("macro-f1")
    with pytest.raises(ValueError, match="same items"):
        METRICS["auc"].measure([answers()]).against(METRICS["auc"].measure([answers(n=80)]))


def test_the_table_loads_neither_scipy_nor_scikit_learn():
    script = "import sys, latefusion.evaluation.metrics; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
