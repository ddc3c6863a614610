"""Tables of the synthetic experiments, beside the figures that Dong et al. (2019) published."""

import pandas as pd

from latefusion.pipeline.report.results import published
from latefusion.pipeline.report.results.draws import draws, paired_difference, student_margin
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.wording import with_spread
from latefusion.pipeline.report.tables.by_dataset import (
    DIFFERENCE_NOTE,
    columns_first,
    difference_text,
    row_title,
)
from latefusion.pipeline.report.tables.table import Cell, Part, Table, laid_out

MATRICES = {
    "truth": "Ground truth",
    "noisy": "Noisy labels",
    "rcec": "RCEC, the paper's settings",
    "rcec_strong": "RCEC, stronger rank penalty",
    "hcmf": "HCMF",
}
METHODS = {
    "best_single": "Best single",
    "vote": "Majority vote†",
    "weighting": "Weighting",
    "rcec": "RCEC",
    "hcmf_l2": "HCMF, l2 loss",
    "hcmf_ave": "HCMF, AVE",
    "hcmf_vote": "HCMF, VOTE",
    "hcmf": "HCMF, GATE",
    "hcmf_balanced": "HCMF, balanced†",
}
OTHER_CASES = {
    "balanced": "Balanced",
    "unbalanced_paper": "Half in one class, the rest in 5",
    "unbalanced_hard": "Half in one class, the rest in 19",
    "mostly_poor": "One good classifier, five poor",
}
RELEASED = ["case", "method", "accuracy", "spread", "low", "high", "draws", "difference", "p_value", "paper"]
NOISE_NOTE = "Noise is the share of labels redrawn from all 20 classes, so 20% noise leaves 81% right."


def eigenvalue_ratio(results: Results) -> Table:
    data = results.frame("synthetic", "eigenvalues")
    wide = data.pivot_table("ratio", "index", "matrix")[list(MATRICES)]
    display = wide.map("{:.4f}".format).rename(columns=MATRICES).rename_axis("Eigenvalue").reset_index()
    notes = [
        "250 items, 15 classifiers, 20 classes and 30% noise. The rows are centred first, so the ground "
        "truth has 19 eigenvalues above zero. RCEC has lambda 0.1, gamma 0.01 and beta 1 as in the "
        "authors' figure, or lambda 8, gamma 0.1 and beta 0.01, which were picked to suit this case."
    ]
    return Table(data, [Part(display.astype(str), notes=notes)])


def synthetic(results: Results) -> Table:
    data = _summary(results, ["good_and_bad"])
    cells = []
    for row in data.itertuples():
        title = _title(results, row.method)
        cells.append(Cell(title, "Accuracy", with_spread(row.accuracy, row.spread, 1)))
        cells += [Cell(title, "Minus GATE's", *difference_text(row))] * (row.method != "hcmf")
        cells += [Cell(title, "Paper", f"{row.paper:.1f}")] * pd.notna(row.paper)
    notes = [
        _draws_note(data),
        f"Three classifiers have 20% noise and three 40%. {NOISE_NOTE} Methods that learn get 500 further "
        "items.",
        DIFFERENCE_NOTE,
    ]
    return Table(data, [laid_out(cells, notes=notes)])


def unbalanced(results: Results) -> Table:
    data = _summary(results, list(OTHER_CASES))
    cells = [
        Cell(_title(results, row.method), OTHER_CASES[row.case], with_spread(row.accuracy, row.spread, 1))
        for row in data.itertuples()
    ]
    paper = [
        Cell(_title(results, r.method), OTHER_CASES[r.case], f"{r.paper:.1f}")
        for r in data.dropna(subset="paper").itertuples()
    ]
    notes = [
        _draws_note(data),
        f"Six classifiers have 30% noise, or in the last column one has 20% and five 80%. {NOISE_NOTE}",
    ]
    caption = "The HCMF paper's own figures: accuracy (%) in its section V-A."
    return Table(data, [laid_out(cells, notes=notes), laid_out(paper, caption, label="paper")])


def _title(results: Results, method: str) -> str:
    return METHODS.get(method) or row_title(results, method)


def _summary(results: Results, cases: list[str]) -> pd.DataFrame:
    """A row per case and method, with its difference from HCMF on the same draws."""
    rows = []
    for case in cases:
        found = draws(results, case)
        for method, accuracies in found.items():
            mean, margin = accuracies.mean(), student_margin(accuracies)
            levels = {
                "accuracy": mean,
                "spread": accuracies.std(),
                "low": mean - margin,
                "high": min(mean + margin, 100),
            }
            gain = paired_difference(accuracies, found.get("hcmf", accuracies * float("nan")))
            rows.append({"case": case, "method": method, **levels, "draws": len(found), **gain})
    data = pd.DataFrame(rows)
    return columns_first(published.with_paper(data, published.SYNTHETIC, data["case"]), RELEASED)


def _draws_note(data: pd.DataFrame) -> str:
    return f"Mean ± standard deviation over {data['draws'].iloc[0]} draws of 500 items in 20 classes."
