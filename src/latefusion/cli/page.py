"""The page that `inspect -o X.html` and `compare -o X.html` write. Its plots are HTML and SVG."""

from os.path import commonprefix
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from latefusion import __version__
from latefusion.arrays import Array
from latefusion.atomic import write_text
from latefusion.cli.inspection import DISPUTE_HEADINGS, Inspection
from latefusion.cli.standings import Standings
from latefusion.cli.terminal import Terminal
from latefusion.evaluation.calibration import calibration_error
from latefusion.evaluation.odd_models import sample_step
from latefusion.evaluation.ratings import confusions
from latefusion.inputs.predictions import NO_VOTE
from latefusion.pages.rendering import render_page
from latefusion.solvers.agreement import measure_agreement

TEMPLATE = Path(__file__).with_name("predictions.html.jinja")
MOST_RATINGS = 30  # past it, the best and the worst are shown, and the rest are folded away
MOST_FOLDED_RATINGS = 5_000
MOST_IN_GRID = 16  # models or classes
MOST_CONFUSIONS = 8
MOST_CASES = 20  # of one kind of finding
MOST_DISPUTED = 20
HISTOGRAM_BINS = 20
LONGEST_LABEL = 17  # of a row or column of a grid
LEAST_SHADED_SPAN = 0.3  # so that shares that are nearly equal look it


def is_page(path: str | None) -> bool:
    return (path or "").lower().endswith((".html", ".htm"))


def write_page(
    terminal: Terminal, path: str, inspection: Inspection, standings: Standings | None, top: int | None = None
) -> None:
    top = MOST_DISPUTED if top is None else top
    terminal.progress(f"Writing {path}")
    page = render_page(
        TEMPLATE,
        version=__version__,
        loaded=inspection.loaded,
        warnings=terminal.warnings(),
        standings=standings,
        interval_plots=_interval_plots(standings) if standings else [],
        calibrations=[
            (outcome.name, outcome.calibration, calibration_error(outcome.calibration))
            for outcome, _ in (standings.rows if standings else [])
            if outcome.calibration
        ],
        ratings=_ratings(inspection),
        agreement=_agreement(inspection),
        findings=inspection.findings(MOST_CASES),
        confusions=_confusions(inspection),
        dispute_headings=DISPUTE_HEADINGS,
        disputed=inspection.disputed(top) if top else None,
    )
    write_text(path, page)
    terminal.note(f"Wrote {path}")


def _interval_plots(standings: Standings) -> list[dict[str, Any]]:
    """For each metric, every row's value and interval as per cent of the axis."""
    plots = []
    for metric in standings.metrics if standings.rows else []:
        figures = [row[metric.name] for _, row in standings.rows]
        bounds = np.array([(figure.low, figure.value, figure.high) for figure in figures])
        bounds = np.where(np.isnan(bounds), bounds[:, [1]], bounds)  # one group gives no interval
        low, high = bounds.min(), bounds.max()
        places = 100 * (bounds - low) / (high - low) if high > low else np.full(bounds.shape, 50)
        rows = [(outcome.name, *place) for (outcome, _), place in zip(standings.rows, places, strict=True)]
        ticks = [f"{tick:.{metric.digits - 1}f}" for tick in np.linspace(low, high, 3)]
        plots.append({"metric": metric, "rows": rows, "ticks": ticks})
    return plots


def _ratings(inspection: Inspection) -> dict[str, Any]:
    headings, rows = inspection.rating_cells()
    accuracies = [rating["accuracy"] for rating in inspection.ratings]
    ends = inspection.rating_ends(MOST_RATINGS)
    many = None in ends
    return {
        "headings": headings,
        "count": len(rows),
        "shown": [None if at is None else rows[at] for at in ends],
        "folded": rows if many and len(rows) <= MOST_FOLDED_RATINGS else [],
        "histogram": np.histogram(accuracies, HISTOGRAM_BINS, (0, 100))[0].tolist() if many else [],
        "note": inspection.rating_note(),
    }


def _agreement(inspection: Inspection) -> dict[str, Any]:
    """Of many models, those that have a near-duplicate, then the busiest, then an even spread of ratings."""
    order, pairs = inspection.order, inspection.pairs
    spread = np.isin(np.arange(len(order)), np.linspace(0, len(order) - 1, MOST_IN_GRID).round())
    twins = np.isin(order, [pairs.first[: MOST_IN_GRID // 8], pairs.second[: MOST_IN_GRID // 8]])
    votes = np.array([rating["votes"] for rating in inspection.ratings])
    models = order[np.sort(np.lexsort([~spread, -votes, ~twins])[:MOST_IN_GRID])]
    batch = inspection.fused.batch
    shares = measure_agreement(batch[:: sample_step(batch)], models).share
    np.fill_diagonal(shares, np.nan)
    return _grid([inspection.names[model] for model in models], shares) | {"total": len(order)}


def _confusions(inspection: Inspection) -> list[dict[str, Any]]:
    """The votes against the fused labels and, with true labels, the fused labels against those."""
    batch, truth, classes = inspection.fused.batch, inspection.truth, inspection.fused.batch.layout.classes
    tables = {"votes": confusions(batch, inspection.fused.labels)}
    if truth is not None:
        known = (truth != NO_VOTE) & (truth < len(classes)) & (inspection.fused.labels != NO_VOTE)
        cells = (np.ones(known.sum(), int), (truth[known], inspection.fused.labels[known]))
        tables["truth"] = sparse.csr_array(cells, shape=(len(classes),) * 2)
    found = []
    for kind, counts in tables.items():
        totals = counts.sum(axis=1)
        rows, columns, sizes = sparse.find(counts)
        slips = np.flatnonzero(rows != columns)
        slips = slips[np.argsort(-sizes[slips], kind="stable")]
        confused = dict.fromkeys([*np.column_stack([rows, columns])[slips].ravel(), *np.argsort(-totals)])
        shown = np.sort(list(confused)[:MOST_IN_GRID])
        shares = counts[shown][:, shown].toarray() / np.where(totals[shown], totals[shown], np.nan)[:, None]
        commonest = [
            (classes[rows[at]], classes[columns[at]], f"{sizes[at]:,}", f"{sizes[at] / totals[rows[at]]:.0%}")
            for at in slips[:MOST_CONFUSIONS]
        ]
        grid = _grid(classes[shown].tolist(), shares)
        found.append(grid | {"kind": kind, "total": len(classes), "commonest": commonest})
    return found


def _grid(names: list[str], shares: Array) -> dict[str, Any]:
    """Each cell is a whole per cent with its shade from 0 to 1, or None where nothing was counted."""
    seen = shares[~np.isnan(shares)]
    least, span = (seen.min(), np.ptp(seen)) if len(seen) else (0, 0)
    cells = [
        [
            None if np.isnan(share) else (round(100 * share), (share - least) / max(span, LEAST_SHADED_SPAN))
            for share in row
        ]
        for row in shares
    ]
    return {"names": names, "labels": _shortened(names), "cells": cells}


def _shortened(names: list[str]) -> list[str]:
    """Long names lose the start that all share, and then their middle."""
    if max(map(len, names)) > LONGEST_LABEL and len(shared := commonprefix(names)) > 1:  # noqa: RUF071
        names = ["…" + name.removeprefix(shared) for name in names]
    half = LONGEST_LABEL // 2
    return [name if len(name) <= LONGEST_LABEL else f"{name[:half]}…{name[-half:]}" for name in names]
