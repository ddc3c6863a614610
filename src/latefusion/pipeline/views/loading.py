"""Giving a network its weights. Files are read as tensors alone, so none can run code."""

import re
from collections import OrderedDict
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from latefusion.errors import InputError
from latefusion.pipeline.store import Location, read_arrays
from latefusion.pipeline.views.device import is_out_of_memory
from latefusion.pipeline.views.libraries import Normalise, build
from latefusion.pipeline.views.network import Network


def load_published(network: Network, path: Location) -> tuple[nn.Module, Normalise]:
    model, normalise = build(network)
    tensors, version = _read_tensors(network, path)
    if network.library == "pytorchcv":  # its own loader allows spare tensors, so its files may have some
        tensors = {name: tensors[name] for name in model.state_dict() if name in tensors}
    _fill(model, tensors, network, version)
    return model, normalise


def load_trained(network: Network, path: Location) -> tuple[nn.Module, Normalise]:
    arrays = read_arrays(path, "weights")
    model, normalise = build(network, num_classes=int(arrays.pop("n_classes")))
    _fill(model, {name: torch.from_numpy(array) for name, array in arrays.items()}, network)
    return model, normalise


def _read_tensors(network: Network, path: Location) -> tuple[dict[str, Tensor], Any]:
    """The tensors, and what the file says of the version of the model that saved them."""
    with Path(path).open("rb") as file:
        is_safetensors = file.read(9)[8:] == b"{"
    try:
        found: Any = load_file(path) if is_safetensors else torch.load(path, "cpu", weights_only=True)
        for wrapper in ("state_dict", "model_state_dict", "model"):
            found = found.get(wrapper, found)
        versions = {
            _current_name(f"{key}.".lstrip(".")): v for key, v in getattr(found, "_metadata", {}).items()
        }
        return {_current_name(name): tensor for name, tensor in found.items()}, versions.get("")
    except Exception as error:  # the restricted reader fails in many ways, and its message advises unpickling
        if is_out_of_memory(error):
            raise
        raise InputError(
            f"The weights of network {network.name!r}, {path}, are damaged or hold more than tensors. "
            "Delete that file to fetch it again. Save your own with torch.save(model.state_dict(), FILE)."
        ) from None


def _current_name(name: str) -> str:
    """Less the prefixes of DataParallel and torch.compile, and the dots in old DenseNet files."""
    name = re.sub(r"^(module\.|_orig_mod\.)+", "", name)
    return re.sub(r"(denselayer\d+\.(?:norm|conv))\.([12])\.", r"\1\2.", name)


def _fill(model: nn.Module, tensors: dict[str, Tensor], network: Network, version: Any = None) -> None:
    # MNASNet insists on a version. Inner modules get none, since old files lack the batch norms' counters.
    state: Any = OrderedDict(tensors)
    state._metadata = {"": version or {"version": model._version}}
    try:
        model.load_state_dict(state)
    except RuntimeError as error:
        detail = " ".join(str(error).split("\n", 1)[-1].split())[:240]
        raise InputError(
            f"The weights of network {network.name!r} do not fit {network.model}: {detail} ... "
            "Check its `model` and `weights`. For another number of classes, set `options: {num_classes: N}`."
        ) from None
