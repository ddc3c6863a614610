"""`latefusion fuse` on large CSV files, against the pandas script that a user would otherwise write."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.measure import Row, main, ratio

SIZES = (1_000_000, 3_000_000)
N_MODELS = 4
CLASSES = list("abcdefghij")
BLOCK = 100_000
PANDAS_SCRIPT = """
import sys, numpy as np, pandas as pd, latefusion
tables = [pd.read_csv(path, index_col="id", engine="pyarrow") for path in sys.argv[2:]]
first = tables[0]
scores = np.stack([table.reindex_like(first).to_numpy() for table in tables], axis=1)
model = latefusion.ASF(classes=list(first.columns)).fit(scores)
shares = model.predict_proba(scores)
answer = {"label": model.classes_[shares.argmax(axis=1)], "confidence": shares.max(axis=1).round(6)}
pd.DataFrame(answer, first.index).to_csv(sys.argv[1])
"""


def write_files(folder: Path, n_items: int) -> list[str]:
    paths = [str(folder / f"model{model}.csv") for model in range(N_MODELS)]
    for model, path in enumerate(paths):
        truths, noise = np.random.default_rng(0), np.random.default_rng(model + 1)
        with Path(path).open("wb") as file:
            for start in range(0, n_items, BLOCK):
                signal = 2 * np.eye(len(CLASSES))[truths.integers(len(CLASSES), size=BLOCK)]
                scores = (signal + noise.standard_normal(signal.shape)).round(4)
                ids = [f"img_{item}" for item in range(start, start + BLOCK)]
                table = pa.table({"id": ids, **dict(zip(CLASSES, scores.T, strict=True))})
                csv.write_csv(table, file, csv.WriteOptions(include_header=not start, quoting_style="none"))
    return paths


def measure(arguments: list[str], threads: int) -> tuple[float, float]:
    """A Python process's seconds, start-up included, and its peak resident megabytes."""
    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *arguments], env=os.environ | limits, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), arguments)
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def agreement(first: Path, second: Path) -> str:
    labels = [pd.read_csv(path, usecols=["label"], dtype="category")["label"] for path in (first, second)]
    return f"{(labels[0] == labels[1]).mean():.2%} of labels equal"


def run(data_dir: Path | None, threads: int) -> Iterator[Row]:
    for n_items in SIZES:
        with tempfile.TemporaryDirectory() as name:
            paths = write_files(Path(name), n_items)
            ours, theirs = Path(name) / "ours.csv", Path(name) / "theirs.csv"
            seconds, peak = measure(
                ["-m", "latefusion", "fuse", *paths, "-m", "asf", "-o", str(ours)], threads
            )
            their_seconds, their_peak = measure(["-c", PANDAS_SCRIPT, str(theirs), *paths], threads)
            yield Row(
                f"`fuse --method asf` on {N_MODELS} CSV files: {n_items:,} items, {len(CLASSES)} classes",
                f"pandas with Arrow's parser, in memory ({their_peak:,.0f} MB)",
                ratio(their_seconds, seconds),
                agreement(ours, theirs),
                peak,
                "",
                None,
            )


if __name__ == "__main__":
    main(run)
