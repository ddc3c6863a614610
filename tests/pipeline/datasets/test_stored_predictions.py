import re

import numpy as np
import pytest
from tiny_datasets import checksum, lines, write_files
from users_methods import settings_of

from latefusion.errors import InputError
from latefusion.pipeline.classifiers.splits import make_split
from latefusion.pipeline.datasets import table
from latefusion.pipeline.datasets.download import Unavailable
from latefusion.pipeline.datasets.fetch import fetch_dataset
from latefusion.pipeline.datasets.own.predictions import list_predictions
from latefusion.pipeline.datasets.prediction_file import read_predictions
from latefusion.pipeline.datasets.published import arena
from latefusion.pipeline.fusion.fused_files import read_runs
from latefusion.pipeline.fusion.repeats import fuse
from latefusion.pipeline.manifest import Manifest

ANIMALS = ["cat", "dog", "owl"]
TRUTH = np.arange(30) % 3
SCORES = (np.random.default_rng(0).normal(size=(30, 2, 3)) + 2 * np.eye(3)[TRUTH, None]).astype(np.float16)
VOTES = SCORES.argmax(axis=2)


def labels_csv(labels, heading="label"):
    """Last item first, so that only matching by id gives the right order."""
    return lines(
        [f"id,{heading}", *(f"i{row:02d},{ANIMALS[labels[row]]}" for row in range(len(labels))[::-1])]
    )


def in_id_order(manifest, values):
    return np.asarray(values)[np.argsort(manifest.ids)]


@pytest.fixture
def read(cache, data_dir):
    """Both jobs, from a source's settings to the files that later jobs read."""

    def run(name="stored", **settings):
        dataset = table.describe(
            name, settings if name in arena.SETS else {"kind": "predictions", **settings}, data_dir
        )
        fetch_dataset(cache / "source", name, dataset.import_name, dataset.settings, data_dir, cache / name)
        output = {"manifest": cache / "manifest.json", "predictions": cache / "predictions.npz"}
        list_predictions(output, name, dataset.settings, cache / "source")
        return Manifest.read(output["manifest"]), read_predictions(output["predictions"])

    return run


def test_scores_and_truth_in_one_file_part_ways(read, data_dir, cache):
    np.savez(data_dir / "all.npz", scores=SCORES, truth=TRUTH, models=["a", "b"], classes=ANIMALS)
    manifest, batch = read(files=["all.npz"], caveat="These are logits.")
    assert (manifest.classes, manifest.notes) == (ANIMALS, ["These are logits."])
    assert manifest.single_labels().tolist() == TRUTH.tolist()
    assert (batch.layout.model_names, batch.layout.classes.tolist()) == (("a", "b"), [0, 1, 2])
    np.testing.assert_array_equal(batch.raw_scores, SCORES)
    assert f"sha256:{manifest.checksums['stored/all.npz']}" == checksum((data_dir / "all.npz").read_bytes())
    stored = (cache / "predictions.npz").read_bytes()
    np.savez(data_dir / "all.npz", scores=SCORES, truth=TRUTH[::-1], models=["a", "b"], classes=ANIMALS)
    read(files=["all.npz"])
    assert (cache / "predictions.npz").read_bytes() == stored


@pytest.mark.parametrize(
    ("settings", "models"),
    [
        ({"files": ["runs/a.csv", "runs/b.csv"], "truth": "gold.csv"}, ("a", "b")),
        ({"files": ["runs/*.csv"], "truth": "gold.csv"}, ("a", "b")),
        ({"files": ["one=a.csv", "two=b.csv"], "path": "runs", "truth": "../gold.csv"}, ("one", "two")),
    ],
)
def test_files_are_found_named_and_matched_by_id(read, data_dir, settings, models):
    files = {"runs/a.csv": labels_csv(VOTES[:, 0]), "runs/b.csv": labels_csv(VOTES[:, 1])}
    write_files(data_dir, files | {"gold.csv": labels_csv(TRUTH)})
    manifest, batch = read(**settings)
    assert batch.layout.model_names == models
    np.testing.assert_array_equal(in_id_order(manifest, batch.votes), VOTES)
    np.testing.assert_array_equal(in_id_order(manifest, manifest.single_labels()), TRUTH)
    source = {"kind": "predictions", **settings}
    before = table.describe("stored", source, data_dir).stamp
    write_files(data_dir, {"runs/b.csv": labels_csv(TRUTH) + b"\n"})
    assert table.describe("stored", source, data_dir).stamp != before


def test_a_crowd_stays_sparse_and_its_unlabelled_items_are_never_trained_on(read, data_dir, cache):
    votes = (f"t{item},w{(item + k) % 900},{item % 2}" for item in range(3000) for k in range(3))
    gold = [f"t{item},{item % 2}" for item in range(7)] + ["t7,2", "elsewhere,0"]
    write_files(
        data_dir,
        {"votes.csv": lines(["task,worker,label", *votes]), "gold.csv": lines(["task,truth", *gold])},
    )
    manifest, batch = read(files=["votes.csv"], truth="gold.csv")
    assert batch.is_sparse
    assert (cache / "predictions.npz").stat().st_size < 3000 * 900 / 10
    item, _, label = batch.cast_votes()
    assert [int(manifest.ids[row][1:]) % 2 for row in item] == label.tolist()
    notes = " ".join(manifest.notes)
    assert "2,992 of the 3,000 items have no true label" in notes
    assert "left out: 1" in notes
    assert str(data_dir) not in notes
    split = make_split(manifest, repeat=0, train_share=0.5, n_folds=5, seed=0)
    assert sorted([*split.train, *split.test]) == list(range(3000))
    assert sorted(split.labels) == [0, 0, 1, 1]
    assert manifest.single_labels()[manifest.ids.index("t7")] == batch.n_classes == 2


