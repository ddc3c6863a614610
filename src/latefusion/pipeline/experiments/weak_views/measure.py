"""Each weak view alone, and each method with the weak views against itself without them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from latefusion.pipeline.fusion.evaluator import Gap, Judge, read_outcomes, view_run
from latefusion.pipeline.fusion.fused_files import Run
from latefusion.pipeline.measurements import DIFFERENCE, VIEW, Measurement
from latefusion.pipeline.store import Location


def measure(
    output: Location,
    *,
    manifest: Location,
    splits: Sequence[Location],
    weak: Mapping[str, Sequence[Location]],
    fused: Mapping[str, Sequence[str]],
    not_run: Mapping[str, str],
) -> None:
    """`weak` has each view's scores by split, and `fused` each method's answers without and with them."""
    judge = Judge([manifest], [splits])

    def marks(runs: Sequence[Run]) -> Any:
        return judge.marks(runs, ["accuracy"])["accuracy"]

    def compared(paths: Sequence[str]) -> dict[str, Any]:
        both: list[Any] = [read_outcomes(path, not_run)[0] for path in paths]
        if gaps := [outcome for outcome in both if isinstance(outcome, Gap)]:
            return gaps[0]._asdict()
        before, after = map(marks, both)
        main = {f"main_{column}": before.summary()[column] for column in ("accuracy", "spread")}
        return {**after.summary(), **main, **after.against(before)}

    rows = {VIEW + view: marks(list(map(view_run, paths))).summary() for view, paths in weak.items()}
    rows |= {name: compared(paths) for name, paths in fused.items()}
    blank = {"status": "ok", **dict.fromkeys(DIFFERENCE, np.nan)}
    dataset = judge.manifests[0].name
    summary = pd.DataFrame({"dataset": dataset, "method": name, **blank, **row} for name, row in rows.items())
    Measurement({"summary": summary}).write(output)
