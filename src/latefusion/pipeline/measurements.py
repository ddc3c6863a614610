"""A measurement: the long tables from one job of one experiment, and the caveats that go with them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from latefusion.pipeline.store import Location, read_record, write_record

DOES_NOT_APPLY, NOT_RUN = "does not apply", "not run"  # a row's status, beside "ok"
VIEW = "view:"  # starts the name of a row that is one view or model, unfused
DIFFERENCE = ["difference", "difference_low", "difference_high", "p_value"]
STATISTICS = ["spread", "low", "high", *DIFFERENCE]


@dataclass(frozen=True)
class Measurement:
    frames: dict[str, pd.DataFrame]
    notes: Sequence[str] = ()  # one sentence each, printed once among the report's caveats
    method_notes: Mapping[str, str] = field(default_factory=dict)  # the same, each after its method's title

    def write(self, path: Location) -> None:
        frames = {name: frame.to_dict("list") for name, frame in self.frames.items()}
        write_record(
            path, "measurement", frames=frames, notes=list(self.notes), method_notes=self.method_notes
        )

    @classmethod
    def read(cls, path: Location) -> "Measurement":
        record = read_record(path, "measurement")
        frames = {name: pd.DataFrame(columns) for name, columns in record.pop("frames").items()}
        return cls(frames, **record)


def metric_column(metric: str, statistic: str = "") -> str:
    """The column of a metric's value, or of a statistic such as "low". Accuracy's have no prefix."""
    if not statistic:
        return metric
    return statistic if metric == "accuracy" else f"{metric}_{statistic}"
