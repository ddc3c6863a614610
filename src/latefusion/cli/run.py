"""`latefusion run`: Snakemake on the shipped workflow, in the working folder."""

import os
import sys
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from latefusion.errors import InputError
from latefusion.pipeline.shipped import ROOT


def run(arguments: Sequence[str]) -> NoReturn:
    if find_spec("snakemake") is None:
        raise InputError("The workflow needs more packages. Install them: pip install 'latefusion[pipeline]'")
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
    # Snakemake takes this process's place, so that signals and the exit status are its own.
    os.execv(sys.executable, [*command, *with_shipped_profiles(arguments)])


def with_shipped_profiles(arguments: Sequence[str]) -> Iterator[str]:
    """The arguments, with a profile such as `slurm` or `profiles/slurm` found among the shipped ones."""
    for before, argument in zip(["", *arguments], arguments, strict=False):
        flag, _, value = argument.partition("=")
        if flag == "--profile" and value:
            yield f"--profile={_profile(value)}"
        else:
            yield _profile(argument) if before == "--profile" else argument


def _profile(name: str) -> str:
    shipped = ROOT / "workflow" / "profiles" / name.removeprefix("workflow/").removeprefix("profiles/")
    return str(shipped) if shipped.is_dir() and not Path(name).exists() else name
