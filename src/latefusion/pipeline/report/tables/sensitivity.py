"""Tables of HCMF's sensitivity to the number of items and to its settings."""

import pandas as pd

from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.wording import ABSENT
from latefusion.pipeline.report.tables.by_dataset import DIFFERENCE_NOTE, difference_text
from latefusion.pipeline.report.tables.table import Part, Table

METHODS = {"hcmf_published": "HCMF as published", "hcmf": "HCMF", "vote": "Majority vote"}
SETTINGS = ["mu", "rho", "tol"]


def sensitivity_items(results: Results) -> Table:
    data = results.frame("sensitivity", "items")
    lines: list[list[str]] = []
    bold = []
    for (dataset, items), group in data.groupby(["dataset", "items"], sort=False):
        methods = group.set_index("method")
        is_whole = items == data.loc[data["dataset"] == dataset, "items"].max()
        change, significant = (ABSENT, False) if is_whole else difference_text(methods.loc["hcmf_published"])
        line = [
            results.dataset_title(dataset) if is_whole else "",
            f"{items:,}",
            f"{group['items_a_class'].iloc[0]:.1f}",
        ]
        line += [*methods["accuracy"][list(METHODS)].map("{:.2f}".format), change]
        bold += [(len(lines), len(line) - 1)] * significant
        lines.append(line)
    columns = ["Dataset", "Items in a fit", "Items of a class", *METHODS.values(), "Change, as published"]
    notes = [
        "The first split's test items are dealt into equal groups, each fused alone, so every row of a "
        "dataset scores the same items. The change is from one fit on all of them. Unlike HCMF as "
        "published, ours lets a vote stand in where a small fit saw too little.",
        DIFFERENCE_NOTE,
    ]
    return Table(data, [Part(pd.DataFrame(lines, columns=columns), notes=notes, bold=bold)])


def sensitivity_settings(results: Results) -> Table:
    data = results.frame("sensitivity", "settings")

    def wide(column: str, text: str) -> pd.DataFrame:
        cells = data.pivot_table(column, SETTINGS, "dataset")[data["dataset"].unique()].map(text.format)
        settings = cells.index.to_frame().map("{:g}".format)
        return pd.concat([settings, cells.rename(columns=results.dataset_title)], axis=1)

    notes = [
        "The first split, with GATE. Nothing is chosen from this table: the defaults are 1, 1.05 and 0.0001."
    ]
    caption = "HCMF's iterations over the same grid, by our stopping rule."
    parts = [
        Part(wide("accuracy", "{:.2f}"), notes=notes, text_columns=len(SETTINGS)),
        Part(wide("iterations", "{:.0f}"), caption, text_columns=len(SETTINGS), label="iterations"),
    ]
    return Table(data, parts)
