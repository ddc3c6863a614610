"""Where a network runs."""

import torch

from latefusion.errors import InputError


def choose_device(wanted: str) -> torch.device:
    """The device for the config's `device`, set up to give the same numbers on every run."""
    if wanted == "cuda" and not torch.cuda.is_available():
        raise InputError(
            "The config says `device: cuda`, but PyTorch finds no GPU here. "
            "Use `device: auto`, or on a cluster add `gpu: true`."
        )
    torch.set_num_threads(1)  # the order of sums follows the thread count; shards run side by side instead
    torch.backends.cudnn.deterministic = True
    return torch.device("cuda" if wanted != "cpu" and torch.cuda.is_available() else "cpu")
