from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from latefusion.evaluation.metrics import METRICS, Answers


def patients(rng, n_groups, size=8):
    """Two equally good models, each of which suits some patients far better than others."""
    groups = np.arange(n_groups).repeat(size)
    truth = rng.integers(3, size=len(groups))
    models = []
    for strength in rng.normal(1.2, 1.5, (2, n_groups)):
        logits = strength[groups, None] * np.eye(3)[truth] + rng.standard_normal((len(truth), 3))
        models.append(Answers(truth, logits.argmax(axis=1), softmax(logits, axis=1), groups=groups))
    return models


@pytest.mark.parametrize("name", ["accuracy", "macro_f1", "log_loss", "auc"])
def test_intervals_and_tests_keep_their_promise_only_by_counting_groups(name):
    rng, measure = np.random.default_rng(0), METRICS[name].measure
    true_value = measure(patients(rng, 5000)[:1]).summary()[name]
    draws = [patients(rng, 12, 20) for _ in range(100)]

    def misses_and_alarms(pairs):
        marks = [[measure([one]) for one in pair] for pair in pairs]
        summaries = [first.summary() for first, _ in marks]
        return (
            np.mean([not one["low"] <= true_value <= one["high"] for one in summaries]),
            np.mean([first.against(second)["p_value"] < 0.05 for first, second in marks]),
        )

    assert max(misses_and_alarms(draws)) <= 0.1
    assert min(misses_and_alarms([[replace(one, groups=None) for one in pair] for pair in draws])) > 0.25


def test_a_difference_in_accuracy_is_tested_on_the_groups_own_accuracies():
    models = patients(np.random.default_rng(1), 10, 50)
    gains = np.subtract(*(one.right.reshape(10, 50).mean(axis=1) for one in models))
    found = METRICS["accuracy"].measure(models[:1]).against(METRICS["accuracy"].measure(models[1:]))
    exact = stats.permutation_test([gains], np.sum, permutation_type="samples").pvalue
    assert found["p_value"] == pytest.approx(exact)
    student = 100 * np.array(stats.ttest_1samp(gains, 0).confidence_interval())
    assert [found["difference_low"], found["difference_high"]] == pytest.approx(student, abs=0.05)


@pytest.mark.parametrize("name", METRICS)
def test_groups_of_one_item_change_nothing_and_one_group_proves_nothing(name):
    models = patients(np.random.default_rng(2), 20)

    def figures(groups):
        first, second = (METRICS[name].measure([replace(one, groups=groups)]) for one in models)
        return first.summary() | first.against(second)

    assert figures(np.arange(160).astype(str)) == pytest.approx(figures(None), nan_ok=True)
    alone = figures(np.zeros(160, int))
    assert alone["p_value"] == 1
    assert np.isnan(alone["difference_low"])


def test_groups_without_a_mistake_count_as_one_item_each():
    truth = np.arange(80) % 2
    summary = METRICS["accuracy"].measure([Answers(truth, truth, groups=np.arange(80) // 8)]).summary()
    assert summary["low"] == pytest.approx(100 * stats.binomtest(10, 10).proportion_ci(method="wilson").low)
