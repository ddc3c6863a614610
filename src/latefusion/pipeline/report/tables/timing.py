"""Table IV."""

import math
from typing import Any

import numpy as np
import pandas as pd

from latefusion.pipeline.report.results import published
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.published import with_paper
from latefusion.pipeline.report.tables.by_dataset import by_dataset
from latefusion.pipeline.report.tables.table import Table

COLUMNS = [
    "dataset",
    "method",
    "seconds",
    "status",
    "tuning_seconds",
    "threads",
    "processor",
    "iterations",
    "cause",
]


def timing(results: Results) -> Table:
    data = with_paper(results.fusion_rows()[COLUMNS], published.SECONDS)
    threads = " or ".join(f"{count:g}" for count in sorted(data["threads"].dropna().unique()))
    processors = ", ".join(data["processor"].dropna().unique())
    notes = [
        "Wall-clock time to fit and to label the test items, as a mean over splits, without reading files. "
        "The search for a hyper-parameter, where there is one, follows in brackets. Other jobs may have "
        "been running alongside.",
        "HCMF is the Gram form; the paper's solver is LRGeomCG. MKL fuses features, so its time includes "
        "its SVMs.",
    ]
    if threads:
        notes.append(f"Threads for each method: {threads}. Processor: {processors}.")
    return by_dataset(
        results,
        data,
        _cell,
        notes,
        paper_cell=lambda value: "over 24 h" if math.isinf(value) else f"{value:,g}",
    )


def seconds_text(seconds: float) -> str:
    return np.format_float_positional(seconds, precision=2 if seconds < 10 else 3, fractional=False, trim="-")


def _cell(row: Any) -> str:
    tuning = "" if pd.isna(row.tuning_seconds) else f" (+{seconds_text(row.tuning_seconds)})"
    return seconds_text(row.seconds) + tuning
