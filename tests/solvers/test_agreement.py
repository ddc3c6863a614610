import numpy as np
from simulate import noisy_labels
from sklearn.metrics import cohen_kappa_score

from latefusion.inputs.parsing import parse
from latefusion.solvers.agreement import measure_agreement


def test_kappa_is_cohens_and_shares_count_only_common_items():
    votes = noisy_labels(200, (0.9, 0.7, 0.4, 0.8), prior=[0.6, 0.2, 0.1, 0.1])[0].astype(float)
    votes[::3, 3] = np.nan
    found = measure_agreement(parse(votes), np.array([2, 0, 3]))
    assert np.isclose(found.kappa[0, 1], cohen_kappa_score(votes[:, 2], votes[:, 0]))
    assert found.shared[1, 2] == 133
    assert np.isclose(found.share[1, 2], (votes[:, 0] == votes[:, 3]).sum() / 133)
