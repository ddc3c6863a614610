"""After a failed run: what could not be made and why, and a second run that reports on the rest."""

import json
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from latefusion.pipeline.planning.jobs import flattened
from latefusion.pipeline.records import Records

if TYPE_CHECKING:
    from latefusion.pipeline.planning.steps import Steps

MOST_DOWNLOADS, MOST_CAUSES = 2, 10  # that are listed one by one
NOT_STARTED = "The run stopped before this job."


@dataclass(frozen=True)
class Fault:
    rule: str
    outputs: list[str]
    cause: str


def gaps(steps: "Steps", faults: Iterable[Fault]) -> tuple[dict[str, str], list[str]]:
    """The cause for each result that cannot be made, and the results that can be made without those."""
    own = {Path(path): fault.cause for fault in faults for path in fault.outputs}
    records = Records(steps.folder)
    lost: dict[str, set[str]] = {}
    partial: dict[str, None] = {}
    for step in steps:
        job = step.job
        needed = flattened([paths for name, paths in job.inputs.items() if name not in job.optional])
        causes = {cause for path in needed for cause in lost.get(path, ())}
        causes |= {own[steps.folder / path] for path in step.outputs if steps.folder / path in own}
        waits = not step.is_current(records) or any(path in lost or path in partial for path in step.inputs)
        if causes or (waits and not job.optional):
            lost |= dict.fromkeys(step.outputs, causes or {NOT_STARTED})
        elif waits:
            partial |= dict.fromkeys(step.outputs)
    return {path: _briefly(causes) for path, causes in lost.items()}, list(partial)


def run_without(failed: Mapping[str, str], targets: list[Path], config: Any, root: Path, folder: Path) -> str:
    """Make `targets` here, in an ordinary run that is told what failed. Gives its own faults."""
    command = [sys.executable, "-P", "-m", "snakemake", *map(str, targets), f"--snakefile={root}/Snakefile"]
    command += ["--profile=none", "--cores=2", "--nolock", "--quiet=all"]
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump({**config, "failed": failed}, file, default=str)
        file.flush()
        done = subprocess.run(
            [*command, "--configfile", file.name], cwd=folder, capture_output=True, text=True
        )
    return (done.stdout or done.stderr).strip() if done.returncode else ""


def listed(faults: list[Fault], details: Path) -> list[str]:
    """Each cause as a line. Many failed downloads, as with no network, are one short paragraph."""
    downloads = [fault for fault in faults if fault.rule.startswith("fetch_")]
    together = len(downloads) > MOST_DOWNLOADS
    causes = list(dict.fromkeys(fault.cause for fault in faults if not (together and fault in downloads)))
    lines = [f"- {cause}" for cause in causes[:MOST_CAUSES]]
    if len(causes) > MOST_CAUSES:
        lines.append(f"- {len(causes) - MOST_CAUSES} more causes are in {details}.")
    if together:
        paragraph = (
            f"- {len(downloads)} datasets or weight files could not be fetched. Check the network, or put "
            f"copies in a folder and add --config data_dir=FOLDER. {details} has the cause, the addresses "
            "and the place in that folder for each."
        )
        lines.insert(0, textwrap.fill(paragraph, 100, subsequent_indent="  ", break_long_words=False))
    return lines


def _briefly(causes: set[str]) -> str:
    return min(causes) if len(causes) == 1 else f"{min(causes)} (One of {len(causes)} causes.)"
