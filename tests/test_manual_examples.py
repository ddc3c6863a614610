"""The manual's examples that no other test reads, tried by dry runs."""

import re
import shlex
import subprocess
import sys
import tomllib

import pytest
import yaml
from workflow_runs import ROOT, Project, votes_project


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


def python_module(command, folder):
    done = subprocess.run([sys.executable, "-m", *command], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_install_command_names_extras_that_exist():
    (extras,) = re.findall(r"pip install 'latefusion\[(.*?)\]", page("your-own.md"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert {"pipeline", "transformers"} <= set(extras.split(",")) <= project["optional-dependencies"].keys()


@pytest.mark.parametrize(
    ("table", "config", "jobs"),
    [
        (0, 0, {"collect_view": 5, "train_svm": 5, "fuse": 3}),
        (1, 2, {"fetch_weights": 2, "extract_shard": 2, "collect_view": 3, "fuse": 4}),
    ],
    ids=["clinic", "captioned images"],
)
def test_a_worked_example_is_planned_by_its_own_command(tmp_path, table, config, jobs):
    command = shlex.split(re.findall(r"(?m)^latefusion run .*", page("your-own.md"))[table])
    settings, rows = blocks("your-own.md", "yaml")[config], blocks("your-own.md", "csv")[table]
    rows += rows.splitlines()[-1].replace("2", "3").rpartition(",")[0] + ",another class\n"
    (source,) = yaml.safe_load(settings)["sources"].values()
    code = blocks("your-own.md", "python")[0]
    for name, text in {source["file"]: rows, command[-1]: settings, "my_code.py": code}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    for name in re.findall(r"\w+/\w+\.\w+", rows):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    output = python_module([*command, "--cores", "1", "--dry-run"], tmp_path)
    planned = {rule: int(count) for rule, count in re.findall(r"(?m)^(\w+) +(\d+)$", output)}
    assert {rule: planned.get(rule) for rule in jobs} == jobs


def test_a_method_joins_a_shipped_suite(tmp_path):
    (suites,) = re.findall(r"`(suites: .*?)`", page("your-own.md"))
    (tmp_path / "my_code.py").write_text(blocks("your-own.md", "python")[0], encoding="utf-8")
    methods = yaml.safe_load(blocks("your-own.md", "yaml")[0])["methods"]
    project = Project(tmp_path, {"methods": methods, **yaml.safe_load(suites)})
    assert "arena/fused/crowd__cf/median.npz" in project.planned("arena", "--cores", 1)


def test_the_module_example_plans_a_suite(tmp_path):
    (tmp_path / "Snakefile").write_text(blocks("reproducing.md", "snakemake")[0], encoding="utf-8")
    project = Project(tmp_path, votes_project(tmp_path).config, root=tmp_path)
    assert "mine/report.html" in project.planned("fusion_mine", "--cores", 1, "--rerun-triggers", "mtime")


def test_the_cluster_flags_reach_the_jobs(tmp_path):
    flags = {}  # a repeated flag would replace the earlier one
    for cell in re.findall(r"(?m)^\|.*\| `(--.*?)`", page("clusters.md")):
        flag, *values = shlex.split(cell)
        flags.setdefault(flag, []).extend(values)
    arguments = [word for flag, values in flags.items() for word in (flag, *values)]
    profile = ROOT / "profiles" / "slurm"
    output = Project(tmp_path, {}).run("demo", "--dry-run", "--profile", profile, *arguments, cores=1)
    requests = dict(re.findall(r"rule (\w+):\n(?: +\w+: .*\n)*? +resources: (.*)", output))
    assert "mem_mb=32000" in requests["fuse"] and "runtime=720" in requests["fuse"]
    assert "slurm_account=NAME" in requests["train_svm"]
    assert "gpu=1" in requests["extract_shard"]


def test_the_ablation_command_takes_its_flag():
    (command,) = re.findall(r"`python -m (.*?)`", page("auto.md"))
    module, flag, _ = command.split()
    assert flag in python_module([module, "--help"], ROOT)
