"""Each model's scores as probabilities, with the ordinary defects of a file of scores found and mended."""

from dataclasses import dataclass

import numpy as np

from latefusion.arrays import Bools, Floats
from latefusion.inputs.predictions import Predictions
from latefusion.inputs.rules import SLACK
from latefusion.solvers.auto.probabilities import normalise

FLOOR = 1e-3  # added before a logarithm, so that a zero or a rounded figure is not a veto
# How far a typical row's best logit leads its mean. Outside this range, or this factor from the median
# model's, a model's scale is an accident of units, and says nothing about its confidence.
SANE_LEADS, USUAL_LEAD, SANE_FACTOR = (0.02, 40.0), 3.0, 4.0
FEWEST_ITEMS = 20  # with fewer, an odd pattern may be chance
FEWEST_MISSES = 5


@dataclass(frozen=True)
class Reading:
    is_probability: Bools  # (m,) in any unit, such as per cent
    scales: Floats  # (m,) what logits are multiplied by. Negative for a model that is upside down
    lowest: Floats  # (m,) logits are raised to this, to undo a stand-in for minus infinity
    lacks: Bools  # (m, C) classes on which a model is silent

    def probabilities(self, chunk: Predictions) -> Floats:
        """(m, n, C), with zeros for a missing vote."""
        present = chunk.present.T
        chances = np.zeros((chunk.n_models, len(chunk), chunk.n_classes))
        assert chunk.raw_scores is not None
        for model, rows in enumerate(chances):
            rows[:] = chunk.raw_scores[:, model]
            rows[~present[model]] = 0
            if self.is_probability[model] and self.scales[model] > 0:
                np.maximum(rows, 1e-30, out=rows)
                rows /= (rows @ np.ones(chunk.n_classes))[:, None]
            else:
                if self.is_probability[model]:
                    rows[:] = np.log(np.maximum(rows, 0) + FLOOR * rows.max(axis=1, keepdims=True) + 1e-30)
                np.maximum(rows, self.lowest[model], out=rows)
                rows *= self.scales[model]
                rows[:, self.lacks[model]] = -np.inf
                normalise(rows)
            rows[~present[model]] = 0
        if self.lacks.any():
            self._fill_in(chances, present)
        return chances

    def _fill_in(self, chances: Floats, present: Bools) -> None:
        """Where a model is silent on a class, it takes the others' word."""
        knows = ~self.lacks
        others = np.einsum("mic,mc->ic", chances, knows) / np.maximum(present.T @ (1.0 * knows), 1)
        for model in np.flatnonzero(self.lacks.any(axis=1)):
            rows, borrowed = chances[model], others * self.lacks[model] * present[model, :, None]
            borrowed /= np.maximum(borrowed.sum(axis=1, keepdims=True), 1)
            rows *= knows[model]
            rows *= ((1 - borrowed.sum(axis=1)) / np.maximum(rows.sum(axis=1), 1e-300))[:, None]
            rows += borrowed


def read_models(sample: Predictions) -> tuple[Reading, dict[str, Bools]]:
    """How to read each model, and which models have each kind of defect."""
    assert sample.raw_scores is not None
    n_models, n_classes = sample.n_models, sample.n_classes
    is_probability, leads, lowest = np.zeros(n_models, bool), np.zeros(n_models), np.full(n_models, -np.inf)
    silent, defects = np.zeros((n_models, n_classes), bool), np.full(n_models, "", object)
    for model, voted in enumerate(sample.present.T):
        rows = sample.raw_scores[voted, model].astype(np.float64)
        if not len(rows):
            continue
        unit = _probability_unit(rows)
        is_probability[model] = unit is not None
        if unit is None:
            lowest[model] = _lowest_logit(rows)
        logits = np.maximum(rows, lowest[model]) if unit is None else np.log(np.abs(rows) / unit + FLOOR)
        leads[model] = np.median(logits.max(axis=1) - logits.mean(axis=1))
        if len(rows) >= FEWEST_ITEMS:
            # With two classes, one column of zeros is a common way to write a logit.
            silent[model] = (np.ptp(rows, axis=0) == 0) & (n_classes > 2 or unit is not None)
            defects[model] = _defect(rows, unit) or ("clipped" if np.isfinite(lowest[model]) else "")

    # A class is missing only if other models do vote for it on this model's items.
    lacks = silent & (defects != "constant")[:, None]
    if lacks.any():
        lacks &= sample.present.T @ (1.0 * sample.tally()) >= FEWEST_MISSES
        lacks &= ~silent.all(axis=0)
    defects[lacks.any(axis=1)] = "missing class"
    with_one_class = lacks.any(axis=1) & ((~silent).sum(axis=1) < 2)
    defects[with_one_class], lacks[with_one_class] = "constant", False
    found = {kind: defects == kind for kind in ("constant", "labels", "rounded", "clipped", "missing class")}
    scales = np.where(
        is_probability, 1, _sane_scales(leads, (leads > 0) & ~found["constant"] & ~found["labels"])
    )
    return Reading(is_probability, scales, lowest, lacks), found


