import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from simulate import noisy_scores
from users_methods import Graphs, Memory, OneModel, Renaming, Switched, settings_of

from latefusion import HCMF, RCEC, LPBoost
from latefusion.inputs.parsing import parse
from latefusion.pipeline.fusion import running
from latefusion.pipeline.fusion.running import UNKNOWN, NotApplicable, Task, run_method

SCORES, TRUTH = noisy_scores(240, (1.5,) * 3, 4)
TRAIN, TEST = slice(120), slice(120, None)


def task_where_one_model_is_right(*, in_training, in_test):
    scores = SCORES.copy()
    scores[TRAIN, in_training] += 20 * np.eye(4)[TRUTH[TRAIN]]
    scores[TEST, in_test] += 20 * np.eye(4)[TRUTH[TEST]]
    return Task(scores[TRAIN], TRUTH[TRAIN], scores[TEST])


@pytest.mark.parametrize("method", [OneModel, Memory])
def test_a_grid_is_searched_on_training_items_that_the_fit_did_not_see(method):
    task = task_where_one_model_is_right(in_training=1, in_test=2)
    fused = run_method(settings_of(method, model=[0, 1, 2]), task)
    assert fused.chosen == {"model": 1} and fused.tuning_seconds > 0
    assert (fused.labels == task.test[:, 1].argmax(axis=1)).mean() == 1


def test_a_search_counts_only_the_items_with_a_true_label():
    task = task_where_one_model_is_right(in_training=2, in_test=0)
    everything = np.concatenate([task.train, task.test])
    labels = np.where(np.arange(240) < 60, TRUTH, UNKNOWN)
    for method in (OneModel, Memory):
        fused = run_method(settings_of(method, model=[0, 1, 2]), Task(everything, labels, everything))
        assert fused.chosen == {"model": 2}


def rare_class_task():
    """Model 0 always answers the common class. Model 1 finds the rare one too, but errs more often."""
    truth = (np.arange(200) % 10 == 0).astype(int)
    votes = np.column_stack([np.zeros(200, int), truth | (np.arange(200) % 7 == 1)])
    return Task(4 * np.eye(2)[votes] - 2, truth, 4 * np.eye(2)[votes] - 2)


@pytest.mark.parametrize("method", [OneModel, Memory])
@pytest.mark.parametrize(("metric", "best"), [("accuracy", 0), ("macro_f1", 1), ("auc", 1)])
def test_a_grid_is_searched_by_the_given_metric(method, metric, best):
    task = rare_class_task()
    task = replace(task, train=task.train + np.arange(200)[:, None, None] / 1e4, metric=metric)
    assert run_method(settings_of(method, model=[0, 1]), task).chosen == {"model": best}


