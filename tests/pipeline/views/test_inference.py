"""Layers read in one fast pass equal those of the untouched model."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn
from torchvision import transforms
from torchvision.models.feature_extraction import create_feature_extractor
from view_examples import classifier, close, image_dataset, noise, reader_of, roughen

from latefusion.errors import InputError
from latefusion.pipeline.views import pixels
from latefusion.pipeline.views.catalogue import Geometry, Network
from latefusion.pipeline.views.device import choose_device
from latefusion.pipeline.views.extraction import extract, read_ahead
from latefusion.pipeline.views.feature_file import filled_rows, joined, write_shard
from latefusion.pipeline.views.libraries import IMAGENET, build
from latefusion.pipeline.views.models import average

SMALL = Network("small", "cifar/resnet8", 8, 8)


def small_reader(*layers):
    torch.manual_seed(0)
    return reader_of(SMALL, build(SMALL), *layers)


def test_shards_equal_a_plain_torchvision_pipeline(tmp_path, monkeypatch):
    monkeypatch.setattr(pixels, "BLOCK", 2)
    images = [noise(*size, seed=size[0]) for size in [(50, 71), (90, 41), (36, 36), (20, 33), (47, 120)]]
    manifest = image_dataset(tmp_path, images)
    network = Network("net", "torchvision/resnet18", resize=36, size=32)
    built = build(network)
    model = built.module
    # A convolution before its batch norm, a ReLU that runs twice, a stage, and the aliases.
    nodes = {"conv1": "conv1", "layer1.0.relu_1": "layer1.0.relu", "layer3": "layer3", "flatten": "pool"}
    nodes["fc"] = "logits"
    steps = [transforms.Resize(36), transforms.CenterCrop(32), transforms.ToTensor()]
    plain = transforms.Compose([*steps, transforms.Normalize(*IMAGENET)])
    with torch.no_grad():
        batch = torch.stack([plain(Image.fromarray(image)) for image in images])
        expected = create_feature_extractor(deepcopy(roughen(model)), nodes)(batch)

    reader = reader_of(network, built, *nodes.values())
    for shards in (1, 7):  # some of seven are empty
        paths = [tmp_path / f"{shard}.npz" for shard in range(1, shards + 1)]
        for shard, path in enumerate(paths, 1):
            rows = filled_rows(manifest.paths, shard, shards)
            pixels.write_pixels(tmp_path / "pixels.npz", manifest, rows, Geometry(36, 32))
            write_shard(path, extract(reader, manifest, rows, None, tmp_path / "pixels.npz"))
        for layer, values in expected.items():
            ours = joined(paths, layer)
            close(ours, (values.mean((2, 3)) if values.ndim == 4 else values).numpy())
            assert ours.dtype == np.float32
    assert isinstance(model.layer2[0].bn1, nn.Identity), "the batch norms were not folded"


@pytest.mark.parametrize(
    "model",
    [
        *("cifar/resnet8", "cifar/preresnet8", "cifar/resnet11bn", "cifar/wrn10_2"),
        *("pytorchcv/sepreresnet20_cifar10", "pytorchcv/ror3_56_cifar10", "timm/test_efficientnet.r160_in1k"),
    ],
)
def test_speedups_keep_the_logits(model):
    network, images = Network("net", model, 32, 32), noise(2, 32, 32)
    model = build(network)
    with torch.no_grad():
        expected = roughen(model.module)(model.normalise(torch.from_numpy(images)).contiguous())
    close(reader_of(network, model, "logits")({"pixels": images})["logits"], expected.numpy())


class Flattening(nn.Module):
    """Cannot be traced, cannot take channels-last maps, has an idle layer and works in place."""

    def __init__(self):
        super().__init__()
        self.conv, self.idle = nn.Conv2d(3, 4, 3), nn.Linear(1, 1)
        self.hidden, self.out = nn.Linear(4 * 6 * 6, 20), nn.Linear(20, 2)

    def forward(self, x):
        return self.out(self.hidden(self.conv(x).view(len(x), -1)).relu_())


def test_an_awkward_model_is_read_correctly():
    model, images = Flattening(), noise(3, 8, 8)
    built = classifier(SMALL, model)
    with torch.no_grad():
        hidden = model.hidden(model.conv(built.normalise(torch.from_numpy(images))).flatten(1)).numpy()
    features = reader_of(SMALL, built, "hidden", "pool")({"pixels": images})
    close(features["hidden"], hidden)
    close(features["pool"], hidden.clip(0))


def test_the_pass_stops_at_the_last_layer_asked_for():
    reader, reached = small_reader("layer1", "layer2"), []
    for name in ("layer2", "layer3"):
        reader.model.module.get_submodule(name).register_forward_pre_hook(
            lambda *_, name=name: reached.append(name)
        )
    reader({"pixels": noise(2, 8, 8)})
    assert reached == ["layer2"]


@pytest.mark.parametrize("shape", [(2, 5, 3, 3), (2, 3, 3, 5), (2, 9, 5), (2, 5, 4, 3, 3), (2, 4, 3, 3, 5)])
def test_maps_tokens_and_clips_are_averaged_to_their_channels(shape):
    assert average(torch.ones(shape)).shape == (2, 5)


@pytest.mark.parametrize("shape", [(2, 5, 3, 6), (2, 3, 6, 5)])
def test_the_maps_of_a_wide_image_are_averaged_to_their_channels(shape):
    assert average(torch.ones(shape), aspect=0.5).shape == (2, 5)


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError(),
        RuntimeError("CUDA error: out of memory"),
        RuntimeError("cuDNN error: CUDNN_STATUS_ALLOC_FAILED"),
        RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 9 bytes"),
        MemoryError(),
    ],
)
def test_the_batch_is_halved_until_it_fits(error):
    reader, images, room = small_reader("pool"), {"pixels": noise(37, 8, 8)}, 5
    expected = reader(images)["pool"]

    def allocate(_module, inputs):
        if len(inputs[0]) > room:
            raise error

    reader.model.module.layer2.register_forward_pre_hook(allocate)
    close(reader(images)["pool"], expected)
    assert reader.batch == 4
    room = 0
    with pytest.raises(InputError, match="even one item at a time"):
        reader(images)


def test_the_callers_thread_count_changes_no_bit():
    found = []
    for threads in (2, 1):
        torch.set_num_threads(threads)
        choose_device("cpu")
        found.append(
            (torch.get_num_threads(), small_reader("pool")({"pixels": noise(40, 8, 8)})["pool"].tobytes())
        )
    assert found[0] == found[1]


def test_bad_layers_and_sizes_are_named():
    with pytest.raises(InputError, match="Did you mean 'layer3'"):
        small_reader("layer_3")
    with pytest.raises(InputError, match="never runs layer 'idle'"):
        reader_of(SMALL, classifier(SMALL, Flattening()), "idle")
    with pytest.raises(InputError, match="Check its `size`"):
        reader_of(SMALL, classifier(Network("net", "", 9, 9), Flattening()), "pool")


def test_features_that_are_not_finite_are_refused(tmp_path):
    manifest, reader = image_dataset(tmp_path, noise(2, 8, 8)), small_reader("logits")
    reader.model.module.linear.bias.data[0] = np.nan
    pixels.write_pixels(tmp_path / "pixels.npz", manifest, range(2), Geometry(8, 8))
    with pytest.raises(InputError, match="not finite"):
        extract(reader, manifest, range(2), None, tmp_path / "pixels.npz")


def test_an_unreadable_image_is_named_and_leaves_no_file(tmp_path):
    manifest = image_dataset(tmp_path, noise(3, 8, 8))
    (tmp_path / "2.png").write_text("no image")
    with pytest.raises(InputError, match=r"2\.png"):
        pixels.write_pixels(tmp_path / "out/pixels.npz", manifest, range(3), Geometry(8, 8))
    assert not list((tmp_path / "out").iterdir())


def test_reading_ahead_keeps_the_order_and_stays_near():
    asked = []
    ahead = read_ahead(lambda position: asked.append(position) or position, range(50), threads=3)
    assert next(ahead) == 0
    assert len(asked) <= 4
    assert list(ahead) == list(range(1, 50))
