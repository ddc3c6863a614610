"""Networks for small images, at any depth: the paper's CIFAR models."""

import re
from collections.abc import Callable

from torch import Tensor, nn
from torch.nn.functional import pad, relu

from latefusion.errors import InputError

WIDTHS = (16, 32, 64)


class Block(nn.Module):
    """A basic residual block. Its shortcut has no weights: it subsamples, and pads channels with zeros."""

    def __init__(self, before: int, width: int, simplified: bool) -> None:
        super().__init__()
        self.added = width - before
        self.simplified = simplified
        self.conv1 = nn.Conv2d(before, width, 3, stride=2 if self.added else 1, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(width)
        if not simplified:
            self.conv2 = nn.Conv2d(width, width, 3, padding=1, bias=False)
            self.bn2 = nn.BatchNorm2d(width)

    def forward(self, x: Tensor) -> Tensor:
        residual = self.bn1(self.conv1(x))
        if not self.simplified:
            residual = self.bn2(self.conv2(relu(residual)))
        if self.added:
            x = pad(x[:, :, ::2, ::2], (0, 0, 0, 0, self.added // 2, self.added // 2))
        return relu(residual + x)


class ResNet(nn.Module):
    """He et al. (2016), section 4.2, with the tensor names of Idelbayev's published weights."""

    def __init__(self, blocks: int, num_classes: int, simplified: bool) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, WIDTHS[0], 3, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(WIDTHS[0])
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(*(Block(width if i else before, width, simplified) for i in range(blocks)))
            for before, width in zip((WIDTHS[0], *WIDTHS), WIDTHS, strict=False)
        )
        self.linear = nn.Linear(WIDTHS[-1], num_classes)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_normal_(module.weight)

    def forward(self, x: Tensor) -> Tensor:
        x = self.layer3(self.layer2(self.layer1(relu(self.bn1(self.conv1(x))))))
        return self.linear(x.mean((2, 3)))


def resnet(num_classes: int, simplified: str, depth: str) -> nn.Module:
    """The paper's simplified S-ResNet has one convolution in each block."""
    return ResNet(_blocks(depth, 3 if simplified else 6, 2), num_classes, bool(simplified))


def bottleneck_resnet(num_classes: int, depth: str) -> nn.Module:
    from pytorchcv.models.resnet_cifar import CIFARResNet

    return CIFARResNet(_channels(_blocks(depth, 9, 2), 4), WIDTHS[0], True, num_classes=num_classes)


def preactivation_resnet(num_classes: int, depth: str, bottleneck: str) -> nn.Module:
    from pytorchcv.models.preresnet_cifar import CIFARPreResNet

    channels = _channels(_blocks(depth, 9, 2), 4) if bottleneck else _channels(_blocks(depth, 6, 2), 1)
    return CIFARPreResNet(channels, WIDTHS[0], bool(bottleneck), num_classes=num_classes)


def wide_resnet(num_classes: int, depth: str, factor: str) -> nn.Module:
    from pytorchcv.models.wrn_cifar import CIFARWRN

    return CIFARWRN(_channels(_blocks(depth, 6, 4), int(factor)), WIDTHS[0], num_classes=num_classes)


def cifar_full(num_classes: int) -> nn.Module:
    """Caffe's CIFAR-Full, but with its response normalisation across channels."""
    return nn.Sequential(
        *(nn.Conv2d(3, 32, 5, padding=2), nn.MaxPool2d(3, 2, ceil_mode=True), nn.ReLU()),
        nn.LocalResponseNorm(3, alpha=5e-5),
        *(nn.Conv2d(32, 32, 5, padding=2), nn.ReLU(), nn.AvgPool2d(3, 2, ceil_mode=True)),
        nn.LocalResponseNorm(3, alpha=5e-5),
        *(nn.Conv2d(32, 64, 5, padding=2), nn.ReLU(), nn.AvgPool2d(3, 2, ceil_mode=True)),
        *(nn.Flatten(), nn.Linear(64 * 4 * 4, num_classes)),
    )


def small_vgg16(num_classes: int) -> nn.Module:
    """VGG16's convolutions with batch norm, and one dense layer. The paper does not give its changes."""
    from torchvision.models.vgg import cfgs, make_layers

    return nn.Sequential(make_layers(cfgs["D"], batch_norm=True), nn.Flatten(), nn.Linear(512, num_classes))


def small_googlenet(num_classes: int) -> nn.Module:
    """GoogLeNet with a first layer that keeps the resolution. The paper does not give its changes."""
    from torchvision.models import GoogLeNet

    model = GoogLeNet(num_classes, aux_logits=False, init_weights=False)
    model.conv1.conv = nn.Conv2d(3, 64, 3, padding=1, bias=False)
    model.maxpool1 = model.maxpool2 = nn.Identity()
    return model


FAMILIES: dict[str, Callable[..., nn.Module]] = {
    r"(s|)resnet(\d+)": resnet,
    r"resnet(\d+)bn": bottleneck_resnet,
    r"preresnet(\d+)(bn|)": preactivation_resnet,
    r"wrn(\d+)_(\d+)": wide_resnet,
    "full": cifar_full,
    "vgg16": small_vgg16,
    "googlenet": small_googlenet,
}


def cifar_network(name: str, num_classes: int = 10) -> nn.Module:
    for pattern, build in FAMILIES.items():
        if match := re.fullmatch(pattern, name):
            return build(num_classes, *match.groups())
    raise InputError(
        f"Unknown model 'cifar/{name}'. The families, at any depth: resnet20, resnet164bn, sresnet5, "
        "preresnet20, preresnet164bn, wrn28_10. Also full, vgg16 and googlenet."
    )


def _blocks(depth: str, step: int, rest: int) -> int:
    """How many blocks each of the three stages has."""
    blocks, left = divmod(int(depth) - rest, step)
    if left or blocks < 1:
        examples = ", ".join(str(rest + step * count) for count in (1, 2, 3))
        raise InputError(f"This family has no depth {depth}. Its depths are {examples}, and so on.")
    return blocks


def _channels(blocks: int, factor: int) -> list[list[int]]:
    return [[width * factor] * blocks for width in WIDTHS]
