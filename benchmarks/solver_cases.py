"""Times one case with the `latefusion` in a given folder: python solver_cases.py SRC CASE FILE THREADS.

FILE holds the case's arrays, and is replaced by its labels and seconds. `solvers.py` runs this for both the
release and the checkout, so it uses only what they have in common.
"""

import sys
import time
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits


def views(arrays: dict[str, Any], part: str) -> list[Any]:
    return [arrays[name] for name in sorted(arrays) if name.startswith(f"{part}_view")]


def mkl(library: Any, arrays: dict[str, Any]) -> Any:
    labels = arrays["labels"]
    fuse = library.fuse_features
    return fuse(views(arrays, "train"), labels, views(arrays, "test"), labels.max() + 1).argmax(axis=1)


def grlf(library: Any, arrays: dict[str, Any]) -> Any:
    model = library.GRLF(scale="relative", lam=[4, 8], gamma=[0.3, 1])  # the grid of `compact`
    model.set_params(**model.tune(arrays["out_of_fold"], arrays["labels"], features=views(arrays, "train")))
    return model.fit_predict(arrays["test"], features=views(arrays, "test"))


def hcmf(library: Any, arrays: dict[str, Any]) -> Any:
    return library.HCMF().fit_predict(arrays["votes"])


def main(source: str, case: str, path: str, threads: str) -> None:
    sys.path[0] = source
    if case == "mkl":
        package = "feature_fusion" if find_spec("latefusion.pipeline.feature_fusion") else "fusion.features"
        library = import_module(f"latefusion.pipeline.{package}.mkl")
    else:
        library = import_module("latefusion")
        getattr(library, case.upper())  # exports are imported on first use
    assert str(library.__file__).startswith(source)
    with np.load(path) as stored:
        arrays = dict(stored)
    with threadpool_limits(int(threads)):
        start = time.perf_counter(), time.process_time()
        labels = {"mkl": mkl, "grlf": grlf, "hcmf": hcmf}[case](library, arrays)
        # Processor time is the smaller only where other programs took the processor meanwhile.
        seconds = min(time.perf_counter() - start[0], time.process_time() - start[1])
    np.savez(path, labels=labels, seconds=seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
