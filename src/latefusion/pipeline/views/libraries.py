"""Building a network from its library, without weights and without the internet."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.views.cifar_networks import cifar_network
from latefusion.pipeline.views.device import is_out_of_memory
from latefusion.pipeline.views.network import Network

Moments = tuple[Sequence[float], Sequence[float]]  # mean and deviation of red, green and blue in [0, 1]

IMAGENET: Moments = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
PYTORCHCV_CIFAR: Moments = (0.4914, 0.4822, 0.4465), (0.2023, 0.1994, 0.2010)  # for CIFAR-100 too


def from_timm(name: str, options: dict[str, Any]) -> tuple[nn.Module, Moments]:
    import timm

    if not timm.is_model(name):
        raise InputError(unknown_name("timm model", name, timm.list_pretrained()))
    model: Any = timm.create_model(name, pretrained=False, **options)
    return model, (model.pretrained_cfg["mean"], model.pretrained_cfg["std"])


def from_torchvision(name: str, options: dict[str, Any]) -> tuple[nn.Module, Moments]:
    from torchvision import models

    if name not in models.list_models():
        raise InputError(unknown_name("torchvision model", name, models.list_models()))
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about random initialisation
        model = models.get_model(name, weights=None, **options)
    if hasattr(model, "transform_input"):  # torchvision sets this only when it loads the weights itself
        model.transform_input = options.get("transform_input", True)
    transform = next(iter(models.get_model_weights(name))).transforms()
    return model, (transform.mean, transform.std)


def from_pytorchcv(name: str, options: dict[str, Any]) -> tuple[nn.Module, Moments]:
    from pytorchcv.model_provider import get_model

    model = get_model(name, pretrained=False, **options)
    return model, PYTORCHCV_CIFAR if tuple(model.in_size) == (32, 32) else IMAGENET


def from_cifar(name: str, options: dict[str, Any]) -> tuple[nn.Module, Moments]:
    return cifar_network(name, **options), IMAGENET


LIBRARIES: dict[str, Callable[[str, dict[str, Any]], tuple[nn.Module, Moments]]] = {
    "timm": from_timm,
    "torchvision": from_torchvision,
    "pytorchcv": from_pytorchcv,
    "cifar": from_cifar,
}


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


def build(network: Network, **options: Any) -> tuple[nn.Module, Normalise]:
    """The model with random weights, and what prepares its input."""
    try:
        model, (mean, std) = LIBRARIES[network.library](network.architecture, network.options | options)
    except (TypeError, ValueError, RuntimeError) as error:
        if is_out_of_memory(error):
            raise
        raise InputError(f"Cannot build network {network.name!r} ({network.model}). {error}") from None
    return model, Normalise(network.mean or mean, network.std or std)
