"""What the rules ask of a cluster, and what a user sees when it says no."""

import os
import re
from dataclasses import dataclass

import pytest
import yaml
from workflow_runs import ROOT, Project, votes_project

SLURM = ("--profile", ROOT / "workflow" / "profiles" / "slurm")
CONFIG = {
    "publish": "demo",
    "networks": {"slow": {"model": "cifar/resnet8", "size": 8, "train": {}}},
    "suites": {
        "demo": {
            "views": {"digits": ["digits_sresnet5.pool", "slow.pool", "resnet18.pool"]},
            "methods": ["vote", "hcmf"],
        }
    },
}


@dataclass
class Job:
    rule: str
    wildcards: dict
    resources: dict


def plan_jobs(folder, *arguments, config=CONFIG, targets=("demo", "publish")):
    """Each job that does work, by its log."""
    output = Project(folder, config).run(*targets, "--dry-run", *SLURM, *arguments)
    jobs = {}
    for rule, body in re.findall(r"^ *(?:local)?rule (\w+):\n((?: +\w+: .*\n)+)", output, re.M):
        lines = dict(re.findall(r"(\w+): (.*)", body))
        if rule not in targets or "log" in lines:
            pairs = [
                dict(re.findall(r"(\w+)=([^,]*)", lines.get(key, ""))) for key in ("wildcards", "resources")
            ]
            assert lines["log"] not in jobs
            jobs[lines["log"]] = Job(rule, *pairs)
    return jobs


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return plan_jobs(tmp_path_factory.mktemp("first"))


@pytest.fixture(scope="module")
def retried_with_gpu(tmp_path_factory):
    return plan_jobs(tmp_path_factory.mktemp("retried"), "--attempt", 2, "--config", "gpu=true")


def test_every_job_has_a_log_of_its_own(first):
    assert {"fetch_weights", "extract_shard", "fuse", "publish"} < {job.rule for job in first.values()}
    for log, job in first.items():
        assert log.startswith(f"results/cache/logs/{job.rule}")


def test_a_limit_on_the_command_line_changes_no_request(first, tmp_path):
    limited = plan_jobs(tmp_path, "--resources", "mem_mb=1000000")
    for resource in ("mem_mb", "runtime"):
        assert {log: job.resources[resource] for log, job in limited.items()} == {
            log: job.resources[resource] for log, job in first.items()
        }


def test_no_job_of_the_paper_asks_for_hours_that_it_does_not_need(tmp_path):
    views = {"pets": ["resnet18.layer4", "vgg19_fc6"]}
    suite = {"datasets": ["pets"], "views": views, "methods": ["mkl"], "repeats": 5}
    features = tmp_path / "results" / "cache" / "features" / "pets"
    features.mkdir(parents=True)
    with (features / "vgg19_fc6.npz").open("wb") as file:
        file.truncate(7349 * 23_552 * 4)  # a file with no contents, as large as the paper's eight views
    jobs = plan_jobs(
        tmp_path, config={"suites": {"sized": suite}}, targets=["results/sized/fused/pets/mkl.npz"]
    )
    (mkl,) = (int(job.resources["runtime"]) for job in jobs.values() if job.rule == "fuse")
    shards = [int(job.resources["runtime"]) for log, job in jobs.items() if "shard/pets/resnet18" in log]
    assert 60 <= mkl <= 180
    assert len(shards) == 4 and all(6 <= minutes <= 15 for minutes in shards)


@pytest.mark.parametrize("resource", ["mem_mb", "runtime"])
def test_requests_double_on_retry(first, retried_with_gpu, resource):
    for log, job in first.items():
        before, after = (int(jobs[log].resources[resource]) for jobs in (first, retried_with_gpu))
        assert before > 0 and after >= min(2 * before - 1, 24 * 60), job


def test_only_networks_ask_for_a_gpu_and_only_when_configured(first, retried_with_gpu):
    assert not any("gpu" in job.resources for job in first.values())
    asking = {(job.rule, job.resources["gpu"]) for job in retried_with_gpu.values() if "gpu" in job.resources}
    assert asking == {("train_network", "1"), ("extract_shard", "1")}


def test_training_time_follows_the_recipe(first):
    training = [job for job in first.values() if job.rule == "train_network"]
    minutes = {job.wildcards["network"]: int(job.resources["runtime"]) for job in training}
    assert minutes["digits_sresnet5"] < 30 and minutes["slow"] > 180


def test_downloads_run_on_the_submitting_host_and_a_refusal_by_sbatch_is_told(tmp_path, monkeypatch):
    (programs := tmp_path / "bin").mkdir()
    refusal = "sbatch: error: Invalid account or account/partition combination specified"
    for name in ("sacct", "sacctmgr", "scancel", "scontrol", "sinfo", "squeue", "srun", "sshare", "sbatch"):
        (programs / name).write_text("#!/bin/sh\n" + f"echo '{refusal}' >&2; exit 1" * (name == "sbatch"))
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    flags = ["--retries=0", "--slurm-init-seconds-before-status-checks=1"]
    output = votes_project(tmp_path).run(
        "results/cache/manifests/stored.json", *SLURM, *flags, succeeds=False
    )
    assert (tmp_path / "results/cache/sources/stored.json").is_file()
    assert refusal in output.partition("Not everything could be made")[2]
    assert "memory" not in output and "Traceback" not in output


def test_the_conda_environment_pins_the_published_versions():
    constraints = (ROOT / "envs" / "constraints.txt").read_text(encoding="utf-8")
    published = dict(re.findall(r"^([\w-]+)==(\S+)", constraints, re.M))
    environment = yaml.safe_load((ROOT / "envs" / "pipeline.yaml").read_text(encoding="utf-8"))
    packages = dict(line.partition("==")[::2] for line in environment["dependencies"][-1]["pip"])
    assert packages == {name: published.get(name, "") for name in packages}
