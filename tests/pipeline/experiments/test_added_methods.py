"""A suite's methods in the ensembles, the synthetic cases and the ranking."""

from types import SimpleNamespace

import numpy as np
import pytest
from simulate import noisy_scores
from sklearn.metrics import average_precision_score
from users_methods import Memory, OneModel, settings_of

from latefusion import MajorityVote
from latefusion.inputs.parsing import parse
from latefusion.pipeline.datasets.prediction_file import write_predictions
from latefusion.pipeline.experiments.ensemble import measure_ensemble
from latefusion.pipeline.experiments.ranking.added_methods import rank_repeats
from latefusion.pipeline.experiments.ranking.evaluation import evaluate_added_method
from latefusion.pipeline.experiments.ranking.splits import RankingSplit
from latefusion.pipeline.experiments.synthetic import CASES, measure_synthetic
from latefusion.pipeline.experiments.synthetic_methods import simulate_method
from latefusion.pipeline.fusion.fused_files import write_runs
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.store import write_arrays

SCORES, TRUTH = noisy_scores(120, (1.5,) * 3, 3)


def ensemble(folder, methods, added=True, **outputs):
    np.savez(folder / "stored.npz", truth=TRUTH, models=["a", "b", "c"], **outputs)
    settings = {
        "name": "toy",
        "dataset": "toy",
        "predictions": str(folder / "stored.npz"),
        "strongest": ["a"],
    }
    return measure_ensemble(None, settings, methods, seed=0, added=added)


def test_an_ensembles_own_job_has_the_members_and_the_methods_that_apply(tmp_path):
    methods = {name: settings_of(name) for name in ("vote", "asf")}
    measured = ensemble(tmp_path, methods, added=False, labels=SCORES.argmax(axis=2))
    accuracy = measured.frames["errors"].set_index(["members", "method"])["accuracy"]
    assert set(accuracy["alone"].index) == {"a", "b", "c"} and set(accuracy["all"].index) == {"vote"}
    right = MajorityVote().fit_predict(SCORES.argmax(axis=2)) == TRUTH
    assert accuracy["all", "vote"] == pytest.approx(100 * right.mean())
    assert any("asf does not apply" in note for note in measured.notes)


def test_in_an_ensemble_no_item_is_labelled_by_a_fit_that_saw_its_truth(tmp_path):
    measured = ensemble(tmp_path, {"memory": settings_of(Memory)}, scores=SCORES)
    accuracy = measured.frames["errors"].set_index("members")["accuracy"]
    first_of = {"without_strongest": 1, "all": 0}
    expected = {name: 100 * np.mean(SCORES[:, at].argmax(axis=1) == TRUTH) for name, at in first_of.items()}
    assert accuracy.to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("outputs", [SCORES, SCORES.argmax(axis=2)])
def test_a_source_of_predictions_is_an_ensemble_on_its_labelled_items(tmp_path, outputs):
    files = SimpleNamespace(manifest=tmp_path / "toy.json", predictions=tmp_path / "toy.npz")
    labels = [[]] * 20 + [[3]] + TRUTH[21:, None].tolist()  # no model has the class 3
    names = list(map(str, range(120)))
    Manifest("toy", "predictions", "", list("abcd"), names, names, labels, ["pool"] * 120).write(
        files.manifest
    )
    write_predictions(files.predictions, parse(outputs))
    methods = {"second": settings_of(OneModel, model=1), "stacking": settings_of("stacking")}
    errors = measure_ensemble(files, {"name": "toy", "dataset": "toy"}, methods, seed=0).frames["errors"]
    accuracy = errors.set_index("method")["accuracy"]
    right = (SCORES[21:, 1].argmax(axis=1) == TRUTH[21:]).sum()
    assert accuracy["second"] == accuracy["1"] == pytest.approx(right) and accuracy["stacking"] > 50


def test_an_added_method_meets_the_same_synthetic_draws_as_the_papers(monkeypatch):
    for name in list(CASES)[2:]:
        monkeypatch.delitem(CASES, name)
    papers = measure_synthetic(draws=1, seed=3).frames["accuracy"]
    for name in ("vote", "weighting"):
        added = simulate_method("again", settings_of(name), draws=1, seed=3).frames["accuracy"]
        assert added["accuracy"].tolist() == papers.loc[papers["method"] == name, "accuracy"].tolist()
    refused = simulate_method("asf", settings_of("asf"), draws=1, seed=3)
    assert not refused.frames and "needs scores" in refused.notes[0]
    refused = simulate_method("mean", settings_of("mean", weights=[[2, 1]]), draws=1, seed=3)
    assert not refused.frames and "weights" in refused.notes[0]


def ranked(folder, settings, relevant, scores):
    rows = np.arange(120).reshape(3, 40)
    labels = [np.flatnonzero(row).tolist() for row in relevant]
    manifest = Manifest("toy", "none", "", list("abc"), [""] * 120, [""] * 120, labels, ["pool"] * 120, True)
    RankingSplit(*rows, relevant[rows[0]], relevant[rows[1]], "seeded").write(folder / "split.npz")
    test = np.concatenate([scores[rows[2]].swapaxes(0, 1), np.zeros((2, 40, 3))])  # the views, then methods
    write_arrays(folder / "views.npz", "rankings", validation=scores[rows[1]], scores=test)
    write_runs(
        folder / "own.npz",
        [rank_repeats(settings, [folder / "split.npz"], [folder / "views.npz"], threads=1)],
    )
    run = {"name": "toy", "title": "Toy"}
    return evaluate_added_method(run, "mine", manifest, [folder / "split.npz"], folder / "own.npz")


def test_in_the_ranking_a_grid_is_chosen_by_precision_on_the_validation_items(tmp_path):
    relevant = np.random.default_rng(0).random((120, 3)) < 0.4
    scores = SCORES.copy()
    scores[40:80, 1] += 20 * relevant[40:80]
    scores[80:, 2] += 20 * relevant[80:]
    frames = ranked(tmp_path, settings_of(OneModel, model=[0, 1, 2]), relevant, scores).frames
    assert frames["chosen"]["chosen"].tolist() == ['{"model": 1}']
    expected = average_precision_score(relevant[80:], scores[80:, 1], average=None)
    assert frames["ap"]["ap"].tolist() == pytest.approx(expected)

    refused = ranked(tmp_path, settings_of(Memory), relevant, scores)
    assert not refused.frames and "one true label an item" in refused.notes[0]
    assert len(ranked(tmp_path, settings_of(Memory), np.eye(3, dtype=bool)[TRUTH], scores).frames["ap"]) == 3
