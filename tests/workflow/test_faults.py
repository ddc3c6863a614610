"""After each kind of fault, the next run recovers or names the cause."""

import os
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from workflow_runs import photo_project

from latefusion.pipeline.store import read_arrays

ACCURACY = "results/mine/tables/accuracy.csv"

# Every output passes through fsync just before it takes its name, so a fault can be placed there.
FAULT = """
import errno, os, pathlib, time
real = os.fsync
def fsync(descriptor):
    name = os.path.realpath(f"/proc/self/fd/{descriptor}")
    if os.environ["FAULT_AT"] in name:
        os.truncate(name, os.path.getsize(name) // 2)
        if os.environ["FAULT"] == "full":
            raise OSError(errno.ENOSPC, "No space left on device")
        pathlib.Path("stalled").touch()
        time.sleep(300)
    real(descriptor)
os.fsync = fsync
"""
needs_proc = pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="places its fault through /proc")


@pytest.fixture
def project(tmp_path):
    return photo_project(tmp_path / "mes résultats")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Tests that break this project mend it again."""
    project = photo_project(tmp_path_factory.mktemp("mes résultats"))
    project.run(ACCURACY)
    return project


@pytest.fixture(scope="module")
def clean_table(finished):
    return (finished.folder / ACCURACY).read_bytes()


def place_fault(patch, folder, kind, stage):
    (folder / "sitecustomize.py").write_text(FAULT)
    for name, value in {"PYTHONPATH": str(folder), "FAULT": kind, "FAULT_AT": f"/{stage}/"}.items():
        patch.setenv(name, value)


@needs_proc
def test_a_kill_in_the_middle_of_any_stages_output_loses_nothing(project, clean_table, tmp_path):
    stages = [
        "sources",
        "manifests",
        "decoded",
        "features",
        "splits",
        "scores",
        "fused",
        "measurements",
        "tables",
    ]
    stalled = project.folder / "stalled"
    for stage in stages:
        with pytest.MonkeyPatch.context() as patch:
            place_fault(patch, tmp_path, "stall", stage)
            if stage == "splits":  # they need no features, so may be there already
                for split in project.folder.glob("results/cache/splits/*/*.npz"):
                    split.unlink()
            run = project.start(ACCURACY, "--nolock")
            while not stalled.exists():
                assert run.is_alive(), f"the run never wrote {stage}"
                time.sleep(0.05)
            os.killpg(run.pid, signal.SIGKILL)
            run.join()
        stalled.unlink()
        assert not (project.folder / ACCURACY).exists()
    project.run(ACCURACY)
    assert (project.folder / ACCURACY).read_bytes() == clean_table


@needs_proc
def test_a_full_disk_is_named_and_the_next_run_recovers(finished, clean_table, tmp_path):
    project = finished
    shutil.rmtree(project.folder / "results/cache/scores")
    shutil.rmtree(project.folder / "results/mine")
    with pytest.MonkeyPatch.context() as patch:
        place_fault(patch, tmp_path, "full", "scores")
        output = project.run(ACCURACY, succeeds=False)
    assert "The disk is full: could not write results/cache/scores/photos/colour/0.npz" in output
    assert not [path for path in (project.folder / "results/cache/scores").rglob("*") if path.is_file()]
    assert set(project.table("mine", "accuracy")["status"]) == {"not run"}

    project.run(ACCURACY)
    assert (project.folder / ACCURACY).read_bytes() == clean_table

    # A damaged cached file is named when a job next reads it, and the other rows survive.
    scores = project.folder / "results/cache/features/photos/lbp.npz"
    scores.write_bytes(scores.read_bytes()[:-200])
    output = project.run(ACCURACY, succeeds=False)
    assert "lbp.npz is damaged. Delete it" in output
    status = project.table("mine", "accuracy").set_index("method")["status"]
    assert status.to_dict() == {
        "view:colour": "ok",
        "view:lbp": "not run",
        "asf": "not run",
        "hcmf": "not run",
    }
    scores.unlink()
    project.run(ACCURACY)
    assert (project.folder / ACCURACY).read_bytes() == clean_table


def test_an_unreadable_image_stops_the_job_unless_every_view_may_skip_it(project):
    (project.folder / "mes données/café crème/cassée.png").write_bytes(b"\x89PNG not a picture")
    output = project.run(ACCURACY, succeeds=False)
    assert "cassée.png" in output.partition("Not everything could be made")[2]
    assert "cassée.png" in output.partition("Not everything could be made")[0].partition("Failed: ")[2]
    assert "Traceback" not in output

    project.config["suites"]["mine"]["methods"] = ["vote"]
    project.run("mine", "--config", "skip_unreadable=true")
    for view in ("colour", "lbp"):
        values = read_arrays(project.folder / f"results/cache/features/photos/{view}.npz", "features")[
            "values"
        ]
        assert len(values) == 42 and np.isfinite(values).all()
    assert "cassée.png" in (project.folder / "results/mine/report.html").read_text(encoding="utf-8")


def test_a_class_too_small_for_the_folds_is_named(project):
    for picture in sorted((project.folder / "mes données/café crème").iterdir())[4:]:
        picture.unlink()
    output = project.run("results/cache/splits/photos/0.npz", "--show-failed-logs", succeeds=False)
    assert "split photos 0 started" in output  # the first line of the job's log
    assert "class 'café crème' has 2 training items, too few for 5 folds" in output


def test_a_misspelt_key_is_refused_without_a_traceback(project):
    output = project.run("mine", "--config", "dataset=photos", succeeds=False)
    assert "Unknown key 'dataset'. Did you mean 'datasets'?" in output and "Traceback" not in output


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_an_unknown_suite_is_answered_with_the_known_ones(project, flags):
    output = " ".join(project.run("nime", *flags, succeeds=False).split())
    assert "multimodal, mine. One of your own needs its --configfile." in output
