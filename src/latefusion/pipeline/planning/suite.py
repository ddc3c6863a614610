"""What one suite runs."""

from dataclasses import dataclass, field
from typing import Any

from latefusion.pipeline.planning.jobs import Job
from latefusion.pipeline.planning.method_settings import Row

Settings = dict[str, Any]


@dataclass
class Suite:
    """A suite after narrowing, with every view set expanded. `Planner` fills it in."""

    name: str
    settings: Settings
    views: dict[str, list[str]] = field(default_factory=dict)  # of `datasets`; none for stored predictions
    methods: dict[str, Row] = field(default_factory=dict)
    narrowed: list[str] = field(default_factory=list)  # the config's `datasets`, if they left any out
    # Of all its experiments:
    used: dict[str, list[str]] = field(default_factory=dict)  # each source, with its views
    aliases: list[str] = field(default_factory=list)  # datasets for which a source of another name stands
    rows: dict[str, Row] = field(default_factory=dict)
    jobs: dict[str, Job] = field(default_factory=dict)  # by output
    measurements: dict[str, list[str]] = field(default_factory=dict)  # by experiment, if it has any

    @property
    def metrics(self) -> list[str]:
        """The first is the headline, and what grids are searched by."""
        return list(self.settings.get("metrics", ["accuracy"]))

    @property
    def reference(self) -> str | None:
        """The row that the others are tested against."""
        names = (self.settings.get("reference"), "hcmf", *self.methods)
        return next((name for name in names if name in self.methods), None)

    def dataset_of(self, source: str) -> str:
        """The name under which a source is scored: its pool's, or else its own."""
        pools = self.settings.get("pooled", {}).items()
        return next((name for name, pool in pools if source in pool["sources"]), source)
