"""A suite's other methods on the synthetic cases, with the same draws as the paper's rows."""

import numpy as np
import pandas as pd

from latefusion.inputs.parsing import parse
from latefusion.pipeline.experiments.synthetic import CASES, CLASSES, draw_case
from latefusion.pipeline.fusion.running import NotApplicable, Task, run_added_method
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.planning.method_settings import MethodSettings


def simulate_method(name: str, settings: MethodSettings, *, draws: int, seed: int) -> Measurement:
    """The frame `accuracy`, with a row for each case and draw."""
    rows = []
    for index, (case_name, case) in enumerate(CASES.items()):
        for draw in range(draws):
            rng = np.random.default_rng([seed, index, draw, 1])
            (training, labels), (votes, truth) = draw_case(case, rng), draw_case(case, rng)
            task = Task(
                parse(training, classes=CLASSES, check=False),
                labels,
                parse(votes, classes=CLASSES, check=False),
            )
            try:
                fused = run_added_method(settings, task)
            except NotApplicable as reason:
                return Measurement({}, [f"{name} does not apply to the synthetic cases. {reason}"])
            found = {"accuracy": 100 * float((fused.labels == truth).mean()), "iterations": fused.iterations}
            rows.append({"case": case_name, "draw": draw, "method": name, **found})
    return Measurement({"accuracy": pd.DataFrame(rows)})
