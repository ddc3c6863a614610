"""The figures that the HCMF paper published, each with its source, and how ours are set beside them.

Dong, Yan, Tan, Yang and Tsang, "Late Fusion via Subspace Search With Consistency Preservation",
IEEE Transactions on Image Processing 28(1), 2019.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from latefusion.pipeline.report.results import Results
from latefusion.pipeline.report.tables import Part, by_dataset
from latefusion.pipeline.report.verdicts import Comparison, Finding, by_cases
from latefusion.pipeline.report.wording import joined, span, with_spread

PAPER_NOTE = "They come from its own networks, splits and hardware, so compare gains and not levels."
RIVALS = {"rcec": "RCEC", "fwot": "FWOT", "lpboost": "LPBoost"}  # in Table IV
TIMING_NOISE = 1.5  # times within this factor are level


class Published(NamedTuple):
    value: float
    source: str


Figures = dict[tuple[str, str], Published]


def leads(figures: Figures, row: str, *rivals: str) -> dict[str, float]:
    """On each dataset, one row's figure minus the highest of its rivals'."""
    return {
        dataset: round(figure.value - max(figures[dataset, rival].value for rival in rivals), 2)
        for (dataset, name), figure in figures.items()
        if name == row and all((dataset, rival) in figures for rival in rivals)
    }


def with_paper(
    results: Results, rows: pd.DataFrame, figures: Figures, row: str = "method", column: str = "dataset"
) -> pd.DataFrame:
    """Each row with the paper's figure. Its columns `row` and `column` name a cell of the paper's table."""
    places = zip(rows[column].map(results.in_paper), rows[row], strict=True)
    found = [figures.get(place, Published(np.nan, "")) for place in places]
    return rows.assign(paper=[entry.value for entry in found], paper_source=[entry.source for entry in found])


def paper_parts(
    results: Results, rows: pd.DataFrame, what: str, *notes: str, text: Callable[[float], str] = with_spread
) -> list[Part]:
    """The column `paper` as a table of its own, if it has any figure."""
    known = rows.assign(status="ok", dataset=rows["dataset"].map(results.in_paper)).dropna(subset="paper")
    caption = f"The HCMF paper's own figures: {what}."
    return by_dataset(
        results, known, lambda row: (text(row.paper), False), caption, [PAPER_NOTE, *notes], "paper"
    )


def hcmf_gains(results: Results, method: str | None, post: str = "") -> dict[str, tuple[float, ...]]:
    """HCMF's accuracy minus a method's, on each dataset, as the numbers of `DIFFERENCE`."""
    return {
        row["dataset"]: (-row["difference"], -row["difference_high"], -row["difference_low"], row["p_value"])
        for row in results.frame("paired").to_dict("records")
        if (row["method"], row["post"]) == (method, post)
    }


def hcmf_over(results: Results, method: str, post: str = "") -> list[Comparison]:
    return [
        Comparison(results.dataset_title(name), results.in_paper(name), results.like_papers(name), *gain)
        for name, gain in hcmf_gains(results, method, post).items()
    ]


def time_ratios(times: pd.DataFrame) -> pd.DataFrame:
    """The rivals' rows, each with the `ratio` of its `seconds` to HCMF's on the same dataset."""
    hcmf = times[times["method"] == "hcmf"].set_index("dataset")["seconds"]
    rivals = times[times["method"].isin(RIVALS)]
    ratios = rivals["seconds"] / hcmf.reindex(rivals["dataset"]).to_numpy()
    return rivals.assign(ratio=ratios).dropna(subset="ratio")


def faster(results: Results, times: pd.DataFrame) -> Finding:
    cases = time_ratios(times)
    cases["support"] = [(ratio > TIMING_NOISE) - (ratio < 1 / TIMING_NOISE) for ratio in cases["ratio"]]
    found = by_cases(results, cases, describe_ratios, usually=True)
    level = f" Times within a factor of {TIMING_NOISE} count as level." * bool(found.sources)
    return found._replace(evidence=found.evidence + level)


def describe_ratios(cases: pd.DataFrame) -> str:
    by_rival = cases.groupby("method", sort=False)["ratio"]
    (first, times), *others = ((RIVALS[str(name)], span(own)) for name, own in by_rival)
    return f"{joined([f'{first} takes {times} times as long as HCMF', *map(' '.join, others)])}."


def _table(source: str, columns: Sequence[str], **rows: Sequence[float | None]) -> Figures:
    return {
        (column, row): Published(value, f"Dong et al. (2019), {source}")
        for row, values in rows.items()
        for column, value in zip(columns, values, strict=True)
        if value is not None
    }


_LARGE = ("ucf101", "cifar10", "cifar100", "pets", "voc2007")
_SMALL = ("wikipedia", "flowers17", "pascal_sentence")

# All are keyed by (dataset, row).
POST_STRATEGY = _table(
    "Table VIII",
    _SMALL,
    ave=(47.78, 96.77, 66.40),
    vote=(47.85, 96.61, 66.20),
    gate=(49.03, 96.77, 67.20),
)
ACCURACY = _table(
    "Table III",
    _LARGE,
    asf=(86.78, 94.21, 76.91, 92.46, 90.51),
    mkl=(85.38, 94.15, 72.71, 87.13, 85.82),
    rcec=(86.60, 94.99, 77.13, 92.11, 90.92),
    fwot=(None, None, None, 92.90, 91.20),
    lpboost=(86.24, 94.88, 76.59, 92.73, 91.42),
    hcmf=(89.03, 95.11, 77.72, 92.90, 90.98),
) | {(dataset, "hcmf"): POST_STRATEGY[dataset, "gate"] for dataset in _SMALL}
# The paper stopped FWOT after 24 hours on the three datasets where it is infinite here.
SECONDS = _table(
    "Table IV",
    _LARGE,
    asf=(0.01, 0.01, 0.01, 0.01, 0.01),
    rcec=(86.60, 81.41, 255.51, 18.82, 16.45),
    fwot=(float("inf"), float("inf"), float("inf"), 61697.45, 19674.01),
    lpboost=(110.81, 72.45, 4750.90, 43.67, 7.46),
    hcmf_riemannian=(421.23, 5.384, 417.26, 76.16, 15.21),
)
FEATURE_FUSION = _table(
    "Table V",
    ("cifar10",),
    joint_bayesian=(94.10,),
    pooling_layer=(95.21,),
    probability_layer=(95.32,),
    rcec_networks=(95.56,),
    hcmf_networks=(95.93,),
)
ENSEMBLE_ERROR = _table(
    "Table VII",
    ("cifar10", "cifar100"),
    strongest=(3.58, 17.31),
    without_strongest=(3.47, 17.24),
    all=(3.19, 16.91),
) | _table("section V-E", ("cifar10", "cifar100"), bad=(21.18, 51.67), with_bad=(3.21, 16.93))
# Keyed by (case, row).
SYNTHETIC = _table(
    "Table II",
    ("good_and_bad",),
    best_single=(80.0,),
    hcmf_l2=(96.8,),
    weighting=(97.2,),
    hcmf_ave=(97.9,),
    hcmf_vote=(97.8,),
    hcmf=(98.2,),
) | _table("section V-A", ("balanced", "unbalanced_paper"), hcmf=(97.2, 97.0))
