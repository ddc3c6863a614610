"""Figures 2 and 3 of Dong et al. (2019)."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from latefusion.arrays import Ints
from latefusion.pipeline.report.figures.looks import GREY, look, variant_look
from latefusion.pipeline.report.figures.style import PAGE_WIDTH, panels
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.tables.synthetic import MATRICES


def eigenvalue_ratio(results: Results) -> Figure:
    lines: dict[Any, dict[str, Any]] = {
        "truth": {"color": "black", "zorder": 3},
        "noisy": {"color": GREY, "linestyle": ":", "zorder": 3},
        "rcec": look(results, "rcec"),
        "rcec_strong": {**variant_look("rcec", 0), "linestyle": "--"},
        "hcmf": look(results, "hcmf"),
    }
    figure, (axes,) = panels(1, height=2.9)
    for name, rows in results.frame("synthetic", "eigenvalues").groupby("matrix", sort=False):
        style = {"linewidth": 0.9, "markersize": 2.8, **lines[name]}
        axes.plot(rows["index"], rows["ratio"], label=MATRICES[str(name)], **style)
    axes.set(xlabel="Eigenvalue, from the largest", ylabel="Ratio to the sum of eigenvalues")
    axes.legend()
    return figure


def recovery(results: Results) -> Figure:
    levels = list(results.frame("synthetic", "recovery").groupby("noise"))
    figure = Figure(figsize=(PAGE_WIDTH, 4.6), layout="constrained")
    grid = figure.subplots(2, len(levels) + 1, sharex=True, sharey=True)
    truth = levels[0][1]["truth"].to_numpy()[:, None]
    for column, (noise, rows) in enumerate(levels, 1):
        for axes, name in zip(grid[:, column], ("noisy", "recovered"), strict=True):
            labels = _labels(rows[name])
            heading = f"{noise:.0%} noise" if name == "noisy" else "Recovered"
            _show(axes, labels, truth.max() + 1, f"{heading}\n{(labels == truth).mean():.1%} right")
    for axes in grid[:, 0]:
        image = _show(axes, np.broadcast_to(truth, labels.shape), truth.max() + 1, "Ground truth")
        axes.set_ylabel("Item, sorted by class")
    for axes in grid[1]:
        axes.set(xlabel="Classifier", xticks=[1, 5, 10, 15])
    figure.colorbar(image, ax=grid, label="Class", ticks=[1, 5, 10, 15, 20], aspect=40, pad=0.02)
    return figure


def _labels(joined: pd.Series) -> Ints:
    return np.array(joined.str.split().tolist(), dtype=int)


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
