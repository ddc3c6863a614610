"""A thin binding to liblinear-official: NumPy rows in, a weight matrix in class order out.

The package's own helpers convert a dense array one number at a time, in Python, at every fit and
every prediction. Here the rows are converted once, and a fit on any subset takes only pointers.
"""

import ctypes

import numpy as np
from liblinear import liblinear as binding

from latefusion.arrays import Array, Floats, Ints

NODE = np.dtype(binding.feature_node)
END_OF_ROW = -1
CHUNK_CELLS = 1 << 16


class Rows:
    """A finite (n, d) matrix in LIBLINEAR's layout: 16 bytes for each non-zero. Threads may share it."""

    def __init__(self, matrix: Array) -> None:
        n_rows, self.n_features = matrix.shape
        lengths = np.count_nonzero(matrix, axis=1) + 1
        bounds = np.concatenate([[0], np.cumsum(lengths)])
        self._nodes = np.empty(bounds[-1], NODE)
        self.addresses = (self._nodes.ctypes.data + bounds[:-1] * NODE.itemsize).astype(np.uintp)
        step = max(1, min(n_rows, CHUNK_CELLS // (self.n_features + 1)))
        values = np.ones((step, self.n_features + 1))
        indices = np.tile(np.append(np.arange(1, self.n_features + 1), END_OF_ROW).astype(np.intc), (step, 1))
        for start in range(0, n_rows, step):
            count = min(step, n_rows - start)
            values[:count, :-1] = matrix[start : start + count]
            kept = np.flatnonzero(values[:count] != 0)
            nodes = self._nodes[bounds[start] : bounds[start + count]]
            nodes["index"], nodes["value"] = indices.take(kept), values.take(kept)


def train_one_vs_rest(rows: Rows, labels: Ints, subset: Ints, cost: float) -> tuple[Ints, Floats]:
    """Squared-hinge SVMs by the primal solver (`-s 2`), which draws no random numbers.

    Returns the classes among `labels[subset]` in rising order, and one column of weights for each.
    """
    targets, addresses = labels[subset].astype(np.float64), rows.addresses[subset]
    problem = binding.problem.__new__(binding.problem)
    problem.l, problem.n, problem.bias = len(targets), rows.n_features, -1
    problem.y = targets.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
    problem.x = addresses.ctypes.data_as(ctypes.POINTER(ctypes.POINTER(binding.feature_node)))
    settings = binding.parameter(f"-s 2 -c {float(cost)!r} -q")
    model = binding.toPyModel(binding.liblinear.train(problem, settings))
    # Columns come in the order in which the labels were met, and two classes share one.
    classes = np.array(model.get_labels())
    n_columns = 1 if len(classes) == 2 else len(classes)
    weights = np.ctypeslib.as_array(model.w, (rows.n_features, n_columns))
    if len(classes) == 2:
        weights = np.hstack([weights, -weights])
    order = np.argsort(classes)
    return classes[order], weights[:, order]  # a copy: the model frees its own