def test_a_class_that_no_model_predicts_keeps_its_share_of_the_test_and_teaches_nothing(
    read, data_dir, cache
):
    np.savez(data_dir / "votes.npz", labels=np.minimum(VOTES, 1), truth=TRUTH)
    manifest, _ = read(files=["votes.npz"])
    split = make_split(manifest, repeat=0, train_share=0.5, n_folds=5, seed=0)
    assert np.bincount(manifest.single_labels()[split.test]).tolist() == [5, 5, 5]
    split.write(cache / "split.npz")
    variants = [{"settings": settings_of("weighting"), "true_labels": None}]
    fuse(
        cache / "fused.npz",
        splits=[cache / "split.npz"],
        predictions=cache / "predictions.npz",
        variants=variants,
    )
    ((run,),) = read_runs(cache / "fused.npz")
    assert set(run["labels"]) == {0, 1}


def test_the_command_lines_flags_are_keys(read, data_dir):
    rows = (
        f"{row};{a if row else 9};{b};x{row};{y}"
        for row, ((a, b), y) in enumerate(zip(VOTES, TRUTH, strict=True))
    )
    write_files(data_dir, {"wide.txt": lines(["n;a;b;remark;answer", *rows])})
    flags = {"id_column": "n", "ignore": "remark", "missing": [9], "truth_column": "answer", "delimiter": ";"}
    manifest, batch = read(files=["wide.txt"], **flags)
    assert batch.votes.ravel().tolist() == [-1, *VOTES.ravel()[1:]]
    assert manifest.single_labels().tolist() == TRUTH.tolist()


def test_addresses_are_fetched_and_held_to_their_checksums(read, server, data_dir):
    server.files |= {f"{run}/out.csv": labels_csv(VOTES[:, run]) for run in (0, 1)}
    server.files["gold.csv?raw=1"] = labels_csv(TRUTH)
    files = [
        {"url": server.url(f"{run}/out.csv"), "checksum": checksum(labels_csv(VOTES[:, run])), "name": name}
        for run, name in enumerate("ab")
    ]
    truth, right = server.url("gold.csv?raw=1"), server.files["1/out.csv"]
    server.files["1/out.csv"] = labels_csv(TRUTH)
    with pytest.raises(
        Unavailable, match=f"wrong checksum.*b-out.csv.* in {re.escape(str(data_dir))}/stored"
    ):
        read(files=files, truth=truth)
    write_files(data_dir, {"stored/b-out.csv": right})
    manifest, batch = read(files=files, truth=truth)
    assert batch.layout.model_names == ("a", "b")
    np.testing.assert_array_equal(in_id_order(manifest, batch.votes), VOTES)
    assert manifest.notes == ["gold.csv has no published checksum, so it could not be verified."]


@pytest.mark.parametrize("folder", ["crowd__cf", "raw/crowd__cf", "arena/raw/crowd__cf"])
def test_a_public_set_is_found_in_its_own_folder_alone(read, data_dir, folder):
    votes = (f"{row},{model},{label}" for row in range(30) for model, label in enumerate(VOTES[row]))
    truth = (f"{row},{label}" for row, label in enumerate(TRUTH))
    files = {"label.csv": lines(["item,worker,label", *votes]), "truth.csv": lines(["item,truth", *truth])}
    for other in (data_dir, data_dir / folder.replace("cf", "sp")):
        write_files(other, files)
    with pytest.raises(Unavailable, match=r"active-crowd-toolkit/CF/label\.csv"):
        read("crowd__cf")
    write_files(data_dir / folder, files)
    manifest, batch = read("crowd__cf")
    assert (len(batch), batch.n_models) == (30, 2)
    assert "The copy of label.csv differs from the official one: its checksum is wrong." in manifest.notes


def test_an_optional_source_is_at_hand_once_its_files_are(data_dir):
    settings = {"kind": "predictions", "files": ["stored/all.npz"], "optional": True}
    assert not table.describe("stored", settings, data_dir).at_hand
    assert table.describe("stored", settings | {"optional": False}, data_dir).at_hand
    write_files(data_dir, {"stored/all.npz": b""})
    assert table.describe("stored", settings, data_dir).at_hand


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"files": ["a.csv", "b.csv"]}, "sources.stored: Found no true labels.* `truth`, .* `truth_column`"),
        ({"files": ["a.csv", "c.csv"]}, r"c\.csv, which does not exist"),
        ({"files": ["*.parquet"]}, r"\*\.parquet, which does not exist"),
        ({"files": ["a.csv"], "truth": "*.csv"}, "truth matches 2 files"),
        ({"files": ["http://a.invalid/x.csv", "http://b.invalid/x.csv"]}, "two addresses that end in x.csv"),
    ],
)
def test_a_slip_in_the_settings_is_named(read, data_dir, settings, message):
    write_files(data_dir, {"a.csv": labels_csv(VOTES[:, 0]), "b.csv": labels_csv(VOTES[:, 1])})
    with pytest.raises(InputError, match=message):
        read(**settings)
