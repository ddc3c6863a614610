"""NumPy's and SciPy's wheels each bring an OpenBLAS, whose idle threads spin and so starve the other's."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  (loads the library that is looked for)
from threadpoolctl import ThreadpoolController


def numpy_threads_only() -> AbstractContextManager[object]:
    """For a solver that calls both in turn, with most of its work in NumPy. It gains up to four times."""
    return _scipys_blas().limit(limits=1)


@cache
def _scipys_blas() -> Any:
    pools = ThreadpoolController()
    own = [pool["filepath"] for pool in pools.info() if "scipy.libs" in pool["filepath"]]
    return pools.select(filepath=own)