def _sane_scales(leads: Floats, counted: Bools) -> Floats:
    leads = np.maximum(leads, 1e-300)
    usual = np.exp(np.median(np.log(leads[counted]))) if counted.any() else USUAL_LEAD
    wanted = np.where(np.abs(np.log(leads / usual)) < np.log(SANE_FACTOR), leads, usual)
    if not SANE_LEADS[0] < usual < SANE_LEADS[1]:
        wanted *= USUAL_LEAD / usual
    return np.where(leads > 1e-300, wanted / leads, 1)


def standard_logs(chances: Floats, spreads: Floats | None = None) -> tuple[Floats, Floats]:
    """Centred logarithms of (m, n, C) probabilities, and `spreads`: the variance of a model's typical row.

    A typical row comes out with variance 1, and the most extreme with less than 2.
    """
    logs = np.log(chances + FLOOR)
    logs -= (logs @ np.full(logs.shape[2], 1 / logs.shape[2]))[..., None]
    variances = np.einsum("mic,mic->mi", logs, logs) / logs.shape[2]
    if spreads is None:
        spreads = np.array([np.median(own[own > 1e-24]) if own.max() > 1e-24 else 1 for own in variances])
    logs *= np.sqrt(2 / (variances + spreads[:, None]))[..., None]
    return logs, spreads


def _probability_unit(rows: Floats) -> float | None:
    """What the rows sum to, if they are probabilities. Rounding and lost columns may have taken some away."""
    totals = rows.sum(axis=1)
    usual, slack = float(np.median(totals)), 2 * SLACK
    if not usual > 0 or rows.min() < -1e-6 * usual:
        return None
    for unit in (1.0, 100.0):
        if rows.max() <= unit * (1 + slack) and abs(usual / unit - 1) < 0.5 and totals.max() < 2 * unit:
            return unit
    return usual if np.ptp(totals) <= slack * usual else None


def _lowest_logit(rows: Floats) -> float:
    """Minus infinity, unless the least score lies so far below all others that it only stands for that."""
    least, most = rows.min(), rows.max()
    above = rows.min(where=rows > least, initial=most)
    lowest = above + np.log(FLOOR)
    return float(lowest) if least < lowest - 2 * (most - above) - SANE_LEADS[1] else -np.inf


def _defect(rows: Floats, unit: float | None) -> str:
    least, most = rows.min(), rows.max()
    at_least, at_most = rows == least, rows == most
    is_one_hot = (at_least | at_most).all() and (at_most.sum(axis=1) == 1).all()
    if (rows == rows[0]).all():
        return "constant"
    if is_one_hot:
        return "labels"
    if unit is not None and _is_rounded(rows / unit):
        return "rounded"
    if unit is None:
        ends = [at_end for end, at_end in ((least, at_least), (most, at_most)) if end != 0]
    else:  # exact zeros are common, and so is one leaf of a tree that holds many items
        ends = [at_least] if least > 1e-5 * unit and at_least.any(axis=0).sum() > 1 else []
    piled = max((at_end.sum() for at_end in ends if not at_end.all(axis=0).any()), default=0)
    if piled < max(FEWEST_ITEMS, len(rows) / 20):
        return ""
    inside = np.unique(rows[~(at_least | at_most)], return_counts=True)[1]
    return "clipped" if len(inside) >= FEWEST_ITEMS and piled > 5 * inside.max() else ""


def _is_rounded(chances: Floats) -> bool:
    """Whether figures have a last decimal. Shares of 100 trees look alike, but add up exactly."""
    for steps in (10, 100, 1000):
        smallest = chances.min(where=chances > 0, initial=1) * steps
        if smallest < 0.8:
            continue
        units = chances * steps
        whole = np.round(units)
        # Scaling the rounded rows to sum to one moves each figure by a part of its size.
        small = (whole > 0) & (whole <= 2)
        was_rescaled = small.sum() >= FEWEST_ITEMS and (np.abs(units[small] / whole[small] - 1) < 0.2).all()
        if np.abs(units - whole).max() < 0.05 or (was_rescaled and smallest < 1.2):
            return bool(np.ptp(whole.sum(axis=1)) > 0)
    return False
