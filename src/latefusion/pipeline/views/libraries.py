"""Building an image or video network from its library, with that library's preprocessing and no internet.

Files of weights are read as tensors alone, so none can run code.
"""

import math
import re
import warnings
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file
from torch import nn

from latefusion.arrays import Array
from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.store import Location, read_arrays
from latefusion.pipeline.views.catalogue import Geometry, Network, Settings
from latefusion.pipeline.views.cifar_networks import cifar_network
from latefusion.pipeline.views.device import is_out_of_memory
from latefusion.pipeline.views.models import Classifier, Normalise, TimmModel
from latefusion.pipeline.views.pixels import centre_crop

Moments = tuple[Sequence[float], Sequence[float]]  # mean and deviation of red, green and blue in [0, 1]
Crop = Callable[[Image.Image], Array]
Tensors = Any  # a state dict, or None for random weights

IMAGENET: Moments = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
PYTORCHCV_CIFAR: Moments = (0.4914, 0.4822, 0.4465), (0.2023, 0.1994, 0.2010)  # for CIFAR-100 too


def from_timm(network: Network, options: Settings, tensors: Tensors) -> Classifier:
    import timm
    from timm.data import create_transform, resolve_data_config

    name = network.architecture
    if not timm.is_model(name):
        raise InputError(unknown_name("timm model", name, timm.list_pretrained()))
    if network.size and getattr(timm.get_pretrained_cfg(name), "fixed_input_size", False):
        options = {"img_size": network.size} | options  # timm then resamples the position embeddings
    # Told of other classes than the file's, timm would draw a random classifier in place of failing.
    overlay = {key: options[key] for key in options.keys() & {"num_classes"}} | {"state_dict": tensors}
    module: Any = timm.create_model(name, bool(tensors), pretrained_cfg_overlay=overlay, **options)
    module.pretrained_cfg.pop("state_dict", None)
    data = resolve_data_config({"img_size": options.get("img_size")}, model=module)
    size, transform = data["input_size"][-1], create_transform(**data, normalize=False)
    return TimmModel(
        module,
        *_preprocessing(
            network,
            (data["mean"], data["std"]),
            Geometry(math.floor(size / data["crop_pct"]), size, data["interpolation"]),
            lambda image: transform(image).permute(1, 2, 0).numpy(),
        ),
    )


def from_torchvision(network: Network, options: Settings, tensors: Tensors) -> Classifier:
    from torchvision import models, transforms

    name = network.architecture
    known = models.list_models(models) + models.list_models(models.video)
    if name not in known:
        raise InputError(unknown_name("torchvision model", name, known))
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about random initialisation
        module = models.get_model(name, weights=None, **options)
    if hasattr(module, "transform_input"):  # torchvision sets this only when it loads the weights itself
        module.transform_input = options.get("transform_input", True)
    releases, file = list(models.get_model_weights(name)), PurePosixPath(network.weights or "").name
    own = next((found for found in releases if found.url.endswith(f"/{file}")), releases[0]).transforms()
    resize, crop = transforms.Resize(own.resize_size, own.interpolation), transforms.CenterCrop(own.crop_size)
    return Classifier(
        _filled(module, tensors),
        *_preprocessing(
            network,
            (own.mean, own.std),
            Geometry(min(own.resize_size), own.crop_size[0], own.interpolation.value),
            lambda image: np.asarray(crop(resize(image))),
        ),
    )


def from_pytorchcv(network: Network, options: Settings, tensors: Tensors) -> Classifier:
    from pytorchcv.model_provider import get_model

    from latefusion.pipeline.views.weights import pytorchcv_table

    module = get_model(network.architecture, pretrained=False, **options)
    if tensors:  # its own loader allows spare tensors, so its files may have some
        tensors = {name: tensors[name] for name in module.state_dict() if name in tensors}
    size, scale = module.in_size[0], pytorchcv_table().get(network.architecture, {}).get("img_scale", "NA")
    resize = size if size == 32 else math.ceil(size / (0.875 if scale == "NA" else float(scale)))
    moments = PYTORCHCV_CIFAR if size == 32 else IMAGENET
    return Classifier(_filled(module, tensors), *_preprocessing(network, moments, Geometry(resize, size)))


