"""In each case the features say nothing of the class, so an honest split scores at chance."""

import numpy as np
import pandas as pd
import pytest
from tiny_datasets import image, mat, write_files

from latefusion import Stacking
from latefusion.errors import InputError
from latefusion.pipeline.classifiers.splits import make_split
from latefusion.pipeline.classifiers.view_scores import stack_scores, write_view_scores
from latefusion.pipeline.datasets import table
from latefusion.pipeline.datasets.fetch import fetch_dataset
from latefusion.pipeline.datasets.matrices import read_matrix
from latefusion.pipeline.datasets.media import read_images
from latefusion.pipeline.datasets.own.predictions import list_predictions
from latefusion.pipeline.datasets.prediction_file import read_predictions
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.store import write_arrays
from latefusion.pipeline.views.descriptors import numbers

PATIENTS = np.repeat(np.arange(90), 8)
CLASSES = PATIENTS % 3


def who_it_is(seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(90, 80))[PATIENTS] + rng.normal(0, 0.3, (720, 80))


def split_of(manifest):
    return make_split(manifest, repeat=0, train_share=0.5, n_folds=5, seed=0)


@pytest.fixture
def scores(tmp_path):
    def run(manifest, values):
        split_of(manifest).write(tmp_path / "split")
        write_arrays(tmp_path / "features", "features", values=values, kind="precomputed")
        write_view_scores(tmp_path / "scores", tmp_path / "features", tmp_path / "split")
        return [stack_scores([tmp_path / "scores"], part)[:, 0] for part in ("test", "out_of_fold")]

    return run


def accuracy(manifest, test_scores):
    return np.mean(test_scores.argmax(axis=1) == manifest.single_labels()[split_of(manifest).test])


@pytest.fixture
def matrices(load, data_dir, scores):
    """The manifest and the accuracy of a file of labels and a file of features."""

    def run(labels, features, **settings):
        pd.DataFrame(labels).to_csv(data_dir / "labels.csv", index=False)
        features.round(3).to_csv(data_dir / "x.csv", index=False)
        settings |= {"kind": "matrices", "labels": "labels.csv", "features": {"x": "x.csv"}}
        manifest = load("mine", settings)
        values, _ = read_matrix(manifest, "x", table.describe("mine", settings, data_dir).own_matrices["x"])
        return manifest, accuracy(manifest, scores(manifest, values)[0])

    return run


def frame(values):
    return pd.DataFrame(values).add_prefix("f")


@pytest.mark.parametrize(
    "heading", ["group", "Patient", "subject_id", "speakers", "PatientNr", "Subject code"]
)
def test_a_view_that_only_tells_who_the_patient_is(matrices, heading):
    labels = {heading: PATIENTS, "label": CLASSES}
    assert matrices(labels, frame(who_it_is()))[1] == pytest.approx(1 / 3, abs=0.15)
    assert matrices(labels, frame(who_it_is()), groups=False)[1] > 0.8


def test_the_inner_folds_of_a_fixed_split_keep_patients_whole(matrices, scores):
    parts = np.where(PATIENTS < 60, "train", "test")
    manifest, _ = matrices({"patient": PATIENTS, "split": parts, "label": CLASSES}, frame(who_it_is()))
    split = split_of(manifest)
    assert split.test.tolist() == list(range(480, 720))
    useful = np.random.default_rng(1).normal(2 * np.eye(3)[CLASSES])
    test, out_of_fold = np.array([scores(manifest, view) for view in (who_it_is(), useful)], object).T
    assert np.mean(out_of_fold[0].argmax(axis=1) == split.labels) == pytest.approx(1 / 3, abs=0.15)
    fused = Stacking().fit(
        np.stack(out_of_fold, 1), split.labels, groups=split.train_groups, folds=split.folds
    )
    assert accuracy(manifest, fused.predict_proba(np.stack(test, 1))) > accuracy(manifest, test[1]) - 0.05


