"""From stored predictions or views' scores to the rows of a measurement."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from simulate import noisy_scores
from sklearn.metrics import f1_score, log_loss
from users_methods import Memory, OneModel, settings_of

from latefusion import DawidSkene, InputError, from_long
from latefusion.inputs.parsing import parse
from latefusion.methods.table import METHODS
from latefusion.pipeline.classifiers.splits import Split, make_split
from latefusion.pipeline.datasets.prediction_file import write_predictions
from latefusion.pipeline.fusion.evaluator import evaluate
from latefusion.pipeline.fusion.repeats import fuse
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.store import write_arrays

SCORES, TRUTH = noisy_scores(200, (1.5,) * 3, 3)
VOTES = SCORES.argmax(axis=2)
LABELLED = 160


class Stored:
    def __init__(self, folder, batch, groups=()):
        labels = [[int(label)] for label in TRUTH[:LABELLED]] + [[]] * (200 - LABELLED)
        parts = ["pool" if own else "unlabelled" for own in labels]
        ids = list(map(str, range(200)))
        manifest = Manifest("toy", "predictions", "", ["a", "b", "c"], ids, [""] * 200, labels, parts)
        manifest = replace(manifest, groups=list(map(str, groups)), grouped_by="speaker" * bool(len(groups)))
        self.folder, self.splits = folder, [str(folder / f"{repeat}.npz") for repeat in range(2)]
        manifest.write(folder / "manifest.json")
        for repeat, path in enumerate(self.splits):
            make_split(manifest, repeat=repeat, train_share=0.5, n_folds=5, seed=0).write(path)
        names = tuple(f"m{index}" for index in range(batch.n_models))
        write_predictions(
            folder / "predictions.npz", replace(batch, layout=replace(batch.layout, model_names=names))
        )
        self.inputs = {"predictions": folder / "predictions.npz"}
        self.source = {
            "manifest": folder / "manifest.json",
            "splits": self.splits,
            "scores": {},
            "predictions": [folder / "predictions.npz"],
        }
        self.tests = [test[test < LABELLED] for test in (Split.read(path).test for path in self.splits)]

    def fuse(self, methods):
        """Each method is its settings, or a list of its variants' settings and numbers of true labels."""
        self.source["fused"], rows = [str(self.folder / f"{name}.npz") for name in methods], []
        for path, (name, given) in zip(self.source["fused"], methods.items(), strict=True):
            pairs = given if isinstance(given, list) else [(given, None)]
            variants = [{"settings": settings, "true_labels": count} for settings, count in pairs]
            fuse(path, splits=self.splits, variants=variants, **self.inputs)
            rows.append([{"method": name}] * len(pairs))
        return rows

    def measure(self, methods=None, pooled_with=None, **settings):
        sources = [self, *filter(None, [pooled_with])]
        rows, *_ = [source.fuse(methods or {}) for source in sources]
        settings = {
            "dataset": "toy",
            "rows": rows,
            "metrics": [],
            "paired_with": "hcmf",
            "not_run": {},
        } | settings
        evaluate(self.folder / "toy.json", sources=[source.source for source in sources], **settings)
        frames = Measurement.read(self.folder / "toy.json").frames
        return {
            name: frame[frame["post"] == ""] if "post" in frame else frame for name, frame in frames.items()
        }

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
    sweep = [(settings_of(OneModel, model=value), None) for value in (2, 0)]
    rows = Stored(tmp_path, parse(SCORES)).measure({"mine": sweep})["summary"]
    views, swept = rows[:3].set_index("method")["accuracy"], rows[3:]
    assert swept["accuracy"].tolist() == views[["view:m2", "view:m0"]].tolist()


def test_a_method_sees_just_so_many_true_labels(tmp_path, monkeypatch):
    seen, fit = [], Memory.fit
    monkeypatch.setattr(Memory, "fit", lambda self, x, y: seen.append(set(x[:, 0, 0])) or fit(self, x, y))
    sweep = [(settings_of(Memory), count) for count in (5, 20, 500)]
    rows = Stored(tmp_path, parse(SCORES)).measure({"memory": sweep})["summary"][3:]
    assert list(map(len, seen)) == [5, 20, 5, 20] and seen[0] < seen[1] != seen[3]
    assert rows["status"].tolist() == ["ok", "ok", "does not apply"]


