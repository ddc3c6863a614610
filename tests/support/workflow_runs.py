"""Running the real workflow from tests, in a folder of its own."""

import atexit
import multiprocessing
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from PIL import Image
from simulate import noisy_scores

ROOT = Path(__file__).parents[2]

# Importing Snakemake takes longer than most dry runs, so every run is forked from one process that has it.
# That process has no part of latefusion, since a test may run an edited copy.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["snakemake.cli", "pandas", "jsonschema", "PIL.Image", "matplotlib.figure"])


def _snakemake(arguments, folder, environment):
    from snakemake.cli import main

    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with Path("output").open("wb") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    try:
        main(arguments)
    finally:
        atexit._run_exitfuncs()  # a forked process would skip them


@dataclass
class Project:
    """A working directory with a config of its own, run against the checkout or a copy of it."""

    folder: Path
    config: dict
    root: Path = ROOT

    def copy_checkout(self):
        """Run from a copy from now on, so that a test can edit the source."""
        self.root = self.folder / "checkout"
        for name in ("src", "workflow", "envs"):
            shutil.copytree(ROOT / name, self.root / name, ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("Snakefile", "config.yaml", "profiles"):
            shutil.copy(ROOT / name, self.root / name, follow_symlinks=False)

    def start(self, *arguments, cores=2):
        """Snakemake, as the leader of a process group. It prints to the file `output`."""
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "own.yaml").write_text(yaml.safe_dump(self.config), encoding="utf-8")
        fixed = ["--snakefile", self.root / "Snakefile", "--configfile", "own.yaml", "--cores", cores]
        arguments = [str(argument) for argument in (*fixed, *arguments)]
        process = FORKS.Process(target=_snakemake, args=(arguments, self.folder, dict(os.environ)))
        process.start()
        return process

    def run(self, *arguments, cores=2, succeeds=True):
        """Snakemake's output, standard error included."""
        process = self.start(*arguments, cores=cores)
        process.join()
        output = (self.folder / "output").read_text(encoding="utf-8")
        assert (process.exitcode == 0) == succeeds, output[-6000:]
        return output

    def planned(self, *arguments):
        """The output files of the jobs that a run would start, relative to the results folder."""
        lines = re.findall(r"^\s+output: (.*)$", self.run("--dry-run", *arguments), re.MULTILINE)
        return {name.removeprefix("results/") for line in lines for name in line.split(", ")}

    def table(self, suite, name):
        return pd.read_csv(self.folder / "results" / suite / "tables" / f"{name}.csv")


def photo_project(folder, **config):
    """A user's own folders of noisy pictures, and a suite `mine` that fuses two descriptors of them."""
    rng = np.random.default_rng(0)
    for label, name in enumerate(["café crème", "<b>thé & co", "=eau"]):
        (folder / "mes données" / name).mkdir(parents=True)
        for index in range(14):
            tint = rng.normal(0, 25, 3) + 30 * np.eye(3)[label]
            pixels = np.clip(rng.normal(110, 30, (20, 24, 3)) + tint, 0, 255).astype(np.uint8)
            Image.fromarray(pixels).save(folder / "mes données" / name / f"été {index}.png")
    suite = {"datasets": ["photos"], "views": {"photos": ["colour", "lbp"]}, "methods": ["asf", "hcmf"]}
    source = {"kind": "folders", "path": "mes données", "title": "R&D <i>photos</i>"}
    return Project(folder, {"sources": {"photos": source}, "suites": {"mine": suite}, **config})


def votes_project(folder):
    """Three models' stored labels, and a suite `mine` that fuses them."""
    scores, truth = noisy_scores(90, (2,) * 3, 3)
    np.savez(folder / "votes.npz", labels=scores.argmax(axis=2), truth=truth, models=["a", "b", "c"])
    suite = {"datasets": ["stored"], "methods": ["asf", "weighting"], "repeats": 2, "true_labels": [10]}
    source = {"kind": "predictions", "files": ["votes.npz"]}
    return Project(folder, {"sources": {"stored": source}, "suites": {"mine": suite}})
