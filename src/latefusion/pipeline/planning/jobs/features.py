"""The jobs of features.smk: weights, decoded images, a network's pass over a shard, and each view's file."""

import re
import zlib
from importlib.util import find_spec
from pathlib import Path

from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.datasets import local
from latefusion.pipeline.planning.fingerprint import users_fingerprint
from latefusion.pipeline.planning.jobs import Job, Need
from latefusion.pipeline.planning.jobs.data import MANIFEST, thousands
from latefusion.pipeline.planning.plan import Plan
from latefusion.pipeline.views import catalogue
from latefusion.pipeline.views.catalogue import REVISIONS, Geometry, Network, Settings

# `column` is empty, or @ and a table's heading. `pixels` is RESIZE-SIZE, and any interpolation but bilinear.
WEIGHTS = "cache/weights/{network}.weights"
TRAINED = "cache/trained/{dataset}/{network}{column}.npz"
DECODED = "cache/decoded/{dataset}/{pixels}{column}/{shard}of{shards}.npz"
EXTRACTED = "cache/extracted/{dataset}/{network}{column}/{layers}/{shard}of{shards}.npz"
FEATURES = "cache/features/{dataset}/{view}.npz"

TYPICAL_RECIPE = {"steps": 70_000, "batch": 64}
# A network without `gflops` is taken to cost what VGG19 does, for each pixel.
GFLOPS_PER_PIXEL = 40 / 224**2
# One core's measured pace, and what a training image costs beyond its network's arithmetic.
EXTRACTION_GFLOPS_A_MINUTE = 50 * 60
TRAINING_GFLOPS_A_MINUTE = 1400
TRAINING_OVERHEAD_GFLOPS = 0.01
# Low figures, so that a run that would fit on the disk is not refused.
WEIGHTS_BYTES = 20e6
FEATURE_BYTES = 1000  # an item, in one view


def fetch_weights(plan: Plan, network: str) -> Job:
    entry = plan.config["networks"][network]
    return Job(
        "pipeline.views.weights:fetch_weights",
        WEIGHTS.format(network=network),
        settings={key: entry.get(key) for key in ("model", "weights", "checksum")},
        context={"data_dir": plan.data_dir and str(plan.data_dir)},
        revision=REVISIONS["other"],
        stamps=catalogue.own_weights_stamp(entry, plan.data_dir),
        need=Need(1000, 20),
        bytes_written=lambda: WEIGHTS_BYTES,
    )


def decode_shard(plan: Plan, dataset: str, pixels: str, column: str, shard: str, shards: str) -> Job:
    share, videos = thousands(plan, dataset) / int(shards), plan.datasets[dataset].videos
    resize, size, *interpolation = pixels.split("-")
    return Job(
        "pipeline.views.jobs:decode",
        DECODED.format(dataset=dataset, pixels=pixels, column=column, shard=shard, shards=shards),
        inputs={"manifest": MANIFEST.format(dataset=dataset)},
        settings={
            "column": _heading(plan, dataset, column),
            "geometry": Geometry(int(resize), int(size), *interpolation)._asdict(),
            "shard": [int(shard), int(shards)],
        },
        revision=REVISIONS["pixels"],
        need=Need(600 + 160 * share, 1 + (5.2 if videos else 0.2) * share),
        bytes_written=lambda: _images(plan, dataset) / int(shards) * 3 * int(size) ** 2,
    )


def train_network(plan: Plan, dataset: str, network: str, column: str) -> Job:
    entry = plan.config["networks"][network]
    recipe = TYPICAL_RECIPE | entry["train"]
    gflops = recipe["steps"] * recipe["batch"] * (_gflops(entry) + TRAINING_OVERHEAD_GFLOPS)
    pixels = _pixels(catalogue.stated_geometry(network, entry))
    return Job(
        "pipeline.views.jobs:train_network",
        TRAINED.format(dataset=dataset, network=network, column=column),
        inputs={
            "manifest": MANIFEST.format(dataset=dataset),
            "decoded": _every_shard(plan, DECODED, dataset, pixels=pixels, column=column),
        },
        settings={
            "column": _heading(plan, dataset, column),
            "network": catalogue.network_settings(network, entry),
            "recipe": entry["train"],
            "seed": plan.config["seed"],
        },
        context=_hardware(plan),
        revision=REVISIONS["network"],
        need=Need(1200 + 20 * thousands(plan, dataset), 3 + gflops / TRAINING_GFLOPS_A_MINUTE, 1500),
    )


def extract_shard(
    plan: Plan, dataset: str, network: str, column: str, layers: str, shard: str, shards: str
) -> Job:
    entry, videos = plan.config["networks"][network], plan.datasets[dataset].videos
    settings, share = catalogue.network_settings(network, entry), thousands(plan, dataset) / int(shards)
    passes = Network(**settings).samples_a_video if videos else 1
    arithmetic = 1000 * share * passes * _gflops(entry) / EXTRACTION_GFLOPS_A_MINUTE
    place = {"dataset": dataset, "network": network, "column": column, "shard": shard, "shards": shards}
    output = EXTRACTED.format(**place, layers=layers)
    if not (plan.results_dir / output).exists():
        _check_network(settings, layers.split("+"))
    inputs = {"manifest": MANIFEST, "weights": TRAINED if "train" in entry else WEIGHTS}
    if pixels := _pixels(catalogue.stated_geometry(network, entry)):
        inputs["decoded"] = DECODED
    return Job(
        "pipeline.views.jobs:extract_shard",
        output,
        inputs={name: pattern.format(**place, pixels=pixels) for name, pattern in inputs.items()},
        settings={
            "column": _heading(plan, dataset, column),
            "network": settings,
            "layers": layers.split("+"),
            "trained": "train" in entry,
            "mixed_precision": plan.config["mixed_precision"],
            "shard": [int(shard), int(shards)],
        },
        context=_hardware(plan),
        revision=REVISIONS["network"],
        stamps=REVISIONS["pixels"],
        need=Need(2000 + 35 * share, 1 + (12 if videos else 0.2) * share + arithmetic, 3000),
    )


