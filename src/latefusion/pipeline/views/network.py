"""The settings of a network that decide its features. Rules pass them through `params`."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Network:
    name: str
    model: str  # LIBRARY/NAME
    resize: int = 256  # the shorter side, before the centre crop
    size: int = 224  # the side of that crop
    options: dict[str, Any] = field(default_factory=dict)
    mean: list[float] | None = None  # with `std`, in place of the library's own normalisation
    std: list[float] | None = None
    clip: int | None = None  # frames that a video network takes at once
    samples: int | None = None  # frames or clips taken from each video

    @property
    def library(self) -> str:
        return self.model.partition("/")[0]

    @property
    def architecture(self) -> str:
        return self.model.partition("/")[2]
