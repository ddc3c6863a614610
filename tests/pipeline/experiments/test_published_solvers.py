import numpy as np
import pytest
from simulate import noisy_scores

from latefusion import HCMF
from latefusion.pipeline.experiments.published_solvers import measure as published_solvers
from latefusion.pipeline.experiments.published_solvers.measure import (
    iterations_by_rule,
    one_hot,
    seconds_by_solver,
)

SCORES, TRUTH = noisy_scores(120, (1.5,) * 4, 3)


@pytest.fixture(scope="module")
def counts():
    return {
        (row["rule"], row["tol"]): row["iterations"] for row in iterations_by_rule(one_hot(SCORES), rank=3)
    }


def test_the_count_by_our_rule_is_the_librarys(counts):
    assert counts["ours", 1e-4] == HCMF().fit(SCORES).n_iter_


def test_the_count_by_the_papers_rule_is_that_of_its_algorithm_on_all_items(counts):
    votes = one_hot(SCORES)
    errors, multiplier, mu, steps = np.zeros_like(votes), np.zeros_like(votes), 1.0, []
    while not steps or steps[-1] >= 1e-3:
        target = votes - errors + multiplier / mu
        basis = np.linalg.eigh(target.T @ target).eigenvectors[:, -3:]
        rest = votes - target @ basis @ basis.T
        shrunk = np.column_stack(
            [c * max(0, 1 - 1 / mu / np.linalg.norm(c)) for c in (rest + multiplier / mu).T]
        )
        steps.append(np.linalg.norm(shrunk - errors))
        errors, multiplier, mu = shrunk, multiplier + mu * (rest - shrunk), mu * 1.05
    assert counts["paper", 1e-2] < counts["paper", 1e-3] == len(steps) < counts["paper", 1e-4]


def test_a_linear_programme_past_the_limit_is_left_out(monkeypatch):
    assert list(dict(seconds_by_solver(SCORES, TRUTH, SCORES))) == ["hcmf", "rcec", "lpboost"]
    monkeypatch.setattr(published_solvers, "MAX_CONSTRAINTS", 239)
    assert list(dict(seconds_by_solver(SCORES, TRUTH, SCORES))) == ["hcmf", "rcec"]
