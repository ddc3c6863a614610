"""Where a network runs: choosing a device that works, having a GPU to oneself, and naming its faults."""

import fcntl
import hashlib
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle
from pathlib import Path

import torch

from latefusion.errors import InputError
from latefusion.pipeline.job import log

OUT_OF_MEMORY = re.compile(r"out of memory|ALLOC_FAILED|can't allocate memory|not enough memory")
GPU_FAULT = re.compile(r"CUDA error|CUDNN_|cuDNN error|CUBLAS_|no kernel image|unable to find an engine")
OTHER_BUILD = "Install a build of PyTorch that supports this card and its driver (see docs/networks.md)"
WAIT_SECONDS = 1.0


def choose_device(wanted: str, required: bool = False, card: int = 0) -> torch.device:
    """The device for the config's `device` and `gpu`, set up to give the same numbers on every run."""
    torch.set_num_threads(1)  # the order of sums follows the thread count; shards run side by side instead
    torch.backends.cudnn.deterministic = True
    if wanted == "cpu":
        return torch.device("cpu")
    available = torch.cuda.is_available()
    obstacle = _kernel_failure(card) if available else "PyTorch finds no GPU here"
    if obstacle is None:
        return torch.device("cuda", card)
    if wanted == "cuda" or required:
        setting = "`gpu: true`" if required else "`device: cuda`"
        cluster = "" if required or available else " On a cluster, add `gpu: true`."
        raise InputError(
            f"The config says {setting}, but {obstacle}. {OTHER_BUILD}, or remove that setting.{cluster}"
        )
    if available or Path("/dev/nvidiactl").exists():
        log.warning("Networks run on the CPU, because %s. %s.", obstacle, OTHER_BUILD)
    return torch.device("cpu")


def _kernel_failure(card: int) -> str | None:
    """A card that the build of PyTorch does not support is "available", and then fails every kernel."""
    try:
        with torch.cuda.device(card):
            ones = torch.ones(1, 1, 4, 4, device="cuda")
            (torch.conv2d(ones, ones) @ ones[..., :1, :]).sum().item()
    except RuntimeError as error:
        if is_out_of_memory(error):  # the card works, so this is no reason to spend days on the CPU
            raise InputError(
                "The GPU's memory is full. Stop what is using it, or pick another with CUDA_VISIBLE_DEVICES."
            ) from None
        return f"the GPU cannot run PyTorch's kernels ({_first_line(error)})"
    return None


@contextmanager
def claim_device(wanted: str, required: bool, network: str) -> Iterator[torch.device]:
    """A job's device. On a GPU it waits for a card of its own. The device's faults become plain messages."""
    with ExitStack() as held:
        card = _wait_for_card(held) if wanted != "cpu" and torch.cuda.is_available() else 0
        device = choose_device(wanted, required, card)
        if device.type == "cpu":
            held.close()
        else:
            held.enter_context(torch.cuda.device(card))
        log.info("Running on %s", device_name(device))
        try:
            yield device
        except (RuntimeError, MemoryError) as error:
            if is_out_of_memory(error):
                raise no_room(network, device, "") from None
            if is_gpu_fault(error):
                raise InputError(
                    f"The GPU failed while running network {network!r}: {_first_line(error)}. "
                    f"{OTHER_BUILD}, or use `device: cpu`."
                ) from None
            raise


def _wait_for_card(held: ExitStack) -> int:
    """Lock the first card that no other job on this machine has. The lock ends with `held`, or a kill."""
    locks = []
    for card in range(torch.cuda.device_count()):
        # The slices of one card share its uuid, and differ in the variable.
        identity = f"{torch.cuda.get_device_properties(card).uuid} {os.getenv('CUDA_VISIBLE_DEVICES')}"
        name = f"latefusion-gpu-{os.getuid()}-{hashlib.sha256(identity.encode()).hexdigest()[:16]}.lock"
        locks.append(held.enter_context(Path(tempfile.gettempdir(), name).open("a")))  # noqa: SIM115
    for attempt, (card, lock) in enumerate(cycle(enumerate(locks)), 1):
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return card
        if attempt == len(locks):
            log.info("Waiting for a free GPU")
        time.sleep(WAIT_SECONDS / len(locks) if attempt >= len(locks) else 0)
    return 0


def device_name(device: torch.device) -> str:
    if device.type == "cpu":
        return "CPU"
    return f"{torch.cuda.get_device_name(device)} (CUDA {torch.version.cuda})"


def is_out_of_memory(error: BaseException) -> bool:
    """CUDA itself, cuDNN, cuBLAS and the CPU's allocator each say it in a way of their own."""
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or bool(OUT_OF_MEMORY.search(str(error)))


def is_gpu_fault(error: BaseException) -> bool:
    return bool(GPU_FAULT.search(str(error)))


def no_room(network: str, device: torch.device, detail: str) -> InputError:
    memory, cure = (
        ("the GPU's memory", "Use a larger or a free GPU, `mixed_precision: true` or `device: cpu`")
        if device.type == "cuda"
        else ("memory", "Run fewer jobs at once, or give this one more with --set-resources")
    )
    return InputError(f"Network {network!r} does not fit in {memory}{detail}. {cure}.")


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]
