"""What the rules ask of a cluster, read from dry runs with the Slurm profile."""

import re
from collections import defaultdict
from dataclasses import dataclass

import pytest
import yaml
from workflow_runs import ROOT, Project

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
RULES = {
    name or alias: body
    for file in (ROOT / "workflow" / "rules").glob("*.smk")
    for name, alias, body in re.findall(
        r"^(?:rule (\w+)|use rule \w+ as (\w+) with):\n((?: .*\n)+)", file.read_text(encoding="utf-8"), re.M
    )
}


@dataclass
class Job:
    rule: str
    group: str | None
    log: str
    wildcards: dict
    resources: dict


def plan_jobs(folder, *arguments):
    """Each job of every rule, by its log."""
    profile = ROOT / "workflow" / "profiles" / "slurm"
    output = Project(folder, CONFIG).run("demo", "publish", "--dry-run", "--profile", profile, *arguments)
    jobs, group = {}, None
    pattern = r"Group job (\S+)|^( *)(?:local)?rule (\w+):\n((?:\2    \w+: .*\n)+)"
    for named, indent, rule, body in re.findall(pattern, output, re.M):
        group = named or (group if indent else None)
        if rule in RULES:
            lines = dict(re.findall(r"(\w+): (.*)", body))
            pairs = [
                dict(re.findall(r"(\w+)=([^,]*)", lines.get(key, ""))) for key in ("wildcards", "resources")
            ]
            jobs[lines["log"]] = Job(rule, group, lines["log"], *pairs)
    return jobs


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return plan_jobs(tmp_path_factory.mktemp("first"))


@pytest.fixture(scope="module")
def retried_with_gpu(tmp_path_factory):
    return plan_jobs(tmp_path_factory.mktemp("retried"), "--attempt", 2, "--config", "gpu=true")


def test_every_rule_has_a_log_of_its_own(first):
    assert {job.rule for job in first.values()} == set(RULES)
    assert all(re.match(rf"results/cache/logs/{job.rule}\b", job.log) for job in first.values())


@pytest.mark.parametrize("rule", [rule for rule, body in RULES.items() if "script:" in body])
def test_every_rule_states_its_threads_and_environment(rule):
    assert re.search(r"^    threads:", RULES[rule], re.M)
    assert re.search(r"^    conda:", RULES[rule], re.M)


@pytest.mark.parametrize("resource", ["mem_mb", "runtime"])
def test_requests_double_on_retry(first, retried_with_gpu, resource):
    for log, job in first.items():
        before, after = (int(jobs[log].resources[resource]) for jobs in (first, retried_with_gpu))
        assert before > 0 and after >= 2 * before - 1, job


def test_only_networks_ask_for_a_gpu_and_only_when_configured(first, retried_with_gpu):
    assert not any("gpu" in job.resources for job in first.values())
    asking = {(job.rule, job.resources["gpu"]) for job in retried_with_gpu.values() if "gpu" in job.resources}
    assert asking == {("train_network", "1"), ("extract_shard", "1")}


def test_training_time_follows_the_recipe(first):
    training = [job for job in first.values() if job.rule == "train_network"]
    minutes = {job.wildcards["network"]: int(job.resources["runtime"]) for job in training}
    assert minutes["digits_sresnet5"] < 30 and minutes["slow"] > 180


def test_a_group_holds_the_repeats_of_one_job_and_nothing_else(first):
    groups = defaultdict(list)
    for job in first.values():
        if job.group:
            groups[job.group].append(job)
    assert {jobs[0].rule for jobs in groups.values()} == {"split", "train_svm", "fuse", "split_for_ranking"}
    for jobs in groups.values():
        assert sorted(job.wildcards["repeat"] for job in jobs) == ["0", "1"]
        assert len({job.log.rpartition("/")[0] for job in jobs}) == 1
        assert all(job.resources["group_turn"] == "1" for job in jobs)


def test_downloads_run_on_the_submitting_host():
    for rule in ("fetch_dataset", "fetch_weights"):
        assert "localrule: True" in RULES[rule]


def test_the_conda_environment_pins_the_published_versions():
    constraints = (ROOT / "envs" / "constraints.txt").read_text(encoding="utf-8")
    published = dict(re.findall(r"^([\w-]+)==(\S+)", constraints, re.M))
    environment = yaml.safe_load((ROOT / "envs" / "pipeline.yaml").read_text(encoding="utf-8"))
    packages = dict(line.partition("==")[::2] for line in environment["dependencies"][-1]["pip"])
    assert packages == {name: published.get(name, "") for name in packages}
