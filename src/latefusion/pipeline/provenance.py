"""Where results came from: the versions and hardware that made each, and the commit."""

import os
import platform
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import latefusion
from latefusion.pipeline.records import FOLDER, Records
from latefusion.pipeline.shipped import IN_WHEEL, ROOT
from latefusion.pipeline.store import Location

# The packages whose version can change a number, by the module that a job imports.
PACKAGES = {
    "numpy": "numpy", "scipy": "scipy", "sklearn": "scikit-learn", "liblinear": "liblinear-official",
    "torch": "torch", "torchvision": "torchvision", "timm": "timm", "pytorchcv": "pytorchcv",
    "transformers": "transformers", "PIL": "pillow", "skimage": "scikit-image", "av": "av",
    "pandas": "pandas", "matplotlib": "matplotlib", "snakemake": "snakemake",
}  # fmt: skip
VERSIONED = ("Python", "latefusion", *PACKAGES.values())


def made_here() -> dict[str, str]:
    """The hardware, and the versions of what this process has imported."""
    facts = {
        "Hardware": f"{processor()}, {os.cpu_count()} cores, {platform.system()} {platform.machine()}",
        "Python": platform.python_version(),
        "latefusion": latefusion.__version__,
    }
    for module, package in PACKAGES.items():
        if module in sys.modules:
            with suppress(metadata.PackageNotFoundError):  # such as a build under another name
                facts[package] = metadata.version(package)
    return facts


def made_with(paths: Iterable[Location]) -> dict[str, str]:
    """What made these results and all behind them. Where jobs differ, each value names its rules."""
    rules: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    files = [Path(path) for path in paths]
    folder = next((up for file in files[:1] for up in file.parents if (up / FOLDER).is_dir()), None)
    if folder:
        for record in Records(folder).behind(file.relative_to(folder).as_posix() for file in files):
            for heading, value in (record.facts or {"latefusion": "not recorded"}).items():
                rules[heading][value].add(record.made_by or "kept results")

    def told(heading: str) -> str:
        values = sorted(rules[heading].items())
        if len(values) == 1:
            return values[0][0]
        return " and ".join(f"{value} ({', '.join(sorted(names))})" for value, names in values)

    versions = ", ".join(f"{name} {told(name)}" for name in VERSIONED if name in rules)
    others = {heading: told(heading) for heading in sorted(rules) if heading not in VERSIONED}
    return {"Commit": _commit(), "Versions": versions or "not recorded", **others}


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())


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
