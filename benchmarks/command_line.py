"""`latefusion fuse` against the pandas and polars scripts that a user would otherwise write."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row, main, ratio

N_ITEMS, N_MODELS, N_CLASSES = 300_000, 4, 10
REPEATS = 2
# In a process of its own, since a child's peak memory is never less than its parent's.
WRITE_FILES = f"""
import sys, numpy as np, polars as pl
rng = np.random.default_rng(0)
signal = 2 * np.eye({N_CLASSES})[rng.integers({N_CLASSES}, size={N_ITEMS})]
ids = pl.DataFrame({{"id": [f"img_{{item}}" for item in range({N_ITEMS})]}})
for path in sys.argv[1:]:
    odds = np.exp(signal + rng.standard_normal(signal.shape))
    chances = (odds / odds.sum(axis=1, keepdims=True)).round(4)
    ids.hstack(pl.DataFrame(chances, [f"class{{at}}" for at in range({N_CLASSES})])).write_csv(path)
"""
SCRIPTS = {
    "pandas with Arrow's parser": """
import sys, pandas as pd
tables = [pd.read_csv(path, index_col="id", engine="pyarrow") for path in sys.argv[2:]]
mean = sum(tables) / len(tables)
pd.DataFrame({"label": mean.idxmax(axis=1), "confidence": mean.max(axis=1).round(6)}).to_csv(sys.argv[1])
""",
    "polars": """
import sys, numpy as np, polars as pl
first, *others = map(pl.read_csv, sys.argv[2:])
ids = first.select("id")
tables = [first, *(ids.join(table, on="id", how="left", maintain_order="left") for table in others)]
mean = sum(table.drop("id").to_numpy() for table in tables) / len(tables)
labels = pl.Series(first.columns[1:]).gather(mean.argmax(axis=1))
ids.with_columns(label=labels, confidence=mean.max(axis=1).round(6)).write_csv(sys.argv[1])
""",
}


def measure(arguments: list[str], threads: int, repeats: int = REPEATS) -> tuple[float, float]:
    """A Python process's least processor seconds, start-up included, and its peak resident megabytes."""
    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), str(threads))
    runs = []
    for _ in range(repeats):
        process = subprocess.Popen(
            [sys.executable, *arguments],
            env=os.environ | limits,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), arguments)
        peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        runs.append((usage.ru_utime + usage.ru_stime, peak))
    return min(runs)


def agreement(first: Path, second: Path) -> str:
    with first.open() as ours, second.open() as theirs:
        equal = sum(a.split(",")[:2] == b.split(",")[:2] for a, b in zip(ours, theirs, strict=True))
    return f"{(equal - 1) / N_ITEMS:.2%} of labels equal"


def run(data_dir: Path | None, threads: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        paths = [str(Path(name, f"model{model}.csv")) for model in range(N_MODELS)]
        measure(["-c", WRITE_FILES, *paths], threads, repeats=1)
        ours, theirs = Path(name, "ours.csv"), Path(name, "theirs.csv")
        seconds, peak = measure(["-m", "latefusion", "fuse", *paths, "-m", "mean", "-o", str(ours)], threads)
        for rival, script in SCRIPTS.items():
            their_seconds, their_peak = measure(["-c", script, str(theirs), *paths], threads)
            is_target = rival.startswith("pandas")
            yield Row(
                f"`fuse -m mean` on {N_MODELS} CSV files of {N_ITEMS:,} items and {N_CLASSES} classes",
                f"{rival} ({their_peak:,.0f} MB)",
                ratio(their_seconds, seconds),
                agreement(ours, theirs),
                peak,
                "less processor time and memory" if is_target else "",
                seconds < their_seconds and peak < their_peak if is_target else None,
            )


if __name__ == "__main__":
    main(run)
