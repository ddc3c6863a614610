"""Our features of an image file equal those of the model's own library, with its own preprocessing."""

import numpy as np
import pytest
import timm
import torch
import torchvision
from PIL import Image
from safetensors.torch import save_file
from timm.data import create_transform, resolve_model_data_config
from view_examples import close, image_dataset, noise, reader_of, roughen

from latefusion.errors import InputError
from latefusion.pipeline.views.catalogue import Network
from latefusion.pipeline.views.extraction import extract
from latefusion.pipeline.views.libraries import build, load_published

IMAGES = [noise(90, 150), noise(301, 240, seed=1)]
NARROW = {"embed_dim": 24, "depth": 1, "num_heads": 2}
SWIN = {"embed_dim": 8, "depths": (1, 1, 1, 1), "num_heads": (1, 1, 1, 1)}
TIMM = {
    "test_resnet.r160_in1k": {},
    "test_efficientnet.r160_in1k": {},
    "test_convnext.r160_in1k": {},
    "test_nfnet.r160_in1k": {},
    "test_vit.r160_in1k": {},
    "mobilenetv3_small_050.lamb_in1k": {},  # a wide layer between its pooling and its classifier
    "mobilevit_xxs.cvnets_in1k": {},  # 256 pixels, not normalised
    "swin_tiny_patch4_window7_224.ms_in1k": SWIN,
    "deit_tiny_distilled_patch16_224.fb_in1k": NARROW,  # two classifiers
    "vit_base_patch16_384.augreg_in1k": NARROW,  # squashed, not cropped
    # These have no classifier.
    "vit_small_patch14_dinov2.lvd142m": NARROW,
    "vit_base_patch16_224.mae": NARROW,
    "vit_base_patch16_siglip_224.webli": NARROW,
}


def ours(network, folder, tensors, *layers):
    save_file(tensors, folder / "weights")
    reader = reader_of(network, load_published(network, folder / "weights"), *layers)
    return extract(reader, image_dataset(folder, IMAGES), range(len(IMAGES)))


def batch_of(transform):
    return torch.stack([transform(Image.fromarray(image)) for image in IMAGES])


@pytest.mark.parametrize("name", TIMM)
def test_pool_is_timms_own_embedding(name, tmp_path):
    torch.manual_seed(0)
    model = roughen(timm.create_model(name, **TIMM[name]))
    for parameter in model.parameters():  # layer scales start near zero, and would hide the image
        parameter.data += 0.05 * torch.randn_like(parameter) * (parameter.ndim == 1)
    network = Network("net", f"timm/{name}", options=TIMM[name])
    features = ours(network, tmp_path, model.state_dict(), "pool", "logits")
    batch = batch_of(create_transform(**resolve_model_data_config(model)))
    with torch.no_grad():
        close(features["logits"], model(batch).numpy())
        model.reset_classifier(0)
        close(features["pool"], model(batch).numpy())


@pytest.mark.parametrize(
    ("name", "release", "classifier"),
    [
        ("shufflenet_v2_x0_5", "IMAGENET1K_V1", "fc"),
        ("efficientnet_b0", "IMAGENET1K_V1", "classifier"),  # bicubic
        ("mobilenet_v2", "IMAGENET1K_V2", "classifier"),  # resized to 232, where its first release has 256
    ],
)
def test_pool_is_what_torchvisions_classifier_reads(name, release, classifier, tmp_path):
    weights, model = torchvision.models.get_model_weights(name)[release], torchvision.models.get_model(name)
    network = Network("net", f"torchvision/{name}", weights=weights.url)
    features = ours(network, tmp_path, roughen(model).state_dict(), "pool")
    setattr(model, classifier, torch.nn.Identity())
    with torch.no_grad():
        close(features["pool"], model(batch_of(weights.transforms())).numpy())


def test_the_config_overrides_the_librarys_geometry_one_key_at_a_time():
    def crop(**stated):
        return build(Network("net", "timm/test_convnext.r160_in1k", **stated)).crop(
            Image.fromarray(IMAGES[0])
        )

    def expected(resize, size, interpolation):
        resized = torchvision.transforms.Resize(resize, interpolation)(Image.fromarray(IMAGES[0]))
        return np.asarray(torchvision.transforms.CenterCrop(size)(resized))

    np.testing.assert_equal(crop(), expected(168, 160, Image.BICUBIC))
    np.testing.assert_equal(crop(size=50), expected(50, 50, Image.BICUBIC))
    np.testing.assert_equal(crop(resize=200), expected(200, 160, Image.BICUBIC))
    np.testing.assert_equal(crop(interpolation="bilinear"), expected(168, 160, Image.BILINEAR))


def test_a_checkpoint_that_needs_timms_filter_loads_at_another_size(tmp_path):
    name = "vit_small_patch14_dinov2.lvd142m"
    tensors = timm.create_model(name, **NARROW).state_dict() | {"mask_token": torch.zeros(1, 24)}  # as Meta's
    network = Network("net", f"timm/{name}", size=56, options=NARROW)
    assert ours(network, tmp_path, tensors, "pool")["pool"].shape == (2, 24)


def test_timm_draws_no_random_classifier_for_other_classes(tmp_path):
    model = timm.create_model("test_vit", num_classes=3)
    network = Network("net", "timm/test_vit.r160_in1k", options={"num_classes": 3})
    save_file(model.state_dict(), tmp_path / "weights")
    torch.testing.assert_close(
        load_published(network, tmp_path / "weights").module.head.weight, model.head.weight
    )
    for options in ({}, {"num_classes": 4}):
        with pytest.raises(InputError, match="do not fit timm/test_vit"):
            load_published(Network("net", network.model, options=options), tmp_path / "weights")


def test_a_layer_with_a_row_for_each_window_is_refused():
    network = Network("net", "timm/swin_tiny_patch4_window7_224.ms_in1k", options=SWIN)
    with pytest.raises(InputError, match=r"'layers.1.blocks.0.attn' .* one row an item.*\(16, 49, 16\)"):
        reader_of(network, build(network), "layers.1.blocks.0.attn")
