"""The workflow away from a checkout: from a built wheel, and as a module of another workflow."""

import os
import subprocess
import sys
import zipfile

import pandas as pd
import yaml
from workflow_runs import ROOT, Project, votes_project


def test_a_wheel_runs_a_suite_of_stored_predictions_in_any_folder(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    (folder := tmp_path / "work").mkdir()
    (folder / "mine.yaml").write_text(yaml.safe_dump(votes_project(folder).config))

    command = [sys.executable, "-m", "latefusion", "run", "mine", "--cores", "2", "--configfile", "mine.yaml"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert str(tmp_path / "site/latefusion/shipped/profiles/default") in done.stderr
    assert (tmp_path / "site/latefusion/shipped/workflow/profiles/slurm/config.yaml").is_file()
    assert (tmp_path / "site/latefusion/shipped/workflow/profiles/default/config.yaml").is_file()
    assert (folder / "results/mine/report.html").is_file()
    table = pd.read_csv(folder / "results/mine/tables/accuracy.csv").set_index("method")
    assert table["status"][["view:a", "asf", "weighting"]].tolist() == ["ok", "does not apply", "ok"]
    assert 10 in set(pd.read_csv(folder / "results/mine/tables/true_labels.csv")["true_labels"])


def test_another_workflow_can_use_this_one_as_a_module(tmp_path):
    module = f"module fusion:\n    snakefile: {str(ROOT / 'Snakefile')!r}\n    config: config\n"
    (tmp_path / "Snakefile").write_text(f"{module}\nuse rule * from fusion as fusion_*\n")
    project = Project(tmp_path, votes_project(tmp_path).config, root=tmp_path)
    assert {"mine/fused/stored/weighting.npz", "mine/report.html"} <= project.planned("fusion_mine")
    project.run("results/cache/splits/stored/0.npz")
    assert (tmp_path / "results/cache/splits/stored/0.npz").is_file()
