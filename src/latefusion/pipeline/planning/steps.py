"""What the rules declare to Snakemake, taken from their jobs: inputs, the call to make, and requests."""

import atexit
import hashlib
import json
import math
import os
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from latefusion.errors import InputError
from latefusion.pipeline.job import Call
from latefusion.pipeline.planning.fingerprint import fingerprint
from latefusion.pipeline.planning.jobs import Job, flattened, under
from latefusion.pipeline.planning.plan import Plan
from latefusion.pipeline.records import Records

Describe = Callable[..., Job]  # of the plan and a rule's wildcards
Wildcards = Any  # Snakemake's


@dataclass(frozen=True, eq=False)
class Step:
    """A job of this run."""

    job: Job
    outputs: list[str]
    inputs: list[str]  # less those that have failed
    not_run: dict[str, str]  # the causes of those
    recipe: str

    def is_current(self, records: Records) -> bool:
        return all(records.is_current(path, self.recipe, self.inputs) for path in self.outputs)


class Steps:
    """Every job that Snakemake has asked about, and whether its result is current."""

    def __init__(self, plan: Plan, refuse: Callable[[InputError], NoReturn]) -> None:
        self.plan, self.refuse = plan, refuse
        self.folder = plan.results_dir
        self.failed: Mapping[str, str] = plan.config.get("failed") or {}
        self.records = Records(self.folder)
        self.by_output: dict[str, Step] = {}
        self.outdated: set[Step] = set()
        self._known: dict[tuple[Any, ...], Step] = {}
        # An empty file that dates this run. It lies where a cluster's nodes see it, and is made before
        # Snakemake lists that folder.
        self._now = self.folder / "cache" / f"changed-settings-or-code-{secrets.token_hex(4)}"
        with suppress(OSError):  # with no results yet, none is outdated
            self._now.parent.mkdir(exist_ok=True)
            self._now.touch()
            atexit.register(self._now.absolute().unlink, missing_ok=True)  # --directory is left by then

    def inputs(self, describe: Describe) -> Callable[[Wildcards], list[str]]:
        """A rule's `input`. An outdated job also gets a file that is newer than any result."""

        def paths(wildcards: Wildcards) -> list[str]:
            step = self._step(describe, wildcards)
            return under(str(self.folder), step.inputs) + [str(self._now)] * (step in self.outdated)

        return paths

    def call(self, describe: Describe) -> Callable[[Wildcards], dict[str, Any]]:
        """A rule's `params`: the `Call` for workflow/scripts/run_job.py."""

        def call(wildcards: Wildcards) -> dict[str, Any]:
            step, folder = self._step(describe, wildcards), str(self.folder)
            job = step.job
            arguments = {**under(folder, job.inputs), **job.settings, **job.context}
            if job.optional:
                arguments["not_run"] = {under(folder, path): cause for path, cause in step.not_run.items()}
            output = under(folder, job.output)
            return vars(Call(job.call, output, arguments, folder, step.outputs, step.inputs, step.recipe))

        return call

    def requests(self, describe: Describe) -> dict[str, Callable[[Wildcards, int], int]]:
        """A rule's `resources`: the need times a margin, doubled on each retry, up to a cap."""
        cluster = self.plan.config["cluster"]

        def request(unit: str, margin: float, cap: float) -> Callable[[Wildcards, int], int]:
            def amount(wildcards: Wildcards, attempt: int) -> int:
                step = self._step(describe, wildcards)
                need = getattr(step.job.need, unit)
                if rate := getattr(step.job.need, f"{unit}_per_gb"):
                    # Inputs that do not exist yet count as empty, so a request never waits for a file.
                    files = filter(Path.is_file, (self.folder / path for path in step.inputs))
                    need += rate * sum(file.stat().st_size for file in files) / 1e9
                return max(1, int(min(math.ceil(need * margin) * 2 ** (attempt - 1), cap)))

            return amount

        return {
            "mem_mb": request("megabytes", cluster["memory_margin"], cluster["max_mem_mb"] or math.inf),
            "runtime": request("minutes", cluster["time_margin"], 60 * (cluster["max_hours"] or math.inf)),
        }

    def bytes_to_write(self) -> float:
        """A low estimate. A job that runs again only replaces its output."""
        new = (step for step in self if step.outputs and not self._was_made(step))
        return sum(step.job.bytes_written() for step in new)

    def is_finished(self) -> bool:
        """Whether the targets are up to date by now. A run with `--until` succeeds without that."""
        records, final = Records(self.folder), set(self.final_results())
        return all(
            step.is_current(records)
            for step in self
            if self._was_made(step) or final.intersection(self.folder / path for path in step.outputs)
        )

    def final_results(self) -> list[Path]:
        """The outputs that no other job of this run reads, and the reports."""
        read = {path for step in self for path in step.inputs if not path.endswith(".html")}
        return [self.folder / path for path in self.by_output if path not in read]

    def accept_touched(self) -> None:
        """Record as current the outdated results that `snakemake --touch` has dated anew."""
        records = Records(self.folder)
        for step in self if self.outdated else ():
            files = [self.folder / path for path in step.outputs]
            touched = all(self._is_new(file) and file.stat().st_mtime < time.time() + 5 for file in files)
            if touched and not step.is_current(records):
                for path in step.outputs:
                    old = records[path]
                    made_by, facts = (old.made_by, old.facts) if old else ("", {})
                    records.write(path, step.recipe, step.inputs, made_by, facts)

    def __iter__(self) -> Iterator[Step]:
        """Each step once, after those whose results it reads."""
        seen: set[Step] = set()

        def visit(step: Step | None) -> Iterator[Step]:
            if step and step not in seen:
                seen.add(step)
                for path in step.inputs:
                    yield from visit(self.by_output.get(path))
                yield step

        for step in list(self._known.values()):
            yield from visit(step)

    def _step(self, describe: Describe, wildcards: Wildcards) -> Step:
        key = (describe, *sorted(wildcards.items()))
        if key not in self._known:
            try:
                step = self._known[key] = self._planned(describe(self.plan, **dict(wildcards.items())))
            except InputError as error:
                self.refuse(error)
            self.by_output |= dict.fromkeys(step.outputs, step)
            if step.is_current(self.records):
                for path in step.outputs:
                    self.records.settle_time(path)
            elif self._was_made(step):
                self._outdate(step)
        return self._known[key]

    def _planned(self, job: Job) -> Step:
        inputs = list(dict.fromkeys(flattened(job.inputs)))
        not_run = {path: self.failed[path] for path in inputs if path in self.failed}
        own_code = [] if job.revision is not None else [job.call.partition(":")[0]]
        decisive = [job.revision, fingerprint(*own_code, *job.code), job.inputs, job.settings, job.stamps]
        # Elsewhere the order of a mapping may be that of a table's rows.
        text = json.dumps([*decisive, not_run], default=str, sort_keys=job.revision is not None)
        recipe = hashlib.sha256(text.encode()).hexdigest()[:32]
        at_hand = [path for path in inputs if path not in not_run]
        return Step(job, flattened(job.output), at_hand, not_run, recipe)

    def _was_made(self, step: Step) -> bool:
        return any(self.records[path] or (self.folder / path).exists() for path in step.outputs)

    def _outdate(self, step: Step) -> None:
        self.outdated.add(step)
        for file in (self.folder / path for path in step.outputs):
            if self._is_new(file):  # dated by a clock that is ahead of ours
                os.utime(file, (self._now.stat().st_mtime - 2,) * 2)

    def _is_new(self, file: Path) -> bool:
        return (
            self._now.exists() and file.exists() and file.stat().st_mtime_ns >= self._now.stat().st_mtime_ns
        )
