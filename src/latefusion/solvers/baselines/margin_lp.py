"""LP-beta, by constraint generation.

With x = (weights, rho), item i's slack is the largest of C linear pieces: rho minus its lead over each
wrong class, and zero, which stands in the true class's place. The linear programme minimises

    -rho + 1 / (nu n) sum_i max_c piece[i, c] . x        with the weights on the simplex.

Near the optimum almost every item keeps the same largest piece. So a cheap search finds a good x, each
item's largest piece there is summed into the objective, and only the pieces that come close to overtaking
it become constraints. That relaxes the full programme, so a solution that no piece violates is its optimum.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse

from latefusion.arrays import Array, Floats, Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import row_chunks

SHORTLIST = 4  # wrong classes an item keeps during the search
FIRST_ROWS, ROWS_PER_MODEL = 100, 4  # constraints in the first linear programme
TOLERANCE = 1e-10


@dataclass(frozen=True)
class Margins:
    """The training items, as positions in arrays that all folds share."""

    scores: Array  # (all items, m, C), without NaN
    items: Ints
    truth: Ints  # of `items`

    def leads(self, rows: Ints, rivals: Ints) -> Floats:
        """(..., m): each model's score for the true class minus its score for the rival."""
        items = self.items[rows]
        return self.scores[items, :, self.truth[rows]].astype(np.float64) - self.scores[items, :, rivals]

    def closest(self, weights: Floats, count: int) -> tuple[Ints, Floats]:
        """Each item's `count` best wrong classes under these weights, best first, and its lead over each."""
        rivals, leads = np.empty((len(self.items), count), np.intp), np.empty((len(self.items), count))
        for rows in row_chunks(len(self.items), self.scores[0].size):
            fused = weights @ self.scores[self.items[rows]].astype(np.float64, copy=False)
            each = np.arange(len(fused))
            own = fused[each, self.truth[rows]]
            fused[each, self.truth[rows]] = -np.inf
            for place in range(count):
                rivals[rows, place] = best = fused.argmax(axis=1)
                leads[rows, place], fused[each, best] = own - fused[each, best], -np.inf
        return rivals, leads


def solve(margins: Margins, nu: float, start: Floats | None = None) -> tuple[Floats, int]:
    """The optimal weights (m,), and the number of linear programmes solved. `start` only saves time."""
    _, n_models, n_classes = margins.scores.shape
    weights = np.full(n_models, 1 / n_models) if start is None else start
    if n_models == 1 or n_classes == 1:
        return weights, 0
    everyone = np.arange(len(margins.items))
    for _ in range(2 if start is None else 1):
        rivals, _ = margins.closest(weights, min(SHORTLIST, n_classes - 1))
        shortlist = margins.leads(everyone, rivals.T)
        unit = _typical_size(shortlist[0])
        if len(everyone) > ROWS_PER_MODEL * n_models:  # otherwise every item gets a constraint anyway
            weights = _search(shortlist / unit, nu, weights)
    return _generate_constraints(margins, nu, weights, unit)


def _typical_size(leads: Floats) -> float:
    """The unit for the solvers' absolute tolerances. A median, so that a masked logit does not set it."""
    sizes = np.abs(leads[leads != 0])
    return float(np.median(sizes)) if len(sizes) else 1.0


def _search(leads: Floats, nu: float, start: Floats) -> Floats:
    """Weights near the optimum. Over many items the objective is smooth enough for a quasi-Newton method."""
    n_rivals, n_items, n_models = leads.shape
    flat, count = leads.reshape(-1, n_models), max(1, round(nu * n_items))

    def negative_margin(weights: Floats) -> tuple[float, Floats]:
        fused = (flat @ weights).reshape(n_rivals, n_items)
        worst = np.argpartition(fused.min(axis=0), count - 1)[:count]
        gradient = np.full(count, -1 / count) @ flat[fused[:, worst].argmin(axis=0) * n_items + worst]
        return gradient @ weights, gradient

    found = optimize.minimize(
        negative_margin,
        start,
        jac=True,
        method="SLSQP",
        bounds=optimize.Bounds(0, 1),
        constraints=optimize.LinearConstraint(np.ones(n_models), 1, 1),
        options={"ftol": 1e-7, "maxiter": 40},
    )
    return _on_simplex(found.x) if (found.x > 0).any() else start


