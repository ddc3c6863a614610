"""Stored predictions, from the files of their source to the rows of a measurement."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from simulate import noisy_scores
from sklearn.metrics import f1_score, log_loss
from users_methods import Memory, OneModel, settings_of

from latefusion import DawidSkene, InputError, from_long
from latefusion.inputs.parsing import parse
from latefusion.pipeline.classifiers.splits import Split, make_split
from latefusion.pipeline.datasets.prediction_file import write_predictions
from latefusion.pipeline.fusion.evaluator import evaluate
from latefusion.pipeline.fusion.fused_files import copy_repeats, read_runs, unpack_repeat, write_runs
from latefusion.pipeline.fusion.repeats import fuse_repeats, sweep_repeats
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.planning.sweeps import Sweep
from latefusion.pipeline.store import read_arrays

SCORES, TRUTH = noisy_scores(200, (1.5,) * 3, 3)
VOTES = SCORES.argmax(axis=2)
LABELLED = 160


class Stored:
    def __init__(self, folder, batch):
        labels = [[int(label)] for label in TRUTH[:LABELLED]] + [[]] * (200 - LABELLED)
        parts = ["pool" if own else "unlabelled" for own in labels]
        ids = list(map(str, range(200)))
        manifest = Manifest("toy", "predictions", "", ["a", "b", "c"], ids, [""] * 200, labels, parts)
        self.folder = folder
        self.files = SimpleNamespace(
            manifest=folder / "manifest.json",
            splits=[folder / "0.npz", folder / "1.npz"],
            predictions=[folder / "predictions.npz"],
            scores=[],
        )
        manifest.write(self.files.manifest)
        for repeat, path in enumerate(self.files.splits):
            make_split(manifest, repeat=repeat, train_share=0.5, n_folds=5, seed=0).write(path)
        names = tuple(f"m{index}" for index in range(batch.n_models))
        write_predictions(
            folder / "predictions.npz", replace(batch, layout=replace(batch.layout, model_names=names))
        )
        self.tests = [test[test < LABELLED] for test in (Split.read(path).test for path in self.files.splits)]

    def measure(self, methods=None, sweep=None, not_run=None, **settings):
        runs = {name: [fuse_repeats(self.files, one, threads=1)] for name, one in (methods or {}).items()}
        rows = [[{"method": name}] for name in runs]
        if sweep:
            runs["swept"] = sweep_repeats(self.files, sweep.variants, seed=0, threads=1)
            rows.append(sweep.rows)
        self.files.fused = [str(self.folder / f"{name}.npz") for name in runs]
        for path, variants in zip(self.files.fused, runs.values(), strict=True):
            write_runs(path, variants)
        usual = {"views": [], "rows": rows, "metrics": [], "reference": None, "hcmf": "hcmf", "posts": False}
        return evaluate(self.files, usual | settings, not_run).frames

    def mean(self, measure):
        return np.mean([measure(test) for test in self.tests])


def test_each_metric_is_scikit_learns_on_the_labelled_test_items_and_is_set_against_the_reference(tmp_path):
    stored = Stored(tmp_path, parse(SCORES))
    methods = {
        "mine": settings_of(OneModel, model=1),
        "vote": settings_of("vote"),
        "hcmf": settings_of("hcmf"),
    }
    frames = stored.measure(methods, metrics=["macro_f1", "log_loss"], reference="mine")
    rows = frames["summary"].set_index("method")
    assert list(rows.index) == ["view:m0", "view:m1", "view:m2", "mine", "vote", "hcmf"]
    assert rows["accuracy"]["mine"] == pytest.approx(
        100 * stored.mean(lambda t: np.mean(VOTES[t, 1] == TRUTH[t]))
    )
    f1 = stored.mean(lambda test: f1_score(TRUTH[test], VOTES[test, 1], average="macro"))
    assert rows["macro_f1"][["mine", "view:m1"]].tolist() == pytest.approx([100 * f1] * 2)
    shares = np.exp(SCORES[:, 0]) / np.exp(SCORES[:, 0]).sum(axis=1, keepdims=True)
    loss = stored.mean(lambda test: log_loss(TRUTH[test], shares[test]))
    assert rows["log_loss"]["view:m0"] == pytest.approx(loss, rel=1e-4)
    for metric, prefix in (("accuracy", ""), ("macro_f1", "macro_f1_"), ("log_loss", "log_loss_")):
        assert rows[f"{prefix}difference"].tolist() == pytest.approx(
            (rows[metric] - rows[metric]["mine"]).tolist()
        )
        assert (rows[f"{prefix}low"] < rows[metric]).all() and rows[f"{prefix}p_value"]["mine"] == 1
    against_hcmf = frames["paired"].set_index("method")["difference"]
    assert against_hcmf.tolist() == pytest.approx((rows["accuracy"] - rows["accuracy"]["hcmf"]).tolist())


def test_a_sparse_crowd_is_rated_on_all_its_votes_and_methods_that_need_more_do_not_apply(tmp_path):
    items, workers = np.nonzero(np.random.default_rng(0).random(VOTES.shape) < [1, 0.9, 0.3])
    table = pd.DataFrame({"item": items, "worker": workers, "label": VOTES[items, workers]})
    crowd = from_long(table.sort_values(["worker", "item"]), item="item", model="worker", label="label")
    stored = Stored(tmp_path, crowd)
    methods = {name: settings_of(name) for name in ("dawid_skene", "asf", "mkl", "grlf", "vote")}
    not_run = {str(tmp_path / "vote.npz"): "The disk is full."}
    rows = stored.measure(methods, not_run=not_run, metrics=["log_loss"])["summary"].set_index("method")
    assert rows["status"].to_dict() == {
        **dict.fromkeys(["view:m0", "view:m1", "dawid_skene"], "ok"),
        **dict.fromkeys(["asf", "mkl", "grlf"], "does not apply"),
        "vote": "not run",
    }
    assert "needs scores" in rows["cause"]["asf"] and rows["cause"]["vote"] == "The disk is full."
    right = DawidSkene().fit_predict(crowd) == TRUTH
    assert rows["accuracy"]["dawid_skene"] == pytest.approx(
        100 * stored.mean(lambda test: right[test].mean())
    )
    assert np.isnan(rows["log_loss"]["view:m0"]) and rows["log_loss"]["dawid_skene"] > 0


def test_a_model_has_a_row_only_if_it_voted_on_most_of_the_items_that_are_scored(tmp_path):
    votes = VOTES.copy()
    votes[:60, 1] = votes[LABELLED:, 2] = -1
    rows = Stored(tmp_path, parse(votes, missing=-1)).measure()["summary"]
    assert rows["method"].tolist() == ["view:m0", "view:m2"]


def test_no_test_label_reaches_a_method_that_sees_every_item(tmp_path):
    rows = Stored(tmp_path, parse(SCORES)).measure({"memory": settings_of(Memory)})["summary"]
    accuracy = rows.set_index("method")["accuracy"]
    assert accuracy["memory"] == accuracy["view:m0"] < 100


def test_a_sweep_has_a_row_for_each_value(tmp_path):
    sweep = Sweep("mine", "model", [2, 0], ["toy"], [settings_of(OneModel, model=value) for value in (2, 0)])
    rows = Stored(tmp_path, parse(SCORES)).measure(sweep=sweep)["summary"]
    views, swept = rows[:3].set_index("method")["accuracy"], rows[3:]
    assert swept[["sweep", "value", "number"]].to_numpy().tolist() == [
        ["mine_model", "2", 2],
        ["mine_model", "0", 0],
    ]
    assert swept["accuracy"].tolist() == views[["view:m2", "view:m0"]].tolist()


def test_a_method_sees_just_so_many_true_labels(tmp_path, monkeypatch):
    seen, fit = [], Memory.fit
    monkeypatch.setattr(Memory, "fit", lambda self, x, y: seen.append(set(x[:, 0, 0])) or fit(self, x, y))
    sweep = Sweep("memory", "true_labels", [5, 20, 500], ["toy"], [settings_of(Memory)] * 3)
    rows = Stored(tmp_path, parse(SCORES)).measure(sweep=sweep)["summary"][3:]
    assert list(map(len, seen)) == [5, 20, 5, 20] and seen[0] < seen[1] != seen[3]
    assert rows.set_index("true_labels")["status"].to_dict() == {5: "ok", 20: "ok", 500: "does not apply"}


def test_each_repeat_has_its_own_plain_file_and_none_is_left_from_an_older_run(tmp_path):
    runs = [{"labels": np.full(3, repeat)} for repeat in range(12)]
    copy_repeats(tmp_path / "vote.npz", runs)
    write_runs(tmp_path / "vote.npz", [runs[:11]])
    copy_repeats(tmp_path / "vote.npz", runs[:11])
    assert [run["labels"][0] for run in read_runs(tmp_path / "vote.npz")[0]] == list(range(11))
    assert len(list((tmp_path / "vote").iterdir())) == 11
    unpack_repeat(tmp_path / "vote.npz", 10, tmp_path / "asked.npz")
    assert (tmp_path / "asked.npz").read_bytes() == (tmp_path / "vote/10.npz").read_bytes()
    assert read_arrays(tmp_path / "asked.npz", "fused")["labels"][0] == 10
    with pytest.raises(InputError, match="Raise the suite's repeats"):
        unpack_repeat(tmp_path / "vote.npz", 11, tmp_path / "asked.npz")
