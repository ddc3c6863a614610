"""Reading several layers of a network in one pass, which stops at the last of them."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from latefusion.arrays import Array
from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.job import log
from latefusion.pipeline.views.device import is_gpu_fault, is_out_of_memory, no_room
from latefusion.pipeline.views.network import Network
from latefusion.pipeline.views.speedups import fold_batch_norms, prefer_onednn

# Pixels in a batch, and the most items. On a CPU, small batches stay in the cache and are faster.
BATCH_LIMITS = {"cpu": (4 * 224**2, 32), "cuda": (128 * 224**2, 256)}


class _AllRead(Exception):
    """Ends a pass early."""


class LayerReader:
    """Turns bytes (n, [T,] H, W, 3) into one matrix (n, d) for each layer. It changes the model it is given.

    A layer is a module's name, `logits` (the model's output) or `pool` (what its classifier reads).
    """

    def __init__(
        self,
        network: Network,
        model: nn.Module,
        normalise: nn.Module,
        layers: Sequence[str],
        device: torch.device,
        mixed_precision: bool = False,
    ) -> None:
        self.network, self.layers, self.device = network, layers, device
        self.half = mixed_precision and device.type == "cuda"
        modules = {layer: _module_name(network, model, layer) for layer in layers}
        fold_batch_norms(model.eval(), keep=[name for name in modules.values() if name])
        if device.type == "cpu":
            prefer_onednn(model)
        self.model, self.normalise = model.to(device), normalise.to(device)
        for layer, name in modules.items():
            model.get_submodule(name).register_forward_hook(partial(self._record, layer))

        shape = (*([network.clip] if network.clip else []), network.size, network.size)
        pixels, items = BATCH_LIMITS[device.type]
        self.batch = min(items, max(1, pixels // int(np.prod(shape))))
        self._read: dict[str, Tensor] = {}
        self._calls: Counter[str] = Counter()
        self._calls_in_a_pass: Counter[str] = Counter()
        self._channels_last = not network.clip
        self._rehearse(np.zeros((1, *shape, 3), np.uint8))

    def __call__(self, pixels: Array) -> dict[str, Array]:
        parts, done = [], 0
        while done < len(pixels):
            try:
                parts.append(self._run(pixels[done : done + self.batch]))
                done += self.batch
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                self._halve_batch()
        return {layer: np.concatenate([part[layer] for part in parts]) for layer in self.layers}

    def _halve_batch(self) -> None:
        if self.batch == 1:
            raise no_room(self.network.name, self.device, ", even one item at a time") from None
        self.batch //= 2
        log.warning("Out of memory: the batch is now %d", self.batch)

    def _rehearse(self, item: Array) -> None:
        """One whole pass, to learn which memory layout the model takes and how often each layer runs."""
        try:
            if self._channels_last:
                try:
                    self._use_layout(torch.channels_last)
                    self._run(item)
                except RuntimeError as error:  # such as Tensor.view on a feature map
                    if is_out_of_memory(error):
                        raise
                    self._channels_last = False
                    self._use_layout(torch.contiguous_format)
            if not self._channels_last:
                self._run(item)
        except (RuntimeError, AssertionError) as error:
            if is_out_of_memory(error):
                raise no_room(self.network.name, self.device, ", even one item at a time") from None
            if is_gpu_fault(error):
                raise
            raise InputError(
                f"Network {self.network.name!r} cannot read input of shape {item.shape[1:]}: {error} "
                "Check its `size` and `clip`."
            ) from None
        for layer in set(self.layers) - set(self._calls):
            raise InputError(f"Network {self.network.name!r} never runs layer {layer!r}. Name one inside it.")
        self._calls_in_a_pass = self._calls.copy()

    def _use_layout(self, layout: torch.memory_format) -> None:
        self.model.to(memory_format=layout)

    def _run(self, pixels: Array) -> dict[str, Array]:
        self._calls.clear()
        batch = torch.from_numpy(pixels)
        if self.device.type == "cuda":
            batch = batch.pin_memory().to(self.device, non_blocking=True)
        with torch.inference_mode(), torch.autocast("cuda", enabled=self.half), suppress(_AllRead):
            batch = self.normalise(batch)
            self.model(batch if self._channels_last else batch.contiguous())
        return {layer: values.cpu().numpy() for layer, values in self._read.items()}

    def _record(self, layer: str, module: nn.Module, inputs: tuple[Any, ...], output: Any) -> None:
        """A module that runs twice, like a block's ReLU, gives its last output."""
        values = inputs[0] if layer == "pool" else output
        self._read[layer] = average(values[0] if isinstance(values, tuple | list) else values)
        self._calls[layer] += 1
        if self._calls == self._calls_in_a_pass:
            raise _AllRead


def average(values: Tensor) -> Tensor:
    """(n, channels), averaged over space, time or tokens. A copy, safe from later in-place activations."""
    if values.ndim == 2:
        return values.to(torch.float32, copy=True)
    channels_last = values.ndim == 3 or values.shape[-1] != values.shape[-2]  # feature maps are square
    axes = range(1, values.ndim - 1) if channels_last else range(2, values.ndim)
    return values.float().mean(tuple(axes))


def _module_name(network: Network, model: nn.Module, layer: str) -> str:
    modules = dict(model.named_modules(remove_duplicate=False))
    weighted = [
        name for name, module in modules.items() if isinstance(module, nn.Linear | nn.Conv2d | nn.Conv3d)
    ]
    names = {name: name for name in modules if name} | {"logits": "", "pool": weighted[-1]}
    if layer not in names:
        outermost = ", ".join(name for name in names if "." not in name)
        message = unknown_name(f"layer of network {network.name!r}:", layer, names)
        raise InputError(message if len(names) <= 24 else f"{message} Outermost layers: {outermost}.")
    return names[layer]
