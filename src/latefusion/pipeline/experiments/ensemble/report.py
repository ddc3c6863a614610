"""Table VII, and the claims that rest on it."""

from functools import partial
from typing import Any

import pandas as pd

from latefusion.pipeline.experiments import hcmf_paper as published
from latefusion.pipeline.experiments.ensemble.measure import NOISY_COPY
from latefusion.pipeline.experiments.hcmf_paper import PAPER_NOTE
from latefusion.pipeline.measurements import DIFFERENCE
from latefusion.pipeline.report.results import Results
from latefusion.pipeline.report.tables import (
    DIFFERENCE_NOTE,
    Cell,
    Part,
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


def ensemble_table(results: Results) -> Table:
    rows = results.frame("errors")
    paper_row = rows["members"].where(rows["method"] == "hcmf", rows["role"])
    data = published.with_paper(rows.assign(row=paper_row), published.ENSEMBLE_ERROR, rows["dataset"], "row")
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
    rivals = (
        "Without the strongest, the gain is over the strongest; with all networks, over the best one; with "
        "the bad one, over the same method without it."
    )
    parts = [
        laid_out(errors, corner="Model", columns=titles),
        laid_out(
            gains,
            "Points of accuracy gained by fusing networks.",
            [rivals, DIFFERENCE_NOTE],
            label="gains",
            columns=titles,
        ),
    ]
    data = data.drop(columns=["low", "high", "row"])
    return Table(data, parts + _paper_parts(results, shown.dropna(subset="paper")))


def _paper_parts(results: Results, rows: pd.DataFrame) -> list[Part]:
    cells = [
        Cell(row.row, results.dataset_title(row.dataset), f"{row.paper:.2f}") for row in rows.itertuples()
    ]
    caption = "The HCMF paper's own figures: test error (%) in its Table VII."
    notes = [
        PAPER_NOTE,
        "Its strongest network is ResNeXt, and its bad one S-ResNet-5.",
        published.OTHER_NETWORKS,
    ]
    return [laid_out(cells, caption, notes, label="paper", corner="Model")] if cells else []


def _in_ensembles(results: Results, members: str, unfit: Any = ()) -> list[Comparison]:
    """HCMF's gain on one set of members, in each ensemble. Those named in `unfit` do not count."""
    return [
        Comparison(
            row["title"],
            row["dataset"],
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
    rows = results.frame("errors").itertuples()
    return _in_ensembles(
        results, "with_bad", unfit={row.ensemble for row in rows if row.method == NOISY_COPY}
    )


CLAIMS = (
    difference_claim(
        "beats_best_network",
        "Fusing strong networks beats the best of them.",
        "Table VII: errors of 3.19 against 3.58, and 16.91 against 17.31.",
        published.leads(published.ENSEMBLE_ERROR, "strongest", "all"),
        partial(_in_ensembles, members="all"),
    ),
    difference_claim(
        "weaker_beat_strongest",
        "Fusing the other networks beats the strongest, left out.",
        "Table VII: errors of 3.47 against 3.58, and 17.24 against 17.31.",
        published.leads(published.ENSEMBLE_ERROR, "strongest", "without_strongest"),
        _without_strongest,
    ),
    difference_claim(
        "bad_classifier",
        "Adding one bad network does no harm.",
        "Section V-E: errors rise from 3.19 to 3.21, and from 16.91 to 16.93.",
        published.leads(published.ENSEMBLE_ERROR, "all", "with_bad"),
        _bad_classifier,
        NEGLIGIBLE_POINTS,
    ),
)
