"""Training a network on a dataset's own images, with checkpoints to resume from."""

import hashlib
import math
import time
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from operator import call
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from latefusion.arrays import Array, Ints
from latefusion.errors import InputError
from latefusion.pipeline.datasets import media
from latefusion.pipeline.job import log
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.store import Location, read_arrays, write_arrays
from latefusion.pipeline.views.catalogue import REVISIONS, Network
from latefusion.pipeline.views.device import is_out_of_memory
from latefusion.pipeline.views.feature_file import filled_rows
from latefusion.pipeline.views.libraries import build
from latefusion.pipeline.views.pixels import pixel_blocks
from latefusion.progress import progress

CHECKPOINT_SECONDS = 60.0
MOMENTUM = 0.9
WEIGHT_DECAY = 1e-4
RATE_DROPS = (35 / 70, 55 / 70)  # shares of the steps after which the rate falls to a tenth


@dataclass(frozen=True)
class Recipe:
    """The defaults are the HCMF authors' SGD settings for their CIFAR-100 ResNet-56.

    They subtract a mean image, where we normalise each colour.
    """

    steps: int = 70_000
    batch: int = 64
    rate: float = 0.1
    shift: int = 4  # the most pixels by which an image is moved
    mirror: bool = True

    def rate_at(self, step: int) -> float:
        return self.rate / 10 ** sum(step >= round(share * self.steps) for share in RATE_DROPS)


def training_set(
    manifest: Manifest, pixels: Sequence[Location], column: str | None = None
) -> tuple[Array, Ints]:
    """Images and labels of the "pretrain" items, or else the official training part. None is ever tested."""
    rows = manifest.rows("pretrain") if "pretrain" in manifest.parts else manifest.rows("train")
    if (groups := manifest.group_codes()) is not None:  # an official split may repeat its test images
        rows = rows[~np.isin(groups[rows], groups[manifest.rows("test")])]
    cells = media.cells_of(manifest, column)
    filled = filled_rows(cells)
    rows, _, places = np.intersect1d(rows, filled, return_indices=True)
    if manifest.multi_label or media.kind_of(cells) == "video":
        raise InputError(
            f"Training needs images with one label each. Use published weights on {manifest.name}."
        )
    if not len(rows):
        raise InputError(
            f"Dataset {manifest.name!r} has no items to train a network on: any of them may be tested. "
            f"Set some aside with `sources: {{{manifest.name}: {{pretrain_share: 0.3}}}}`."
        )
    images, start = [], 0
    for block in map(call, pixel_blocks(pixels)):
        images.append(block[places[(start <= places) & (places < start + len(block))] - start])
        start += len(block)
    return np.concatenate(images), np.array([manifest.labels[row][0] for row in rows])


def train(
    path: Location,
    network: Network,
    recipe: Recipe,
    images: Array,
    labels: Ints,
    *,
    n_classes: int,
    seed: int,
    device: torch.device,
) -> None:
    """Write the weights. A killed run resumes, to the same weights, if its settings are unchanged."""
    seed = zlib.crc32(f"{seed} {network.name}".encode())
    torch.manual_seed(seed)
    built = build(network, num_classes=n_classes)
    built.to(device)
    model, normalise = built.module.train(), built.normalise
    optimiser = torch.optim.SGD(model.parameters(), recipe.rate, MOMENTUM, weight_decay=WEIGHT_DECAY)

    run = hashlib.sha256(repr((network, recipe, n_classes, seed, REVISIONS["network"])).encode())
    run.update(np.ascontiguousarray(images).data)
    run.update(labels.tobytes())
    checkpoint = Checkpoint(Path(f"{path}.checkpoint"), run.hexdigest(), model, optimiser)
    first = checkpoint.resume()

    batches = islice(_batches(len(labels), recipe.batch, seed), first, None)
    steps = progress(range(first, recipe.steps), f"Training {network.name}, steps")
    saved = time.monotonic()
    for step, rows in zip(steps, batches, strict=False):
        # Each step has seeds of its own, so a checkpoint needs no random state.
        torch.manual_seed(seed + step + 1)
        batch = augment(images[rows], recipe, np.random.default_rng([seed, 1, step]))
        try:
            logits = model(normalise(torch.from_numpy(batch).to(device)))
            loss = nn.functional.cross_entropy(logits, torch.from_numpy(labels[rows]).to(device))
            model.zero_grad()
            loss.backward()
            optimiser.param_groups[0]["lr"] = recipe.rate_at(step)
            optimiser.step()
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            # Halving it here would change the weights, through the batch norms.
            raise InputError(
                f"Training {network.name!r} ran out of memory with batches of {recipe.batch}. "
                "Lower its `train: batch`, or use a device with more memory."
            ) from None
        if not math.isfinite(loss.item()):
            raise InputError(f"Training {network.name!r} diverged at step {step}. Lower its `train: rate`.")
        if time.monotonic() - saved >= CHECKPOINT_SECONDS:
            log.info("Step %d: loss %.3f", step + 1, loss.item())
            checkpoint.save(step + 1)
            saved = time.monotonic()
    write_arrays(path, "weights", n_classes=n_classes, **_arrays(model.state_dict()))
    checkpoint.path.unlink(missing_ok=True)


def augment(images: Array, recipe: Recipe, random: np.random.Generator) -> Array:
    """Pad with black, crop back at a random place, and mirror half."""
    size, margin = images.shape[1], (recipe.shift, recipe.shift)
    padded = np.pad(images, ((0, 0), margin, margin, (0, 0)))
    corners = random.integers(2 * recipe.shift + 1, size=(len(images), 2))
    crops = np.stack(
        [image[y : y + size, x : x + size] for image, (y, x) in zip(padded, corners, strict=True)]
    )
    mirrored = recipe.mirror & (random.random(len(images)) < 0.5)
    crops[mirrored] = crops[mirrored, :, ::-1]
    return crops


@dataclass
class Checkpoint:
    path: Path
    run: str  # a digest of all that decides the weights
    model: nn.Module
    optimiser: torch.optim.SGD

    def save(self, step: int) -> None:
        momenta = {
            f"momentum/{name}": self.optimiser.state[parameter]["momentum_buffer"]
            for name, parameter in self.model.named_parameters()
            if self.optimiser.state.get(parameter)
        }
        write_arrays(
            self.path, "checkpoint", run=self.run, step=step, **_arrays(self.model.state_dict() | momenta)
        )

    def resume(self) -> int:
        """The step to go on from: 0 if the checkpoint is missing, damaged or another run's."""
        try:
            arrays = read_arrays(self.path, "checkpoint")
        except (FileNotFoundError, InputError):
            return 0
        if str(arrays["run"]) != self.run:
            return 0
        self.model.load_state_dict({name: torch.from_numpy(arrays[name]) for name in self.model.state_dict()})
        for name, parameter in self.model.named_parameters():
            if (momentum := arrays.get(f"momentum/{name}")) is not None:
                self.optimiser.state[parameter]["momentum_buffer"] = torch.from_numpy(momentum).to(parameter)
        log.info("Resuming after step %d", arrays["step"])
        return int(arrays["step"])


def _batches(n_items: int, batch: int, seed: int) -> Iterator[Ints]:
    """Full batches, through one shuffle of the items after another."""
    waiting = np.empty(0, np.intp)
    for epoch in count():
        waiting = np.concatenate([waiting, np.random.default_rng([seed, 0, epoch]).permutation(n_items)])
        while len(waiting) >= batch:
            yield waiting[:batch]
            waiting = waiting[batch:]


def _arrays(tensors: dict[str, Tensor]) -> dict[str, Array]:
    return {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
