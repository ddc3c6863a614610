"""Which methods withstand weak views: each fuses a dataset again, with weak views beside the main ones."""

from types import SimpleNamespace
from typing import Any

import pandas as pd

from latefusion.arrays import Ints
from latefusion.evaluation.repeated_splits import Marks
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.fusion.fused_files import read_runs
from latefusion.pipeline.fusion.repeats import fuse_repeats
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.planning.method_settings import MethodSettings
from latefusion.pipeline.store import read_arrays
from latefusion.progress import progress


def measure_weak_views(files: Any, views: list[str], methods: dict[str, MethodSettings]) -> Measurement:
    """The frame `summary`: each weak view alone, and each method with them, against itself without them.

    `files.main_scores` and `files.weak_scores` list the repeats of each view in turn, and `files.fused` has
    each method's answers from the main views alone.
    """
    manifest = Manifest.read(files.manifest)
    tests = [Split.read(path).test for path in files.splits]
    truth = manifest.single_labels()

    def marks(labels: list[Ints]) -> Marks:
        return Marks(tests, [found == truth[test] for found, test in zip(labels, tests, strict=True)])

    rows: list[dict[str, Any]] = []
    for index, view in enumerate(views):
        paths = files.weak_scores[index * len(tests) : (index + 1) * len(tests)]
        alone = marks([read_arrays(path, "scores", ["test"])["test"].argmax(axis=1) for path in paths])
        rows.append({"method": f"view:{view}", **alone.summary()})
    scores = [*files.main_scores, *files.weak_scores]
    together = SimpleNamespace(splits=files.splits, views=scores, graphs=[], predictions=[])
    for name, path in zip(progress(methods, "Methods"), files.fused, strict=True):
        before = marks([run["labels"] for run in read_runs(path)[0]])
        after = marks([run["labels"] for run in fuse_repeats(together, methods[name], threads=1)])
        main = {f"main_{column}": before.summary()[column] for column in ("accuracy", "spread")}
        rows.append({"method": name, **after.summary(), **main, **after.against(before)})
    summary = pd.DataFrame({"dataset": manifest.name, **row, "status": "ok"} for row in rows)
    return Measurement({"summary": summary})
