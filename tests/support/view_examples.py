"""Small datasets and readers for the tests of views."""

import wave
from dataclasses import replace
from functools import partial

import av
import numpy as np
import torch
import yaml
from PIL import Image
from workflow_runs import ROOT

from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.views.catalogue import Geometry
from latefusion.pipeline.views.inference import LayerReader
from latefusion.pipeline.views.libraries import IMAGENET
from latefusion.pipeline.views.models import Classifier, Normalise
from latefusion.pipeline.views.pixels import centre_crop

CONFIG = yaml.safe_load((ROOT / "workflow/networks.yaml").read_text(encoding="utf-8"))
CPU = torch.device("cpu")


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(256, size=(*shape, 3), dtype=np.uint8)


def manifest_of(folder, paths, media="image", labels=None, parts=None):
    labels = [[int(label)] for label in (labels if labels is not None else [0] * len(paths))]
    return Manifest(
        "own", media, str(folder), ["a", "b"], paths, paths, labels, parts or ["pool"] * len(paths)
    )


def image_dataset(folder, images, **details):
    paths = [f"{row}.png" for row in range(len(images))]
    for path, image in zip(paths, images, strict=True):
        Image.fromarray(image).save(folder / path)
    return manifest_of(folder, paths, **details)


def write_video(path, greys, size=(48, 32)):
    """An MPEG-4 AVI, like UCF-101's, whose frames are these shades of grey."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=25, width=size[0], height=size[1])
        for grey in greys:
            container.mux(stream.encode(av.VideoFrame.from_image(Image.new("RGB", size, (grey,) * 3))))
        container.mux(stream.encode())


def table_of(folder, **columns):
    ids = [f"item{row}" for row in range(len(next(iter(columns.values()))))]
    return replace(manifest_of(folder, [""] * len(ids), "table"), ids=ids, columns=columns)


def write_wave(path, samples, rate=16_000):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((samples * 32768).astype("<i2").tobytes())
    return path.name


def classifier(network, module, moments=IMAGENET):
    """Any module, as a model that crops as `network` says."""
    crop = partial(centre_crop, geometry=Geometry(network.resize, network.size))
    return Classifier(module, Normalise(*moments), crop)


def reader_of(network, model, *layers):
    return LayerReader(network, model, layers, CPU)


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5 * float(abs(theirs).max()))


def roughen(model):
    """Give the batch norms statistics that matter, as training would."""
    for module in model.modules():
        if isinstance(module, torch.nn.modules.batchnorm._BatchNorm):
            for tensor in (module.weight, module.bias, module.running_mean, module.running_var):
                tensor.data.uniform_(0.3, 0.9)
    return model.eval()
