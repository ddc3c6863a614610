"""One fully connected softmax layer on the concatenated views (Dong et al., 2019, section V-D)."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from latefusion.arrays import Array, Floats, Ints
from latefusion.methods.common.option_checks import check_number

MAX_STEPS = 2000
GRADIENT_TOLERANCE = 1e-6


def check_options(*, cost: float) -> None:
    check_number("cost", cost, above=0)


def fuse_features(
    train_blocks: list[Array],
    labels: Ints,
    test_blocks: list[Array],
    n_classes: int,
    *,
    threads: int = 1,
    cost: float = 1.0,
) -> Floats:
    """Class probabilities (n_test, C). The layer minimises |W|^2 / 2 + cost * summed cross-entropy."""
    check_options(cost=cost)
    classes = np.unique(labels)
    probabilities = np.zeros((len(test_blocks[0]), n_classes))
    if len(classes) == 1:
        probabilities[:, classes] = 1
        return probabilities
    train = np.hstack(train_blocks, dtype=np.float64)
    centre = train.mean(axis=0)  # the bias absorbs it, and the solver needs far fewer steps
    train -= centre
    # For two classes scikit-learn fits the difference of the two outputs, whose penalty is twice theirs.
    layer = LogisticRegression(
        C=2 * cost if len(classes) == 2 else cost, tol=GRADIENT_TOLERANCE, max_iter=MAX_STEPS
    )
    with threadpool_limits(threads):
        probabilities[:, classes] = layer.fit(train, labels).predict_proba(np.hstack(test_blocks) - centre)
    return probabilities
