"""Two stages of two ResNets on Flowers 17, against a plain torchvision DataLoader loop for each network.

Both sides read the JPEGs, load the weights and use the same number of cores. `--images 1360` takes them all.
"""

import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
import yaml
from safetensors.torch import load_file
from torch.utils.data import DataLoader
from torch.utils.flop_counter import FlopCounterMode
from torchvision import transforms
from torchvision.datasets.folder import default_loader

from benchmarks.measure import Row, arguments, print_rows, ratio, timed
from latefusion.errors import InputError
from latefusion.pipeline.datasets import local
from latefusion.pipeline.datasets.published import flowers17
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.views.catalogue import Geometry, Network, network_settings
from latefusion.pipeline.views.device import choose_device
from latefusion.pipeline.views.extraction import extract
from latefusion.pipeline.views.feature_file import filled_rows, joined, write_shard
from latefusion.pipeline.views.inference import LayerReader
from latefusion.pipeline.views.libraries import IMAGENET, load_published
from latefusion.pipeline.views.pixels import write_pixels
from latefusion.pipeline.views.weights import fetch_weights

CONFIG = yaml.safe_load((Path(__file__).parents[1] / "workflow/networks.yaml").read_text(encoding="utf-8"))
NETWORKS = {
    name: CONFIG["networks"][name] | {"layers": ["layer3", "layer4"]} for name in ("resnet50", "resnet18")
}
WHAT, TARGET = "CNN views of Flowers 17", "1.4x; cosine 0.9999"
IMAGES = 272

Views = dict[tuple[str, str], np.ndarray]


class Images(torch.utils.data.Dataset):
    def __init__(self, paths: list[str]) -> None:
        self.paths = paths
        steps = transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor()
        self.transform = transforms.Compose([*steps, transforms.Normalize(*IMAGENET)])

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, row: int) -> torch.Tensor:
        return self.transform(default_loader(self.paths[row]))


def plain_model(name: str) -> torch.nn.Module:
    return timm.create_model(Network(name, NETWORKS[name]["model"]).architecture).eval()


def plain_loop(paths: list[str], folder: Path, threads: int, batch: int) -> Views:
    """One pass a network, with hooks for both layers and worker processes that decode."""
    torch.set_num_threads(threads)
    found: dict[tuple[str, str], list[torch.Tensor]] = {}

    def keep(view: tuple[str, str], _module: Any, _inputs: Any, output: torch.Tensor) -> None:
        found.setdefault(view, []).append(output.mean((2, 3)))

    for name, entry in NETWORKS.items():
        model = plain_model(name)
        model.load_state_dict(load_file(folder / name))
        for layer in entry["layers"]:
            model.get_submodule(layer).register_forward_hook(partial(keep, (name, layer)))
        with torch.inference_mode():
            for images in DataLoader(Images(paths), batch, num_workers=threads):
                model(images)
    return {view: torch.cat(parts).numpy() for view, parts in found.items()}


def extraction_job(manifest: Manifest, folder: Path, name: str, shard: int, rows: list[int]) -> float:
    """What the rule extract_shard does. Gives the process's peak megabytes."""
    network, device = Network(**network_settings(name, NETWORKS[name])), choose_device("cpu")
    reader = LayerReader(network, load_published(network, folder / name), NETWORKS[name]["layers"], device)
    write_shard(folder / f"{name}{shard}", extract(reader, manifest, rows, None, folder / f"pixels{shard}"))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def sharded(paths: list[str], folder: Path, pool: ProcessPoolExecutor, shards: int) -> tuple[Views, float]:
    """The workflow's jobs, with one thread each and one shard for each core."""
    manifest = Manifest("flowers17", "image", "", [], paths, paths, [], [])
    rows = {shard: filled_rows(paths, shard, shards) for shard in range(1, shards + 1)}
    for job in [
        pool.submit(write_pixels, folder / f"pixels{k}", manifest, rows[k], Geometry(256, 224)) for k in rows
    ]:
        job.result()
    jobs = [
        pool.submit(extraction_job, manifest, folder, name, k, rows[k]) for name in NETWORKS for k in rows
    ]
    peak = shards * max(job.result() for job in jobs)
    return {
        (name, layer): joined([folder / f"{name}{shard}" for shard in rows], layer)
        for name, entry in NETWORKS.items()
        for layer in entry["layers"]
    }, peak


