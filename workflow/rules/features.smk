# Features: weights, decoded images, one pass of a network over each shard, and one file for each view.

from latefusion.pipeline.planning.jobs import features
from latefusion.pipeline.views import catalogue

try:
    catalogue.check(config)
except InputError as error:
    refuse(error)

ACCELERATOR = {"gpu": 1} if config["gpu"] else {}


wildcard_constraints:
    network=one_of(config["networks"]),
    layers=r"[^/]+",
    pixels=r"\d+-\d+(?:-[a-z]+)?",
    column=r"(?:@[\w-]+)?",
    shard=r"\d+",
    shards=r"\d+",


rule fetch_weights:
    """A network's published weights: from data_dir if they are there, else from the internet."""
    input:
        STEPS.inputs(features.fetch_weights),
    output:
        RESULTS / features.WEIGHTS,
    log:
        LOGS / "fetch_weights/{network}.log",
    priority: FETCH_FIRST
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **STEPS.requests(features.fetch_weights),
    params:
        STEPS.call(features.fetch_weights),
    script:
        "../scripts/run_job.py"


rule decode_shard:
    """A shard's images, resized and cropped once for all the views of that geometry. For videos, their lengths."""
    input:
        STEPS.inputs(features.decode_shard),
    output:
        RESULTS / features.DECODED,
    log:
        LOGS / "decode_shard/{dataset}/{pixels}{column}/{shard}of{shards}.log",
    conda:
        ENVIRONMENT
    resources:
        **STEPS.requests(features.decode_shard),
    params:
        STEPS.call(features.decode_shard),
    script:
        "../scripts/run_job.py"


rule train_network:
    """Train a network on the items that are never tested. After a kill it resumes from its checkpoint."""
    input:
        STEPS.inputs(features.train_network),
    output:
        RESULTS / features.TRAINED,
    log:
        LOGS / "train_network/{dataset}/{network}{column}.log",
    conda:
        ENVIRONMENT
    resources:
        **ACCELERATOR,
        **STEPS.requests(features.train_network),
    params:
        STEPS.call(features.train_network),
    script:
        "../scripts/run_job.py"


rule extract_shard:
    """One pass of a network over one shard, which gives all the layers named in the path."""
    input:
        STEPS.inputs(features.extract_shard),
    output:
        RESULTS / features.EXTRACTED,
    log:
        LOGS / "extract_shard/{dataset}/{network}{column}/{layers}/{shard}of{shards}.log",
    conda:
        ENVIRONMENT
    threads: 4 if config["gpu"] else 1  # the network takes one; on a GPU the others decode
    resources:
        **ACCELERATOR,
        **STEPS.requests(features.extract_shard),
    params:
        STEPS.call(features.extract_shard),
    script:
        "../scripts/run_job.py"


rule collect_view:
    """One view of every item: a network's shards joined, a descriptor computed, or given numbers read."""
    input:
        STEPS.inputs(features.collect_view),
    output:
        RESULTS / features.FEATURES,
    log:
        LOGS / "collect_view/{dataset}/{view}.log",
    priority: CHECK_NEXT
    conda:
        ENVIRONMENT
    resources:
        **STEPS.requests(features.collect_view),
    params:
        STEPS.call(features.collect_view),
    script:
        "../scripts/run_job.py"
