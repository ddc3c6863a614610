"""Table VII, and the claims that rest on it."""

from functools import partial
from typing import Any

import pandas as pd

from latefusion.pipeline.experiments.ensemble.measure import NOISY_COPY
from latefusion.pipeline.experiments.hcmf_paper import ENSEMBLE_ERROR, leads, paper_parts, with_paper
from latefusion.pipeline.measurements import DIFFERENCE
from latefusion.pipeline.report.results import Results
from latefusion.pipeline.report.tables import (
    DIFFERENCE_NOTE,
    Cell,
    Table,
    difference_text,
    laid_out,
    row_title,
)
from latefusion.pipeline.report.verdicts import NEGLIGIBLE_POINTS, Comparison, difference_claim

ROLES = {
    "strongest": "Network left out as the strongest",
    "member": "Best network not left out",
    "bad": "Bad classifier",
}
MEMBERS = {
    "without_strongest": "without the strongest",
    "all": "all networks",
    "with_bad": "with the bad one",
}
RIVALS_NOTE = (
    "Without the strongest, the gain is over the strongest; with all networks, over the best one; with "
    "the bad one, over the same method without it."
)
NETWORKS_NOTE = (
    "Its strongest network is ResNeXt, and its bad one S-ResNet-5. It also cites errors on CIFAR-10 and "
    "CIFAR-100 of 4.92 and 22.71 for Pre-ResNet-1001, 4.17 and 20.50 for WRN-28-10, and 3.65 on CIFAR-10 "
    "for a dual-path network."
)


def ensemble_table(results: Results) -> Table:
    rows = results.frame("errors")
    paper_row = rows["members"].where(rows["method"] == "hcmf", rows["role"])
    data = with_paper(results, rows.assign(row=paper_row), ENSEMBLE_ERROR, "row")
    data = data.assign(
        error=100 - data["accuracy"], error_low=100 - data["high"], error_high=100 - data["low"]
    )

    # Of the single networks in each role, the best.
    alone = data[data["role"] != "fused"].sort_values("error").drop_duplicates(["ensemble", "role"])
    fused = data[data["role"] == "fused"]
    shown = pd.concat(
        [alone[alone["role"] == role].assign(row=title) for role, title in ROLES.items()]
        + [
            group.assign(row=f"{row_title(results, method)}, {words}")
            for members, words in MEMBERS.items()
            for method, group in fused[fused["members"] == members].groupby("method", sort=False)
        ]
    )
    titles = data["title"].unique()
    errors = (Cell(row.row, row.title, f"{row.error:.2f}") for row in shown.itertuples())
    gains = (Cell(r.row, r.title, *difference_text(r)) for r in shown.itertuples() if r.role == "fused")
    caption = "Points of accuracy gained by fusing networks."
    parts = [
        laid_out(errors, corner="Model", columns=titles),
        laid_out(gains, caption, [RIVALS_NOTE, DIFFERENCE_NOTE], label="gains", columns=titles),
        *paper_parts(
            results, shown.assign(title=shown["row"]), "test error (%) in its Table VII", NETWORKS_NOTE
        ),
    ]
    return Table(data.drop(columns=["low", "high", "row"]), parts)


def _in_ensembles(results: Results, members: str, unfit: Any = ()) -> list[Comparison]:
    """HCMF's gain on one set of members, in each ensemble. Those named in `unfit` do not count."""
    return [
        Comparison(
            row["title"],
            results.in_paper(row["dataset"]),
            results.like_papers(row["ensemble"], "ensembles") and row["ensemble"] not in unfit,
            *(row[name] for name in DIFFERENCE),
        )
        for row in results.frame("errors").to_dict("records")
        if (row["method"], row["members"]) == ("hcmf", members)
    ]


def _without_strongest(results: Results) -> list[Comparison]:
    """An ensemble counts only if the network left out really is its strongest."""
    rows = results.frame("errors")
    alone = rows[rows["role"].isin(["member", "strongest"])].sort_values("accuracy")
    best = alone.groupby("ensemble")["role"].last()
    return _in_ensembles(results, "without_strongest", unfit=best.index[best != "strongest"])


def _bad_classifier(results: Results) -> list[Comparison]:
    """The paper's bad classifier is a trained network, so a simulated one does not count."""
    rows = results.frame("errors")
    return _in_ensembles(results, "with_bad", unfit=set(rows.loc[rows["method"] == NOISY_COPY, "ensemble"]))


CLAIMS = (
    difference_claim(
        "beats_best_network",
        "Fusing strong networks beats the best of them.",
        "Table VII: errors of 3.19 against 3.58, and 16.91 against 17.31.",
        leads(ENSEMBLE_ERROR, "strongest", "all"),
        partial(_in_ensembles, members="all"),
    ),
    difference_claim(
        "weaker_beat_strongest",
        "Fusing the other networks beats the strongest, left out.",
        "Table VII: errors of 3.47 against 3.58, and 17.24 against 17.31.",
        leads(ENSEMBLE_ERROR, "strongest", "without_strongest"),
        _without_strongest,
    ),
    difference_claim(
        "bad_classifier",
        "Adding one bad network does no harm.",
        "Section V-E: errors rise from 3.19 to 3.21, and from 16.91 to 16.93.",
        leads(ENSEMBLE_ERROR, "all", "with_bad"),
        _bad_classifier,
        NEGLIGIBLE_POINTS,
    ),
)
