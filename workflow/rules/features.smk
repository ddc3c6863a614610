# Features: weights, decoded images, one pass of a network over each shard, and one file for each view.


include: "functions/features.smk"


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


rule fetch_weights:
    """A network's published weights: from data_dir if they are there, else from the internet."""
    output:
        weights=WEIGHTS,
    log:
        LOGS / "fetch_weights/{network}.log",
    benchmark:
        BENCHMARKS / "fetch_weights/{network}.tsv"
    priority: FETCH_FIRST
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(600),
        runtime=minutes(20),
    params:
        source=lambda wildcards: {
            key: network_of(wildcards).get(key) for key in ("model", "weights", "checksum")
        },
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
    benchmark:
        BENCHMARKS / "decode_shard/{dataset}/{resize}-{size}/{shard}of{shards}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(600, per_1000_items=160),
        runtime=minutes(1, per_1000_items=0.2, per_1000_videos=5),
    params:
        code=fingerprint("pipeline.views.pixels", "pipeline.views.video", "pipeline.views.shards"),
    script:
        "../scripts/decode_shard.py"


rule train_network:
    """Train a network on the items that are never tested. After a kill it resumes from its checkpoint."""
    input:
        manifest=MANIFEST,
        decoded=lambda wildcards: every_shard(
            DECODED, wildcards.dataset, **catalogue.geometry(network_of(wildcards))
        ),
    output:
        weights=TRAINED,
    log:
        LOGS / "train_network/{dataset}/{network}.log",
    benchmark:
        BENCHMARKS / "train_network/{dataset}/{network}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **ACCELERATOR,
        mem_mb=megabytes(1000, per_1000_items=20, per_input_gb=1500),
        runtime=minutes(3, plus=training_minutes),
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
    benchmark:
        BENCHMARKS / "extract_shard/{dataset}/{network}/{layers}/{shard}of{shards}.tsv"
    conda:
        ENVIRONMENT
    threads: 4 if config["gpu"] else 1  # the network takes one; on a GPU the others decode videos
    resources:
        **ACCELERATOR,
        mem_mb=megabytes(2000, per_1000_items=35, per_input_gb=1500),
        runtime=minutes(1, per_1000_items=0.02, per_1000_videos=7, plus=extraction_minutes),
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
    benchmark:
        BENCHMARKS / "collect_view/{dataset}/{view}.tsv"
    priority: CHECK_NEXT
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(400, per_1000_items=30, per_input_gb=3000),
        runtime=minutes(1, per_1000_items=0.05),
    params:
        view=view_of,
        stamp=own_matrix_stamp,
        code=view_code,
    script:
        "../scripts/collect_view.py"
