"""Every shipped architecture is built and run, with random weights."""

import re

import numpy as np
import pytest
import torch
from view_examples import CONFIG, noise, reader_of

from latefusion.errors import InputError
from latefusion.pipeline.views import catalogue, inference
from latefusion.pipeline.views.catalogue import Network
from latefusion.pipeline.views.cifar_networks import cifar_network
from latefusion.pipeline.views.libraries import PYTORCHCV_CIFAR, build

# One network for each architecture, whatever its number of classes.
ARCHITECTURES = {
    re.sub(r"_cifar100?$", "", entry["model"]): name
    for name, entry in CONFIG["networks"].items()
    if not entry["model"].startswith("hf/")
}
WIDTHS = {
    "alexnet": 4096,
    "caffenet": 4096,
    "vgg16": 4096,
    "vgg16_timm": 4096,
    "googlenet": 1024,
    "resnet152": 2048,
    "r3d_18": 512,
    "cifar10_resnet110": 64,
    "cifar10_full": 1024,
    "cifar100_nin": 192,
    "cifar100_wrn28_10": 640,
    "cifar100_resnext29": 1024,
}


@pytest.fixture(scope="module")
def shared_weights():
    """As many as VGG's largest layer has: a short random run, repeated."""
    return ((torch.rand(1009, generator=torch.Generator().manual_seed(0)) - 0.5) / 50).repeat(102_000)


@pytest.fixture
def cheap(monkeypatch, shared_weights):
    """Drawing two billion random weights would take minutes, so every layer looks at the same memory."""

    def fill(tensor, *_, **__):
        weights = shared_weights[: tensor.numel()]
        if tensor.ndim == 4:  # already in the layout that the reader would copy it to
            out, channels, height, width = tensor.shape
            tensor.data = weights.view(out, height, width, channels).permute(0, 3, 1, 2)
        else:
            tensor.data = weights.view(tensor.shape)

    for name in ("kaiming_uniform_", "kaiming_normal_", "normal_", "trunc_normal_"):
        monkeypatch.setattr(torch.nn.init, name, fill)
    monkeypatch.setattr(inference, "fold_batch_norms", lambda model, keep: None)


@pytest.mark.parametrize("name", ARCHITECTURES.values())
def test_the_architecture_gives_its_layers(name, cheap):
    entry = CONFIG["networks"][name]
    settings = catalogue.network_settings(name, entry)
    if entry["model"].startswith(("torchvision", "timm")):  # all but timm's VGG pool adaptively
        settings |= {"size": 224 if name == "vgg16_timm" else 64, "clip": entry.get("clip") and 4}
    network = Network(**settings)
    layers = catalogue.listed_layers(entry)
    pixels = noise(1, *([network.clip] if network.clip else []), network.size, network.size)
    features = reader_of(network, build(network), *layers)({"pixels": pixels})
    assert all(values.ndim == 2 and np.isfinite(values).all() for values in features.values())
    assert features[layers[0]].shape[1] == WIDTHS.get(name, features[layers[0]].shape[1]) >= 64
    if classes := re.search(r"_cifar(\d+)$", entry["model"]):
        assert features["logits"].shape == (1, int(classes[1]))


@pytest.mark.parametrize(("name", "depth"), [("sresnet5", 5), ("resnet20", 20), ("resnet134", 134)])
def test_depth_counts_the_weighted_layers(name, depth):
    with torch.device("meta"):
        modules = cifar_network(name).modules()
    assert sum(isinstance(module, torch.nn.Conv2d | torch.nn.Linear) for module in modules) == depth


@pytest.mark.parametrize(
    ("name", "millions"),
    # He et al. (2016), Table 6; Zagoruyko and Komodakis (2016), Table 4.
    [("resnet32", 0.46), ("resnet56", 0.85), ("wrn22_8", 17.2), ("wrn40_4", 8.9)],
)
def test_sizes_are_the_published_ones(name, millions):
    with torch.device("meta"):
        count = sum(parameter.numel() for parameter in cifar_network(name).parameters())
    assert count / 1e6 == pytest.approx(millions, rel=0.01)


@pytest.mark.parametrize(
    ("model", "mean"),
    [
        ("pytorchcv/resnet20_cifar100", PYTORCHCV_CIFAR[0][0]),
        ("torchvision/r3d_18", 0.43216),
        ("timm/test_vit.r160_in1k", 0.5),
        ("cifar/resnet20", 0.485),
    ],
)
def test_input_is_normalised_as_the_weights_expect(model, mean, cheap):
    assert float(build(Network("net", model)).normalise.mean[0]) == pytest.approx(255 * mean)


def test_googlenet_rescales_its_input_as_its_weights_expect(cheap):
    assert build(Network("net", "torchvision/googlenet")).module.transform_input


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("cifar/resnet21", "no depth 21. Its depths are 8, 14, 20"),
        ("cifar/lenet", "Unknown model 'cifar/lenet'"),
        ("torchvision/resnet_50", "Did you mean 'resnet50'"),
        ("timm/resnt18.a1_in1k", "Did you mean 'resnet18.a1_in1k'"),
        ("pytorchcv/nothing", "Cannot build network 'net'"),
    ],
)
def test_an_unknown_model_is_named(model, message):
    with pytest.raises(InputError, match=message):
        build(Network("net", model))
