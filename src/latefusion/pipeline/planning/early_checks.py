"""What a run checks before its first job, so that a small disk or an unusable GPU shows at once."""

import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from latefusion.errors import InputError
from latefusion.pipeline.datasets import local
from latefusion.pipeline.datasets.locating import locate
from latefusion.pipeline.datasets.own.folders import IMAGES
from latefusion.pipeline.planning.plan import Plan

Job = Any  # Snakemake's

NETWORK_RULES = ("extract_shard", "train_network")
# Low figures, so that a run that would fit is not refused.
WEIGHTS_BYTES = 20e6
FEATURE_BYTES = 1000  # an item, in one view
# In a process of its own, since this one would hold on to PyTorch's memory for the whole run.
TRY_DEVICE = """
import sys
from latefusion.errors import InputError
from latefusion.pipeline.views.device import choose_device
try:
    choose_device(sys.argv[1], sys.argv[2] == "True")
except InputError as error:
    sys.exit(str(error))
"""


def check_machine(plan: Plan, jobs: Iterable[Job], *, runs_here: bool) -> list[str]:
    """Refuse a run of these jobs that cannot finish. Gives warnings. On a cluster, jobs try their GPUs."""
    jobs = list(jobs)
    _check_disk(plan, jobs)
    needs_device = runs_here and any(job.rule.name in NETWORK_RULES for job in jobs)
    return _check_device(plan.config["device"], plan.config["gpu"]) if needs_device else []


def _check_device(wanted: str, required: bool) -> list[str]:
    if wanted == "cpu" or (wanted == "auto" and not required and not shutil.which("nvidia-smi")):
        return []
    command = [sys.executable, "-W", "ignore", "-c", TRY_DEVICE, wanted, str(required)]
    trial = subprocess.run(command, capture_output=True, text=True)
    message = trial.stderr.strip().splitlines()[-1:]
    # With an environment for each job, this one need not have PyTorch.
    if "ModuleNotFoundError" in trial.stderr:
        return []
    if trial.returncode:
        raise InputError("".join(message) or "PyTorch crashed when it tried the GPU. Use `device: cpu`.")
    return message


def _check_disk(plan: Plan, jobs: list[Job]) -> None:
    # A job that runs again only replaces its output.
    needed = sum(_bytes_written(plan, job) for job in jobs if not any(Path(f).exists() for f in job.output))
    cache = (plan.results_dir / "cache").resolve()
    free = shutil.disk_usage(next(folder for folder in (cache, *cache.parents) if folder.exists())).free
    if needed > free:
        raise InputError(
            f"This run writes at least {needed / 1e9:.1f} GB to {cache}, and {free / 1e9:.1f} GB are free. "
            "Free some space, set results_dir to a folder on a larger disk, or run fewer datasets with "
            "--config datasets=NAME. To start anyway, add --no-hooks."
        )


def _bytes_written(plan: Plan, job: Job) -> float:
    rule, wildcards = job.rule.name, job.wildcards
    if rule == "fetch_weights":
        return WEIGHTS_BYTES
    if rule not in ("fetch_dataset", "decode_shard", "collect_view"):
        return 0
    name = wildcards.dataset
    dataset = plan.datasets[name]
    if rule == "fetch_dataset":
        at_hand = locate(name, dataset.import_name, dataset.settings, plan.data_dir).copies
        begun = any(plan.results_dir.glob(f"cache/downloads/{name}/*"))
        return 0 if at_hand or begun or "archives" in dataset.settings else dataset.megabytes * 1e6
    items = _images(plan, name)
    if rule == "collect_view":
        return items * FEATURE_BYTES
    return items / int(wildcards.shards) * 3 * int(wildcards["size"]) ** 2


def _images(plan: Plan, name: str) -> int:
    dataset = plan.datasets[name]
    if dataset.settings.get("kind") != "folders":
        return 0 if dataset.videos or dataset.own_matrices else dataset.items
    top = local.resolve(dataset.settings["path"], plan.data_dir)
    files = (file for folder in local.subfolders(top) for file in local.walk(folder))
    return sum(Path(file).suffix.lower() in IMAGES for file in files)
