"""What the jobs of features.smk call. Each imports only what it needs, since PyTorch takes seconds."""

from contextlib import suppress
from pathlib import Path

from latefusion.pipeline.datasets import media
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.store import write_arrays
from latefusion.pipeline.views import descriptors
from latefusion.pipeline.views.catalogue import Geometry, Network, Settings
from latefusion.pipeline.views.feature_file import filled_rows, joined, with_empty_rows, write_shard
from latefusion.pipeline.views.pixels import write_pixels


def decode(output: str, manifest: str, column: str | None, geometry: Settings, shard: list[int]) -> None:
    items = Manifest.read(manifest)
    rows = filled_rows(media.cells_of(items, column), *shard)
    write_pixels(output, items, rows, Geometry(**geometry), column)


def train_network(
    output: str,
    manifest: str,
    decoded: list[str],
    column: str | None,
    network: Settings,
    recipe: Settings,
    seed: int,
    hardware: Settings,
) -> dict[str, str]:
    from latefusion.pipeline.views.device import claim_device, device_name
    from latefusion.pipeline.views.training import Recipe, train, training_set

    with claim_device(**hardware, network=network["name"]) as device:
        items = Manifest.read(manifest)
        images, labels = training_set(items, decoded, column)
        details: Settings = {"n_classes": len(items.classes), "seed": seed, "device": device}
        train(output, Network(**network), Recipe(**recipe), images, labels, **details)
    return {"Networks ran on": device_name(device)}


def extract_shard(
    output: str,
    manifest: str,
    weights: str,
    column: str | None,
    network: Settings,
    layers: list[str],
    trained: bool,
    mixed_precision: bool,
    shard: list[int],
    hardware: Settings,
    threads: int,
    decoded: str | None = None,
) -> dict[str, str]:
    from latefusion.pipeline.views.device import claim_device, device_name
    from latefusion.pipeline.views.extraction import extract
    from latefusion.pipeline.views.inference import LayerReader
    from latefusion.pipeline.views.libraries import load_published, load_trained
    from latefusion.pipeline.views.models import Model

    items, described = Manifest.read(manifest), Network(**network)
    cells = media.cells_of(items, column)
    with claim_device(**hardware, network=described.name) as device:
        if described.library == "hf":
            from latefusion.pipeline.views.hugging_face import load_encoder
            from latefusion.pipeline.views.weights import folder_of

            kind = media.kind_of(cells)
            wanted = {"video": "image", "document": "text"}.get(kind, kind)
            model: Model = load_encoder(described, folder_of(Path(weights)), wanted)
        else:
            model = (load_trained if trained else load_published)(described, weights)
        reader = LayerReader(described, model, layers, device, mixed_precision)
        write_shard(output, extract(reader, items, filled_rows(cells, *shard), column, decoded, threads))
    return {"Networks ran on": device_name(device) + ", half precision" * reader.half}


def collect(output: str, manifest: str, parts: list[str], view: Settings, kind: str = "") -> None:
    """Write a row for each item, and the kind that says how to scale them. `kind` is a network's."""
    items = Manifest.read(manifest)
    if "network" in view:
        values = joined(parts, view["layer"])
    elif "descriptor" in view:
        values, kind = descriptors.described(items, view, parts)
    elif "columns" in view:
        values, kind = descriptors.numbers(items, view["columns"])
    else:
        from latefusion.pipeline.datasets.matrices import read_matrix  # brings in the table readers

        values, kind = read_matrix(items, view["matrix"], view.get("own"))
    if len(values) < len(items):
        values = with_empty_rows(values, media.cells_of(items, view.get("column")))
    write_arrays(output, "features", values=values, kind=kind)


def check_network(network: Settings, layers: list[str]) -> None:
    """Refuse an unknown model or layer before any job, by building the model without its memory."""
    import torch

    from latefusion.pipeline.views.inference import named_modules
    from latefusion.pipeline.views.libraries import build

    described, model = Network(**network), None
    with suppress(Exception), torch.device("meta"):  # a few models need real memory to be built
        model = build(described)
    named_modules(described, model or build(described), layers)
