"""A copy of results/, without .snakemake/ and with other file times, is neither stale nor made again."""

import os
import shutil

import pandas as pd
import pytest
from workflow_runs import Project, photo_project

ACCURACY = "results/mine/tables/accuracy.csv"


def write_tables(folder, truth="ab", votes="ab"):
    """Of the same size, whatever the two labels are."""
    for name, header, labels in (("truth", "label", truth), ("votes", "one,two,three", votes)):
        cells = [",".join(labels[item % 2] * len(header.split(","))) for item in range(40)]
        (folder / f"{name}.csv").write_text(
            f"id,{header}\n" + "".join(f"i{n},{row}\n" for n, row in enumerate(cells))
        )
        os.utime(folder / f"{name}.csv", (1e9, 1e9))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Made with another scikit-image than the one that is installed."""
    project = photo_project(tmp_path_factory.mktemp("on the cluster"))
    project.config["sources"]["photos"]["path"] = str(project.folder / "mes données")
    project.config["sources"]["votes"] = {"kind": "predictions", "files": ["votes.csv"], "truth": "truth.csv"}
    suite = {"datasets": ["photos", "votes"], "views": {"photos": ["hog", "colour"]}, "methods": ["vote"]}
    project.config["suites"]["mine"] = suite
    write_tables(project.folder)
    (older := project.folder / "site/scikit_image-0.1.7.dist-info").mkdir(parents=True)
    (older / "METADATA").write_text("Name: scikit-image\nVersion: 0.1.7\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(older.parent), prepend=os.pathsep)
        project.run(ACCURACY)
    return project


@pytest.fixture
def copy(finished, tmp_path):
    shutil.copytree(finished.folder / "results", tmp_path / "results")
    for age, file in enumerate(sorted((tmp_path / "results").rglob("*"), key=os.path.getmtime)):
        os.utime(file, (1.5e9 - age,) * 2)  # each result is now older than its inputs
    write_tables(tmp_path)
    return Project(tmp_path, dict(finished.config))


def accuracy_of_votes(project):
    table = pd.read_csv(project.folder / ACCURACY).set_index(["dataset", "method"])
    return table["accuracy"]["votes", "vote"]


def test_each_job_says_what_it_used(finished):
    cache = finished.folder / "results/cache"
    for log in cache.glob("logs/**/*.log"):
        used = pd.read_csv(
            cache / "benchmarks" / log.relative_to(cache / "logs").with_suffix(".tsv"), sep="\t"
        )
        assert used["s"][0] >= 0 and 20 < used["max_rss"][0] < 4000
    assert (cache / "benchmarks/train_svm/photos/hog/0.tsv").is_file()


def test_nothing_is_made_again_until_the_seed_changes_and_a_dry_run_decides_nothing(copy):
    planned = copy.planned(ACCURACY, "--config", "seed=1")
    assert {"cache/splits/photos/0.npz", "mine/fused/votes/vote.npz", "mine/tables/accuracy.csv"} < planned
    assert not any(name.startswith(("cache/features", "cache/manifests")) for name in planned)
    assert "Nothing to be done" in copy.run(ACCURACY)


def test_edited_true_labels_give_new_numbers_though_their_size_and_time_are_the_same(copy):
    assert accuracy_of_votes(copy) == 100
    write_tables(copy.folder, truth="ba")
    copy.run(ACCURACY)
    assert accuracy_of_votes(copy) == 0
    assert copy.planned(ACCURACY) == set()


def test_a_failure_in_one_dataset_leaves_the_rows_of_the_others(copy):
    copy.config["sources"] = copy.config["sources"] | {"photos": {"kind": "folders", "path": "empty"}}
    (copy.folder / "empty").mkdir()
    copy.run(ACCURACY, succeeds=False)
    status = copy.table("mine", "accuracy").groupby("dataset")["status"].agg(set)
    assert status.to_dict() == {"photos": {"not run"}, "votes": {"ok"}}


def test_replaced_predictions_are_read_again_though_their_size_and_time_are_the_same(copy):
    write_tables(copy.folder, votes="ba")
    planned = copy.planned(ACCURACY)
    assert "mine/fused/votes/vote.npz" in planned and not any("photos" in name for name in planned)


def test_the_report_names_the_version_that_made_the_features(copy):
    assert "collect_view" not in copy.run("mine") and "scikit-image 0.1.7" in (
        copy.folder / "results/mine/report.html"
    ).read_text(encoding="utf-8")


def test_features_with_no_record_are_made_again_unless_touch_vouches_for_them(copy):
    """As after an upgrade from 0.1, which kept no records. These are the steps of CHANGELOG.md."""
    shutil.rmtree(copy.folder / "results/cache/records")
    assert "cache/features/photos/hog.npz" in copy.planned(ACCURACY)
    copy.run(ACCURACY, "--until", "list_dataset")
    copy.run(ACCURACY, "--touch", "--until", "collect_view")
    planned = copy.planned(ACCURACY)
    assert "cache/scores/photos/hog/0.npz" in planned
    assert not any(name.startswith(("cache/features", "cache/decoded")) for name in planned)
