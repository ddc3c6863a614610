from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln, logsumexp
from simulate import noisy_labels

from latefusion import EBCC, InputError


def log_beta(counts):
    return gammaln(counts).sum() - gammaln(np.sum(counts))


def test_the_bound_lies_just_under_the_exact_log_evidence():
    votes = np.array([[0, 0, 0, 0], [0, 0, 1, 0], [1, 1, 1, 1], [1, 0, 1, 1], [1, 1, 1, 1], [0, 0, 0, 0]])
    sizes, rows = np.eye(2)[votes].mean(axis=1).sum(axis=0), 1 + 3 * np.eye(2)

    def log_joint(truth):
        seen = np.einsum("ic,ijv->jcv", np.eye(2)[list(truth)], np.eye(2)[votes])
        tables = sum(log_beta(rows[c] + own[c]) - log_beta(rows[c]) for own in seen for c in range(2))
        return tables + log_beta(sizes + np.bincount(truth, minlength=2)) - log_beta(sizes)

    exact = logsumexp([log_joint(truth) for truth in product(range(2), repeat=6)])
    assert exact - 0.3 < EBCC(n_subtypes=1).fit(votes).bound_ < exact


def test_subtypes_explain_a_camp_that_errs_together():
    votes, _ = noisy_labels(2000, (0.8,) * 5 + (0.7,), 2)
    camp = np.where(np.random.default_rng(1).random((2000, 4)) < 0.95, votes[:, 5:], 1 - votes[:, 5:])
    votes = np.c_[votes[:, :5], camp]
    assert EBCC().fit(votes).bound_ > EBCC(n_subtypes=1).fit(votes).bound_ + 100


def test_more_starts_never_lower_the_bound():
    votes, _ = noisy_labels(200)
    assert EBCC(n_starts=4).fit(votes).bound_ >= EBCC(n_starts=1).fit(votes).bound_


def test_too_large_a_table_is_refused_at_once():
    with pytest.raises(InputError, match=r"limit.*Use auto or bwa"):
        EBCC(classes=range(1000)).fit(np.zeros((5, 3), int))
