"""What the jobs of features.smk call. Each imports only what it needs, since PyTorch takes seconds."""

from pathlib import Path
from typing import Any

from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.views.network import Network
from latefusion.pipeline.views.shards import joined, shard_rows, write_shard

Settings = dict[str, Any]


def fetch(output: str, *, data_dir: str | None, **source: Any) -> None:
    from latefusion.pipeline.views.weights import fetch_weights

    fetch_weights(Path(output), **source, data_dir=Path(data_dir) if data_dir else None)


def decode(output: str, manifest: str, resize: int, size: int, shard: int, shards: int) -> None:
    from latefusion.pipeline.views.pixels import write_pixels

    items = Manifest.read(manifest)
    rows = shard_rows(len(items), shard, shards)
    if items.media == "video":
        from latefusion.pipeline.views.video import write_lengths

        write_lengths(output, items, rows)
    else:
        write_pixels(output, items, rows, resize, size)


def train_network(
    output: str,
    manifest: str,
    decoded: list[str],
    network: Settings,
    recipe: Settings,
    seed: int,
    wanted: str,
    required: bool,
    code: str,
) -> dict[str, str]:
    from latefusion.pipeline.views.device import claim_device, device_name
    from latefusion.pipeline.views.training import Recipe, train, training_set

    with claim_device(wanted, required, network["name"]) as device:
        items = Manifest.read(manifest)
        examples = training_set(items, decoded)
        train(
            output,
            Network(**network),
            Recipe(**recipe),
            *examples,
            n_classes=len(items.classes),
            seed=seed,
            device=device,
            code=code,
        )
    return {"Networks ran on": device_name(device)}


def extract_shard(
    output: str,
    manifest: str,
    decoded: str,
    weights: str,
    network: Settings,
    layers: list[str],
    trained: bool,
    mixed_precision: bool,
    shard: int,
    shards: int,
    wanted: str,
    required: bool,
    threads: int,
) -> dict[str, str]:
    from latefusion.pipeline.views.device import claim_device, device_name
    from latefusion.pipeline.views.extraction import extract
    from latefusion.pipeline.views.inference import LayerReader
    from latefusion.pipeline.views.loading import load_published, load_trained

    with claim_device(wanted, required, network["name"]) as device:
        items, described = Manifest.read(manifest), Network(**network)
        model, normalise = (load_trained if trained else load_published)(described, weights)
        reader = LayerReader(described, model, normalise, layers, device, mixed_precision)
        write_shard(output, extract(reader, items, shard_rows(len(items), shard, shards), decoded, threads))
    return {"Networks ran on": device_name(device) + ", half precision" * reader.half}


def collect(output: str, manifest: str, parts: list[str], view: Settings) -> None:
    from latefusion.pipeline.views.description import described
    from latefusion.pipeline.views.feature_file import write_features

    if "network" in view:
        values, kind = joined(parts, view["layer"])
    elif "descriptor" in view:
        values, kind = described(Manifest.read(manifest), parts, view["descriptor"])
    else:
        from latefusion.pipeline.datasets.matrices import read_matrix  # brings in the table readers

        values, kind = read_matrix(Manifest.read(manifest), view["matrix"], view.get("own"))
    write_features(output, values, kind)
