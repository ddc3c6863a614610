"""The figures that the HCMF paper published, each with its source, and how ours are set beside them.

Dong, Yan, Tan, Yang and Tsang, "Late Fusion via Subspace Search With Consistency Preservation",
IEEE Transactions on Image Processing 28(1), 2019.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from latefusion.pipeline.report.results import Results
from latefusion.pipeline.report.tables import Part, by_dataset
from latefusion.pipeline.report.verdicts import Case, Comparison, Finding, by_cases
from latefusion.pipeline.report.wording import joined, span

PAPER_NOTE = "They come from its own networks, splits and hardware, so compare gains and not levels."
RIVALS = {"rcec": "RCEC", "fwot": "FWOT", "lpboost": "LPBoost"}  # in Table IV
TIMING_NOISE = 1.5  # times within this factor are level


class Published(NamedTuple):
    value: float
    source: str


Figures = Mapping[tuple[str, str], Published]


def leads(figures: Figures, row: str, *rivals: str) -> dict[str, float]:
    """On each dataset, one row's figure minus the highest of its rivals'."""
    return {
        dataset: round(figure.value - max(figures[dataset, rival].value for rival in rivals), 2)
        for (dataset, name), figure in figures.items()
        if name == row and all((dataset, rival) in figures for rival in rivals)
    }


def with_paper(rows: pd.DataFrame, figures: Figures, columns: pd.Series, key: str = "method") -> pd.DataFrame:
    """`columns` has each row's dataset or case, as the paper's tables name it."""
    found = [figures.get(pair, Published(np.nan, "")) for pair in zip(columns, rows[key], strict=True)]
    return rows.assign(paper=[entry.value for entry in found], paper_source=[entry.source for entry in found])


def paper_parts(
    results: Results, rows: pd.DataFrame, what: str, text: Callable[[float], str] = "{:.2f}".format
) -> list[Part]:
    """The column `paper` as a table of its own, if it has any figure."""
    known = rows.assign(status="ok", dataset=rows["dataset"].map(results.in_paper)).dropna(subset="paper")
    caption = f"The HCMF paper's own figures: {what}."
    return by_dataset(results, known, lambda row: (text(row.paper), False), caption, [PAPER_NOTE], "paper")


def hcmf_over(results: Results, method: str, post: str = "") -> list[Comparison]:
    """HCMF's accuracy minus a method's, on each dataset."""
    return [
        Comparison(
            results.dataset_title(row["dataset"]),
            results.in_paper(row["dataset"]),
            results.like_papers(row["dataset"]),
            -row["difference"],
            -row["difference_high"],
            -row["difference_low"],
            row["p_value"],
        )
        for row in results.frame("paired").to_dict("records")
        if (row["method"], row["post"]) == (method, post)
    ]


def time_ratios(
    results: Results,
    times: pd.DataFrame,
    support: Callable[[float], int],
    rivals: Sequence[str] = tuple(RIVALS),
) -> list[Case]:
    """Each rival's `seconds` over HCMF's, on each dataset."""
    seconds = times.dropna(subset="seconds").set_index(["dataset", "method"])["seconds"].to_dict()
    ratios = {
        (dataset, method): own / seconds[dataset, "hcmf"]
        for (dataset, method), own in seconds.items()
        if method in rivals and (dataset, "hcmf") in seconds
    }
    return [
        Case(dataset, results.like_papers(dataset), support(ratio), (RIVALS[method], ratio))
        for (dataset, method), ratio in ratios.items()
    ]


def faster(results: Results, times: pd.DataFrame) -> Finding:
    cases = time_ratios(results, times, lambda ratio: (ratio > TIMING_NOISE) - (ratio < 1 / TIMING_NOISE))
    return by_cases(cases, describe_ratios, usually=True)


def describe_ratios(ratios: list[tuple[str, float]]) -> str:
    by_rival = pd.DataFrame(ratios).groupby(0, sort=False)[1]
    (first, times), *others = ((str(name), span(own)) for name, own in by_rival)
    level = f"Times within a factor of {TIMING_NOISE} count as level."
    return f"{joined([f'{first} takes {times} times as long as HCMF', *map(' '.join, others)])}. {level}"


def _table(
    source: str, columns: tuple[str, ...], **rows: tuple[float | None, ...]
) -> dict[tuple[str, str], Published]:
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
OTHER_NETWORKS = (
    "It also cites errors on CIFAR-10 and CIFAR-100 of 4.92 and 22.71 for Pre-ResNet-1001, 4.17 and 20.50 "
    "for WRN-28-10, and 3.65 on CIFAR-10 for a dual-path network."
)
