"""The jobs of features.smk: weights, decoded images, a network's pass over a shard, and each view's file."""

from pathlib import Path

from latefusion.pipeline.datasets import local
from latefusion.pipeline.planning.fingerprint import own_digest
from latefusion.pipeline.planning.jobs import Job, Need
from latefusion.pipeline.planning.jobs.data import MANIFEST, thousands
from latefusion.pipeline.planning.plan import Plan
from latefusion.pipeline.views import catalogue
from latefusion.pipeline.views.catalogue import Settings

WEIGHTS = "cache/weights/{network}.weights"
TRAINED = "cache/trained/{dataset}/{network}.npz"
DECODED = "cache/decoded/{dataset}/{resize}-{size}/{shard}of{shards}.npz"
EXTRACTED = "cache/extracted/{dataset}/{network}/{layers}/{shard}of{shards}.npz"
FEATURES = "cache/features/{dataset}/{view}.npz"

# Raise it when a change gives other features. They are then all extracted again.
REVISION = 1

TYPICAL_RECIPE = {"steps": 70_000, "batch": 64}
# A network without `gflops` is taken to cost what VGG19 does, for each pixel.
GFLOPS_PER_PIXEL = 40 / 224**2
# One core's measured pace, and what a training image costs beyond its network's arithmetic.
EXTRACTION_GFLOPS_A_MINUTE = 50 * 60
TRAINING_GFLOPS_A_MINUTE = 1400
TRAINING_OVERHEAD_GFLOPS = 0.01
FRAMES, CLIPS = 25, 5
# Low figures, so that a run that would fit on the disk is not refused.
WEIGHTS_BYTES = 20e6
FEATURE_BYTES = 1000  # an item, in one view


def fetch_weights(plan: Plan, network: str) -> Job:
    entry = plan.config["networks"][network]
    return Job(
        "pipeline.views.jobs:fetch",
        WEIGHTS.format(network=network),
        settings={key: entry.get(key) for key in ("model", "weights", "checksum")},
        context={"data_dir": plan.data_dir and str(plan.data_dir)},
        revision=REVISION,
        stamps=catalogue.own_weights_stamp(entry, plan.data_dir),
        need=Need(600, 20),
        bytes_written=lambda: WEIGHTS_BYTES,
    )


def decode_shard(plan: Plan, dataset: str, resize: str, size: str, shard: str, shards: str) -> Job:
    share, videos = thousands(plan, dataset) / int(shards), plan.datasets[dataset].videos
    return Job(
        "pipeline.views.jobs:decode",
        DECODED.format(dataset=dataset, resize=resize, size=size, shard=shard, shards=shards),
        inputs={"manifest": MANIFEST.format(dataset=dataset)},
        settings={"resize": int(resize), "size": int(size), "shard": int(shard), "shards": int(shards)},
        revision=REVISION,
        need=Need(600 + 160 * share, 1 + (5.2 if videos else 0.2) * share),
        bytes_written=lambda: _images(plan, dataset) / int(shards) * 3 * int(size) ** 2,
    )


def train_network(plan: Plan, dataset: str, network: str) -> Job:
    entry = plan.config["networks"][network]
    recipe = TYPICAL_RECIPE | entry["train"]
    gflops = recipe["steps"] * recipe["batch"] * (_gflops(entry) + TRAINING_OVERHEAD_GFLOPS)
    return Job(
        "pipeline.views.jobs:train_network",
        TRAINED.format(dataset=dataset, network=network),
        inputs={
            "manifest": MANIFEST.format(dataset=dataset),
            "decoded": _every_shard(plan, DECODED, dataset, **catalogue.geometry(entry)),
        },
        settings={
            "network": catalogue.network_settings(network, entry),
            "recipe": entry["train"],
            "seed": plan.config["seed"],
        },
        context={**_hardware(plan), "code": str(REVISION)},
        revision=REVISION,
        need=Need(1000 + 20 * thousands(plan, dataset), 3 + gflops / TRAINING_GFLOPS_A_MINUTE, 1500),
    )


def extract_shard(plan: Plan, dataset: str, network: str, layers: str, shard: str, shards: str) -> Job:
    entry, videos = plan.config["networks"][network], plan.datasets[dataset].videos
    share = thousands(plan, dataset) / int(shards)
    passes = (entry.get("samples") or (CLIPS if entry.get("clip") else FRAMES)) if videos else 1
    arithmetic = 1000 * share * passes * _gflops(entry) / EXTRACTION_GFLOPS_A_MINUTE
    place = {"dataset": dataset, "network": network, "shard": shard, "shards": shards}
    return Job(
        "pipeline.views.jobs:extract_shard",
        EXTRACTED.format(**place, layers=layers),
        inputs={
            "manifest": MANIFEST.format(dataset=dataset),
            "decoded": DECODED.format(**place, **catalogue.geometry(entry)),
            "weights": (TRAINED if "train" in entry else WEIGHTS).format(**place),
        },
        settings={
            "network": catalogue.network_settings(network, entry),
            "layers": layers.split("+"),
            "trained": "train" in entry,
            "mixed_precision": plan.config["mixed_precision"],
            "shard": int(shard),
            "shards": int(shards),
        },
        context=_hardware(plan),
        revision=REVISION,
        need=Need(2000 + 35 * share, 1 + (7 if videos else 0.02) * share + arithmetic, 1500),
    )


def collect_view(plan: Plan, dataset: str, view: str) -> Job:
    entry, parts, stamps = plan.view(dataset, view), [], None
    if "network" in entry:
        layers = "+".join(catalogue.layers_in_pass(plan.config["networks"][entry["network"]], entry["layer"]))
        parts = _every_shard(plan, EXTRACTED, dataset, network=entry["network"], layers=layers)
    elif "descriptor" in entry:
        parts = _every_shard(plan, DECODED, dataset, **catalogue.geometry(entry))
        stamps = own_digest(f"pipeline.views.descriptors.{entry['descriptor']}")
    elif entry.get("own"):  # not an input, since a missing file must fail its own job alone
        stamps = local.stamp([Path(entry["own"]["file"])])
    size = thousands(plan, dataset)
    return Job(
        "pipeline.views.jobs:collect",
        FEATURES.format(dataset=dataset, view=view),
        inputs={"manifest": MANIFEST.format(dataset=dataset), "parts": parts},
        settings={"view": entry},
        code=[] if parts else ["pipeline.datasets.matrices"],
        revision=REVISION,
        stamps=stamps,
        need=Need(400 + 30 * size, 1 + 0.05 * size, 3000),
        bytes_written=lambda: _images(plan, dataset) * FEATURE_BYTES,
    )


def _every_shard(plan: Plan, pattern: str, dataset: str, **place: object) -> list[str]:
    shards = plan.sources[dataset].get("shards", 1)
    return [pattern.format(dataset=dataset, shard=at + 1, shards=shards, **place) for at in range(shards)]


def _hardware(plan: Plan) -> Settings:
    return {"wanted": plan.config["device"], "required": plan.config["gpu"]}


def _gflops(entry: Settings) -> float:
    return entry.get("gflops") or GFLOPS_PER_PIXEL * entry.get("size", 224) ** 2 * (entry.get("clip") or 1)


def _images(plan: Plan, name: str) -> int:
    dataset = plan.datasets[name]
    if dataset.settings.get("kind") != "folders":
        return 0 if dataset.videos or dataset.own_matrices else dataset.items
    top = local.resolve(dataset.settings["path"], plan.data_dir)
    return sum(local.is_media(file) for folder in local.subfolders(top) for file in local.walk(folder))