def from_cifar(network: Network, options: Settings, tensors: Tensors) -> Classifier:
    module = _filled(cifar_network(network.architecture, **options), tensors)
    return Classifier(module, *_preprocessing(network, IMAGENET, Geometry(32, 32)))


LIBRARIES: dict[str, Callable[[Network, Settings, Tensors], Classifier]] = {
    "timm": from_timm,
    "torchvision": from_torchvision,
    "pytorchcv": from_pytorchcv,
    "cifar": from_cifar,
}


def build(network: Network, tensors: Tensors = None, **options: Any) -> Classifier:
    """The model with these weights, or else random ones."""
    try:
        return LIBRARIES[network.library](network, network.options | options, tensors)
    except (TypeError, ValueError, RuntimeError, LookupError, AssertionError) as error:
        if is_out_of_memory(error):
            raise
        if tensors is None:
            raise InputError(f"Cannot build network {network.name!r} ({network.model}). {error}") from None
        build(network, **options)  # to tell a fault of the model from one of its weights
        detail = " ".join(str(error).split("\n", 1)[-1].split())[:240]
        raise InputError(
            f"The weights of network {network.name!r} do not fit {network.model}: {detail} ... "
            "Check its `model` and `weights`. For another number of classes, set `options: {num_classes: N}`."
        ) from None


def load_published(network: Network, path: Location) -> Classifier:
    return build(network, _read_tensors(network, path))


def load_trained(network: Network, path: Location) -> Classifier:
    arrays = read_arrays(path, "weights")
    model = build(network, num_classes=int(arrays.pop("n_classes")))
    _filled(model.module, {name: torch.from_numpy(array) for name, array in arrays.items()})
    return model


def _preprocessing(
    network: Network, moments: Moments, own: Geometry, crop: Crop | None = None
) -> tuple[Normalise, Crop]:
    """The library's own, but for what the config says. Its `crop` need not be a plain centre crop."""
    if crop is None or network.resize or network.size or network.interpolation:
        crop = partial(centre_crop, geometry=network.geometry(own))
    return Normalise(network.mean or moments[0], network.std or moments[1]), crop


def _read_tensors(network: Network, path: Location) -> Tensors:
    with Path(path).open("rb") as file:
        is_safetensors = file.read(9)[8:] == b"{"
    try:
        found: Any = load_file(path) if is_safetensors else torch.load(path, "cpu", weights_only=True)
        for wrapper in ("state_dict", "model_state_dict", "model"):
            found = found.get(wrapper, found)
        tensors: Any = OrderedDict((_current_name(name), tensor) for name, tensor in found.items())
        versions = getattr(found, "_metadata", {})
        tensors.version = {_current_name(f"{key}.".lstrip(".")): v for key, v in versions.items()}.get("")
    except Exception as error:  # the restricted reader fails in many ways, and its message advises unpickling
        if is_out_of_memory(error):
            raise
        tensors = None
    if not tensors:
        raise InputError(
            f"The weights of network {network.name!r}, {path}, are damaged or hold more than tensors. "
            "Delete that file to fetch it again. Save your own with torch.save(model.state_dict(), FILE)."
        )
    return tensors


def _current_name(name: str) -> str:
    """Less the prefixes of DataParallel and torch.compile, and the dots in old DenseNet files."""
    name = re.sub(r"^(module\.|_orig_mod\.)+", "", name)
    return re.sub(r"(denselayer\d+\.(?:norm|conv))\.([12])\.", r"\1\2.", name)


def _filled(module: nn.Module, tensors: Tensors) -> nn.Module:
    if tensors is not None:
        # MNASNet insists on a version. Inner modules get none, since old files lack batch norms' counters.
        state: Any = OrderedDict(tensors)
        state._metadata = {"": getattr(tensors, "version", None) or {"version": module._version}}
        module.load_state_dict(state)
    return module
