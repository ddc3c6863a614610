"""What each kind of change makes a finished project run again."""

import copy
import os
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from workflow_runs import Project, photo_project

ACCURACY = "results/mine/tables/accuracy.csv"
TABLES_AND_FIGURES = ("mine/tables", "mine/figures", "mine/report.html", "mine/summary.txt", "mine/README.md")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = photo_project(tmp_path_factory.mktemp("un projet é"))
    project.config["networks"] = {
        "tiny": {"model": "cifar/sresnet5", "size": 8, "train": {"steps": 10, "batch": 8}}
    }
    project.config["sources"]["photos"] |= {"pretrain_share": 0.2, "shards": 2}
    project.config["svm"] = {"folds": 3}
    project.config["suites"]["mine"]["views"]["photos"] = ["colour", "tiny.pool"]

    rng = np.random.default_rng(0)
    truth = np.arange(40) % 2
    np.save(project.folder / "truth.npy", truth)
    for name in "abc":
        np.save(project.folder / f"{name}.npy", rng.normal(truth[:, None], 1, (40, 3)))
    numbers = {"kind": "matrices", "labels": "truth.npy", "features": {"a": "a.npy", "b": "b.npy"}}
    project.config["sources"]["numbers"] = numbers
    project.config["suites"]["mine"]["datasets"].append("numbers")
    project.config["suites"]["mine"]["views"]["numbers"] = ["a", "b"]
    project.copy_checkout()
    project.run("mine")
    return project


@pytest.fixture
def project(finished):
    return Project(finished.folder, copy.deepcopy(finished.config), finished.root)


@contextmanager
def replaced(path, content):
    """The file gets its old time back too, so that the project is finished again for the next test."""
    original, status = path.read_bytes(), path.stat()
    assert content != original
    path.write_bytes(content)
    try:
        yield
    finally:
        path.write_bytes(original)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def edited(project, module, old, new):
    path = project.root / "src/latefusion" / module
    return replaced(path, path.read_bytes().replace(old.encode(), new.encode(), 1))


def work(project):
    """What a run would make, short of the tables, figures and report, which it must then make too."""
    planned = project.planned("mine")
    assert "mine/tables/accuracy.csv" in planned
    return {name for name in planned if not name.startswith(TABLES_AND_FIGURES)}


def fused(dataset, *methods):
    return {
        *(f"mine/fused/{dataset}/{method}.npz" for method in methods),
        f"mine/measurements/accuracy/{dataset}.json",
    }


def view(dataset, name):
    return {f"cache/features/{dataset}/{name}.npz", f"cache/scores/{dataset}/{name}/0.npz"}


def test_a_comment_or_docstring_reruns_nothing(project):
    with edited(project, "pipeline/views/extraction.py", '"""', '# A comment.\n"""Reworded. '):
        assert project.planned("mine") == set()


def test_a_methods_setting_reruns_that_method_and_the_tables(project):
    project.config["methods"] = {"hcmf": {"options": {"mu": 2}}}
    assert work(project) == fused("photos", "hcmf") | fused("numbers", "hcmf")


def test_a_methods_source_reruns_that_method_and_the_tables(project):
    with edited(project, "solvers/hcmf/alm.py", "\ndef ", "\nEDITED = True\n\n\ndef "):
        assert work(project) == fused("photos", "hcmf") | fused("numbers", "hcmf")


def test_a_new_method_runs_alone(project):
    project.config["suites"]["mine"]["methods"].append("vote")
    with edited(
        project,
        "methods/table.py",
        '        Method("vote"',
        '        Method("new", "New", "New"),\n        Method("vote"',
    ):
        assert work(project) == fused("photos", "vote") | fused("numbers", "vote")


def test_a_new_layer_reruns_no_other_view(project):
    project.config["suites"]["mine"]["views"]["photos"].append("tiny.layer2")
    passes = {f"cache/extracted/photos/tiny/layer2/{shard}of2.npz" for shard in (1, 2)}
    assert work(project) == passes | view("photos", "tiny.layer2") | fused("photos", "asf", "hcmf")


def test_a_new_matrix_reruns_no_other_view(project):
    project.config["sources"]["numbers"]["features"]["c"] = "c.npy"
    project.config["suites"]["mine"]["views"]["numbers"].append("c")
    assert work(project) == view("numbers", "c") | fused("numbers", "asf", "hcmf")


def test_a_suites_own_cost_gets_scores_of_its_own_from_the_same_features(project):
    project.config["suites"]["mine"]["svm"] = {"cost": [0.1, 1]}
    cached = {name for name in work(project) if name.startswith("cache/")}
    assert len(cached) == 4 and all(name.startswith("cache/scores_cost_0.1_1.0/") for name in cached)
    project.run("results/cache/scores_cost_0.1_1.0/numbers/a/0.npz")
    log = (project.folder / "results/cache/logs/train_svm_cost_0.1_1.0/numbers/a/0.log").read_text()
    assert "% at cost 0.1, " in log and "% at cost 1. The test scores take cost" in log


def test_a_new_dataset_runs_alone(project):
    project.config["suites"]["mine"]["datasets"].append("digits")
    project.config["suites"]["mine"]["views"]["digits"] = ["hog"]
    planned = work(project)
    assert view("digits", "hog") <= planned
    assert all("digits" in name for name in planned)


def test_editing_a_plot_draws_again_and_measures_nothing(project):
    with edited(project, "pipeline/experiments/accuracy/figures.py", "\ndef ", "\nEDITED = True\n\n\ndef "):
        planned = project.planned("mine")
    assert {"mine/report.html", "mine/figures/timing.png"} < planned
    assert all(name.startswith(("mine/tables/", "mine/figures/")) or name.count("/") == 1 for name in planned)


def test_a_clean_run_on_one_core_gives_the_same_accuracy_table(project):
    project.run("again/mine/tables/accuracy.csv", "--config", "results_dir=again", cores=1)
    for name in (
        "mine/tables/accuracy.csv",
        "cache/features/photos/tiny.pool.npz",
        "cache/scores/photos/tiny.pool/0.npz",
    ):
        assert (project.folder / "again" / name).read_bytes() == (
            project.folder / "results" / name
        ).read_bytes()


def test_a_users_title_stays_text_in_the_report(project):
    page = (project.folder / "results/mine/report.html").read_text(encoding="utf-8")
    assert "R&amp;D &lt;i&gt;photos" in page and "<i>photos" not in page


def test_replacing_a_users_matrix_reruns_what_came_from_it(project):
    with replaced(project.folder / "b.npy", (project.folder / "c.npy").read_bytes()):
        assert work(project) == view("numbers", "b") | fused("numbers", "asf", "hcmf")


def test_replacing_a_users_image_reruns_what_came_from_it(project):
    first, second, *_ = sorted((project.folder / "mes données" / "=eau").iterdir())
    with replaced(first, second.read_bytes()):
        planned = work(project)
    assert view("photos", "colour") | view("photos", "tiny.pool") <= planned
    assert all("photos" in name for name in planned)


def test_a_release_with_the_same_features_extracts_none_again(project):
    modules = ["pipeline/manifest.py", "pipeline/datasets/listing.py", "pipeline/views/training.py"]
    with ExitStack() as edits:
        for module in modules:
            edits.enter_context(edited(project, module, "\nfrom ", "\nUPGRADED = True\nfrom "))
        edits.enter_context(edited(project, "__init__.py", '__version__ = "', '__version__ = "9'))
        planned = work(project)
    assert "cache/scores/photos/colour/0.npz" in planned
    assert not any(
        name.startswith(("cache/trained", "cache/extracted", "cache/features/photos")) for name in planned
    )
