"""A suite's methods in the ensembles, the synthetic cases and the ranking."""

from dataclasses import replace

import numpy as np
import pytest
from simulate import noisy_scores
from sklearn.metrics import average_precision_score
from users_methods import Memory, OneModel, settings_of

from latefusion import MajorityVote
from latefusion.inputs.parsing import parse
from latefusion.pipeline.datasets.prediction_file import write_predictions
from latefusion.pipeline.experiments.ensemble.measure import measure as measure_ensemble
from latefusion.pipeline.experiments.ranking.fusing import fuse
from latefusion.pipeline.experiments.ranking.measure import measure as measure_ranking
from latefusion.pipeline.experiments.ranking.splits import RankingSplit
from latefusion.pipeline.experiments.synthetic.measure import measure as measure_synthetic
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.store import write_arrays

SCORES, TRUTH = noisy_scores(120, (1.5,) * 3, 3)


def ensemble(folder, methods, outputs, labels=None, with_members=False, **run):
    files = {"manifest": folder / "toy.json", "predictions": folder / "toy.npz"}
    ids, batch = list(map(str, range(120))), parse(outputs)
    Manifest(
        "toy",
        "predictions",
        "",
        list("abcd" if labels else "abc"),
        ids,
        ids,
        labels or TRUTH[:, None].tolist(),
        ["pool"] * 120,
    ).write(files["manifest"])
    write_predictions(
        files["predictions"], replace(batch, layout=replace(batch.layout, model_names=tuple("abc")))
    )
    run |= {"name": "toy", "dataset": "toy"}
    measure_ensemble(
        folder / "out.json", run=run, methods=methods, with_members=with_members, seed=0, **files
    )
    return Measurement.read(folder / "out.json")


def test_an_ensembles_own_job_has_the_members_and_the_methods_that_apply(tmp_path):
    methods = {name: settings_of(name) for name in ("vote", "asf")}
    measured = ensemble(tmp_path, methods, SCORES.argmax(axis=2), with_members=True, strongest=["a"])
    accuracy = measured.frames["errors"].set_index(["members", "method"])["accuracy"]
    assert set(accuracy["alone"].index) == {"a", "b", "c"} and set(accuracy["all"].index) == {"vote"}
    right = MajorityVote().fit_predict(SCORES.argmax(axis=2)) == TRUTH
    assert accuracy["all", "vote"] == pytest.approx(100 * right.mean())
    assert "does not apply" in measured.method_notes["asf"]


def test_an_ensemble_keeps_missing_votes_and_a_noisy_copy_moves_that_share_of_answers(tmp_path):
    scores = 2 * np.eye(3)[TRUTH][:, None].repeat(3, axis=1) - 1
    scores[:30, 1] = np.nan
    measured = ensemble(
        tmp_path, {"asf": settings_of("asf")}, scores, with_members=True, bad={"noisy_copy": 0.5}
    )
    accuracy = measured.frames["errors"].set_index(["members", "method"])["accuracy"]
    assert accuracy["alone"].to_dict() == {
        "a": 100,
        "b": 75,
        "c": 100,
        "noisy copy": pytest.approx(50, abs=10),
    }
    assert accuracy["with_bad", "asf"] == 100


def test_in_an_ensemble_no_item_is_labelled_by_a_fit_that_saw_its_truth(tmp_path):
    measured = ensemble(tmp_path, {"memory": settings_of(Memory)}, SCORES, strongest=["a"])
    accuracy = measured.frames["errors"].set_index("members")["accuracy"]
    first_of = {"without_strongest": 1, "all": 0}
    expected = {name: 100 * np.mean(SCORES[:, at].argmax(axis=1) == TRUTH) for name, at in first_of.items()}
    assert accuracy.to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("outputs", [SCORES, SCORES.argmax(axis=2)])
def test_a_source_of_predictions_is_an_ensemble_on_its_labelled_items(tmp_path, outputs):
    labels = [[]] * 20 + [[3]] + TRUTH[21:, None].tolist()  # no model has the class 3
    methods = {"second": settings_of(OneModel, model=1), "stacking": settings_of("stacking")}
    errors = ensemble(tmp_path, methods, outputs, labels, with_members=True).frames["errors"]
    accuracy = errors.set_index("method")["accuracy"]
    right = (SCORES[21:, 1].argmax(axis=1) == TRUTH[21:]).sum()
    assert accuracy["second"] == accuracy["b"] == pytest.approx(right) and accuracy["stacking"] > 50


def test_every_method_meets_the_same_synthetic_draws_whatever_shares_its_job(tmp_path):
    def simulated(**methods):
        measure_synthetic(tmp_path / "all.json", methods=methods, with_figures=False, draws=1, seed=3)
        return Measurement.read(tmp_path / "all.json")

    together = simulated(weighting=settings_of("weighting"), vote=settings_of("vote")).frames["accuracy"]
    alone = simulated(again=settings_of("vote")).frames["accuracy"]["accuracy"].tolist()
    assert alone == together.loc[together["method"] == "vote", "accuracy"].tolist() and len(set(alone)) > 2
    refused = simulated(asf=settings_of("asf"), mean=settings_of("mean", weights=[[2, 1]]))
    assert (
        refused.frames["accuracy"].empty
        and "needs scores" in refused.method_notes["asf"]
        and "weights" in refused.method_notes["mean"]
    )


def ranked(folder, settings, relevant, scores):
    rows = np.arange(120).reshape(3, 40)
    labels = [np.flatnonzero(row).tolist() for row in relevant]
    manifest = Manifest("toy", "none", "", list("abc"), [""] * 120, [""] * 120, labels, ["pool"] * 120, True)
    RankingSplit(*rows, relevant[rows[0]], relevant[rows[1]], "seeded").write(folder / "split.npz")
    test = np.concatenate([scores[rows[2]].swapaxes(0, 1), np.zeros((2, 40, 3))])  # the views, then methods
    write_arrays(
        folder / "views.npz", "rankings", validation=scores[rows[1]], scores=test, fused_views=list("xyz")
    )
    manifest.write(folder / "manifest.json")
    splits, fused = [folder / "split.npz"], {"mine": folder / "own.npz"}
    fuse(fused["mine"], splits=splits, baselines=[folder / "views.npz"], distances={}, method=settings)
    measure_ranking(
        folder / "out.json",
        manifest=folder / "manifest.json",
        splits=splits,
        baselines=[],
        fused=fused,
        name="toy",
        title="Toy",
    )
    return Measurement.read(folder / "out.json")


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
    assert refused.frames["ap"].empty and "one true label an item" in refused.method_notes["mine"]
    assert len(ranked(tmp_path, settings_of(Memory), np.eye(3, dtype=bool)[TRUTH], scores).frames["ap"]) == 3
