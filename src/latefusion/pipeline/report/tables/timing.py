"""Table IV with our solvers, and HCMF's cost with the published ones."""

import math

import pandas as pd

from latefusion.pipeline.report.results import published
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.wording import two_figures
from latefusion.pipeline.report.tables.by_dataset import by_dataset, paper_parts
from latefusion.pipeline.report.tables.table import Table

COLUMNS = [
    "dataset", "method", "seconds", "status", "tuning_seconds", "threads", "processor", "iterations", "cause",
]  # fmt: skip
RULES = {"paper": "The paper's", "code": "The authors' code", "ours": "Ours"}


def timing(results: Results) -> Table:
    rows = results.fusion_rows()[COLUMNS]
    data = published.with_paper(rows, published.SECONDS, rows["dataset"].map(results.in_paper))
    notes = [
        "Wall-clock time, as a mean over splits, without reading files. Other jobs may have run alongside."
    ]
    if threads := " or ".join(f"{count:g}" for count in sorted(data["threads"].dropna().unique())):
        notes.append(f"Threads: {threads}. Processor: {', '.join(data['processor'].dropna().unique())}.")
    if (data["method"] == "mkl").any():
        notes.append("MKL fuses features, so its time includes its SVMs.")
    caption = "Seconds to fit each method and label the test items, without tuning."
    parts = by_dataset(results, data, lambda row: (two_figures(row.seconds), False), caption, notes)
    parts += by_dataset(
        results,
        data.dropna(subset="tuning_seconds"),
        lambda row: (two_figures(row.seconds + row.tuning_seconds), False),
        "Seconds with the search for hyper-parameters included, for the methods that have one.",
        [],
        "tuning",
    )
    parts += paper_parts(
        results, data, "seconds in its Table IV", lambda s: "over 24 h" if math.isinf(s) else f"{s:,g}"
    )
    return Table(data, parts)


def published_solvers(results: Results) -> Table:
    seconds, counts = (results.frame("published_solvers", name) for name in ("seconds", "iterations"))
    titles = {
        "hcmf": "HCMF (LRGeomCG)",
        "rcec": "RCEC (multiplicative updates)",
        "lpboost": "LPBoost (whole programme)",
    }
    parts = by_dataset(
        results,
        seconds.assign(status="ok", title=seconds["method"].map(titles)),
        lambda row: (two_figures(row.seconds), False),
        "Processor seconds of the published solvers, all written in NumPy and SciPy and run on one thread.",
        [
            "On the first split. As in the authors' scripts, RCEC is fitted once and LPBoost once for each "
            "of five values of nu; LPBoost is left out where that would take too long. FWOT's solver was "
            "never released."
        ],
    )
    parts += by_dataset(
        results,
        counts.assign(
            status="ok", title=[f"{RULES[row.rule]}, tolerance {row.tol:g}" for row in counts.itertuples()]
        ),
        lambda row: ("never" if pd.isna(row.iterations) else f"{row.iterations:.0f}", False),
        "HCMF's iterations under each stopping rule, with mu = 1 and rho = 1.05.",
        [
            "The paper stops on the change in the error matrix E, and its authors' code on the relative "
            "change in E's norm. We stop when the change in E and the residual are both small relative to "
            "the data."
        ],
        "iterations",
        corner="Stopping rule",
    )
    return Table(pd.concat([seconds[["dataset", "method", "seconds"]], counts.assign(method="hcmf")]), parts)
