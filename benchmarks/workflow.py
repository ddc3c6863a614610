"""The workflow's own cost, against the last release: a dry run of everything, and `demo` from nothing."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.measure import Row, main, ratio, timed
from benchmarks.release import RELEASE, ROOT, released_checkout


def snakemake(checkout: Path, folder: Path, cores: int, *arguments: str) -> str:
    folder.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "snakemake", f"--snakefile={checkout / 'Snakefile'}", f"--cores={cores}"]
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # as for an installed package
    return subprocess.check_output(
        [*command, *arguments], cwd=folder, env=environment, stderr=subprocess.STDOUT, text=True
    )


def run(data_dir: Path | None, threads: int) -> Iterator[Row]:
    with released_checkout() as released, tempfile.TemporaryDirectory() as scratch:
        folders = Path(scratch, "released"), Path(scratch, "now")
        both = [partial(snakemake, *pair, threads) for pair in zip((released, ROOT), folders, strict=True)]

        (old, before), (new, now) = (timed(partial(call, "--dry-run"), repeats=3) for call in both)
        jobs = f"{old.count('jobid:'):,} jobs, now {new.count('jobid:'):,}"
        yield Row(
            "Dry run of the full reproduction",
            RELEASE,
            ratio(before, now),
            jobs,
            None,
            "2x",
            before >= 2 * now,
        )

        (old, before), (new, now) = (timed(partial(call, "demo")) for call in both)
        yield Row(
            "`demo`", RELEASE, ratio(before, now), _agreement(*folders), None, "1.8x", before >= 1.8 * now
        )
        lines = len(new.splitlines())
        printed = f"{len(old.splitlines()):,} lines, now {lines}"
        yield Row("What `demo` prints", RELEASE, printed, "", None, "under 150", lines < 150)

        (_, before), (new, now) = (timed(partial(call, "demo"), repeats=2) for call in both)
        idle = "Nothing to be done" in new
        answer = "nothing ran" if idle else "JOBS RAN"
        yield Row(
            "`demo` with nothing to do", RELEASE, ratio(before, now), answer, None, "5 s", idle and now <= 5
        )


def _agreement(*folders: Path) -> str:
    old, new = (folder / "results" / "demo" for folder in folders)
    lost = [
        file
        for file in [*old.glob("tables/*"), *old.glob("figures/*")]
        if not (new / file.relative_to(old)).exists()
    ]
    before, now = (
        pd.read_csv(suite / "tables/accuracy.csv", index_col="method")["accuracy"] for suite in (old, new)
    )
    differing = before.index[before != now.reindex(before.index)]
    return f"{len(lost)} tables or figures lost; accuracy differs for {', '.join(differing) or 'no row'}"


if __name__ == "__main__":
    main(run)
