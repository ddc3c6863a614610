"""Where results came from: the commit, the versions and the hardware."""

import os
import platform
import subprocess
from importlib import metadata
from pathlib import Path

import latefusion
from latefusion.pipeline.shipped import IN_WHEEL, ROOT

PACKAGES = (
    "snakemake", "numpy", "scipy", "scikit-learn", "pandas", "liblinear-official",
    "torch", "torchvision", "timm", "pillow", "scikit-image", "matplotlib",
)  # fmt: skip


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())


def describe_run() -> dict[str, str]:
    versions = [f"Python {platform.python_version()}", f"latefusion {latefusion.__version__}"]
    for package in PACKAGES:
        try:
            versions.append(f"{package} {metadata.version(package)}")
        except metadata.PackageNotFoundError:
            continue
    return {
        "Commit": _commit(),
        "Versions": ", ".join(versions),
        "Hardware": f"{processor()}, {os.cpu_count()} cores, {platform.system()} {platform.machine()}",
    }


def _commit() -> str:
    if IN_WHEEL:  # git would name the commit of whatever project holds the environment
        return "unknown: an installed package"
    git = ["git", "-C", str(ROOT)]
    try:
        commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True, stderr=subprocess.DEVNULL)
        edits = subprocess.check_output([*git, "status", "--porcelain", "--", ".", ":!results"], text=True)
    except (OSError, subprocess.CalledProcessError):
        return "unknown: not a git checkout"
    return commit.strip() + (", with uncommitted changes" if edits else "")