def collect_view(plan: Plan, dataset: str, view: str) -> Job:
    entry, size = plan.view(dataset, view), thousands(plan, dataset)
    _check_columns(plan, dataset, view, entry)
    column, descriptor = _in_a_path(entry.get("column")), entry.get("descriptor", "")
    settings: Settings = {"view": entry}
    parts, stamps = [], None
    if "network" in entry:
        network, layer = plan.config["networks"][entry["network"]], entry.get("layer", "pool")
        layers = "+".join(catalogue.layers_in_pass(network, layer))
        parts = _every_shard(plan, EXTRACTED, dataset, network=entry["network"], column=column, layers=layers)
        kind = "embedding" if network["model"].startswith("hf/") else "logits" if layer == "logits" else "cnn"
        settings = {"view": entry | {"layer": layer}, "kind": kind}
    elif catalogue.DESCRIPTORS.get(descriptor) == "image":
        side = entry.get("size", catalogue.DESCRIPTOR_SIZE)
        parts = _every_shard(plan, DECODED, dataset, pixels=_pixels(Geometry(side, side)), column=column)
    elif ":" in descriptor:
        try:
            catalogue.users_function(descriptor)
        except InputError as error:
            raise InputError(f"In the config, under views.{view}: {error}") from None
        stamps = users_fingerprint(descriptor.partition(":")[0])
    elif entry.get("own"):  # not an input, since a missing file must fail its own job alone
        stamps = local.stamp([Path(entry["own"]["file"])])
    per_thousand = 70 if descriptor == "words" else 30
    return Job(
        "pipeline.views.jobs:collect",
        FEATURES.format(dataset=dataset, view=view),
        inputs={"manifest": MANIFEST.format(dataset=dataset), "parts": parts},
        settings=settings,
        code=["pipeline.datasets.matrices"] if entry.keys() & {"matrix", "columns"} else [],
        revision=REVISIONS.get(descriptor, REVISIONS["other"]),
        stamps=stamps,
        need=Need(400 + per_thousand * size, 1 + (0.05 if parts else 1) * size, 3000),
        bytes_written=lambda: _images(plan, dataset) * FEATURE_BYTES,
    )


def _check_network(settings: Settings, layers: list[str]) -> None:
    """Only what is not shipped is tried, since that takes seconds. An hf/ model has yet to be fetched."""
    untried = {(settings["model"], layer) for layer in layers} - catalogue.shipped_layers()
    # With an environment for each job, this one need not have PyTorch.
    if untried and not settings["model"].startswith("hf/") and find_spec("torch"):
        from latefusion.pipeline.views.jobs import check_network

        check_network(settings, layers)


def _check_columns(plan: Plan, dataset: str, view: str, entry: Settings) -> None:
    where = f"The view {view} of {dataset}"
    named = entry.get("columns") or ([entry["column"]] if "column" in entry else [])
    headings = plan.datasets[dataset].columns
    if named and not headings:
        raise InputError(
            f"{where} reads the column {named[0]!r}, and {dataset} is no table. Use another view."
        )
    if headings and not named:
        raise InputError(f"{where} names no column. Add it under `views`, with one of {', '.join(headings)}.")
    for name in (name for name in named if name not in headings):
        unknown = unknown_name("column", name, headings)
        raise InputError(f"{where}: {unknown} No view may read ids, labels, groups or parts.")


def _in_a_path(heading: str | None) -> str:
    """A heading may hold any character, so any but a plain one is told apart by its checksum."""
    if heading is None:
        return ""
    plain = re.sub(r"[^a-z0-9_]+", "_", heading.lower())[:40]
    return f"@{plain}" if plain == heading else f"@{plain}-{zlib.crc32(heading.encode()):08x}"


def _heading(plan: Plan, dataset: str, column: str) -> str | None:
    return next((name for name in plan.datasets[dataset].columns if _in_a_path(name) == column), None)


def _pixels(geometry: Geometry | None) -> str:
    return "-".join(map(str, geometry or ())).removesuffix("-bilinear")


def _every_shard(plan: Plan, pattern: str, dataset: str, **place: object) -> list[str]:
    shards = plan.sources[dataset].get("shards", 1)
    return [pattern.format(dataset=dataset, shard=at + 1, shards=shards, **place) for at in range(shards)]


def _hardware(plan: Plan) -> Settings:
    return {"hardware": {"wanted": plan.config["device"], "required": plan.config["gpu"]}}


def _gflops(entry: Settings) -> float:
    return entry.get("gflops") or GFLOPS_PER_PIXEL * entry.get("size", 224) ** 2 * (entry.get("clip") or 1)


def _images(plan: Plan, name: str) -> int:
    dataset = plan.datasets[name]
    if dataset.settings.get("kind") != "folders":
        return 0 if dataset.videos or dataset.own_matrices else dataset.items
    top = local.resolve(dataset.settings["path"], plan.data_dir)
    return sum(local.is_media(file) for folder in local.subfolders(top) for file in local.walk(folder))
