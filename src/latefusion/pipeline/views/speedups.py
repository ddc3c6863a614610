"""Changes to a loaded model that make inference faster, and keep its modules' names and its answers."""

from collections import Counter
from collections.abc import Collection
from functools import partial

import torch
from torch import Tensor, fx, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

FOLDABLE = {(nn.Conv2d, nn.BatchNorm2d), (nn.Conv3d, nn.BatchNorm3d)}


def fold_batch_norms(model: nn.Module, keep: Collection[str]) -> None:
    """Merge each batch norm into the convolution before it, unless that changes a module in `keep`."""
    try:
        graph = fx.Tracer().trace(model)
    except Exception:  # a model whose path depends on its input runs as it is
        return
    calls = [node for node in graph.nodes if node.op == "call_module"]
    times = Counter(node.target for node in calls)
    for node in calls:
        reader = next(iter(node.users)) if len(node.users) == 1 else None
        if reader is None or reader.op != "call_module" or times[node.target] + times[reader.target] > 2:
            continue
        names = str(node.target), str(reader.target)
        convolution, norm = map(model.get_submodule, names)
        holds_just_one = any(_within(names[0], kept) != _within(names[1], kept) for kept in keep)
        if (type(convolution), type(norm)) in FOLDABLE and norm.track_running_stats and not holds_just_one:
            model.set_submodule(names[0], fuse_conv_bn_eval(convolution, norm))  # type: ignore[type-var,arg-type]
            model.set_submodule(names[1], nn.Identity())


def prefer_onednn(model: nn.Module) -> None:
    """Send every plain convolution to oneDNN. With one thread PyTorch sends 1 x 1 kernels elsewhere."""
    if torch.backends.mkldnn.is_available():
        for module in model.modules():
            if type(module) is nn.Conv2d and module.padding_mode == "zeros" and type(module.padding) is tuple:
                module.forward = partial(_convolve, module)  # type: ignore[method-assign]


def _convolve(layer: nn.Conv2d, x: Tensor) -> Tensor:
    return torch.mkldnn_convolution(
        x,
        layer.weight,
        layer.bias,
        tuple(map(int, layer.padding)),
        layer.stride,
        layer.dilation,
        layer.groups,
    )


def _within(name: str, module: str) -> bool:
    return f"{name}.".startswith(f"{module}.")