def test_numeric_ids_that_rise_with_the_class(matrices):
    ids, noise = 1000 + np.arange(400), frame(np.random.default_rng(0).normal(size=(400, 4)))
    noise.insert(0, "sample_id", ids)
    manifest, right = matrices({"sample_id": ids, "label": ids >= 1200}, noise.sample(frac=1, random_state=0))
    assert manifest.ids[0] == "1000"
    assert right == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(("heading", "codes"), [("outcome", [0, 1]), ("outcome", "ab"), ("other", [7, 2])])
def test_features_that_repeat_the_labels(matrices, heading, codes):
    truth, ids = np.arange(400) % 2, [f"i{row}" for row in range(400)]
    features = frame(np.random.default_rng(0).normal(size=(400, 4)))
    features = features.assign(id=ids, **{heading: np.array(list(codes))[truth]})
    assert matrices({"id": ids, "outcome": truth}, features)[1] == pytest.approx(0.5, abs=0.1)


def test_the_same_row_of_features_stored_three_times(matrices):
    labels, features = (
        {"label": np.arange(360) // 3 % 2},
        frame(np.random.default_rng(0).normal(size=(120, 150)).repeat(3, axis=0)),
    )
    assert matrices(labels, features)[1] == pytest.approx(0.5, abs=0.15)
    assert matrices(labels, features, groups=False)[1] > 0.7


def test_the_same_image_stored_three_times(load, data_dir, scores):
    files = {f"{n % 2}/{n} copy {copy}.png": image(0, n, "PNG") for n in range(80) for copy in range(3)}
    settings = {"kind": "folders", "path": str(write_files(data_dir / "photos", files))}
    manifest, unaware = load("mine", settings), load("mine", settings | {"groups": False})
    pixels = np.array([np.ravel(one)[:300] for one in read_images(manifest, range(240))], float)
    assert accuracy(manifest, scores(manifest, pixels)[0]) == pytest.approx(0.5, abs=0.15)
    assert accuracy(unaware, scores(unaware, pixels)[0]) > 0.75
    assert "identical items stay together (copies: 160)" in manifest.how_split()
    pretraining = load("mine", settings | {"pretrain_share": 0.25})
    assert len({*zip(pretraining.groups, pretraining.parts, strict=True)}) == 80
    assert pretraining.parts.count("pretrain") == 60


@pytest.fixture
def stored(cache, data_dir):
    def run(**settings):
        dataset = table.describe("mine", {"kind": "predictions", **settings}, data_dir)
        fetch_dataset(cache / "source", "mine", dataset.import_name, dataset.settings, data_dir, cache)
        output = {name: cache / name for name in ("manifest", "predictions")}
        list_predictions(output, "mine", dataset.settings, cache / "source")
        return Manifest.read(output["manifest"]), dataset

    return run


def test_stored_predictions_that_are_right_only_on_their_own_training_items(stored, data_dir):
    ids, trained = [f"i{row}" for row in range(720)], PATIENTS < 60
    votes = np.where(trained[:, None], CLASSES[:, None], np.random.default_rng(0).integers(0, 3, (720, 2)))
    pd.DataFrame({"id": ids, "a": votes[:, 0], "b": votes[:, 1]}).to_csv(data_dir / "votes.csv", index=False)
    truth = {"id": ids, "split": np.where(trained, "train", "test"), "ward": PATIENTS // 2, "label": CLASSES}
    pd.DataFrame(truth)[::-1].to_csv(data_dir / "truth.csv", index=False)
    manifest, dataset = stored(files=["votes.csv"], truth="truth.csv", groups="ward")
    assert accuracy(manifest, np.eye(3)[votes[split_of(manifest).test, 0]]) == pytest.approx(1 / 3, abs=0.1)
    assert dataset.official_split
    assert manifest.groups == list(map(str, PATIENTS // 2))


def test_an_array_of_groups_beside_stored_scores_is_used(stored, data_dir):
    np.savez(
        data_dir / "all.npz", scores=who_it_is()[:, :6].reshape(-1, 2, 3), truth=CLASSES, groups=PATIENTS
    )
    split = split_of(stored(files=["all.npz"])[0])
    assert not set(PATIENTS[split.train]) & set(PATIENTS[split.test])
    assert stored(files=["all.npz"], groups=False)[0].groups == []


@pytest.mark.parametrize("file", ["all.csv", "all.npz"])
def test_groups_and_parts_beside_the_predictions_are_no_models(stored, data_dir, cache, file):
    beside = {"truth": CLASSES, "ward": PATIENTS % 4, "side": np.where(PATIENTS % 4 < 2, "train", "test")}
    votes = np.random.default_rng(0).integers(0, 3, (720, 2))
    np.savez(data_dir / "all.npz", labels=votes, **beside)
    pd.DataFrame({"a": votes[:, 0], "b": votes[:, 1], **beside}).to_csv(data_dir / "all.csv", index=False)
    manifest, dataset = stored(files=[file], groups="ward", parts="side")
    assert (manifest.groups, manifest.parts) == (list(map(str, beside["ward"])), beside["side"].tolist())
    assert dataset.official_split
    assert read_predictions(cache / "predictions").n_models == 2


BESIDE = {"patient": PATIENTS, "split": np.where(PATIENTS < 60, "train", "test")}
VOTES = np.random.default_rng(0).integers(0, 3, (720, 2))


def write_votes(path, **beside):
    if path.suffix == ".npz":
        np.savez(path, labels=VOTES, **beside)
    else:
        pd.DataFrame({"a": VOTES[:, 0], "b": VOTES[:, 1], **beside}).to_csv(path, index=False)


@pytest.mark.parametrize("file", ["all.csv", "all.npz"])
def test_a_split_inside_the_predictions_is_run_once(stored, data_dir, file):
    write_votes(data_dir / file, truth=CLASSES, **BESIDE)
    manifest, dataset = stored(files=[file])
    assert (manifest.parts, manifest.grouped_by) == (BESIDE["split"].tolist(), "patient")
    assert dataset.official_split
    write_votes(data_dir / file, truth=CLASSES, split=["test"] * 720)
    assert not stored(files=[file])[1].official_split


@pytest.mark.parametrize("file", ["votes.csv", "votes.npz"])
@pytest.mark.parametrize(("heading", "key"), [("patient", "groups"), ("split", "parts")])
def test_groups_and_parts_that_only_the_predictions_have(stored, data_dir, file, heading, key):
    write_votes(data_dir / file, **{heading: BESIDE[heading]})
    pd.DataFrame({"truth": CLASSES}).to_csv(data_dir / "truth.csv", index=False)
    with pytest.raises(InputError, match=f"{file} has the column '{heading}'.*mine.{key} to false"):
        stored(files=[file], truth="truth.csv")
    assert len(stored(files=[file], truth="truth.csv", **{key: False})[0]) == 720


@pytest.mark.parametrize("heading", BESIDE)
def test_groups_and_parts_that_only_a_later_matrix_has(load, data_dir, heading):
    pd.DataFrame({"label": CLASSES}).to_csv(data_dir / "labels.csv", index=False)
    np.save(data_dir / "x.npy", who_it_is())
    frame(who_it_is()[:, :2]).assign(**{heading: BESIDE[heading]}).to_csv(data_dir / "z.csv", index=False)
    settings = {"kind": "matrices", "labels": "labels.csv", "features": {"x": "x.npy", "z": "z.csv"}}
    with pytest.raises(InputError, match=f"z.csv has the column '{heading}'"):
        read_matrix(load("mine", settings), "z", table.describe("mine", settings, data_dir).own_matrices["z"])


@pytest.mark.parametrize("file", ["all.npz", "all.mat"])
def test_arrays_of_groups_and_parts_beside_an_array_of_labels(load, data_dir, file):
    arrays = {"x": who_it_is(), "y": CLASSES, **BESIDE}
    np.savez(data_dir / "all.npz", **arrays)
    write_files(data_dir, {"all.mat": mat(**arrays)})
    settings = {"kind": "matrices", "labels": f"{file}:y", "features": {"x": f"{file}:x"}}
    manifest = load("mine", settings)
    assert (manifest.group_codes().tolist(), manifest.parts) == (PATIENTS.tolist(), BESIDE["split"].tolist())
    assert table.describe("mine", settings, data_dir).official_split


def test_of_two_columns_of_groups_the_wider_holds_or_the_config_must_choose(matrices):
    labels = {"patient": PATIENTS, "group": PATIENTS // 2, "label": CLASSES}
    assert matrices(labels, frame(who_it_is()[:, :3]))[0].grouped_by == "group"
    with pytest.raises(InputError, match=r"patient and group .* sources\.mine\.groups"):
        matrices(labels | {"group": np.arange(720) % 8}, frame(who_it_is()[:, :3]))


def test_a_split_under_any_heading_is_used_and_one_in_codes_is_refused(matrices):
    features = frame(who_it_is()[:, :3])
    assert matrices({"Usage": BESIDE["split"], "label": CLASSES}, features)[0].parts.count("test") == 240
    for heading in ("split", "is_train"):
        with pytest.raises(InputError, match="Write train or test"):
            matrices({heading: (PATIENTS < 60).astype(int), "label": CLASSES}, features)


SORTED = np.arange(300) // 100
GIVEAWAYS = {
    "one-hot": {f"is_{label}": (label == SORTED).astype(int) for label in range(3)},
    "dummies": {f"is_{label}": (label == SORTED).astype(int) for label in (1, 2)},
    "scaled": {"z": (SORTED - 1) * 1.225},
    "counter": {"No": np.arange(300) + 501},
}


@pytest.mark.parametrize("form", GIVEAWAYS)
def test_the_labels_or_ids_in_another_form_among_the_features(matrices, load, form):
    features = frame(np.random.default_rng(0).normal(size=(300, 4))).assign(**GIVEAWAYS[form])
    assert matrices({"label": SORTED}, features)[1] == pytest.approx(1 / 3, abs=0.12)
    manifest = load("mine", {"kind": "table", "file": "labels.csv"})
    manifest.columns.update(features.astype(str).to_dict("list"))
    assert numbers(manifest, list(features))[0].shape == (300, 4)


@pytest.mark.parametrize(("heading", "settings"), [("MRN", {"id_column": "MRN"}), ("patient_id", {})])
def test_features_in_another_order_follow_their_numeric_ids(matrices, heading, settings):
    ids = np.random.default_rng(0).permutation(9000)[:300]
    features = frame(np.random.default_rng(0).normal(9 * np.eye(3)[SORTED])).assign(**{heading: ids})
    shuffled = features.sample(frac=1, random_state=0)
    assert matrices({"label": SORTED, heading: ids}, shuffled, **settings)[1] == 1


def test_the_folders_inside_each_class_are_groups(load, data_dir):
    files = {f"{n % 2}/p{n}/{at}.png": image(0, 2 * n + at, "PNG") for n in range(4) for at in range(2)}
    settings = {"kind": "folders", "path": str(write_files(data_dir / "scans", files))}
    assert load("mine", settings).groups == ["p0", "p0", "p2", "p2", "p1", "p1", "p3", "p3"]
    assert load("mine", settings | {"groups": False}).groups == []


@pytest.mark.parametrize(("extra", "group"), [("0/overview.png", "Item 0"), ("2/p9/0.png", "p9")])
def test_a_loose_file_or_a_class_of_one_patient_leaves_the_others_grouped(load, data_dir, extra, group):
    files = {f"{n % 2}/p{n}/{at}.png": image(0, 2 * n + at, "PNG") for n in range(4) for at in range(2)}
    folder = write_files(data_dir / "scans", files | {extra: image(1, 0, "PNG")})
    groups = load("mine", {"kind": "folders", "path": str(folder)}).groups
    assert sorted(groups) == sorted([group, *["p0", "p1", "p2", "p3"] * 2])


def test_one_folder_inside_each_class_is_no_group(load, data_dir):
    files = {f"{n % 2}/images/{n}.png": image(0, n, "PNG") for n in range(4)}
    assert load("mine", {"kind": "folders", "path": str(write_files(data_dir / "scans", files))}).groups == []


@pytest.mark.parametrize("key", ["ignore", "missing"])
def test_a_key_that_matrices_would_pass_over_is_refused(key):
    with pytest.raises(InputError, match=f"mine.{key} is a key of stored predictions"):
        table.describe("mine", {"kind": "matrices", "labels": "labels.csv", key: ["-999"]})
