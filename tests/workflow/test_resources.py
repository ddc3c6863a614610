"""What the rules ask of a cluster, read from dry runs with the Slurm profile."""

import re
import textwrap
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
# The rules that render tables and figures come from one unnamed rule.
RULES = {
    name or "render": textwrap.dedent(body)
    for file in (ROOT / "workflow" / "rules").glob("*.smk")
    for _, name, body in re.findall(
        r"^( *)rule ?(\w*):\n((?:\1    .*\n|\n(?=\1    ))+)", file.read_text(encoding="utf-8"), re.M
    )
    if "script:" in body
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
        if rule in RULES or rule.startswith("render_"):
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


def test_every_job_has_a_log_of_its_own(first):
    assert {"fetch_weights", "extract_shard", "fuse", "rank", "publish"} < {
        job.rule for job in first.values()
    }
    assert all(re.match(rf"results/cache/logs/{job.rule}\b", job.log) for job in first.values())


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_states_its_needs_and_records_what_it_used(rule):
    for key in ("threads", "conda"):
        assert re.search(rf"^{key}:", RULES[rule], re.M)
    assert "mem_mb=megabytes(" in RULES[rule] and "runtime=minutes(" in RULES[rule]
    (log,) = re.findall(rf'LOGS (/ f?"{rule}.*)\.log"', RULES[rule])
    assert (f'BENCHMARKS {log}.tsv"' in RULES[rule]) == (rule != "publish")  # which must run every time


def test_no_job_of_the_paper_asks_for_hours_that_it_does_not_need(tmp_path):
    views = {"pets": ["resnet18.layer4", "vgg19_fc6"]}
    suite = {"datasets": ["pets"], "views": views, "methods": ["mkl"], "repeats": 5}
    features = tmp_path / "results" / "cache" / "features" / "pets"
    features.mkdir(parents=True)
    with (features / "vgg19_fc6.npz").open("wb") as file:
        file.truncate(7349 * 23_552 * 4)  # a file with no contents, as large as the paper's eight views
    profile = ROOT / "workflow" / "profiles" / "slurm"
    project = Project(tmp_path, {"suites": {"sized": suite}})
    output = project.run("results/sized/fused/pets/mkl.npz", "--dry-run", "--profile", profile)
    (mkl,) = re.findall(r"log: \S+/mkl.log\n(?:.+\n)*?.*runtime=(\d+)", output)
    shards = re.findall(r"log: \S+/extract_shard/pets/resnet18/.*\n(?:.+\n)*?.*runtime=(\d+)", output)
    assert 60 <= int(mkl) <= 180
    assert len(shards) == 4 and all(6 <= int(minutes) <= 15 for minutes in shards)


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
    assert {jobs[0].rule for jobs in groups.values()} == {"split", "train_svm", "split_for_ranking"}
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
