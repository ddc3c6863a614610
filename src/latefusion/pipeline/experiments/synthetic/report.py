"""Tables and figures of the synthetic experiments, beside those that the paper published."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from latefusion.arrays import Ints
from latefusion.pipeline.experiments.hcmf_paper import SYNTHETIC, with_paper
from latefusion.pipeline.experiments.synthetic.claims import draws
from latefusion.pipeline.report.figures import GREY, PAGE_WIDTH, look, panels, variant_look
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
from latefusion.pipeline.report.verdicts import paired_difference, student_margin
from latefusion.pipeline.report.wording import with_spread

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
NOISE_NOTE = "Noise is the share of labels redrawn from all 20 classes, so 20% noise leaves 81% right."


def eigenvalue_ratio_table(results: Results) -> Table:
    data = results.frame("eigenvalues")
    wide = data.pivot_table("ratio", "index", "matrix")[list(MATRICES)]
    display = wide.map("{:.4f}".format).rename(columns=MATRICES).rename_axis("Eigenvalue").reset_index()
    notes = [
        "250 items, 15 classifiers, 20 classes and 30% noise. The rows are centred first, so the ground "
        "truth has 19 eigenvalues above zero. RCEC has lambda 0.1, gamma 0.01 and beta 1 as in the "
        "authors' figure, or lambda 8, gamma 0.1 and beta 0.01, which were picked to suit this case."
    ]
    return Table(data, [Part(display.astype(str), notes=notes)])


def synthetic_table(results: Results) -> Table:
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


def unbalanced_table(results: Results) -> Table:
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
            gain = paired_difference(accuracies, found["hcmf"])
            rows.append({"case": case, "method": method, **levels, "draws": len(found), **gain})
    return with_paper(results, pd.DataFrame(rows), SYNTHETIC, column="case")


def _draws_note(data: pd.DataFrame) -> str:
    return f"Mean ± standard deviation over {data['draws'].iloc[0]} draws of 500 items in 20 classes."


def eigenvalue_ratio_figure(results: Results) -> Figure:
    lines: dict[Any, dict[str, Any]] = {
        "truth": {"color": "black", "zorder": 3},
        "noisy": {"color": GREY, "linestyle": ":", "zorder": 3},
        "rcec": look(results, "rcec"),
        "rcec_strong": {**variant_look("rcec", 0), "linestyle": "--"},
        "hcmf": look(results, "hcmf"),
    }
    figure, (axes,) = panels(1, height=2.9)
    for name, rows in results.frame("eigenvalues").groupby("matrix", sort=False):
        style = {"linewidth": 0.9, "markersize": 2.8, **lines[name]}
        axes.plot(rows["index"], rows["ratio"], label=MATRICES[str(name)], **style)
    axes.set(xlabel="Eigenvalue, from the largest", ylabel="Ratio to the sum of eigenvalues")
    axes.legend()
    return figure


def recovery_figure(results: Results) -> Figure:
    levels = list(results.frame("recovery").groupby("noise"))
    figure = Figure(figsize=(PAGE_WIDTH, 4.6), layout="constrained")
    grid = figure.subplots(2, len(levels) + 1, sharex=True, sharey=True)
    truth = levels[0][1]["truth"].to_numpy()[:, None]
    for column, (noise, rows) in enumerate(levels, 1):
        for axes, name in zip(grid[:, column], ("noisy", "recovered"), strict=True):
            labels = np.array(rows[name].str.split().tolist(), dtype=int)
            heading = f"{noise:.0%} noise" if name == "noisy" else "Recovered"
            _show(axes, labels, truth.max() + 1, f"{heading}\n{(labels == truth).mean():.1%} right")
    for axes in grid[:, 0]:
        image = _show(axes, np.broadcast_to(truth, labels.shape), truth.max() + 1, "Ground truth")
        axes.set_ylabel("Item, sorted by class")
    for axes in grid[1]:
        axes.set(xlabel="Classifier", xticks=[1, 5, 10, 15])
    figure.colorbar(image, ax=grid, label="Class", ticks=[1, 5, 10, 15, 20], aspect=40, pad=0.02)
    return figure


def _show(axes: Axes, labels: Ints, n_classes: int, title: str) -> AxesImage:
    axes.set_title(title, fontsize=8)
    axes.spines[:].set_visible(False)
    return axes.imshow(
        labels + 1,
        cmap=colormaps["viridis"].resampled(n_classes),
        vmin=0.5,
        vmax=n_classes + 0.5,
        aspect="auto",
        interpolation="nearest",
        extent=(0.5, labels.shape[1] + 0.5, len(labels) + 0.5, 0.5),
    )
