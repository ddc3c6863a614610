"""What extraction asks of a network, whichever library it comes from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from math import log
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from latefusion.arrays import Array

Inputs = dict[str, Array]  # of one item, or of a batch of equally shaped ones
Batch = dict[str, Tensor]


class Model(ABC):
    module: nn.Module  # a layer is one of `outputs`, or the name of one of its modules
    outputs: tuple[str, ...]
    reads: str  # "image", "text" or "sound"
    rate = 0  # of the sound that it takes, in samples a second

    @abstractmethod
    def prepare(self, item: Any) -> list[Inputs]:
        """An image, a text or samples, in one or more pieces whose features are averaged."""

    @abstractmethod
    def run(self, batch: Batch, pool: bool) -> dict[str, Any]:
        """The `outputs`. The embedding may be left out unless `pool` asks for it."""

    def average(self, values: Tensor, batch: Batch) -> Tensor:
        """(n, channels), from what a layer gave for `batch`."""
        return average(values)

    def example(self) -> Inputs:
        blank = {"image": Image.new("RGB", (64, 64)), "text": "a", "sound": np.zeros(self.rate, np.float32)}
        return self.prepare(blank[self.reads])[0]

    def to(self, device: torch.device) -> None:
        self.module.to(device)


class Normalise(nn.Module):
    """Bytes (n, H, W, 3) or (n, T, H, W, 3) to a network's input, with the channels second."""

    mean: Tensor
    std: Tensor

    def __init__(self, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor(mean))
        self.register_buffer("std", 255 * torch.tensor(std))

    def forward(self, pixels: Tensor) -> Tensor:
        return ((pixels.float() - self.mean) / self.std).movedim(-1, 1)  # still last in memory


class Classifier(Model):
    """A network that takes cropped bytes. Its embedding is what its last layer with weights reads."""

    outputs, reads = ("pool", "logits"), "image"

    def __init__(self, module: nn.Module, normalise: Normalise, crop: Callable[[Image.Image], Array]) -> None:
        self.module, self.normalise, self.crop = module, normalise, crop
        self.channels_last = False

    def prepare(self, item: Image.Image) -> list[Inputs]:
        return [{"pixels": self.crop(item)}]

    def run(self, batch: Batch, pool: bool) -> dict[str, Any]:
        x = self.normalise(batch["pixels"])
        x = x if self.channels_last else x.contiguous()
        return self._with_embedding(x) if pool else {"logits": self.module(x)}

    def _with_embedding(self, x: Tensor) -> dict[str, Any]:
        *_, last = (m for m in self.module.modules() if isinstance(m, nn.Linear | nn.Conv2d | nn.Conv3d))
        found: dict[str, Any] = {}
        with last.register_forward_pre_hook(lambda _, inputs: found.update(pool=inputs[0])):
            found["logits"] = self.module(x)
        return found

    def average(self, values: Tensor, batch: Batch) -> Tensor:
        height, width = batch["pixels"].shape[-3:-1]
        return average(values, height / width)

    def to(self, device: torch.device) -> None:
        self.module.to(device)
        self.normalise.to(device)

    def use_layout(self, channels_last: bool) -> None:
        self.channels_last = channels_last
        layout = torch.channels_last if channels_last else torch.contiguous_format
        self.module.to(memory_format=layout)


class TimmModel(Classifier):
    """timm defines each model's embedding, also where there is no classifier to read it."""

    module: Any

    def _with_embedding(self, x: Tensor) -> dict[str, Any]:
        features = self.module.forward_features(x)
        pool = self.module.forward_head(features, pre_logits=True)
        return {"pool": pool, "logits": self.module.forward_head(features)}


def average(values: Tensor, aspect: float = 1) -> Tensor:
    """(n, channels), averaged over space, time or tokens. A copy, safe from later in-place activations.

    A feature map's height and width are the two axes whose ratio is nearer to the image's `aspect`.
    """
    if values.ndim == 2:
        return values.to(torch.float32, copy=True)
    a, b, c = values.shape[-3:]
    channels_last = values.ndim == 3 or abs(log(a / b / aspect)) < abs(log(b / c / aspect))
    axes = range(1, values.ndim - 1) if channels_last else range(2, values.ndim)
    return values.float().mean(tuple(axes))
