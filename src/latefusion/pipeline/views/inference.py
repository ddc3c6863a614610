"""Reading several layers of a network in one pass, which stops at the last of them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from latefusion.arrays import Array
from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.job import log
from latefusion.pipeline.views.catalogue import Network
from latefusion.pipeline.views.device import is_gpu_fault, is_out_of_memory, no_room
from latefusion.pipeline.views.feature_file import stacked
from latefusion.pipeline.views.models import Batch, Classifier, Inputs, Model
from latefusion.pipeline.views.speedups import fold_batch_norms, prefer_onednn

# Input values in a batch, and the most items. On a CPU, small batches stay in the cache and are faster.
BATCH_LIMITS = {"cpu": (4 * 3 * 224**2, 32), "cuda": (128 * 3 * 224**2, 256)}
VALUES_A_TOKEN = 3 * 16**2  # it costs about what a patch of an image does


class _AllRead(Exception):
    """Ends a pass early."""


class LayerReader:
    """Turns a model's inputs into one matrix (n, d) for each layer. It changes the model it is given.

    A layer is a module's name, `pool` (the model's embedding) or `logits` (its output).
    """

    def __init__(
        self,
        network: Network,
        model: Model,
        layers: Sequence[str],
        device: torch.device,
        mixed_precision: bool = False,
    ) -> None:
        self.network, self.model, self.layers, self.device = network, model, layers, device
        self.half = mixed_precision and device.type == "cuda"
        self._values_a_batch, self.batch = BATCH_LIMITS[device.type]
        self._outputs = [layer for layer in layers if layer in model.outputs]
        modules = named_modules(network, model, layers)
        model.module.eval()
        if isinstance(model, Classifier):
            fold_batch_norms(model.module, keep=modules)
            if device.type == "cpu":
                prefer_onednn(model.module)
        model.to(device)
        for layer in modules:
            model.module.get_submodule(layer).register_forward_hook(partial(self._record, layer))

        self._batch: Batch = {}
        self._read: dict[str, Tensor] = {}
        self._calls: Counter[str] = Counter()
        self._calls_in_a_pass: Counter[str] = Counter()
        example = model.example()
        self._rehearse(stack([stack([example] * network.clip) if network.clip else example]))

    def __call__(self, inputs: Inputs) -> dict[str, Array]:
        """The features of items that are stacked along the first axis of each input."""
        n_items = len(next(iter(inputs.values())))
        size = max(v[0].size * (VALUES_A_TOKEN if k == "input_ids" else 1) for k, v in inputs.items())
        parts, done = [], 0
        while done < n_items:
            batch = min(self.batch, max(1, self._values_a_batch // size))
            try:
                parts.append(
                    self._run({name: values[done : done + batch] for name, values in inputs.items()})
                )
                done += batch
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                if batch == 1:
                    raise no_room(self.network.name, self.device, ", even one item at a time") from None
                self.batch = batch // 2
                log.warning("Out of memory: the batch is now %d", self.batch)
        return {layer: np.concatenate([part[layer] for part in parts]) for layer in self.layers}

    def each(self, items: Sequence[Inputs]) -> dict[str, Array]:
        """The features of items of any lengths. Those of one shape share batches, so none is padded."""
        by_shape = defaultdict(list)
        for at, item in enumerate(items):
            by_shape[tuple(values.shape for values in item.values())].append(at)
        parts = [self(stack([items[at] for at in group])) for group in by_shape.values()]
        order = np.argsort(np.concatenate(list(by_shape.values())))
        return {layer: stacked([part[layer] for part in parts], layer)[order] for layer in self.layers}

    def _rehearse(self, item: Inputs) -> None:
        """One whole pass, to learn which memory layout the model takes and how often each layer runs."""
        try:
            if isinstance(self.model, Classifier) and not self.network.clip:
                self._try_channels_last(self.model, item)
            if not self._read:
                self._run(item)
        except InputError:
            raise
        except (RuntimeError, AssertionError, ValueError, TypeError) as error:
            if is_out_of_memory(error) or is_gpu_fault(error):  # `claim_device` names these
                raise
            raise InputError(
                f"Network {self.network.name!r} cannot read input of shape "
                f"{next(iter(item.values())).shape[1:]}: {error} Check its `size` and `clip`."
            ) from None
        for layer in set(self.layers) - set(self._read):
            raise InputError(f"Network {self.network.name!r} never runs layer {layer!r}. Name one inside it.")
        if not self._outputs:
            self._calls_in_a_pass = self._calls.copy()

    def _try_channels_last(self, model: Classifier, item: Inputs) -> None:
        try:
            model.use_layout(channels_last=True)
            self._run(item)
        except RuntimeError as error:  # such as Tensor.view on a feature map
            if is_out_of_memory(error):
                raise
            model.use_layout(channels_last=False)
            self._read.clear()

    def _run(self, inputs: Inputs) -> dict[str, Array]:
        self._calls.clear()
        self._batch = {name: torch.from_numpy(values) for name, values in inputs.items()}
        if self.device.type == "cuda":
            self._batch = {
                k: v.pin_memory().to(self.device, non_blocking=True) for k, v in self._batch.items()
            }
        with torch.inference_mode(), torch.autocast("cuda", enabled=self.half), suppress(_AllRead):
            outputs = self.model.run(self._batch, pool="pool" in self._outputs)
            for layer in self._outputs:
                self._keep(layer, outputs.get(layer))
        return {layer: values.cpu().numpy() for layer, values in self._read.items()}

    def _record(self, layer: str, module: nn.Module, inputs: tuple[Any, ...], output: Any) -> None:
        """A module that runs twice, like a block's ReLU, gives its last output."""
        self._keep(layer, output.transpose(1, 2) if isinstance(module, nn.Conv1d) else output)
        self._calls[layer] += 1
        if self._calls == self._calls_in_a_pass:
            raise _AllRead

    def _keep(self, layer: str, output: Any) -> None:
        output = list(output.values()) if isinstance(output, Mapping) else output
        values = output[0] if isinstance(output, tuple | list) else output
        n_items = len(next(iter(self._batch.values())))
        if not isinstance(values, Tensor) or values.ndim < 2 or len(values) != n_items:
            found = f"the shape {tuple(values.shape)}" if isinstance(values, Tensor) else "no tensor"
            raise InputError(
                f"Layer {layer!r} of network {self.network.name!r} does not give one row an item: for a "
                f"batch of {n_items} it gave {found}. Name the block that holds it."
            )
        self._read[layer] = self.model.average(values, self._batch)


def stack(items: Sequence[Inputs]) -> Inputs:
    return {name: np.stack([item[name] for item in items]) for name in items[0]}


def named_modules(network: Network, model: Model, layers: Sequence[str]) -> list[str]:
    """Those of `layers` that are modules. Any that is neither a module nor an output is refused."""
    names = {
        *model.outputs,
        *(name for name, _ in model.module.named_modules(remove_duplicate=False) if name),
    }
    for layer in set(layers) - names:
        outermost = ", ".join([*model.outputs, *dict(model.module.named_children())])
        message = unknown_name(f"layer of network {network.name!r}:", layer, names)
        raise InputError(message if len(names) <= 24 else f"{message} Outermost layers: {outermost}.")
    return [layer for layer in layers if layer not in model.outputs]