def least_cosine(ours: Views, theirs: Views) -> float:
    pairs = ((torch.tensor(ours[view]).double(), torch.tensor(theirs[view]).double()) for view in theirs)
    return min(float(torch.cosine_similarity(*pair).min()) for pair in pairs)


def operations_per_image() -> int:
    with FlopCounterMode(display=False) as counter, torch.device("meta"):
        for name in NETWORKS:
            plain_model(name)(torch.empty(1, 3, 224, 224))
    return counter.get_total_flops()


def matrix_product_rate(threads: int, size: int = 2048) -> float:
    """Single-precision operations a second, from the fastest of NumPy's BLAS, PyTorch's and oneDNN."""
    torch.set_num_threads(threads)
    matrix = torch.rand(size, size)
    products = [lambda: matrix.numpy() @ matrix.numpy(), lambda: matrix @ matrix]
    if torch.backends.mkldnn.is_available():
        products.append(partial(torch.nn.functional.linear, matrix.to_mkldnn(), matrix.to_mkldnn()))
    return 2 * size**3 / min(timed(product, repeats=5)[1] for product in products)


def run(data_dir: Path | None, threads: int, images: int = IMAGES) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            copies = local.find_copies("flowers17", [flowers17.IMAGES], {}, data_dir)
            paths = sorted(str(path) for folder in copies.values() for path in folder.glob("image_*.jpg"))
            if not paths:
                raise InputError("--data-dir has no flowers17/jpg")
            for name, entry in NETWORKS.items():
                fetch_weights(Path(scratch, name), entry["model"], None, entry["checksum"], data_dir)
        except InputError as error:
            yield Row(WHAT, "a plain DataLoader loop", f"not run: {error}", "", None, TARGET, None)
            return
        yield from compare(paths[:: max(1, len(paths) // images)][:images], Path(scratch), threads)


def compare(paths: list[str], folder: Path, threads: int) -> Iterator[Row]:
    with ProcessPoolExecutor(threads, multiprocessing.get_context("spawn")) as pool:
        for imported in [pool.submit(warm_up) for _ in range(threads)]:
            imported.result()
        (ours, peak), seconds = timed(partial(sharded, paths, folder, pool, threads))
    what, plain_seconds = f"{WHAT}, {len(paths):,} images, without imports", {}
    for batch, target in ((32, TARGET), (4, "")):
        theirs, plain_seconds[batch] = timed(partial(plain_loop, paths, folder, threads, batch))
        cosine = least_cosine(ours, theirs)
        met = plain_seconds[batch] >= 1.4 * seconds and cosine >= 0.9999 if target else None
        against = f"a plain DataLoader loop, batches of {batch}"
        yield Row(
            what, against, ratio(plain_seconds[batch], seconds), f"cosine {cosine:.8f}", peak, target, met
        )

    # The plain loop imports once. Each core runs one job a network, and each job imports again.
    _, start_up = timed(partial(subprocess.run, [sys.executable, "-c", "import timm"], check=True))
    scale = flowers17.OFFICIAL_ITEMS / len(paths)
    whole = plain_seconds[32] * scale + start_up, seconds * scale + start_up * len(NETWORKS)
    what = f"The same, scaled to 1,360 images, plus {start_up:.1f} s of imports a process"
    yield Row(what, "batches of 32", ratio(*whole), "", None, "1.4x", whole[0] >= 1.4 * whole[1])

    rate, limit = operations_per_image() * len(paths) / seconds, matrix_product_rate(threads)
    share = f"{rate / limit:.0%} ({rate / 1e9:.0f} / {limit / 1e9:.0f} GFLOP/s)"
    yield Row(
        "Extraction's rate, decoding included", "the machine's matrix product", share, "", None, "", None
    )


def warm_up() -> None:
    """Makes a worker import this module, and keeps it busy so that the next worker must too."""
    time.sleep(2)


if __name__ == "__main__":
    parser = arguments()
    parser.add_argument("--images", type=int, default=IMAGES)
    options = parser.parse_args()
    print_rows(run(options.data_dir, options.threads, options.images))
