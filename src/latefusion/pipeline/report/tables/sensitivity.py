"""Tables of HCMF's sensitivity to the number of items and to its settings."""

import pandas as pd

from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.wording import ABSENT, p_text
from latefusion.pipeline.report.tables.table import Table

METHODS = {"hcmf_published": "HCMF as published", "hcmf": "HCMF", "vote": "Majority vote"}
SETTINGS = ["mu", "rho", "tol"]


def sensitivity_items(results: Results) -> Table:
    data = results.frame("sensitivity", "items")
    rows = []
    for (dataset, items), group in data.groupby(["dataset", "items"], sort=False):
        methods = group.set_index("method")
        published = methods.loc["hcmf_published"]
        is_whole = items == data.loc[data["dataset"] == dataset, "items"].max()
        change = f"{published['difference']:+.2f} ({p_text(published['p_value'])})"
        rows.append(
            {
                "Dataset": results.dataset_title(dataset),
                "Items a fit": f"{items:,}",
                "A class": f"{published['items_a_class']:.1f}",
                **{title: f"{methods.loc[method, 'accuracy']:.2f}" for method, title in METHODS.items()},
                "Change, as published": ABSENT if is_whole else change,
            }
        )
    notes = [
        "The first split's test items are dealt into equal groups, each fused alone, so every row of a "
        "dataset scores the same items. The change is from one fit on all of them, with McNemar's test.",
        "As published, GATE alone labels the recovered matrix. This library also lets a vote stand in "
        "where a small fit saw too little, and never overturns a unanimous vote.",
    ]
    return Table(data, pd.DataFrame(rows), notes)


def sensitivity_settings(results: Results) -> Table:
    data = results.frame("sensitivity", "settings")
    cells = data.assign(text=data["accuracy"].map("{:.2f}".format) + data["iterations"].map(" ({})".format))
    wide = cells.pivot(index=SETTINGS, columns="dataset", values="text")[data["dataset"].unique()]
    display = wide.rename(columns=results.dataset_title).reset_index(allow_duplicates=True)
    display[SETTINGS] = display[SETTINGS].map("{:g}".format)
    notes = [
        "The first split, with GATE. Iterations are in brackets. The defaults are mu = 1, rho = 1.05 and "
        "tol = 0.0001 on every dataset: nothing is chosen from this table.",
    ]
    return Table(data, display, notes, text_columns=len(SETTINGS))