def test_intervals_and_tests_count_groups_and_the_measurement_says_how_the_items_were_split(tmp_path):
    groups = np.arange(200) // 10
    votes = np.column_stack([TRUTH, np.where(groups % 2, TRUTH, (TRUTH + 1) % 3)])  # wrong on whole groups
    alone, grouped = (
        Stored(tmp_path / str(len(given)), parse(votes), given).measure(reference="view:m0")
        for given in ((), groups)
    )
    loose, tight = (frames["summary"].iloc[1] for frames in (grouped, alone))
    assert loose["high"] - loose["low"] > 2 * (tight["high"] - tight["low"])
    assert loose["p_value"] > 1e-3 > 1e-9 > tight["p_value"]
    assert "by speaker" in grouped["splits"]["how"][0] and "speaker" not in alone["splits"]["how"][0]


def test_pooled_sources_are_one_dataset_of_all_their_test_items(tmp_path):
    first, second = Stored(tmp_path / "a", parse(SCORES)), Stored(tmp_path / "b", parse(SCORES[:, ::-1]))
    methods = {"mine": settings_of(OneModel, model=0)}
    apart = [source.measure(methods)["summary"].set_index("method") for source in (first, second)]
    pooled = first.measure(methods, pooled_with=second)["summary"].set_index("method")
    assert apart[0]["accuracy"]["mine"] != apart[1]["accuracy"]["mine"]
    assert pooled["accuracy"].tolist() == pytest.approx(
        ((apart[0]["accuracy"] + apart[1]["accuracy"]) / 2).tolist()
    )
    assert (pooled["test_items"] == 2 * apart[0]["test_items"]).all()
    with pytest.raises(InputError, match="different models"):
        first.measure(pooled_with=Stored(tmp_path / "c", parse(SCORES[:, :2])))


def test_a_source_of_scores_is_pooled_with_one_of_labels_on_their_labels(tmp_path):
    scores, labels = Stored(tmp_path / "a", parse(SCORES)), Stored(tmp_path / "b", parse(VOTES))
    rows = scores.measure({"asf": settings_of("asf")}, pooled_with=labels)["summary"].set_index("method")
    assert rows["accuracy"]["view:m0"] == pytest.approx(scores.measure()["summary"]["accuracy"][0])
    assert rows["status"]["asf"] == "does not apply"


def test_without_its_manifest_every_row_of_a_dataset_is_marked(tmp_path):
    stored = Stored(tmp_path, parse(SCORES))
    rows = stored.measure({"vote": settings_of("vote")}, not_run={stored.source["manifest"]: "No network."})[
        "summary"
    ]
    assert rows[["method", "status", "cause"]].to_numpy().tolist() == [["vote", "not run", "No network."]]


@pytest.mark.parametrize("method", [*METHODS, "mkl", "concatenation"])
def test_a_view_that_lacks_an_item_casts_no_vote_and_the_item_is_still_fused(method, tmp_path):
    stored = Stored(tmp_path, parse(SCORES))
    scores = 6 * np.eye(3)[TRUTH][:, None] + SCORES / 4
    scores[::2, 0] = scores[1::4, 1] = np.nan
    split, settings = (
        Split.read(stored.splits[0]),
        settings_of(method, **({"C": 1} if method == "fwot" else {})),
    )
    features, views = ([str(tmp_path / f"{kind}{view}.npz") for view in range(3)] for kind in "fs")
    for view, values in enumerate(scores.swapaxes(0, 1)):
        write_arrays(features[view], "features", values=values, kind="descriptor")
        write_arrays(views[view], "scores", test=values[split.test], out_of_fold=values[split.train])
    del stored.splits[1]
    stored.inputs = {
        "views": [views if settings["class_name"] else features],
        "graphs": features * settings["needs_graphs"],
    }
    stored.source |= {"scores": {"half": views[:1]}, "predictions": []}
    half, fused = stored.measure({"fused": settings}, metrics=["auc"])["summary"].to_dict("records")
    assert half["accuracy"] == pytest.approx(100 * np.mean(stored.tests[0] % 2))
    assert fused["accuracy"] > 90 and fused["auc"] > 0.9 and fused["test_items"] == len(stored.tests[0])