def _generate_constraints(margins: Margins, nu: float, guess: Floats, unit: float) -> tuple[Floats, int]:
    n_items, n_classes = len(margins.items), margins.scores.shape[2]
    everyone = np.arange(n_items)

    def pieces(rows: Ints, classes: Ints) -> Floats:
        return np.column_stack([-margins.leads(rows, classes) / unit, classes != margins.truth[rows]])

    rivals, leads = margins.closest(guess, min(2, n_classes - 1))
    centre = np.append(guess, np.quantile(leads[:, 0], nu) / unit)
    classes = np.column_stack([margins.truth, rivals])
    values = np.column_stack([np.zeros(n_items), centre[-1] - leads / unit])
    ranked = np.take_along_axis(classes, np.argsort(-values, axis=1), axis=1)
    base = pieces(everyone, ranked[:, 0])
    cost = base.sum(axis=0)
    cost[-1] -= nu * n_items
    # Some optimal rho is one of the leads. Without this bound a relaxation may be unbounded.
    rho_limit = (float(margins.scores.max()) - float(margins.scores.min())) / unit

    budget = FIRST_ROWS + ROWS_PER_MODEL * len(guess)
    gaps = np.sort(values.max(axis=1, keepdims=True) - values, axis=1)[:, 1:]
    rows, places = np.unravel_index(np.argsort(gaps, axis=None)[:budget], gaps.shape)
    runners_up = ranked[rows, places + 1]
    keys, constraints = rows * n_classes + runners_up, pieces(rows, runners_up) - base[rows]
    n_solves = 0
    while True:
        point, slack = _relaxed_optimum(cost, constraints, keys // n_classes, n_items, rho_limit)
        n_solves += 1
        rivals, leads = margins.closest(point[:-1], 1)
        largest = np.where(leads[:, 0] / unit < point[-1], rivals[:, 0], margins.truth)
        excess = pieces(everyone, largest) - base
        violation = excess @ point - slack
        violation[np.isin(everyone * n_classes + largest, keys)] = 0  # within the LP's own tolerance
        rows = np.flatnonzero(violation > TOLERANCE)
        if not len(rows):
            return _on_simplex(point[:-1]), n_solves
        # The pieces that overtake first on the way from the guess are the likeliest to matter.
        rows = rows[np.argsort(-(excess[rows] @ centre) / violation[rows])[: max(budget, len(keys) // 2)]]
        keys = np.concatenate([keys, rows * n_classes + largest[rows]])
        constraints = np.concatenate([constraints, excess[rows]])


def _relaxed_optimum(
    cost: Floats, constraints: Floats, owners: Ints, n_items: int, rho_limit: float
) -> tuple[Floats, Floats]:
    """Minimise cost . x + sum(slack), with constraints[k] . x <= slack[owners[k]]. Returns x and slack."""
    n_models = len(cost) - 1
    items, columns = np.unique(owners, return_inverse=True)
    slacks = sparse.coo_array((-np.ones(len(owners)), (np.arange(len(owners)), columns)))
    result = optimize.linprog(
        np.concatenate([cost, np.ones(len(items))]),
        A_ub=sparse.hstack([sparse.coo_array(constraints), slacks]),
        b_ub=np.zeros(len(owners)),
        A_eq=[np.arange(len(cost) + len(items)) < n_models],
        b_eq=[1],
        bounds=[(0, 1)] * n_models + [(-rho_limit, rho_limit)] + [(0, None)] * len(items),
        method="highs",
        options={"presolve": False},
    )
    if not result.success:
        raise InputError(f"lpboost's linear programme failed: {result.message} Clip any extreme scores.")
    slack = np.zeros(n_items)
    slack[items] = result.x[len(cost) :]
    return result.x[: len(cost)], slack


def _on_simplex(weights: Floats) -> Floats:
    weights = np.maximum(weights, 0)
    return weights / weights.sum()
