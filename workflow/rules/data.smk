# From a download or a local copy to each dataset's manifest.

from dataclasses import fields

from latefusion.io.options import ReadOptions
from latefusion.pipeline.datasets import host_status


include: "functions/data.smk"


SOURCE_RECORD = CACHE / "sources/{dataset}.json"
PREDICTIONS = CACHE / "predictions/{dataset}.npz"
# What the other keys of a source change comes later: titles, splits and the size of jobs.
FILE_KEYS = ("kind", "path", "archives", "labels", "parts", "splits", "files", "truth")
# Jobs that can find a file missing or unusable run before the long ones.
FETCH_FIRST, CHECK_NEXT = 2, 1

host_status.share_within_run()


rule fetch_dataset:
    """Find a dataset in data_dir or download it, verify it and unpack it. Compute nodes need no internet."""
    output:
        record=SOURCE_RECORD,
    log:
        LOGS / "fetch_dataset/{dataset}.log",
    benchmark:
        BENCHMARKS / "fetch_dataset/{dataset}.tsv"
    priority: FETCH_FIRST
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(400),
        runtime=minutes(10, per_1000_items=3),
    params:
        module=dataset_module,
        settings=source_settings(*FILE_KEYS),
        workspace=lambda wildcards: str(CACHE / "downloads" / wildcards.dataset),
        local_copy=lambda wildcards: local_copy_stamp(wildcards.dataset),
        code=fetching_code,
    script:
        "../scripts/fetch_dataset.py"


ruleorder: list_predictions > list_dataset


rule list_dataset:
    """A dataset's items, labels and official split, in the one form that later stages read."""
    input:
        record=SOURCE_RECORD,
    output:
        manifest=MANIFEST,
    log:
        LOGS / "list_dataset/{dataset}.log",
    benchmark:
        BENCHMARKS / "list_dataset/{dataset}.tsv"
    priority: CHECK_NEXT
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(500, per_1000_items=6),
        runtime=minutes(2, per_1000_items=1.5 if config["skip_unreadable"] else 0.15),
    params:
        module=dataset_module,
        settings=source_settings(*FILE_KEYS, "pretrain_share"),
        skip_unreadable=config["skip_unreadable"],
        # Without a share to draw, a new seed must not extract the features again.
        seed=lambda wildcards: config["seed"] if PLAN.sources[wildcards.dataset].get("pretrain_share") else 0,
        code=lambda wildcards: fingerprint("pipeline.datasets.listing", dataset_module(wildcards)),
    script:
        "../scripts/list_dataset.py"


rule list_predictions:
    """Stored predictions, read as the command line reads them. Their true labels go to the manifest alone."""
    input:
        record=SOURCE_RECORD,
    output:
        manifest=MANIFEST,
        predictions=PREDICTIONS,
    log:
        LOGS / "list_predictions/{dataset}.log",
    benchmark:
        BENCHMARKS / "list_predictions/{dataset}.tsv"
    wildcard_constraints:
        dataset=one_of(name for name, dataset in PLAN.datasets.items() if dataset.predictions),
    priority: CHECK_NEXT
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(1200, per_1000_items=15),
        runtime=minutes(3),
    params:
        settings=source_settings(*FILE_KEYS, "caveat", *(option.name for option in fields(ReadOptions))),
        code=fingerprint("pipeline.datasets.own.predictions", "pipeline.datasets.prediction_file"),
    script:
        "../scripts/list_predictions.py"
