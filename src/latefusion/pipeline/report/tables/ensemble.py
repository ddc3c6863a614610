"""Table VII."""

import pandas as pd

from latefusion.pipeline.report.results import published
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.tables.by_dataset import (
    DIFFERENCE_NOTE,
    PAPER_NOTE,
    columns_first,
    difference_text,
    row_title,
)
from latefusion.pipeline.report.tables.table import Cell, Part, Table, laid_out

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
RELEASED = [
    "ensemble", "members", "method", "role", "accuracy", "test_items", "against", "difference", "p_value",
    "title", "dataset", "paper", "paper_source", "error", "error_low", "error_high",
]  # fmt: skip


def ensemble(results: Results) -> Table:
    rows = results.frame("ensemble", "errors")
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
    data = columns_first(data.drop(columns=["low", "high", "row"]), RELEASED)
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
