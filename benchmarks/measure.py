"""What every benchmark shares: a row of the result, a timer and a memory gauge."""

import argparse
import time
import tracemalloc
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    what: str
    against: str
    measured: str  # the ratio, with both times
    answers: str  # how far the two answers agree
    peak_mb: float | None
    target: str
    met: bool | None  # None where there is no target, or it could not be run


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[T, float]:
    """The result, and the least wall-clock seconds over `repeats` runs."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return result, min(seconds)


def peak_mb(work: Callable[[], Any]) -> float:
    """Peak megabytes that Python and NumPy allocate during `work`. Tracing is slow, so time it apart."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def ratio(baseline_seconds: float, our_seconds: float) -> str:
    return f"{baseline_seconds / our_seconds:.1f}x ({baseline_seconds:.3g} s / {our_seconds:.3g} s)"


def arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser()
    parser.add_argument("--data-dir", type=Path, help="folder with predictions/ and the image datasets")
    parser.add_argument("--threads", type=int, default=2)
    return parser


def print_rows(rows: Iterable[Row], header: bool = True) -> None:
    if header:
        print("| What | Against | Measured | Answers | Peak MB | Target | Met |\n" + "|---" * 7 + "|")
    for row in rows:
        peak = "" if row.peak_mb is None else f"{row.peak_mb:,.0f}"
        met = {True: "yes", False: "no", None: ""}[row.met]
        cells = [row.what, row.against, row.measured, row.answers, peak, row.target, met]
        print("| " + " | ".join(cells) + " |", flush=True)


def main(run: Callable[[Path | None, int], Iterable[Row]]) -> None:
    """Run one benchmark module alone."""
    options = arguments().parse_args()
    with threadpool_limits(options.threads):
        print_rows(run(options.data_dir, options.threads))
