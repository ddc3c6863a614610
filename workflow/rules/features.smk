"""Features: weights, decoded images, one pass of a network over each shard, and one file for each view."""

from latefusion.pipeline.datasets import local
from latefusion.pipeline.views import catalogue

try:
    catalogue.check(config)
except InputError as error:
    refuse(error)

NETWORKS = config["networks"]
ACCELERATOR = {"gpu": 1} if config["gpu"] else {}

WEIGHTS = CACHE / "weights/{network}.weights"
TRAINED = CACHE / "trained/{dataset}/{network}.npz"
DECODED = CACHE / "decoded/{dataset}/{resize}-{size}/{shard}of{shards}.npz"
EXTRACTED = CACHE / "extracted/{dataset}/{network}/{layers}/{shard}of{shards}.npz"


wildcard_constraints:
    network=one_of(NETWORKS),
    layers=r"[^/]+",
    resize=r"\d+",
    size=r"\d+",
    shard=r"\d+",
    shards=r"\d+",


def every_shard(pattern, dataset, **wildcards):
    shards = PLAN.sources[dataset].get("shards", 1)
    return expand(str(pattern), dataset=dataset, shard=range(1, shards + 1), shards=shards, **wildcards)


def network_of(wildcards):
    return NETWORKS[wildcards.network]


def network_settings(wildcards):
    return catalogue.network_settings(wildcards.network, network_of(wildcards))


def view_of(wildcards):
    return PLAN.view(wildcards.dataset, wildcards.view)


def view_parts(wildcards):
    """The shards that a view is made from."""
    view = view_of(wildcards)
    if "network" in view:
        layers = "+".join(catalogue.layers_in_pass(NETWORKS[view["network"]], view["layer"]))
        return every_shard(EXTRACTED, wildcards.dataset, network=view["network"], layers=layers)
    return every_shard(DECODED, wildcards.dataset, **catalogue.geometry(view)) if "descriptor" in view else []


def own_matrix_stamp(wildcards):
    """Not an input: a missing file must fail its own job alone, and a replacement may be an older file."""
    own = view_of(wildcards).get("own")
    return own and local.stamp([Path(own["file"])])


def view_code(wildcards):
    view = view_of(wildcards)
    if "descriptor" in view:
        return fingerprint("pipeline.views.description", f"pipeline.views.descriptors.{view['descriptor']}")
    return fingerprint("pipeline.views.shards" if "network" in view else "pipeline.datasets.matrices")


rule fetch_weights:
    """A network's published weights: from data_dir if they are there, else from the internet."""
    output:
        weights=WEIGHTS,
    log:
        LOGS / "fetch_weights/{network}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=request(1000),
        runtime=request(60),
    params:
        source=lambda wildcards: {key: network_of(wildcards).get(key) for key in ("model", "weights", "checksum")},
        stamp=lambda wildcards: catalogue.own_weights_stamp(network_of(wildcards), PLAN.data_dir),
    script:
        "../scripts/fetch_weights.py"


rule decode_shard:
    """A shard's images, resized and cropped once for all the views of that geometry. For videos, their lengths."""
    input:
        manifest=MANIFEST,
    output:
        decoded=DECODED,
    log:
        LOGS / "decode_shard/{dataset}/{resize}-{size}/{shard}of{shards}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=request(1500, per_1000_items=2),
        runtime=request(5, per_1000_items=3, sharded=True),
    params:
        code=fingerprint("pipeline.views.pixels", "pipeline.views.video", "pipeline.views.shards"),
    script:
        "../scripts/decode_shard.py"


rule train_network:
    """Train a network on the items that are never tested. After a kill it resumes from its checkpoint."""
    input:
        manifest=MANIFEST,
        decoded=lambda wildcards: every_shard(DECODED, wildcards.dataset, **catalogue.geometry(network_of(wildcards))),
    output:
        weights=TRAINED,
    log:
        LOGS / "train_network/{dataset}/{network}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=request(1500, per_1000_items=30, per_input_gb=2000),
        runtime=request(10, per_1000_items=0.2, per_million_trained=50),
        **ACCELERATOR,
    params:
        network=network_settings,
        recipe=lambda wildcards: network_of(wildcards)["train"],
        seed=config["seed"],
        code=fingerprint("pipeline.views.training", "pipeline.views.device"),
    script:
        "../scripts/train_network.py"


rule extract_shard:
    """One pass of a network over one shard, which gives all the layers named in the path."""
    input:
        manifest=MANIFEST,
        decoded=lambda wildcards: path(DECODED, **wildcards, **catalogue.geometry(network_of(wildcards))),
        weights=lambda wildcards: path(TRAINED if "train" in network_of(wildcards) else WEIGHTS, **wildcards),
    output:
        extracted=EXTRACTED,
    log:
        LOGS / "extract_shard/{dataset}/{network}/{layers}/{shard}of{shards}.log",
    conda:
        ENVIRONMENT
    threads: 4 if config["gpu"] else 1  # the network takes one; on a GPU the others decode videos
    resources:
        mem_mb=request(2000, per_1000_items=50, per_input_gb=2500, sharded=True),
        runtime=request(120, per_1000_items=20, per_input_gb=200, sharded=True),
        **ACCELERATOR,
    params:
        network=network_settings,
        trained=lambda wildcards: "train" in network_of(wildcards),
        mixed_precision=config["mixed_precision"],
        code=fingerprint("pipeline.views.extraction", "pipeline.views.loading", "pipeline.views.device"),
    script:
        "../scripts/extract_shard.py"


rule collect_view:
    """One view of every item: a network's shards joined, a descriptor computed, or a given matrix read."""
    input:
        manifest=MANIFEST,
        parts=view_parts,
    output:
        features=FEATURES,
    log:
        LOGS / "collect_view/{dataset}/{view}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=request(1000, per_1000_items=100),
        runtime=request(5, per_1000_items=0.3),
    params:
        view=view_of,
        stamp=own_matrix_stamp,
        code=view_code,
    script:
        "../scripts/collect_view.py"
