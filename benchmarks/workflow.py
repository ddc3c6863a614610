"""How long the workflow takes to decide what to do."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import Row, main, timed

ROOT = Path(__file__).parents[1]


def run(data_dir: Path | None, threads: int) -> Iterator[Row]:
    snakemake = [
        sys.executable,
        "-m",
        "snakemake",
        "--snakefile",
        str(ROOT / "Snakefile"),
        "--cores",
        str(threads),
    ]

    def call(folder: Path | str, *arguments: str) -> str:
        return subprocess.check_output(
            [*snakemake, *arguments], cwd=folder, stderr=subprocess.STDOUT, text=True
        )

    with tempfile.TemporaryDirectory() as empty:
        output, seconds = timed(partial(call, empty, "--dry-run"), repeats=2)
    jobs = f"{output.count('jobid:'):,} jobs"
    yield Row("Dry run of the full reproduction", "", f"{seconds:.1f} s", jobs, None, "15 s", seconds <= 15)

    call(ROOT, "demo")  # in the checkout, where `make demo` may have done the work already
    output, seconds = timed(partial(call, ROOT, "demo"), repeats=2)
    idle = "Nothing to be done" in output
    answer = "nothing ran" if idle else "JOBS RAN"
    yield Row("`demo` with nothing to do", "", f"{seconds:.1f} s", answer, None, "5 s", idle and seconds <= 5)


if __name__ == "__main__":
    main(run)