@pytest.mark.parametrize(("search_folds", "sizes"), [(None, [20, 20, 100, 100, 120]), (1, [20, 20, 120])])
def test_a_grid_is_searched_on_the_folds_that_are_handed_over(monkeypatch, search_folds, sizes):
    seen, fit = [], Memory.fit
    monkeypatch.setattr(Memory, "fit", lambda self, x, y: seen.append(len(x)) or fit(self, x, y))
    task = replace(task_where_one_model_is_right(in_training=1, in_test=2), folds=np.arange(120) // 100)
    assert run_method(settings_of(Memory, model=[0, 1]) | {"search_folds": search_folds}, task).chosen == {
        "model": 1
    }
    assert seen == sizes


def test_a_methods_own_search_gets_the_folds_and_the_metric_too(monkeypatch):
    seen, search = [], LPBoost._search
    monkeypatch.setattr(LPBoost, "_search", lambda *call: seen.append(call[-1]) or search(*call))
    folds = np.arange(120) // 40
    run_method(
        settings_of("lpboost"),
        Task(SCORES[TRAIN], TRUTH[TRAIN], SCORES[TEST], folds=folds, metric="log_loss"),
    )
    assert (seen[0].folds == folds).all() and seen[0].metric(
        TRUTH, TRUTH, np.full((240, 4), 0.25), None
    ) == pytest.approx(np.log(0.25))


def test_hcmf_takes_the_papers_grid_of_mu():
    fused = run_method(settings_of("hcmf", mu=[0.1, 1, 5]), Task(SCORES[TRAIN], TRUTH[TRAIN], SCORES[TEST]))
    right = {mu: (HCMF(mu=mu).fit_predict(SCORES[TRAIN]) == TRUTH[TRAIN]).sum() for mu in (0.1, 1, 5)}
    assert fused.chosen == {"mu": max(right, key=right.get)}
    np.testing.assert_array_equal(fused.labels, HCMF(**fused.chosen).fit_predict(SCORES[TEST]))


def test_a_methods_own_grid_and_another_are_searched_together():
    settings = settings_of("rcec", beta=[0.01, 4], post=["ave", "vote"])
    chosen = run_method(settings, Task(SCORES[TRAIN], TRUTH[TRAIN], SCORES[TEST])).chosen
    own = RCEC(beta=[0.01, 4], post=chosen["post"]).tune(SCORES[TRAIN], TRUTH[TRAIN])
    assert chosen == {"post": chosen["post"], **own}


def test_a_fusion_of_features_takes_a_grid():
    blocks = [SCORES[:, 0] + 50, SCORES[:, 1]]
    labels = np.where(np.arange(240) % 3, TRUTH, 0)  # so that a tiny cost answers 0 throughout
    task = Task([block[TRAIN] for block in blocks], labels[TRAIN], [block[TEST] for block in blocks])
    assert run_method(settings_of("concatenation", cost=[1e-9, 10]), task).chosen == {"cost": 10}


def test_a_run_that_imports_a_library_is_timed_again(monkeypatch):
    clock, transform = [0.0], OneModel.transform

    def slow_at_first(self, scores):
        clock[0] += 0.5 if "a_library" in sys.modules else 2
        monkeypatch.setitem(sys.modules, "a_library", sys)
        return transform(self, scores)

    monkeypatch.setattr(OneModel, "transform", slow_at_first)
    monkeypatch.setattr(running, "time", SimpleNamespace(perf_counter=lambda: clock[0]))
    assert run_method(settings_of(OneModel), Task(SCORES, TRUTH, SCORES), timed=True).seconds == 0.5


def test_without_a_grid_no_tuning_time_is_reported():
    fused = run_method(settings_of(OneModel), Task(SCORES[TRAIN], TRUTH[TRAIN], SCORES[TEST]))
    assert np.isnan(fused.tuning_seconds) and fused.seconds > 0 and fused.chosen == {}
    np.testing.assert_allclose(fused.probabilities.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("method", "items", "lack"),
    [("asf", SCORES.argmax(axis=2), "scores"), ("grlf", SCORES, "graphs"), ("mkl", SCORES, "features")],
)
def test_a_method_says_what_it_lacks(method, items, lack):
    with pytest.raises(NotApplicable, match=lack):
        run_method(settings_of(method), Task(parse(items), TRUTH, parse(items)))


def test_a_class_may_set_its_needs_in_its_constructor():
    assert not settings_of(Switched)["needs_truth"]
    fused = run_method(settings_of(Switched, learns=True), Task(SCORES, TRUTH, SCORES))
    np.testing.assert_array_equal(fused.labels, TRUTH)


def test_a_users_option_keeps_the_word_none_and_gets_the_numbers_that_yaml_leaves_as_text():
    options = settings_of(Switched, norm=["none", "None", {"rate": "1e-4"}])["options"]
    assert options == {"norm": ["none", None, {"rate": 1e-4}]}


def test_a_method_that_learns_gets_the_graphs_of_its_training_items_in_every_fold():
    task = task_where_one_model_is_right(in_training=1, in_test=1)
    graphs = {"features": [task.train[:, 0]], "distances": [abs(task.labels[:, None] - task.labels)]}
    task = replace(task, train_graphs=graphs, test_graphs={"features": [task.test[:, 0]]})
    np.testing.assert_array_equal(run_method(settings_of(Graphs, model=[0, 1]), task).labels, TRUTH[TEST])


def test_a_users_subclass_may_store_its_options_as_it_likes():
    task = task_where_one_model_is_right(in_training=2, in_test=2)
    fused = run_method(settings_of(Renaming, model=2), replace(task, every_post=True), timed=True)
    assert (fused.labels == TRUTH[TEST]).all() and not fused.labels_by_post
